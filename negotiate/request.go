package negotiate

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
)

// Request is one client's request.
type Request struct {
	// HTTP is the request that Server.Next passes on. Its method and header are
	// edited in place for that call, and restored.
	HTTP *http.Request
	// AcceptEncoding is that field as the handler behind Options.Compressor saw it.
	AcceptEncoding []string
	// URL is the absolute address that the client asked for, before any rewrite.
	URL    url.URL
	Server Server
	Site   Site
	// Renderer is nil if no scripts are run.
	Renderer Renderer
	// Decision is filled in before the response's header is written.
	Decision Decision

	client Client
	// cacheIsUnsafe says why a client that asked for Markdown gets HTML.
	cacheIsUnsafe bool
	// kept are the conversions that the request counts as a reader of.
	kept []*conversion
}

// Server is the rest of the server, as one client's request sees it.
type Server interface {
	// Next passes the request on to the origin. It is called at most once.
	Next(w http.ResponseWriter) error
	// StatusOf returns the status that an error from Next stands for.
	StatusOf(err error) int
	// Client describes the request. It is called before Next and after.
	Client() Client
	// Visit repeats the request as it arrived, through the whole server, but as a
	// GET for target and with its header changed by edit. It renders the server's
	// errors into w. The context must derive from the request's.
	Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, edit func(http.Header)) error
}

// The errors of Server.Visit.
var (
	// ErrNotCovered follows the answer for a page outside the part of the site that the handler serves.
	ErrNotCovered = errors.New("the page is not one that the handler serves")
	// ErrUnrepeatable means that nothing was asked, since the request is no longer as it arrived.
	ErrUnrepeatable = errors.New("an earlier handler has changed the request")
	// ErrClosedInFront means that nothing was asked, since a proxy before the server may refuse the page.
	ErrClosedInFront = errors.New("the page is not known to be open at the proxy or CDN in front")
)

// Client is all that a server can tell clients apart by.
type Client struct {
	// Header and Host are the request's, as it arrived. Header must not be modified.
	Header http.Header
	Host   string
	// Changed says that they are not, since a handler has edited them and kept no copy.
	Changed bool
	// Peer is the other end of the connection, and Address the client's as the server judges it.
	Peer, Address netip.Addr
	// Authenticated says that the server knows the client by means that its request does not show.
	Authenticated bool
}

// Site is what the site offers beside Markdown, and to this client.
type Site interface {
	// Index returns the path of the site's llms.txt, or "" if there is none.
	Index() string
	// Links returns the Link value for the page at an escaped path, its twin aside.
	Links(path string) string
	// ContentSignal returns the Content-Signal value for the page at an escaped path.
	ContentSignal(path string) string
	// OffersTwin reports whether to advertise the .md URL of the page at an escaped path.
	OffersTwin(path string) bool
	// Negotiates reports whether Markdown is safe at a page's own address. It is
	// asked only for a client that wants that.
	Negotiates() bool
	// Guess is asked when the request's address has no page. It names only pages that this client may see listed.
	Guess() Guess
}
