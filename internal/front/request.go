package front

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/product"
)

const (
	// connectTimeout is within a client's patience, so that the first one learns of an address that is unreachable.
	connectTimeout = 2 * time.Second
	// requestTimeout covers a request with its body.
	requestTimeout = 15 * time.Second
	idleTimeout    = 5 * time.Second
	maxHeaderBytes = 256 << 10

	// ownField marks our requests, which may carry a client's User-Agent.
	ownField = "Agentready-Front"
)

// IsOwn reports whether a request claims to be one of this package's.
func IsOwn(header http.Header) bool { return header[ownField] != nil }

// newTransport ignores proxy settings: a proxy's address is not the front's.
func newTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if host, port, _ := net.SplitHostPort(address); strings.HasSuffix(host, ".localhost") { // RFC 6761 section 6.3
				address = net.JoinHostPort("localhost", port)
			}
			return dialer.DialContext(ctx, network, address)
		},
		ForceAttemptHTTP2: true, TLSHandshakeTimeout: connectTimeout, IdleConnTimeout: idleTimeout,
		MaxIdleConnsPerHost: askConcurrency, MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// answer is the front's, decoded.
type answer struct {
	status int
	header http.Header
	// body is cut off after the largest page. It is nil unless it is text.
	body []byte
	// dialled is the address that answered.
	dialled netip.Addr
}

// get makes one request, and follows no redirect. The body counts as held until holding ends.
func (f *Front) get(holding context.Context, base url.URL, asked question, accept string) (*answer, error) {
	ctx, cancel := context.WithTimeout(holding, requestTimeout)
	defer cancel()
	got := new(answer)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		remote, _ := netip.ParseAddrPort(info.Conn.RemoteAddr().String())
		got.dialled = remote.Addr()
	}})
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, base.String()+asked.target, nil)
	if err != nil {
		return nil, err
	}
	if !asked.asClient {
		asked.userAgent = product.UserAgent("front")
	}
	req.Header = http.Header{"Accept": {accept}, "User-Agent": {asked.userAgent}, ownField: {"1"}}
	res, err := f.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	got.status, got.header = res.StatusCode, res.Header
	if !httpfield.IsHTML(res.Header) && !httpfield.IsType(res.Header, echoType) {
		return got, nil
	}
	body, err := contentcoding.Decoder(res.Body, contentcoding.Of(res.Header))
	if err == nil {
		got.body, err = capture.ReadAll(holding, f.Site, body, max(f.MaxSize, maxEcho))
	}
	if errors.Is(err, capture.ErrTooLarge) {
		return got, nil
	}
	return got, err
}
