package caddymodule

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/caddyserver/caddy/v2"
)

// sitesNamed returns the sites that a host, host:port or URL names, or all for "".
func (a *App) sitesNamed(name string) ([]*servedSite, error) {
	if name == "" {
		return a.sites(), nil
	}
	var literal, wildcard, catchAll []*servedSite
	var labels []string
	asked := parseSiteName(name)
	for _, served := range a.sites() {
		labels = append(labels, served.label)
		switch {
		case !served.answersTo(asked) && name != served.label:
		case served.address != nil:
			literal = append(literal, served)
		case slices.Contains(served.hosts, anyHost):
			catchAll = append(catchAll, served)
		default:
			wildcard = append(wildcard, served)
		}
	}
	// In the order in which the Caddyfile gives a request to a block.
	for _, sites := range [][]*servedSite{literal, wildcard, catchAll} {
		if len(sites) > 0 {
			return sites, nil
		}
	}
	return nil, caddy.APIError{
		HTTPStatus: http.StatusNotFound,
		Err:        fmt.Errorf("no site with agent_ready is called %q; the sites are %s", name, strings.Join(slices.Compact(labels), ", ")),
	}
}

func parseSiteName(name string) *url.URL {
	if !strings.Contains(name, "://") {
		name = "//" + name
	}
	asked, err := url.Parse(strings.ToLower(strings.TrimSpace(name)))
	if err != nil {
		return new(url.URL)
	}
	return asked
}

// answersTo reports whether the site has the name, and the scheme and port if those are given.
func (s *servedSite) answersTo(asked *url.URL) bool {
	own := s.address
	if own == nil {
		own = &url.URL{Scheme: s.listener.scheme(), Host: s.listener.hostFor(asked.Hostname())}
	}
	port := own.Port()
	if port == "" {
		port = strconv.Itoa(defaultPort(own.Scheme))
	}
	_, ours := s.localHost(asked)
	ours = ours && isHost(asked.Hostname()) || s.address == nil && asked.Hostname() == "" && asked.Port() != ""
	return ours && (asked.Scheme == "" || asked.Scheme == own.Scheme) && (asked.Port() == "" || asked.Port() == port)
}
