package pagekind

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func meta(name, content string) string { return `<meta name="` + name + `" content="` + content + `">` }

func TestRead(t *testing.T) {
	for _, tt := range []struct{ html, header, want string }{
		{html: `<p>noindex</p><input name=password>`},
		{html: `<!-- <input type=password> --><script>"<meta name=robots content=none>"</script>`},
		{html: `<p>Hello</p><INPUT placeholder="<secret>" TYPE=' Password '>`, want: "password"},
		{html: `<META CONTENT=None NAME=Robots>`, want: "noindex nofollow"},
		{html: "<body><p>Streamed</p>" + meta("robots", "NoIndex"), want: "noindex"},
		{html: meta("agentready", "max-snippet: 0"), want: "nosnippet"},
		{html: meta("googlebot", "none") + meta("robots", "max-image-preview:none")},
		{header: "unavailable_after: Sat, 25 Jun 2030 15:00:00 GMT, nofollow, otherbot: noindex, nosnippet", want: "nofollow"},
	} {
		traits := Read([]byte(tt.html), http.Header{"X-Robots-Tag": {tt.header}})
		var got []string
		for i, has := range []bool{traits.Password, traits.NoIndex, traits.NoFollow, traits.NoSnippet} {
			if has {
				got = append(got, []string{"password", "noindex", "nofollow", "nosnippet"}[i])
			}
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%s%s: got %q, want %q", tt.html, tt.header, got, tt.want)
		}
	}
}

func fieldsOf(html string) string {
	header := http.Header{}
	Read([]byte(html), nil).OptOuts.AddTo(header)
	var text strings.Builder
	_ = header.Write(&text)
	return strings.TrimSpace(strings.ReplaceAll(text.String(), "\r\n", "\n"))
}

func TestOptOutsBecomeFields(t *testing.T) {
	for html, want := range map[string]string{
		meta("robots", "index, follow, max-snippet:-1, max-image-preview:large") + meta("description", "none") + meta("tdm-reservation", "0"): "",

		meta("robots", "none"): "X-Robots-Tag: noindex, nofollow",
		meta("ROBOTS", "NoArchive nosnippet;noai, max-snippet: 20"):    "X-Robots-Tag: noarchive, nosnippet, noai, max-snippet:20",
		meta("Googlebot-News", "noindex") + meta("robots", "nocache"):  "X-Robots-Tag: nocache\nX-Robots-Tag: googlebot-news: noindex",
		meta("robots", "unavailable_after: 2030-06-25T15:00:00Z"):      "X-Robots-Tag: unavailable_after: 2030-06-25T15:00:00Z",
		meta("tdm-reservation", "1") + meta("tdm-policy", "/a b.json"): "Tdm-Policy: /a%20b.json\nTdm-Reservation: 1",
		meta("robots", "noindex&#13;&#10;Set-Cookie: a=b"):             "X-Robots-Tag: noindex",
		meta("a&#10;bot", "noindex") + meta("tdm-policy", "data:,x"):   "",
	} {
		if got := fieldsOf(html); got != want {
			t.Errorf("%s: got %q, want %q", html, got, want)
		}
	}
}

func FuzzOptOuts(f *testing.F) {
	var crowded strings.Builder
	for i := range 500 {
		crowded.WriteString(meta(fmt.Sprint("bot-", i), "none"))
	}
	f.Add(crowded.String() + meta("robots", "unavailable_after: 25 Jun 2030") + meta("tdm-policy", "https://example.com/?é"))
	f.Fuzz(func(t *testing.T, html string) {
		got := fieldsOf(html)
		if len(got) > 2500 || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && r < ' ' || r > '~' }) {
			t.Errorf("fields %q", got)
		}
	})
}
