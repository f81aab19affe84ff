package visitor

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/inprocess"
	"example.org/agentready/internal/product"
)

var anonymousAddress = &net.TCPAddr{IP: net.ParseIP(product.VisitorIP)}

// inProcessKey marks a request that has come over no network.
type inProcessKey struct{}

// View is what an anonymous visitor's requests see.
type View int

// The views of a site.
const (
	// ViewSite is the site as clients get it.
	ViewSite View = iota
	// ViewOrigin is the site without the module.
	ViewOrigin
	// ViewPages is ViewOrigin decoded, and without the pages that the directive does not cover.
	ViewPages
)

// Anonymous sends requests as an anonymous visitor would.
type Anonymous struct {
	Site *Site
	View View
}

// RoundTrip implements http.RoundTripper.
func (s Anonymous) RoundTrip(req *http.Request) (*http.Response, error) {
	var v *visit
	if s.View != ViewSite {
		v = new(visit)
	}
	res, err := s.Site.dispatch(req, v)
	if err != nil || s.View != ViewPages {
		return res, err
	}
	if res.StatusCode == http.StatusOK && httpfield.IsHTML(res.Header) && !v.covered(s.Site, req.URL.Path) {
		_ = res.Body.Close()
		return emptyResponse(req, http.StatusNotFound), nil
	}
	return decoded(res)
}

func decoded(res *http.Response) (*http.Response, error) {
	codings := contentcoding.Of(res.Header)
	if len(codings) == 0 || res.Body == http.NoBody {
		return res, nil
	}
	body, err := contentcoding.Decoder(res.Body, codings)
	if err != nil {
		_ = res.Body.Close()
		return nil, err
	}
	res.Body = struct {
		io.Reader
		io.Closer
	}{body, res.Body}
	res.ContentLength = -1
	res.Header.Del("Content-Encoding")
	res.Header.Del("Content-Length")
	return res, nil
}

func emptyResponse(req *http.Request, status int) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody, Request: req}
}

// Diverted returns the status with which something else answers an anonymous visitor's
// request, or 0 if it gets to this site's handler.
func (s *Site) Diverted(ctx context.Context, method, path string) (status int, err error) {
	target := url.URL{Scheme: s.Listener.Scheme(), Host: s.Listener.HostFor(strings.ReplaceAll(s.Hosts[0], "*", "any"))}
	if s.Address != nil {
		target = *s.Address
	}
	target.Path = path
	req, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return 0, err
	}
	req.Header.Set("User-Agent", product.UserAgent("probe"))
	v := &visit{locating: true}
	res, err := s.dispatch(req, v)
	if err != nil {
		return 0, err
	}
	_ = res.Body.Close()
	if reached := v.meeting.Load(); reached != nil && reached.at == s {
		return 0, nil
	}
	return res.StatusCode, nil
}

// dispatch serves an anonymous visitor's request, marked as v unless that is nil.
func (s *Site) dispatch(req *http.Request, v *visit) (*http.Response, error) {
	// Any other Host would reach the listener's other sites.
	host, ok := s.LocalHost(req.URL)
	if !ok {
		return nil, fmt.Errorf("%s is not this site", req.URL.Host)
	}
	serverName := Hostname(host)
	if s.Listener.wantsClientCertificate(serverName) {
		return emptyResponse(req, http.StatusForbidden), nil
	}
	res, err := inprocess.RoundTrip(req, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(r.Context(), http.LocalAddrContextKey, s.Listener.localAddr())
		ctx = context.WithValue(ctx, inProcessKey{}, true)
		if v != nil {
			ctx = context.WithValue(ctx, visitKey{}, v)
		}
		r = r.WithContext(ctx)
		r.Host, r.RemoteAddr = host, anonymousAddress.String()
		r.Header.Del("Connection")
		if req.URL.Scheme == "https" || s.Listener.tls {
			// Without this the origin is told that the request came over plain HTTP.
			r.TLS = &tls.ConnectionState{ServerName: serverName, HandshakeComplete: true, Version: tls.VersionTLS13}
		}
		s.serveAnonymous(w, r, v != nil)
	}), s.Logger)
	if err != nil {
		return nil, err
	}
	if host != req.URL.Host {
		publishLocation(res.Header, host, req.URL)
	}
	if res.Body != http.NoBody {
		res.Body = drainedBody{res.Body}
	}
	return res, nil
}

// drainedBody reads a little further before it closes. An error page that is
// left unread makes the proxy drop its connection and log a warning.
type drainedBody struct{ io.ReadCloser }

func (b drainedBody) Close() error {
	const limit, patience = 256 << 10, 200 * time.Millisecond
	giveUp := time.AfterFunc(patience, func() { _ = b.ReadCloser.Close() })
	defer giveUp.Stop()
	_, _ = io.CopyN(io.Discard, b.ReadCloser, limit)
	return b.ReadCloser.Close()
}

// serveAnonymous turns the two answers that are none into statuses, for the module's own requests.
func (s *Site) serveAnonymous(w http.ResponseWriter, r *http.Request, own bool) {
	if !own {
		s.Server.ServeHTTP(w, r)
		return
	}
	watched := &statusWatcher{ResponseWriter: w}
	status := http.StatusForbidden // the abort directive hangs up without a word
	defer func() {
		if watched.written {
			return
		}
		if cause := recover(); cause != nil && cause != http.ErrAbortHandler { //nolint:errorlint // net/http compares it the same way
			panic(cause)
		}
		w.WriteHeader(status)
	}()
	s.Server.ServeHTTP(watched, r)
	status = http.StatusNotFound // no route answered
}

// statusWatcher notes whether a final status was written.
type statusWatcher struct {
	http.ResponseWriter
	written bool
}

func (w *statusWatcher) WriteHeader(status int) {
	w.written = w.written || status >= http.StatusOK
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusWatcher) Write(p []byte) (int, error) {
	w.written = true
	return w.ResponseWriter.Write(p)
}

func (w *statusWatcher) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// publishLocation turns a redirect to the name that the site has here into one to its public address.
func publishLocation(header http.Header, localHost string, public *url.URL) {
	location, err := url.Parse(header.Get("Location"))
	if err == nil && strings.EqualFold(location.Host, localHost) {
		location.Scheme, location.Host = public.Scheme, public.Host
		header.Set("Location", location.String())
	}
}
