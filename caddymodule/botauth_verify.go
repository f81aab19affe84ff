package caddymodule

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"example.org/agentready/caddymodule/internal/routes"
	"example.org/agentready/caddymodule/internal/visitor"
	"example.org/agentready/internal/botauth"
	"example.org/agentready/internal/httpfield"
)

const (
	agentHeader        = "Verified-Agent"
	agentPlaceholder   = "http.agent_ready.agent"
	verdictPlaceholder = "http.agent_ready.verdict"
	// agentVar holds a request's *botauth.Result, which the vars directive cannot make.
	agentVar = "agent_ready.agent"
)

// agentHeaders are the spellings that CGI and PHP take for agentHeader, as
// net/http stores them. Caddy drops the last two unless it is told to expect them.
var agentHeaders = [...]string{agentHeader, "Verified_agent", "Verified.agent"}

// agentOf returns what verifying the request gave, or the zero Result if that was not done.
func agentOf(r *http.Request) botauth.Result {
	if result, ok := caddyhttp.GetVar(r.Context(), agentVar).(*botauth.Result); ok {
		return *result
	}
	return botauth.Result{}
}

// verifyBeforeRoutes meets each request before any handler of a server on which a site
// verifies. The directive's own position is too late: by then request_header may
// have changed what was signed, and forward_auth, an error route or a route
// without the directive may have passed on a client's Verified-Agent.
//
// That header goes whatever the Host: siteOf only estimates where the routes will
// take a request, and another block may lead to the same origin. Where there is
// no hook, the handler does the same work when it is reached.
func (a *App) verifyBeforeRoutes(r *http.Request) {
	visitor.Replacer(r).Map(noAgent)
	a.admit(r, botauth.Signed(r.Header) && a.siteOf(r, func(h *Handler) bool { return h.WebBotAuth.verifies() }) != nil)
}

// proveNoForgery keeps a configuration from running on a Caddy that never calls beforeRoutes.
func (a *App) proveNoForgery() error {
	for _, e := range a.entrances {
		if !e.verifies {
			continue
		}
		if err := e.hooks.ProveRemoved(agentHeaders[:]...); err != nil {
			return fmt.Errorf("web_bot_auth verify is not safe with this version of Caddy: %w; build with the Caddy that this module's go.mod names, or write 'web_bot_auth sign'", err)
		}
	}
	return nil
}

// admit leaves the origin no Verified-Agent but our own.
func (a *App) admit(r *http.Request, verify bool) {
	for _, name := range agentHeaders {
		delete(r.Header, name)
	}
	result := agentOf(r)
	if verify {
		result = a.verify(r)
	}
	if result.Verdict != botauth.Verified {
		return
	}
	r.Header.Set(agentHeader, result.Agent)
	// A proxy drops the fields that Connection names.
	if connection := r.Header["Connection"]; httpfield.Has(connection, agentHeader) {
		r.Header.Set("Connection", strings.Join(slices.DeleteFunc(slices.Collect(httpfield.Members(connection)),
			func(name string) bool { return strings.EqualFold(name, agentHeader) }), ", "))
	}
}

// verdictKey holds, in a visit's context, the verdict on the signed request that it is made for.
type verdictKey struct{}

// verdictOn returns what gives a request's visits its verdict, or nil if it is not signed. The
// signature covers its URL and not theirs. Several visits may run at once.
func (a *App) verdictOn(r *http.Request) func(context.Context) context.Context {
	if !botauth.Signed(r.Header) && agentOf(r).Verdict == "" {
		return nil
	}
	verdict := sync.OnceValue(func() botauth.Result { return a.verify(r) })
	return func(ctx context.Context) context.Context { return context.WithValue(ctx, verdictKey{}, verdict) }
}

// verify checks a request's signature, once. An unsigned request costs no allocation.
func (a *App) verify(r *http.Request) botauth.Result {
	ctx := r.Context()
	if known, ok := caddyhttp.GetVar(ctx, agentVar).(*botauth.Result); ok {
		return *known
	}
	switch verdict, ok := ctx.Value(verdictKey{}).(func() botauth.Result); {
	case ok:
		return noteAgent(r, verdict())
	case !botauth.Signed(r.Header), visitor.IsOwn(r): // the module's own requests are anonymous
		return botauth.Result{}
	}
	a.bind()
	sent := visitor.OriginalRequest(r)
	target := sent.RequestURI
	if !strings.HasPrefix(target, "/") {
		target = sent.URL.RequestURI()
	}
	return noteAgent(r, a.bots.verifier.Verify(ctx, botauth.Request{
		Origins: a.originsOf(r), Method: sent.Method, Target: target, Header: r.Header, Client: visitor.ClientIP(r),
	}))
}

func noteAgent(r *http.Request, result botauth.Result) botauth.Result {
	caddyhttp.SetVar(r.Context(), agentVar, &result)
	visitor.Replacer(r).Set(agentPlaceholder, result.Agent)
	visitor.Replacer(r).Set(verdictPlaceholder, string(result.Verdict))
	// For a request that is answered before the handler, which otherwise replaces the field.
	fields, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields)
	if ok && result.Verdict != "" && caddyhttp.GetVar(r.Context(), ranVar) == nil {
		fields.Set(zap.Object("agent_ready", zapcore.ObjectMarshalerFunc(func(log zapcore.ObjectEncoder) error {
			logAgent(log, result)
			return nil
		})))
	}
	return result
}

func logAgent(log zapcore.ObjectEncoder, result botauth.Result) {
	switch result.Verdict {
	case botauth.Verified:
		log.AddString("verdict", string(result.Verdict))
		log.AddString("agent", result.Agent)
	case botauth.Invalid, botauth.Unverified:
		log.AddString("verdict", string(result.Verdict))
		log.AddString("verdict_reason", result.Reason)
	}
}

// noAgent defines the placeholders until noteAgent sets them.
func noAgent(key string) (any, bool) {
	return "", key == agentPlaceholder || key == verdictPlaceholder
}

// anySite has no address of its own, so its PublicOrigin is the one that the client named.
var anySite = &visitor.Site{Listener: new(visitor.Listener)}

// originsOf returns the names for which a signature is good here.
func (a *App) originsOf(r *http.Request) []botauth.Origin {
	var asked botauth.Origin
	asked.Scheme, asked.Host, _ = anySite.PublicOrigin(r)
	served := a.siteOf(r, func(h *Handler) bool { return h.site.Address != nil })
	if served == nil {
		return []botauth.Origin{asked}
	}
	public := botauth.Origin{Scheme: served.Address.Scheme, Host: served.Address.Host}
	// A catch-all block takes any Host, so that of a signature made for another site too.
	if asked == public || slices.Contains(served.Hosts, routes.AnyHost) {
		return []botauth.Origin{public}
	}
	return []botauth.Origin{public, asked}
}

// siteOf returns a site of a wanted handler in the block that the request is
// for, or nil. It serves those that are ordered before the handler.
func (a *App) siteOf(r *http.Request, wanted func(*Handler) bool) (found *servedSite) {
	server, name := r.Context().Value(caddyhttp.ServerCtxKey), visitor.Hostname(r.Host)
	closest := 1
	for _, h := range a.handlers {
		if h.server != server || h.routing == nil {
			continue
		}
		served := h.routing.siteFor(r)
		fit := closeness(served.Hosts, name)
		if fit > closest {
			closest, found = fit, nil
		}
		if fit == closest && found == nil && wanted(h) {
			found = served
		}
	}
	return found
}

// closeness ranks blocks as the Caddyfile does: a literal host, a wildcard, a catch-all; or 0.
func closeness(patterns []string, name string) (rank int) {
	for _, pattern := range patterns {
		switch {
		case pattern == routes.AnyHost:
			rank = max(rank, 1)
		case strings.EqualFold(pattern, name):
			return 3
		case !routes.IsLiteral(pattern) && routes.MatchesHost(pattern, name):
			rank = 2
		}
	}
	return rank
}
