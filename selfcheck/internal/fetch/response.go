package fetch

import (
	"bytes"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/agentready/internal/httpfield"
)

// sniffLength is how far into a body its first tag is looked for.
const sniffLength = 4 << 10

// A Response is the outcome of a request, whether or not anything came back.
type Response struct {
	Asked, URL *url.URL // before and after redirects
	Accept     string
	Redirects  int
	Status     int // of the last answer; 0 if there was none
	Header     http.Header
	Body       []byte // decoded
	Size       int    // of Body, before any Shrink
	Truncated  bool   // the body went on past its budget
	Elapsed    time.Duration
	Err        error
}

// Shrink drops the body but for the start, by which its kind is known.
func (r *Response) Shrink() { r.Body = bytes.Clone(r.Body[:min(len(r.Body), sniffLength)]) }

// OK reports whether a 200 arrived.
func (r *Response) OK() bool { return r.Err == nil && r.Status == http.StatusOK }

// IsRedirect reports whether the status is one that clients follow.
func (r *Response) IsRedirect() bool { return httpfield.IsRedirect(r.Status) }

// MediaType returns Content-Type in lower case, without parameters.
func (r *Response) MediaType() string {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// IsMarkdown reports whether the response is a 200 labelled as Markdown.
func (r *Response) IsMarkdown() bool { return r.OK() && r.MediaType() == "text/markdown" }

// Text returns the body as UTF-8, obeying and dropping a byte order mark.
func (r *Response) Text() []byte { return toUTF8(r.Body) }

func toUTF8(body []byte) []byte {
	// These decoders replace bad bytes instead of failing.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), body)
	return text
}

var firstTag = regexp.MustCompile(`(?is)^(?:\s|<\?xml.*?\?>|<!--.*?-->)*<(!doctype\s+html|[a-z][a-z0-9:]*)`)

// IsHTML reports whether the body is an HTML page. The bytes decide, since
// pages get labelled as text and text as HTML.
func (r *Response) IsHTML() bool {
	match := firstTag.FindSubmatch(toUTF8(r.Body[:min(len(r.Body), sniffLength)]))
	if match == nil {
		return false
	}
	switch tag := strings.ToLower(string(match[1])); tag {
	case "html", "head", "body", "meta", "title", "script":
		return true
	case "urlset", "sitemapindex", "rss", "feed":
		return false
	default:
		return tag[0] == '!' || r.MediaType() == "text/html"
	}
}

// Varies reports whether Vary covers the named request header.
func (r *Response) Varies(name string) bool {
	return httpfield.Has(r.Header["Vary"], name) || httpfield.Has(r.Header["Vary"], "*")
}

// Resolve returns the web address that ref names when found at base, or nil.
// Credentials are dropped, since a scan sends none.
func Resolve(base *url.URL, ref string) *url.URL {
	ref = strings.TrimSpace(ref)
	u, err := base.Parse(ref)
	if ref == "" || err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil
	}
	u.User, u.Fragment, u.RawFragment = nil, "", ""
	return u
}

// Origin returns u's scheme, host and port in one spelling.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" {
		return "https://" + strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + strings.TrimSuffix(host, ":80")
}
