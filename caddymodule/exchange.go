package caddymodule

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/botauth"
)

// exchange is one client's request on its way through the handler. It is the
// site's view of the rest of Caddy.
type exchange struct {
	request site.Request
	next    caddyhttp.Handler
	handler *Handler
	served  *servedSite
	// host is the request's, before any later handler changed it.
	host  string
	added addedLines
}

func newExchange(r *http.Request, next caddyhttp.Handler, h *Handler, served *servedSite) *exchange {
	x := &exchange{next: next, handler: h, served: served, host: r.Host, added: served.linesAdded(replacer(r))}
	x.request.HTTP, x.request.Server = r, x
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

// Visit goes through the whole server, since authentication may stand anywhere
// in it and matches on the path that the client asked for.
func (x *exchange) Visit(ctx context.Context, w http.ResponseWriter, target *url.URL, header http.Header) (covered bool) {
	host, known := x.served.unrewrittenHost(x.host)
	if !known {
		w.WriteHeader(http.StatusForbidden) // any guess might reach another site
		return false
	}
	r := x.request.HTTP
	v := &visit{client: clientIP(r)}
	x.added.removeFrom(header)
	x.restoreProxysWord(header)
	sub := r.WithContext(context.WithValue(onBehalfOf(r.WithContext(ctx)), visitKey{}, v))
	sub.Method, sub.Host, sub.Header = http.MethodGet, host, header
	sub.URL = &url.URL{Path: target.Path, RawPath: target.RawPath, RawQuery: target.RawQuery}
	sub.RequestURI, sub.RemoteAddr = sub.URL.RequestURI(), originalRequest(r).RemoteAddr
	sub.Body, sub.ContentLength, sub.TransferEncoding = http.NoBody, 0, nil
	x.handler.server.ServeHTTP(w, sub)
	if user := v.user(); user != "" {
		replacer(r).Set(userPlaceholder, user)
	}
	return v.covered(x.served, target.Path)
}

// restoreProxysWord names the client again if an earlier handler took away a trusted
// proxy's word for it. The visit would come from the proxy's own, private address.
func (x *exchange) restoreProxysWord(header http.Header) {
	r, fields := x.request.HTTP, x.handler.server.ClientIPHeaders
	client := clientIP(r)
	peer, _ := netip.ParseAddrPort(originalRequest(r).RemoteAddr)
	given := slices.ContainsFunc(fields, func(name string) bool { return header.Get(name) != "" })
	if len(fields) > 0 && !given && client.IsValid() && client != peer.Addr().WithZone("") {
		header.Set(fields[0], client.String())
	}
}

const userPlaceholder = "http.auth.user.id"

func (x *exchange) Authenticated() bool {
	user, _ := replacer(x.request.HTTP).GetString(userPlaceholder)
	return user != ""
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
