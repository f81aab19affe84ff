package caddymodule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"

	"example.org/agentready/caddymodule/internal/monitor"
)

// siteHistory is one member of the answer to GET /agent-ready/history.
type siteHistory struct {
	Site      string    `json:"site"`
	URL       string    `json:"url"`
	Interval  string    `json:"interval"`
	NextRunAt time.Time `json:"next_run_at,omitzero"`
	// Error says why the history may be out of date.
	Error   string           `json:"error,omitempty"`
	Changes []monitor.Change `json:"changes"`
	Runs    []monitor.Run    `json:"runs"`
}

func (a *App) serveHistory(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(monitor.MaxChanges)))
	if err != nil || limit < 1 {
		return badRequest(fmt.Errorf("limit %q is not a number from 1 up", query.Get("limit")))
	}
	sites, err := a.sitesNamed(query.Get("site"))
	if err != nil {
		return err
	}
	var schedules []*schedule
	for _, served := range sites {
		if s := find(a.monitors.schedules(), served); s != nil && !slices.Contains(schedules, s) {
			schedules = append(schedules, s)
		}
	}
	if len(schedules) == 0 {
		return caddy.APIError{HTTPStatus: http.StatusNotFound, Err: errors.New("no scan is scheduled; set 'interval' in the site's selfcheck block")}
	}

	histories := make([]siteHistory, len(schedules))
	var reading sync.WaitGroup
	for i, s := range schedules {
		reading.Go(func() { histories[i] = s.history(r.Context(), limit) })
	}
	reading.Wait()
	w.Header().Set("Content-Type", "application/json")
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Sites []siteHistory `json:"sites"`
	}{histories})
}

func (s *schedule) history(ctx context.Context, limit int) siteHistory {
	stored, err := s.Read(ctx)
	history := siteHistory{
		Site: s.target.served.label, URL: s.target.name(), Interval: s.Interval.String(),
		Changes: upTo(stored.Changes, limit), Runs: upTo(stored.Runs, limit),
	}
	if len(stored.Runs) > 0 {
		history.NextRunAt = stored.Last().At.Add(s.Interval)
	}
	if err != nil {
		history.Error = err.Error()
	}
	return history
}

// upTo never returns nil, which JSON would write as null.
func upTo[T any](entries []T, limit int) []T {
	return append([]T{}, entries[:min(len(entries), limit)]...)
}
