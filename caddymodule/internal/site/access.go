package site

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/front"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/netguard"
	"example.org/agentready/internal/pagekind"
	"example.org/agentready/internal/search"
	"example.org/agentready/internal/twin"
	"example.org/agentready/internal/words"
	"example.org/agentready/negotiate"
)

// This file decides who may see what:
//
//	a path of the table         admit
//	a page at its .md URL       Visit, and then the page itself
//	a page's address and title  admit, and then mayList; on a 404, Guess
//	a page's text, by a tool    the same, and then mayQuote or mayRead
//	a rendered page's text      as any page's, and then mayLoad
//
// A page by Accept needs nothing else, since the client's own request fetches it.

// audience is who gets the answer at a path.
type audience int

const (
	// listReaders may see the home page of a public site, and are no outside script in an intranet's browser.
	listReaders audience = iota
	// whilePublic is anyone, while the home page admits an anonymous visitor.
	whilePublic
	// originDecides is whoever the origin gives the file that the answer is made from.
	originDecides
	everyone
)

// denial is why a client gets what the server would say without the module.
type denial string

func (d denial) Error() string { return string(d) }

var errOutsideScript = errors.New("scripts of other sites may not read this from a private network")

// admit returns nil if the client is of a row's audience. Otherwise it returns a
// denial, errOutsideScript, or the origin's failure.
func (s *Site) admit(req *Request, r *row) error {
	configured := s.config.Manifests[req.URL.Path] != nil
	switch {
	case r.audience == everyone, r.audience == originDecides && !configured:
		return nil
	case r.audience == listReaders && req.isOutsideScript():
		return errOutsideScript
	case configured:
		return s.admitToConfigured(req)
	}
	switch now, err := s.published.within(req.HTTP.Context(), firstPagePatience+publishPatience); {
	case now.access == accessUnknown:
		return err
	case now.access != accessOpen:
		return denial(reasonPrivateSite)
	case r.audience == listReaders:
		return s.admitToHome(req, now.homePage)
	}
	return nil
}

// admitToConfigured gives a private site's files to its members.
func (s *Site) admitToConfigured(req *Request) error {
	ctx := req.HTTP.Context()
	if home, _ := req.origin().home.get(ctx); home.public() { // through an outage the last answer stands
		return nil
	}
	home, err := visitHome(ctx, req.asClient(describesCall), req.origin().homeURL())
	if err == nil && !home.public() {
		return denial(reasonPrivateSite)
	}
	req.member = true
	return err
}

// admitToHome keeps a client that is shut out, such as a crawler, from reading the site through the index.
func (s *Site) admitToHome(req *Request, anonymous homePage) error {
	who := req.identity()
	known, _ := s.homeChecks.Get(who)
	if time.Now().After(known.expires) {
		isNew, patience := known.expires.IsZero(), publishPatience
		if isNew {
			patience = learnTimeout // there is no last answer to fall back on
		}
		ctx, cancel := context.WithTimeout(req.HTTP.Context(), patience)
		defer cancel()
		home, err := visitHome(ctx, req.asClient(isCallField), s.own.homeURL())
		switch {
		case err == nil:
			known.refused = home.access == accessRefused || home.password && !anonymous.password || home.missing && !anonymous.missing
		case isNew && s.own.answersAnonymous(req.HTTP.Context()):
			return err // some origins shut a crawler out with a 429, or by hanging up
		}
		// Through an outage the last answer stands. After a slow one it also spares the next call that wait.
		if err == nil || errors.Is(ctx.Err(), context.DeadlineExceeded) {
			s.homeChecks.Add(who, homeCheck{refused: known.refused, expires: time.Now().Add(cacheLife)})
		}
	}
	if known.refused {
		return denial(reasonClientRefused)
	}
	return nil
}

// isOutsideScript reports whether a page from elsewhere may be reading an
// intranet through a browser inside it. What a client on the internet is told is public.
func (req *Request) isOutsideScript() bool {
	header := req.Client().Header
	origin := header.Get("Origin")
	if origin == "" || origin == req.publicOrigin() || header.Get("Sec-Fetch-Site") == "same-origin" ||
		req.HTTP.Method == http.MethodOptions || netguard.IsPublic(req.Client().Address) {
		return false
	}
	page, err := url.Parse(origin)
	if err != nil {
		return true
	}
	// A tool on the client's own machine, such as an MCP inspector, is no outsider.
	address, err := netip.ParseAddr(page.Hostname())
	return !strings.EqualFold(page.Hostname(), "localhost") && (err != nil || !address.IsLoopback())
}

// Visit implements negotiate.Server. The front has seen only the client's own
// address, so it is asked about any other before the server is.
func (req *Request) Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, edit func(http.Header)) error {
	if !req.fronted() || *target == req.URL || strings.HasSuffix(target.Path, "/"+twin.MadeUp) {
		return req.Server.Visit(ctx, w, target, edit)
	}
	switch verdict := req.site.front.Check(ctx, req.Arrival, target); {
	case verdict.State == front.Open:
		return req.Server.Visit(ctx, w, target, edit)
	case verdict.State != front.NoPage, httpfield.IsMissing(verdict.Status) && req.mayBeMembersPage(target):
		return negotiate.ErrClosedInFront
	default:
		if verdict.Location != "" {
			w.Header().Set("Location", verdict.Location)
		}
		w.WriteHeader(verdict.Status)
		return nil
	}
}

// mayBeMembersPage reports whether a page that is missing for us may be there for this client.
func (req *Request) mayBeMembersPage(target *url.URL) bool {
	return httpfield.HasCredentials(req.HTTP) && twin.Of(target.Path) == req.URL.Path && !req.mayList()(target.EscapedPath()+".html")
}

// mayList returns the test of whether one of the crawl's pages may be named to this client.
func (req *Request) mayList() func(path string) bool {
	if !req.fronted() {
		return func(string) bool { return true }
	}
	known := req.site.front.Known(req.Arrival)
	return func(path string) bool { return known(path) == front.Open }
}

// mayRank returns the test of whether a page may yet turn out to be one that mayList
// accepts. The test sets untried when it meets a page of which that is not known.
func (req *Request) mayRank(untried *bool) func(path string) bool {
	if !req.fronted() {
		return req.mayList()
	}
	known := req.site.front.Known(req.Arrival)
	return func(path string) bool {
		state := known(path)
		*untried = *untried || state == front.Unknown
		return state == front.Open || state == front.Unknown
	}
}

// Guess implements negotiate.Site.
func (req *Request) Guess() negotiate.Guess {
	if front.IsOwn(req.HTTP.Header) { // we ask for a page, and would take a redirect for a login
		return negotiate.Guess{Settled: true}
	}
	s, crawler := req.site, req.site.index.crawler()
	if crawler == nil || !s.published.peek().indexed {
		return negotiate.Guess{}
	}
	crawler.AwaitDoubts(req.HTTP.Context())
	untried := crawler.Incomplete()
	mayList, mayRank := req.mayList(), req.mayRank(&untried)
	found := crawler.Guess(s.config.Address.String()+req.URL.RequestURI(), func(path string) bool { return mayRank(path) && mayList(path) })
	if len(found.Near) > 0 && s.admit(req, &row{audience: listReaders}) != nil {
		return negotiate.Guess{}
	}
	guess := negotiate.Guess{Meant: found.Meant, Settled: !untried}
	for _, page := range found.Near {
		guess.Near = append(guess.Near, negotiate.NearPage{Path: page.Path, Title: cmp.Or(page.Title, page.Path)})
	}
	return guess
}

// atFront asks the front about the page at an escaped path, if the request may have come through one.
func (req *Request) atFront(ctx context.Context, path string) front.Verdict {
	if !req.fronted() {
		return front.Verdict{State: front.Open}
	}
	return req.site.front.Check(ctx, req.Arrival, req.site.own.atEscaped(path))
}

// mayQuote reports whether the page itself shows this client every word of a result's text.
func (req *Request) mayQuote(ctx context.Context, result *crawl.Result) bool {
	if req.atFront(ctx, result.Path).State != front.Open || req.mayLoad(ctx, result.Loads) != nil {
		return false
	}
	key := pageCheckKey{req.identity(), result.Path, result.Source}
	known, ok := req.site.pageChecks.Get(key)
	if !ok || time.Since(known.at) > pageCheckLife {
		ctx, release := context.WithCancel(ctx)
		defer release()
		var err error
		if known, err = req.checkPage(ctx, result); err != nil {
			return false
		}
		req.site.pageChecks.Add(key, known)
	}
	_, named, _ := strings.Cut(result.Anchor, search.TextDirective)
	text := strings.Join([]string{named, result.Heading, result.Snippet, result.Passage}, " ")
	if !known.same && (known.shown == nil || len(words.InText([]byte(text)).Without(known.shown)) > 0) {
		return false
	}
	req.signal.include(known.signal)
	return true
}

// mayAsk returns why the server must not even be asked for a page on this client's behalf, or nil.
func (req *Request) mayAsk(ctx context.Context, path string) error {
	switch verdict := req.atFront(ctx, path); {
	case verdict.State == front.Unknown:
		return errFrontSilent
	case verdict.State == front.Closed:
		return &crawl.Refusal{Reason: crawl.ClosedInFront}
	case httpfield.IsMissing(verdict.Status):
		return &crawl.Refusal{Reason: crawl.NotFound}
	}
	return nil
}

var errFrontSilent = errors.New("the proxy or CDN in front has not answered")

// mayRead returns a page that an anonymous visitor has just read, as the page itself gives it to this client.
func (req *Request) mayRead(ctx context.Context, reading *crawl.Reading) (*crawl.Reading, error) {
	target := reading.Address.RequestURI()
	if req.atFront(ctx, target).State != front.Open {
		return nil, &crawl.Refusal{Reason: crawl.ClosedInFront}
	}
	if req.mayLoad(ctx, reading.Loads) != nil {
		return nil, &crawl.Refusal{Reason: crawl.Refused}
	}
	page, err := req.askForPage(ctx, target)
	switch {
	case err != nil:
		return nil, err
	case !page.isPage() || page.url.Path != reading.Address.Path || page.url.RawQuery != reading.Address.RawQuery:
		return nil, &crawl.Refusal{Reason: crawl.Refused}
	}
	req.signal.include(req.signalOf(page))
	if reading.Source == crawl.SourceOf(page.body, page.header) {
		return reading, nil
	}
	// The client's page differs: by a token, in its language, or by a paywall.
	own := *reading
	if own.Document, err = req.convert(ctx, page.page()); err != nil {
		return nil, err
	}
	if pagekind.Read(page.body, page.header).Password && !words.InText(own.Document.Body).Covers(words.InText(reading.Document.Body)) {
		return nil, &crawl.Refusal{Reason: crawl.SignIn}
	}
	return &own, nil
}
