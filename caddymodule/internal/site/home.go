package site

import (
	"context"
	"net/url"
	"strings"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/pagekind"
)

// access is what the home page does with a visitor.
type access int

const (
	accessUnknown access = iota
	accessOpen
	// accessMoved is a site that only redirects to another, and has no pages of its own.
	accessMoved
	accessRefused
)

func (a access) String() string { return [...]string{"unknown", "public", "moved", "private"}[a] }

func (a access) public() bool { return a == accessOpen || a == accessMoved }

// homePage is what a visitor finds where the public part starts.
type homePage struct {
	access
	// path is escaped, and is where redirects led, as to a language.
	path string
	// query is the one there, as the crawl spells it.
	query string
	// password and missing say that the page there has a password field, or is a 404.
	password, missing bool
}

func visitHome(ctx context.Context, get getter, at *url.URL) (homePage, error) {
	home, err := get.follow(ctx, at, httpfield.AcceptPage)
	if err != nil {
		return homePage{}, err
	}
	listedAs, _ := crawl.ParsePath(home.url.RequestURI()) // if the crawl would not list it, the query does not matter
	_, query, _ := strings.Cut(listedAs, "?")
	return homePage{
		access: accessOf(home, *at), path: home.url.EscapedPath(), query: query,
		password: pagekind.Read(home.body, home.header).Password, missing: httpfield.IsMissing(home.status),
	}, nil
}

// accessOf takes a redirect to a login for a refusal, and not one to a language or a version.
func accessOf(home *answer, origin url.URL) access {
	elsewhere := home.location()
	switch {
	case httpfield.IsRefusal(home.status):
		return accessRefused
	case elsewhere != nil:
		sameSite := strings.EqualFold(elsewhere.Hostname(), origin.Hostname())
		plainMove := httpfield.IsPermanentRedirect(home.status) || elsewhere.Path == "/" && elsewhere.RawQuery == ""
		if sameSite || !plainMove || pagekind.IsSignIn(elsewhere.Path) {
			return accessRefused
		}
		return accessMoved
	case pagekind.IsSignInTarget(home.url, home.detour && pagekind.Read(home.body, home.header).Password):
		return accessRefused
	}
	return accessOpen
}
