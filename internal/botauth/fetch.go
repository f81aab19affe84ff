package botauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/panics"
	"example.org/agentready/internal/product"
)

const (
	fetchTimeout = 5 * time.Second
	// maxDirectoryBytes holds maxKeys of the largest keys, twice over.
	maxDirectoryBytes = 64 << 10
	// defaultKeep is for a directory that states no max-age.
	defaultKeep = time.Hour
)

var (
	// errUnavailable marks a failure that says nothing about the keys.
	errUnavailable = errors.New("the keys cannot be fetched")
	errNotHTTPS    = errors.New("keys are fetched over HTTPS only")
)

// fetch belongs to no request, so that a client that hangs up spoils nothing for others.
func (d *Directories) fetch(from source) (keys []publicKey, maxAge time.Duration, err error) {
	defer panics.AsError(&err, d.logger)
	ctx, cancel := context.WithTimeout(d.ctx, fetchTimeout)
	defer cancel()
	body, maxAge, err := d.get(ctx, from)
	if err == nil && from.card {
		var keysAge time.Duration
		body, keysAge, err = d.keysOfCard(ctx, body)
		maxAge = min(maxAge, keysAge)
	}
	if err != nil {
		return nil, 0, err
	}
	keys, err = parseKeySet(body)
	return keys, maxAge, err
}

// keysOfCard returns the JWKS that a client metadata document holds or points to.
func (d *Directories) keysOfCard(ctx context.Context, body []byte) ([]byte, time.Duration, error) {
	var card struct {
		Keys json.RawMessage `json:"jwks"`
		URL  string          `json:"jwks_uri"`
	}
	if json.Unmarshal(body, &card) != nil || card.URL == "" {
		return card.Keys, maxKeep, nil
	}
	from, err := parseSource(card.URL, "jwks_uri")
	switch {
	case err != nil:
		return nil, 0, err
	case from.url.Scheme != "https":
		return nil, 0, errNotHTTPS
	case !d.budget.follow(from.url.Hostname()):
		return nil, 0, fmt.Errorf("%w: %w", errUnavailable, errOverBudget)
	}
	return d.get(ctx, from)
}

// get follows no redirect: the keys must be where the identity says.
func (d *Directories) get(ctx context.Context, from source) (body []byte, maxAge time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, from.url.String(), nil)
	if err != nil {
		return nil, 0, err
	}
	req.Header.Set("Accept", directoryType+", application/json;q=0.9, */*;q=0.1")
	req.Header.Set("User-Agent", product.UserAgent("verifier"))
	res, err := d.transport.RoundTrip(req)
	if err != nil {
		return nil, 0, unavailable(err)
	}
	defer res.Body.Close()
	switch {
	case httpfield.IsOutage(res.StatusCode):
		return nil, 0, fmt.Errorf("%w: status %d", errUnavailable, res.StatusCode)
	case res.StatusCode != http.StatusOK:
		return nil, 0, fmt.Errorf("the directory answered with status %d", res.StatusCode)
	}
	if body, err = io.ReadAll(io.LimitReader(res.Body, maxDirectoryBytes+1)); err != nil {
		return nil, 0, unavailable(err)
	}
	if len(body) > maxDirectoryBytes {
		return nil, 0, errors.New("the directory is too large")
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), statedAge(res.Header), nil
}

// unavailable cuts the cause short, since it may quote an outside server's answer and is kept.
func unavailable(cause error) error { return fmt.Errorf("%w: %.200s", errUnavailable, cause.Error()) }

func statedAge(header http.Header) time.Duration {
	age := defaultKeep
	for directive := range httpfield.Members(header["Cache-Control"]) {
		switch name, value, _ := strings.Cut(strings.ToLower(directive), "="); name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			seconds, _ := strconv.ParseInt(strings.Trim(value, `"`), 10, 32) // too large gives the largest, malformed zero
			age = time.Duration(seconds) * time.Second
		}
	}
	return age
}
