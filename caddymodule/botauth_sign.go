package caddymodule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/internal/botauth"
	"example.org/agentready/selfcheck"
)

// signs reports whether the site is an agent. Without an address it would
// vouch for any Host that a client cares to send.
func (s *servedSite) signs() bool { return s.address != nil && s.handler.WebBotAuth.signs() }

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
			served.handler.logger.Warn("web_bot_auth cannot sign for a block that may serve many hosts; set 'url'", "site", served.label)
		}
	}
}

// signScan has a scanner sign in the site's name. Without the key the scan goes
// on unsigned, and reports the directory's failure.
func (s *servedSite) signScan(ctx context.Context, scanner *selfcheck.Scanner) {
	if !s.signs() {
		return
	}
	signer, err := s.signer(ctx)
	if err != nil {
		s.handler.logger.Warn("scanning without a signature", "site", s.label, "error", err)
		return
	}
	scanner.Sign = signer.Sign
}

func (s *servedSite) signer(ctx context.Context) (*botauth.Signer, error) {
	key, err := s.keyring().Key(ctx)
	if err != nil {
		return nil, err
	}
	form, _ := botauth.ParseForm(s.handler.WebBotAuth.SignatureAgent) // checked at load
	return botauth.NewSigner(key, s.address.String(), form)
}

func (a *App) serveRotateKey(w http.ResponseWriter, r *http.Request) error {
	if !slices.ContainsFunc(a.sites(), (*servedSite).signs) {
		return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: errors.New("no site signs; add 'web_bot_auth sign' to one that has an address")}
	}
	keys, err := a.bots.keyring.Rotate(r.Context())
	if err != nil {
		return caddy.APIError{HTTPStatus: http.StatusServiceUnavailable, Err: fmt.Errorf("rotating the key: %w", err)}
	}
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Keys []botauth.KeyStatus `json:"keys"`
	}{keys})
}
