package e2e

import (
	"net/http"
	"strings"
	"testing"

	"example.org/agentready/internal/contentcoding"
)

// Compressed Markdown is kept only where encode would have made the very same answer.
func TestMarkdownUnderEncode(t *testing.T) {
	const ours = "agent_ready {\ncrawl off\n}\n"
	cases := []struct {
		host, directives, accepts, want string
		// byEncode says that encode has to do the work each time.
		byEncode bool
	}{
		{host: "default", directives: "encode\n" + ours, accepts: "gzip, zstd", want: "zstd"},
		{host: "weights", directives: "encode\n" + ours, accepts: "gzip, zstd;q=0.5", want: "gzip"},
		{host: "preference", directives: "encode gzip zstd\n" + ours, accepts: "zstd, gzip", want: "gzip"},
		{host: "editing", directives: "encode\nagent_ready {\ncrawl off\nhtml_links\n}\n", accepts: "gzip", want: "gzip"},
		{host: "unoffered", directives: "encode gzip\n" + ours, accepts: "zstd, br"},
		{host: "refused", directives: "encode\n" + ours, accepts: "gzip;q=0"},
		{host: "none", directives: ours, accepts: "gzip"},
		{host: "short", directives: "encode {\ngzip\nminimum_length 1000000\n}\n" + ours, accepts: "gzip"},
		{host: "type", directives: "encode {\ngzip\nmatch {\nheader Content-Type text/html*\n}\n}\n" + ours, accepts: "gzip"},
		{host: "elsewhere", directives: "encode /other/* gzip\n" + ours, accepts: "gzip"},
		{host: "overridden", directives: "route {\nencode\nrequest_header Accept-Encoding gzip\n" + ours + "}\n", accepts: "identity"},
		{host: "read", directives: "route {\nencode\ntemplates\n" + ours + "}\n", accepts: "gzip", want: "gzip", byEncode: true},
	}
	var sites strings.Builder
	for _, c := range cases {
		sites.WriteString("http://" + c.host + ".localhost:$PORT {\n" + c.directives + "file_server\n}\n")
	}
	s := startCaddy(t, setup{caddyfile: sites.String(), files: map[string]string{"index.html": article(30)}})
	for _, c := range cases {
		t.Run(c.host, func(t *testing.T) {
			site, accepts := s.at("http://"+c.host+".localhost:"+s.port).in(t), "Accept-Encoding: "+c.accepts
			for _, path := range []string{"/", "/index.md"} {
				plain := site.get(path, asMarkdown).want(http.StatusOK, "text/markdown")
				etag := plain.Header.Get("Etag")
				for _, got := range []*reply{site.get(path, asMarkdown, accepts), site.get(path, asMarkdown, accepts, `If-None-Match: "old"`)} {
					text, err := contentcoding.Decode([]byte(got.body), contentcoding.Of(got.Header), 1<<20)
					if got.Header.Get("Content-Encoding") != c.want || err != nil || string(text) != plain.body || got.Header.Get("Etag") != etag {
						got.errorf("want the same Markdown and ETag in the coding %q: %v", c.want, err)
					}
					if c.want != "" && (!strings.Contains(got.Header.Get("Vary"), "Accept-Encoding") || got.Header["Accept-Ranges"] != nil) {
						got.errorf("want it to vary on the coding, and to offer no ranges")
					}
				}
				if c.want == "" || c.byEncode {
					continue
				}
				// Only an answer that is compressed already has a length without a body.
				if head := site.head(path, asMarkdown, accepts); head.ContentLength <= 0 || head.Header.Get("Content-Encoding") != c.want {
					head.errorf("want the length of what is kept")
				}
				if got := site.get(path, asMarkdown, accepts, "If-None-Match: "+etag); got.StatusCode != http.StatusNotModified {
					got.errorf("want 304")
				}
				if got := site.get(path, asMarkdown, accepts, "Range: bytes=0-9"); got.body != plain.body[:10] {
					got.errorf("want the start of the plain Markdown")
				}
			}
		})
	}
}
