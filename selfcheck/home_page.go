package selfcheck

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"example.org/agentready/internal/pagekind"
	"example.org/agentready/selfcheck/internal/fetch"
	"example.org/agentready/selfcheck/internal/page"
)

const (
	// A 200 larger or wordier than this is a page, even if it quotes a challenge's code.
	maxChallengeBytes = 64 << 10
	maxChallengeWords = 150
)

var challengeHeaders = []struct{ header, vendor string }{
	{"Cf-Mitigated", "Cloudflare"},
	{"X-Amzn-Waf-Action", "AWS WAF"},
	{"X-Vercel-Mitigated", "Vercel"},
	{"Sg-Captcha", "SiteGround"},
}

// challengeMarkers appear in interstitials only, not in the scripts that the
// same vendors add to ordinary pages.
var challengeMarkers = []struct{ marker, vendor string }{
	{"_cf_chl_opt", "Cloudflare"},
	{"<title>Just a moment...</title>", "Cloudflare"},
	{"Attention Required! | Cloudflare", "Cloudflare"},
	{"window.gokuProps", "AWS WAF"},
	{"captcha-delivery.com", "DataDome"},
	{"Incapsula incident ID", "Imperva"},
	{"px-captcha", "HUMAN"},
	{"anubis_challenge", "Anubis"},
	{"/.well-known/sgcaptcha/", "SiteGround"},
	{"sucuri_cloudproxy_js", "Sucuri"},
	{"/_sec/cp_challenge/", "Akamai"},
}

// challenge returns the vendor of the bot challenge that resp is, or "".
func challenge(resp *fetch.Response) string {
	for _, c := range challengeHeaders {
		if resp.Header.Get(c.header) != "" {
			return c.vendor
		}
	}
	if len(resp.Body) > maxChallengeBytes && resp.OK() || resp.Status == http.StatusNotFound || !resp.IsHTML() {
		return ""
	}
	for _, c := range challengeMarkers {
		if bytes.Contains(resp.Body, []byte(c.marker)) && page.Parse(resp).Prose.Total() <= maxChallengeWords {
			return c.vendor
		}
	}
	return ""
}

// unreadableHome says why the home page cannot be read, or returns "".
func unreadableHome(home *fetch.Response, p *page.Page) string {
	if home.Err == nil && home.IsRedirect() {
		to := clip(home.Header.Get("Location"))
		if next := fetch.Resolve(home.URL, to); next != nil && strings.EqualFold(next.Hostname(), home.URL.Hostname()) {
			return fmt.Sprintf("The home page redirects to another port or protocol, %s. Scan that address instead.", to)
		}
		return fmt.Sprintf("The home page redirects to another site, %s. If that is the site, scan it instead.", to)
	}
	if endsAtLogin(home, p) {
		return fmt.Sprintf("The home page redirects to a login, %s, and a scan does not sign in.", Redact(home.URL.String()))
	}
	name := "The home page"
	if at := fetch.Origin(home.URL); at != fetch.Origin(home.Asked) {
		name += ", which redirects to " + clip(at) + ","
	}
	f, _ := arrived(name, home)
	return f.summary
}

// endsAtLogin reports whether the home page sent its visitor away to sign in.
func endsAtLogin(home *fetch.Response, p *page.Page) bool {
	from, to := home.Asked, home.URL
	if !home.OK() || home.Redirects == 0 {
		return false
	}
	if subdomain, ok := strings.CutSuffix(to.Hostname(), "."+strings.TrimPrefix(from.Hostname(), "www.")); ok && pagekind.IsSignIn(subdomain) {
		return true
	}
	if strings.TrimSuffix(to.Path, "/") == strings.TrimSuffix(from.Path, "/") {
		return false
	}
	return pagekind.IsSignInTarget(to, p.HasPassword)
}

// needsHome keeps a check from running when there is no home page to judge.
func needsHome(run func(*scan) finding) func(*scan) finding {
	return func(s *scan) finding {
		if s.site.unreadable != "" {
			return couldNotRun("The home page could not be read.").from(s.home)
		}
		return run(s)
	}
}
