package negotiate

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
)

// Wrap returns the handler as ordinary middleware. Whatever decides who may see
// a page must be inside next, since a .md URL asks next for its page. Nothing is
// known of a proxy in front: put the paths that one closes in Exclude.
func (h *Handler) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := &Request{HTTP: r, URL: *r.URL, AcceptEncoding: r.Header["Accept-Encoding"], Server: wrapped{next, r, r.Header.Clone()}, Site: bareSite{}}
		if req.URL.Scheme, req.URL.Host = "http", r.Host; r.TLS != nil {
			req.URL.Scheme = "https"
		}
		if h.Serve(w, req) != nil {
			http.Error(w, http.StatusText(http.StatusBadGateway), http.StatusBadGateway)
		}
	})
}

// wrapped is a Server made of one handler.
type wrapped struct {
	next    http.Handler
	r       *http.Request
	arrived http.Header
}

func (s wrapped) Next(w http.ResponseWriter) error {
	s.next.ServeHTTP(w, s.r)
	return nil
}

func (wrapped) StatusOf(error) int { return http.StatusBadGateway }

func (s wrapped) Client() Client {
	peer, _ := netip.ParseAddrPort(s.r.RemoteAddr)
	return Client{Header: s.arrived, Host: s.r.Host, Peer: peer.Addr(), Address: peer.Addr()}
}

func (s wrapped) Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, edit func(http.Header)) error {
	sub := AsGET(s.r.WithContext(ctx), target, s.arrived)
	edit(sub.Header)
	s.next.ServeHTTP(w, sub)
	return nil
}

// AsGET turns a shallow copy of a server's request into a GET for target, with a copy of header.
func AsGET(r *http.Request, target *url.URL, header http.Header) *http.Request {
	r.Method, r.Header = http.MethodGet, header.Clone()
	r.URL = &url.URL{Path: target.Path, RawPath: target.RawPath, RawQuery: target.RawQuery}
	r.RequestURI, r.Body, r.ContentLength, r.TransferEncoding = r.URL.RequestURI(), http.NoBody, 0, nil
	return r
}

// bareSite offers nothing but Markdown.
type bareSite struct{}

func (bareSite) Index() string               { return "" }
func (bareSite) Links(string) string         { return "" }
func (bareSite) ContentSignal(string) string { return "" }
func (bareSite) OffersTwin(string) bool      { return true }
func (bareSite) Negotiates() bool            { return true }
func (bareSite) Guess() Guess                { return Guess{} }
