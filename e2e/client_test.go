package e2e

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Request headers, as the visitor's methods take them.
const (
	asMarkdown = "Accept: text/markdown"
	asBrowser  = "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"
)

// basicAuth is the directive's block for the credentials of asMember, at bcrypt's lowest cost.
const basicAuth = "{\nmember $2a$04$aJ.oiaqHKhVIsm/n0/fHPO.l56ARK4CnFty/UlOTp2MBfmoF6Y9jO\n}\n"

var asMember = "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("member:sesame"))

// loopback sends every request to this machine, whatever its host, and decodes nothing.
var loopback = &http.Transport{
	DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	},
	TLSClientConfig:     &tls.Config{InsecureSkipVerify: true}, // each test has an authority of its own
	ForceAttemptHTTP2:   true,
	DisableCompression:  true,
	MaxIdleConnsPerHost: 64,
}

// visitor is a client of one address. It follows no redirect.
type visitor struct {
	t    testing.TB
	base string
}

// at returns a visitor of another address.
func (v visitor) at(base string) visitor { return visitor{t: v.t, base: base} }

// in returns the same visitor for a subtest.
func (v visitor) in(t testing.TB) visitor { return visitor{t: t, base: v.base} }

func (v visitor) get(path string, headers ...string) *reply {
	v.t.Helper()
	return v.send(http.MethodGet, path, "", headers...)
}

func (v visitor) head(path string, headers ...string) *reply {
	v.t.Helper()
	return v.send(http.MethodHead, path, "", headers...)
}

func (v visitor) send(method, path, body string, headers ...string) *reply {
	v.t.Helper()
	got, err := v.try(method, path, body, headers...)
	if err != nil {
		v.t.Fatalf("%s %s: %v", method, path, err)
	}
	return got
}

// try is send for a request that may fail, or that runs in another goroutine.
func (v visitor) try(method, path, body string, headers ...string) (*reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	res, err := v.open(ctx, method, path, body, headers...)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	return &reply{Response: res, t: v.t, body: string(text), asked: method + " " + path + " " + strings.Join(headers, " | ")}, err
}

// open returns a response whose body has not been read.
func (v visitor) open(ctx context.Context, method, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, v.base+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if name == "Host" {
			req.Host = value
		} else {
			req.Header.Add(name, value)
		}
	}
	return loopback.RoundTrip(req)
}

// reply is a response and its body. Its checks return it, so that they chain.
type reply struct {
	*http.Response
	t     testing.TB
	body  string
	asked string
}

func (r *reply) errorf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf("%s: "+format+"\n%d %v\n%.600s", slices.Concat([]any{r.asked}, args, []any{r.StatusCode, r.Header, r.body})...)
}

// field returns all the lines of a header field as one.
func (r *reply) field(name string) string { return strings.Join(r.Header.Values(name), ", ") }

// want checks the status and, unless it is empty, the media type.
func (r *reply) want(status int, mediaType string) *reply {
	r.t.Helper()
	got, _, _ := strings.Cut(r.field("Content-Type"), ";")
	if r.StatusCode != status || mediaType != "" && got != mediaType {
		r.errorf("want %d %s", status, mediaType)
	}
	return r
}

func (r *reply) markdown() *reply {
	r.t.Helper()
	return r.want(http.StatusOK, "text/markdown").lacks("<html", "<p>")
}

func (r *reply) html() *reply {
	r.t.Helper()
	return r.want(http.StatusOK, "text/html")
}

// is checks the body byte for byte.
func (r *reply) is(body string) *reply {
	r.t.Helper()
	if r.body != body {
		r.errorf("want the body %.300q", body)
	}
	return r
}

func (r *reply) has(texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.errorf("the body lacks %q", text)
		}
	}
	return r
}

func (r *reply) lacks(texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.body, text) {
			r.errorf("the body has %q", text)
		}
	}
	return r
}

// fieldIs checks a header field. An empty value means that there is none.
func (r *reply) fieldIs(name, value string) *reply {
	r.t.Helper()
	if r.field(name) != value {
		r.errorf("want %s: %q", name, value)
	}
	return r
}

func (r *reply) fieldHas(name string, texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.field(name), text) {
			r.errorf("%s lacks %q", name, text)
		}
	}
	return r
}

func (r *reply) fieldLacks(name string, texts ...string) *reply {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.field(name), text) {
			r.errorf("%s has %q", name, text)
		}
	}
	return r
}

// variesOnAccept checks how many times Vary names Accept.
func (r *reply) variesOnAccept(times int) *reply {
	r.t.Helper()
	got := 0
	for name := range strings.SplitSeq(r.field("Vary"), ",") {
		if strings.EqualFold(strings.TrimSpace(name), "Accept") {
			got++
		}
	}
	if got != times {
		r.errorf("Vary names Accept %d times, want %d", got, times)
	}
	return r
}
