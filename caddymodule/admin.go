package caddymodule

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/selfcheck"
)

func init() {
	caddy.RegisterModule(adminAPI{})
}

// adminAPI serves the routes under /agent-ready/ on the admin endpoint.
type adminAPI struct{}

// CaddyModule returns the Caddy module information.
func (adminAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "admin.api.agent_ready", New: func() caddy.Module { return new(adminAPI) }}
}

// Routes implements caddy.AdminRouter.
func (adminAPI) Routes() []caddy.AdminRoute {
	return []caddy.AdminRoute{
		adminRoute(http.MethodGet, "/agent-ready/score", (*App).serveScore),
		adminRoute(http.MethodGet, "/agent-ready/sites", (*App).serveSites),
		adminRoute(http.MethodGet, "/agent-ready/history", (*App).serveHistory),
		adminRoute(http.MethodPost, "/agent-ready/refresh", (*App).serveRefresh),
		adminRoute(http.MethodPost, "/agent-ready/rotate-key", (*App).serveRotateKey),
	}
}

func adminRoute(method, pattern string, serve func(*App, http.ResponseWriter, *http.Request) error) caddy.AdminRoute {
	return caddy.AdminRoute{Pattern: pattern, Handler: caddy.AdminHandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if r.Method != method {
			w.Header().Set("Allow", method)
			return caddy.APIError{HTTPStatus: http.StatusMethodNotAllowed, Err: fmt.Errorf("use %s", method)}
		}
		// Per request: after a failed reload, this module's own context is the dead configuration's.
		value, err := caddy.ActiveContext().AppIfConfigured(appID)
		app, _ := value.(*App)
		if err != nil || len(app.sites()) == 0 {
			return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: errors.New("no site uses agent_ready; add the directive to a site block")}
		}
		return serve(app, w, r)
	})}
}

func badRequest(err error) error {
	return caddy.APIError{HTTPStatus: http.StatusBadRequest, Err: err}
}

func (a *App) serveScore(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	format, err := selfcheck.ParseFormat(cmp.Or(query.Get("format"), string(selfcheck.JSON)))
	if err != nil {
		return badRequest(err)
	}
	via, err := parseVia(query.Get("via"))
	if err != nil {
		return badRequest(err)
	}
	targets, err := a.scanTargets(query.Get("site"))
	if err != nil {
		return err
	}
	targets = withoutRedirects(r.Context(), targets)
	summary, err := a.scanAll(r.Context(), targets, via)
	if err != nil {
		return caddy.APIError{HTTPStatus: http.StatusServiceUnavailable, Err: err}
	}
	var report bytes.Buffer
	if err := summary.Write(&report, format); err != nil {
		return err
	}
	w.Header().Set("Content-Type", format.ContentType())
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = report.WriteTo(w) // a client that has gone is no error of the handler's
	return nil
}

// siteStatus is one member of the answer to GET /agent-ready/sites.
type siteStatus struct {
	Site string `json:"site"`
	URL  string `json:"url,omitempty"`
	site.Status
}

func (a *App) serveSites(w http.ResponseWriter, r *http.Request) error {
	sites, err := a.sitesNamed(r.URL.Query().Get("site"))
	if err != nil {
		return err
	}
	return writeStatuses(w, sites)
}

func (a *App) serveRefresh(w http.ResponseWriter, r *http.Request) error {
	sites, err := a.sitesNamed(r.URL.Query().Get("site"))
	if err != nil {
		return err
	}
	for _, served := range sites {
		served.site.Refresh()
	}
	return writeStatuses(w, sites)
}

func writeStatuses(w http.ResponseWriter, sites []*servedSite) error {
	var answer struct {
		Sites []siteStatus `json:"sites"`
	}
	for _, served := range sites {
		status := siteStatus{Site: served.label, Status: served.site.Status()}
		if served.address != nil {
			status.URL = served.address.String()
		}
		answer.Sites = append(answer.Sites, status)
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(answer)
}

var _ caddy.AdminRouter = adminAPI{}
