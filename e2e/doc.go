// Package e2e tests the module as operators run it: a real Caddy process in
// front of real origins, caches and clients, all on loopback.
//
// Tests that need other programs carry the build tag interop.
package e2e
