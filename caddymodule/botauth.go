package caddymodule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"example.org/agentready/caddymodule/internal/visitor"
	"example.org/agentready/internal/botauth"
	"example.org/agentready/internal/netguard"
)

// WebBotAuth configures signed requests (Web Bot Auth, RFC 9421). With neither
// sign nor verify set, both are on.
type WebBotAuth struct {
	// Sign the scanner's requests with a key kept in Caddy's storage, and
	// publish the site's key directory.
	Sign bool `json:"sign,omitempty"`

	// Check the signatures of incoming requests, and name the agent in
	// placeholders, the access log and the Verified-Agent request header.
	// This blocks nobody: see the verified_agent matcher.
	Verify bool `json:"verify,omitempty"`

	// How to write Signature-Agent when signing: legacy, dictionary or
	// directory_url. Default: legacy, which CDNs verify.
	SignatureAgent string `json:"signature_agent,omitempty"`
}

func (b *WebBotAuth) signs() bool    { return b != nil && (b.Sign || !b.Verify) }
func (b *WebBotAuth) verifies() bool { return b != nil && (b.Verify || !b.Sign) }

func (b *WebBotAuth) check() error {
	if b.SignatureAgent != "" && !b.signs() {
		return errors.New("signature_agent is about signing; add 'sign', or remove it")
	}
	_, err := botauth.ParseForm(b.SignatureAgent)
	return named("signature_agent", err)
}

func (h *Handler) webBotAuthOption() option {
	return option{usage: "web_bot_auth [<sign|verify>] [<sign|verify>]", set: func(args []string) error {
		h.WebBotAuth = &WebBotAuth{Sign: slices.Contains(args, "sign"), Verify: slices.Contains(args, "verify")}
		for _, arg := range args {
			if arg != "sign" && arg != "verify" {
				return fmt.Errorf("%q is neither sign nor verify; write 'web_bot_auth [sign] [verify]'", arg)
			}
		}
		return nil
	}, block: func() []option {
		return []option{{usage: "signature_agent <form>", set: checked(setText(&h.WebBotAuth.SignatureAgent), h.WebBotAuth.check)}}
	}}
}

func (h *Handler) loadWebBotAuth() error {
	if h.WebBotAuth == nil {
		return nil
	}
	if h.WebBotAuth.signs() && h.site.Manifests[botauth.DirectoryPath] != nil {
		return fmt.Errorf("web_bot_auth sign serves %s, and so does a manifest; remove one, or write 'web_bot_auth verify'", botauth.DirectoryPath)
	}
	return named("web_bot_auth", h.WebBotAuth.check())
}

// bots is what a configuration needs for Web Bot Auth.
type bots struct {
	// keyring is nil unless a site signs.
	keyring *botauth.Keyring
	// verifier is nil unless a site or a matcher verifies.
	verifier *botauth.Verifier
	// expected holds the hosts and key URLs that matchers name.
	expected sync.Map
}

// provisionBots touches neither storage nor the network.
func (h *Handler) provisionBots() {
	a := h.app
	if h.WebBotAuth.signs() && a.bots.keyring == nil {
		memory := keep(&a.leases, "", func() *botauth.Memory { return new(botauth.Memory) })
		a.bots.keyring = botauth.NewKeyring(a.ctx, a.ctx.Storage(), memory, h.logger)
	}
	if h.WebBotAuth.verifies() {
		a.provisionVerifier(h.logger)
		h.entrance.verifies = true
	}
}

func (a *App) provisionVerifier(logger *slog.Logger) {
	if a.bots.verifier != nil {
		return
	}
	// Agents' keys, and the limits on fetching them, outlast a reload.
	remote, _ := lease(&a.leases, "", func() (pooled[*botauth.Directories], error) {
		transport := netguard.Transport()
		directories := botauth.NewRemote(transport, logger)
		return pooled[*botauth.Directories]{directories, func() error {
			directories.Close()
			transport.CloseIdleConnections()
			return nil
		}}, nil
	})
	local := botauth.NewLocal(ownSites{a}, logger)
	context.AfterFunc(a.ctx, local.Close)
	a.bots.verifier = &botauth.Verifier{
		Remote:  remote,
		Local:   local,
		IsLocal: func(origin botauth.Origin) bool { return a.siteAt(origin) != nil },
		Expects: func(agent, host string) bool {
			_, byURL := a.bots.expected.Load(agent)
			_, byHost := a.bots.expected.Load(host)
			return byURL || byHost
		},
	}
}

// siteAt returns the site whose public address is origin, or nil. A wildcard or
// catch-all block is never one: it would speak for every agent's host.
func (a *App) siteAt(origin botauth.Origin) *servedSite {
	for _, served := range a.sites() {
		if served.Address != nil && served.Address.Scheme == origin.Scheme && strings.EqualFold(served.Address.Host, origin.Host) {
			return served
		}
	}
	return nil
}

// ownSites reads this server's key directories in process, since its own
// address is often one that it cannot, or may not, connect to.
type ownSites struct{ app *App }

// RoundTrip implements http.RoundTripper for an origin that siteAt knows.
func (o ownSites) RoundTrip(req *http.Request) (*http.Response, error) {
	served := o.app.siteAt(botauth.Origin{Scheme: req.URL.Scheme, Host: req.URL.Host})
	return served.anonymous(visitor.ViewSite).RoundTrip(req)
}

// signs reports whether the site is an agent. Without an address it would
// vouch for any Host that a client cares to send.
func (s *servedSite) signs() bool { return s.Address != nil && s.handler.WebBotAuth.signs() }

// keyring returns the keys that the site publishes, or nil.
func (s *servedSite) keyring() *botauth.Keyring {
	if !s.signs() {
		return nil
	}
	return s.handler.app.bots.keyring
}

// startSigning has the key made, in the background, once the configuration runs.
func (a *App) startSigning() {
	for _, served := range a.sites() {
		if served.signs() {
			a.bots.keyring.Start()
		} else if served.handler.WebBotAuth.signs() {
			served.Logger.Warn("web_bot_auth cannot sign for a block that may serve many hosts; set 'url'")
		}
	}
}

func (s *servedSite) signer(ctx context.Context) (*botauth.Signer, error) {
	key, err := s.keyring().Key(ctx)
	if err != nil {
		return nil, err
	}
	form, _ := botauth.ParseForm(s.handler.WebBotAuth.SignatureAgent) // checked at load
	return botauth.NewSigner(key, s.Address.String(), form)
}
