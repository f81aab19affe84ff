// Package caddymodule is all of agentready that knows Caddy: the handler, its
// Caddyfile syntax, the app, the admin routes, the commands and the metrics.
package caddymodule
