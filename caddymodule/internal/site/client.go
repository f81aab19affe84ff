package site

import (
	"context"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/words"
)

const (
	// maxHomeChecks is how many clients' access to the home page is remembered.
	maxHomeChecks = 10_000
	// maxPageChecks are remembered, each for pageCheckLife and with its page's words, at four bytes each.
	maxPageChecks = 1_000
	pageCheckLife = 30 * time.Second
	// pageCheckSlots bounds the requests that all clients' tools make us repeat at once.
	pageCheckSlots = 4
	// quotePatience is how long a search waits for them before it answers without passages.
	quotePatience = 4 * time.Second
)

// identity is all that a rule can tell two clients apart by.
type identity struct {
	peer, address  netip.Addr
	host, verified string
	fields         uint64
}

type homeCheck struct {
	refused bool
	expires time.Time
}

type pageCheckKey struct {
	client identity
	// source is the version of the page in the index.
	path, source string
}

type pageCheck struct {
	// same says that the client was given the very page that is in the index.
	same bool
	// shown is otherwise the words of the one that it was given, or nil if none.
	shown words.Set
	// signal is the Content-Signal of the page that it was given.
	signal string
	at     time.Time
}

func (req *Request) identity() identity {
	client := req.Client()
	// A signature differs for each request, and its verdict stands for it.
	skip := func(name string) bool { return isCallField(name) || strings.HasPrefix(name, "Signature") }
	return identity{client.Peer, client.Address, client.Host, req.VerifiedAgent, httpfield.Fingerprint(client.Header, skip)}
}

// describesCall reports whether a field is about the request's own target or body, and would not fit a page's.
func describesCall(name string) bool {
	return name == "Origin" || name == "Accept" || name == "Accept-Encoding" || name == "Expect" ||
		strings.HasPrefix(name, "Content-") || strings.HasPrefix(name, "Mcp-") || strings.HasPrefix(name, "If-")
}

// isCallField adds the token meant for an MCP server, which a page may refuse where it admits none.
func isCallField(name string) bool { return describesCall(name) || name == "Authorization" }

func isCallOrCredential(name string) bool {
	return isCallField(name) || name == "Cookie" || name == "Proxy-Authorization"
}

// askForPage repeats the client's request for the page at an escaped path, without its credentials.
func (req *Request) askForPage(ctx context.Context, path string) (*answer, error) {
	s := req.site
	if err := s.pageCheckSlots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.pageCheckSlots.Release(1)
	get := req.asClient(isCallOrCredential)
	return get.follow(ctx, s.own.atEscaped(path), httpfield.AcceptPage)
}

// checkPage finds out what the client is shown of a result's page.
func (req *Request) checkPage(ctx context.Context, result *crawl.Result) (pageCheck, error) {
	check := pageCheck{at: time.Now()}
	page, err := req.askForPage(ctx, result.Path)
	if err != nil || !page.isPage() {
		return check, err
	}
	check.signal = req.signalOf(page)
	if check.same = result.Source == crawl.SourceOf(page.body, page.header); check.same {
		return check, nil
	}
	doc, err := req.convert(ctx, page.page())
	if err != nil {
		return check, ctx.Err()
	}
	// A passage is plain text, in which words that markup had parted are one.
	check.shown = words.InText(slices.Concat(doc.Markdown, []byte(" "+doc.Title+" "), inlineMarkup.ReplaceAll(doc.Body, nil)))
	return check, nil
}

var inlineMarkup = regexp.MustCompile("\\]\\([^ )]*\\)|</?su[bp]>|[*`~\\[\\\\]")

// doubt has a page checked at once if a client has just been refused it.
func (s *Site) doubt(req *Request) {
	status, crawler := req.Decision.Status, s.index.crawler()
	withheld := httpfield.IsRefusal(status) || httpfield.IsMissing(status) || httpfield.IsRedirect(status)
	if !withheld || crawler == nil {
		return
	}
	path, query := req.URL.EscapedPath(), strings.TrimSuffix("?"+req.URL.RawQuery, "?")
	for _, path := range append(twin.Pages(path), path) {
		if listed := crawler.Doubt(path + query); listed != "" {
			for _, key := range s.pageChecks.Keys() {
				if key.path == listed {
					s.pageChecks.Remove(key)
				}
			}
		}
	}
}
