package site

import (
	"context"
	"net/url"
	"strings"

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

// homePage is what a visitor finds at /.
type homePage struct {
	access
	// path is escaped, and is where redirects led, as to a language.
	path string
	// password and missing say that the page there has a password field, or is a 404.
	password, missing bool
}

func visitHome(ctx context.Context, get getter, origin url.URL) (homePage, error) {
	origin.Path = "/"
	home, err := get.follow(ctx, &origin, httpfield.AcceptPage)
	if err != nil {
		return homePage{}, err
	}
	return homePage{
		access: accessOf(home, origin), path: home.url.EscapedPath(),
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
