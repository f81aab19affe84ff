package webmcp

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.org/agentready/internal/urlpath"
)

// maxNonces bounds the nonces tried against a page's policies. Real pages have one.
const maxNonces = 8

// A policy is a Content Security Policy (CSP Level 3): the sources of each directive.
type policy map[string][]string

func parsePolicies(lines []string) []policy {
	var policies []policy
	for _, line := range lines {
		for text := range strings.SplitSeq(line, ",") {
			p := policy{}
			for directive := range strings.SplitSeq(text, ";") {
				if words := strings.Fields(directive); len(words) > 0 && p[strings.ToLower(words[0])] == nil {
					p[strings.ToLower(words[0])] = words[1:]
				}
			}
			policies = append(policies, p)
		}
	}
	return policies
}

// sources returns those of the first of the directives that the policy has, or nil.
func (p policy) sources(directives ...string) []string {
	for _, directive := range directives {
		if sources := p[directive]; sources != nil {
			return sources
		}
	}
	return nil
}

func (p policy) scriptSources() []string {
	return p.sources("script-src-elem", "script-src", "default-src")
}

// A pass is what a script element shows to a policy.
type pass struct {
	nonce     string
	integrity bool
}

var nonceSource = regexp.MustCompile(`^'(?i:nonce)-([A-Za-z0-9+/_-]+={0,2})'$`)

// passFor returns the plainest pass with which every policy lets the script run and reach the site.
func passFor(policies []policy, origin string) (pass, bool) {
	if len(policies) == 0 {
		return pass{}, true
	}
	site, err := url.Parse(origin)
	if err != nil {
		site = new(url.URL)
	}
	nonces := []string{""}
	for _, p := range policies {
		for _, source := range p.scriptSources() {
			if match := nonceSource.FindStringSubmatch(source); match != nil && len(nonces) <= maxNonces {
				nonces = append(nonces, match[1])
			}
		}
	}
	for _, integrity := range []bool{false, true} {
		for _, nonce := range nonces {
			candidate := pass{nonce: nonce, integrity: integrity}
			if !slices.ContainsFunc(policies, func(p policy) bool { return !p.admits(candidate, site) }) {
				return candidate, true
			}
		}
	}
	return pass{}, false
}

func (p policy) admits(shown pass, site *url.URL) bool {
	if flags := p["sandbox"]; flags != nil && (!hasKeyword(flags, "allow-scripts") || !hasKeyword(flags, "allow-same-origin")) {
		return false
	}
	if sources := p.sources("connect-src", "default-src"); sources != nil && !listsURL(sources, site, urlpath.MCP) {
		return false
	}
	sources := p.scriptSources()
	for _, source := range sources {
		if match := nonceSource.FindStringSubmatch(source); match != nil && match[1] == shown.nonce ||
			shown.integrity && source == "'"+scriptIntegrity+"'" {
			return true
		}
	}
	return sources == nil || !hasKeyword(sources, "'strict-dynamic'") && listsURL(sources, site, urlpath.WebMCP)
}

func hasKeyword(sources []string, keyword string) bool {
	return slices.ContainsFunc(sources, func(source string) bool { return strings.EqualFold(source, keyword) })
}

var hostSource = regexp.MustCompile(`^(?i)(?:(https?)://)?(\*|(?:\*\.)?[a-z0-9.-]+)(?::(\*|\d+))?(/.*)?$`)

// listsURL reports whether a source list covers a path on the page's own site.
func listsURL(sources []string, site *url.URL, path string) bool {
	schemeFits := func(scheme string) bool {
		return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, site.Scheme)
	}
	defaultPort := map[string]string{"http": "80", "https": "443"}[site.Scheme]
	return hasKeyword(sources, "'self'") || hasKeyword(sources, "*") || slices.ContainsFunc(sources, func(source string) bool {
		if scheme, ok := strings.CutSuffix(source, ":"); ok {
			return scheme != "" && schemeFits(scheme)
		}
		match := hostSource.FindStringSubmatch(source)
		if match == nil {
			return false
		}
		scheme, host, port, prefix := match[1], strings.ToLower(match[2]), match[3], match[4]
		suffix, wild := strings.CutPrefix(host, "*")
		own := strings.ToLower(site.Hostname())
		return (scheme == "" || schemeFits(scheme)) &&
			(own == host || wild && strings.HasSuffix(own, suffix)) &&
			(port == "*" || cmp.Or(port, defaultPort) == cmp.Or(site.Port(), defaultPort)) &&
			(prefix == "" || prefix == path || strings.HasSuffix(prefix, "/") && strings.HasPrefix(path, prefix))
	})
}
