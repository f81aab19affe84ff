//go:build interop

package e2e

import (
	"fmt"
	"testing"
)

func TestFrontNginx(t *testing.T) {
	t.Parallel()
	testFront(t, func(t *testing.T, port, caddyPort string, rules frontRules) {
		config := "proxy_pass http://127.0.0.1:" + caddyPort + ";"
		if !rules.silent {
			config += "proxy_http_version 1.1; proxy_set_header Host $http_host; proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;"
		}
		if rules.greedy {
			config += "proxy_cache pages; proxy_ignore_headers Cache-Control Vary; proxy_cache_valid 200 10m;"
		}
		closed := map[frontRules]string{{deny: true}: "deny all;", {login: true}: "default_type text/html; return 200 '" + signInPage + "';"}
		if answer := closed[frontRules{deny: rules.deny, login: rules.login}]; answer != "" {
			config += fmt.Sprintf("location /staff/ { %[1]s } location = /board { %[1]s }", answer)
		}
		startNginxOn(t, port, config)
	})
}

func TestFrontVarnish(t *testing.T) {
	t.Parallel()
	testFront(t, func(t *testing.T, port, caddyPort string, rules frontRules) {
		vcl := "sub vcl_backend_response { set beresp.uncacheable = true; return (deliver); }"
		if rules.greedy {
			vcl = "sub vcl_backend_response { unset beresp.http.Vary; set beresp.ttl = 10m; return (deliver); }"
		}
		if rules.silent {
			vcl += "sub vcl_backend_fetch { unset bereq.http.X-Forwarded-For; unset bereq.http.X-Varnish; unset bereq.http.Via; }"
		}
		if rules.deny || rules.login {
			vcl += fmt.Sprintf(`sub vcl_recv { if (req.url ~ "^/(staff/|board$)") { return (synth(%d)); } }
				sub vcl_synth { set resp.http.Content-Type = "text/html"; set resp.body = {"%s"}; return (deliver); }`,
				map[bool]int{false: 403, true: 200}[rules.login], signInPage)
		}
		startVarnishOn(t, port, caddyPort, vcl)
	})
}
