package caddymodule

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

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/inprocess"
	"example.org/agentready/internal/product"
)

var strangerAddress = &net.TCPAddr{IP: net.ParseIP(product.VisitorIP)}

// inProcessKey marks a request that has come over no network.
type inProcessKey struct{}

// view is what a stranger's requests see.
type view int

const (
	// viewSite is the site as clients get it.
	viewSite view = iota
	// viewOrigin is the site without the module.
	viewOrigin
	// viewPages is viewOrigin decoded, and without the pages that the directive does not cover.
	viewPages
)

// stranger sends requests through the server in process, as an anonymous
// visitor from the internet would.
type stranger struct {
	site *servedSite
	view view
}

// RoundTrip implements http.RoundTripper.
func (s stranger) RoundTrip(req *http.Request) (*http.Response, error) {
	var v *visit
	if s.view != viewSite {
		v = new(visit)
	}
	res, err := s.site.dispatch(req, v)
	if err != nil || s.view != viewPages {
		return res, err
	}
	if res.StatusCode == http.StatusOK && httpfield.IsHTML(res.Header) && !v.covered(s.site, req.URL.Path) {
		_ = res.Body.Close()
		return emptyResponse(req, http.StatusNotFound), nil
	}
	return decoded(res)
}

func decoded(res *http.Response) (*http.Response, error) {
	codings := httpfield.Codings(res.Header)
	if len(codings) == 0 || res.Body == http.NoBody {
		return res, nil
	}
	body, err := httpfield.Decoder(res.Body, codings)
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

// diverted returns the status with which something else answers a stranger's
// request, or 0 if it gets to this site's handler.
func (s *servedSite) diverted(ctx context.Context, method, path string) (status int, err error) {
	target := url.URL{Scheme: s.listener.scheme(), Host: s.listener.hostFor(strings.ReplaceAll(s.hosts[0], "*", "any"))}
	if s.address != nil {
		target = *s.address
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

// dispatch serves a stranger's request, marked as v unless that is nil.
func (s *servedSite) dispatch(req *http.Request, v *visit) (*http.Response, error) {
	// Any other Host would reach the listener's other sites.
	host, ok := s.localHost(req.URL)
	if !ok {
		return nil, fmt.Errorf("%s is not this site", req.URL.Host)
	}
	serverName := hostname(host)
	if s.listener.wantsClientCertificate(serverName) {
		return emptyResponse(req, http.StatusForbidden), nil
	}
	res, err := inprocess.RoundTrip(req, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := context.WithValue(r.Context(), http.LocalAddrContextKey, s.listener.localAddr())
		ctx = context.WithValue(ctx, inProcessKey{}, true)
		if v != nil {
			ctx = context.WithValue(ctx, visitKey{}, v)
		}
		r = r.WithContext(ctx)
		r.Host, r.RemoteAddr = host, strangerAddress.String()
		r.Header.Del("Connection")
		if req.URL.Scheme == "https" || s.listener.tls {
			// Without this the origin is told that the request came over plain HTTP.
			r.TLS = &tls.ConnectionState{ServerName: serverName, HandshakeComplete: true, Version: tls.VersionTLS13}
		}
		s.serveStranger(w, r, v != nil)
	}), s.handler.logger)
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

// serveStranger turns the two answers that are none into statuses, for the module's own requests.
func (s *servedSite) serveStranger(w http.ResponseWriter, r *http.Request, own bool) {
	if !own {
		s.handler.server.ServeHTTP(w, r)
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
	s.handler.server.ServeHTTP(watched, r)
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
