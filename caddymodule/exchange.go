package caddymodule

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/botauth"
	"example.org/agentready/negotiate"
)

// exchange is one client's request on its way through the handler. It is the
// site's view of the rest of Caddy.
type exchange struct {
	request site.Request
	next    caddyhttp.Handler
	handler *Handler
	served  *servedSite
	// client has no Header until one is needed.
	client  negotiate.Client
	verdict func() botauth.Result
}

func newExchange(r *http.Request, next caddyhttp.Handler, h *Handler, served *servedSite) *exchange {
	x := &exchange{next: next, handler: h, served: served, verdict: h.app.verdictOn(r)}
	x.request.HTTP, x.request.Server = r, x
	as := arrived{r.Header, r.Host}
	if kept, ok := caddyhttp.GetVar(r.Context(), arrivedVar).(*arrived); ok {
		as, x.client.Header = *kept, kept.header
	} else {
		x.client.Changed = served.edited // in a named route, which has no hook
	}
	x.request.Arrival = served.arrival(r, as)
	x.client.Host, x.client.Peer, x.client.Address = as.host, x.request.Arrival.Peer, x.request.Arrival.Address
	if agent := agentOf(r); agent.Verdict == botauth.Verified {
		// Keys elsewhere than at the well-known path speak for their URL alone.
		x.request.VerifiedAgent = cmp.Or(agent.Host, agent.Agent)
	}

	// Earlier handlers may have rewritten the path, and later ones do so in place.
	asked := originalRequest(r).URL
	x.request.URL = url.URL{Path: asked.Path, RawPath: asked.RawPath, RawQuery: asked.RawQuery}
	x.request.URL.Scheme, x.request.URL.Host, x.request.Forwarded = served.publicOrigin(r)

	replacer(r).Map(x.placeholder)
	if h.server.Logs != nil {
		if fields, ok := r.Context().Value(caddyhttp.ExtraLogFieldsCtxKey).(*caddyhttp.ExtraLogFields); ok {
			fields.Set(zap.Object("agent_ready", x))
		}
	}
	return x
}

func originalRequest(r *http.Request) http.Request {
	return r.Context().Value(caddyhttp.OriginalRequestCtxKey).(http.Request)
}

func replacer(r *http.Request) *caddy.Replacer {
	return r.Context().Value(caddy.ReplacerCtxKey).(*caddy.Replacer)
}

// Next passes on the request itself: placeholders are bound to it, not to a clone.
func (x *exchange) Next(w http.ResponseWriter) error {
	return x.next.ServeHTTP(w, x.request.HTTP)
}

func (x *exchange) StatusOf(err error) int {
	if failure, ok := errors.AsType[caddyhttp.HandlerError](err); ok && failure.StatusCode != 0 {
		return failure.StatusCode
	}
	return http.StatusInternalServerError
}

const userPlaceholder = "http.auth.user.id"

// Client copies the header when it is first called, since later handlers edit it in place.
func (x *exchange) Client() negotiate.Client {
	if x.client.Header == nil {
		x.client.Header = x.request.HTTP.Header.Clone()
		x.request.Arrival.Header = x.client.Header
	}
	client := x.client
	user, _ := replacer(x.request.HTTP).GetString(userPlaceholder)
	client.Authenticated = user != ""
	return client
}

// Visit goes through the whole server, since authentication may stand anywhere
// in it and matches on the path that the client asked for.
func (x *exchange) Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, edit func(http.Header)) error {
	if x.client.Changed {
		return negotiate.ErrUnrepeatable
	}
	r, v := x.request.HTTP, new(visit)
	ctx = context.WithValue(ctx, visitKey{}, v)
	if x.verdict != nil {
		ctx = context.WithValue(ctx, verdictKey{}, x.verdict)
	}
	sub := r.WithContext(ctx)
	sub.Method, sub.Host, sub.Header = http.MethodGet, x.client.Host, x.Client().Header.Clone()
	edit(sub.Header)
	sub.URL = &url.URL{Path: target.Path, RawPath: target.RawPath, RawQuery: target.RawQuery}
	sub.RequestURI, sub.RemoteAddr = sub.URL.RequestURI(), originalRequest(r).RemoteAddr
	sub.Body, sub.ContentLength, sub.TransferEncoding = http.NoBody, 0, nil
	x.handler.server.ServeHTTP(w, sub)
	if user := v.user(); user != "" {
		replacer(r).Set(userPlaceholder, user)
	}
	if !v.covered(x.served, target.Path) {
		return negotiate.ErrNotCovered
	}
	return nil
}

func (x *exchange) placeholder(key string) (any, bool) {
	switch key {
	case "http.agent_ready.outcome":
		return string(x.request.Decision.Outcome), true
	case "http.agent_ready.reason":
		return x.request.Decision.Reason, true
	}
	return noAgent(key)
}

// MarshalLogObject writes the access log's field, once the request is over.
func (x *exchange) MarshalLogObject(log zapcore.ObjectEncoder) error {
	decision := &x.request.Decision
	log.AddString("outcome", string(decision.Outcome))
	log.AddString("reason", decision.Reason)
	logAgent(log, agentOf(x.request.HTTP))
	if decision.Cache != "" {
		log.AddString("cache", decision.Cache)
	}
	if decision.Err != nil {
		log.AddString("error", decision.Err.Error())
	}
	return nil
}
