// Package caddymodule adapts agentready to Caddy: the handler, its Caddyfile
// syntax, the app, the admin routes and the metrics.
package caddymodule
