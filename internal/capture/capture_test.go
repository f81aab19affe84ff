package capture

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.org/agentready/internal/memory"
)

func always(action Action) func(int, http.Header) Action {
	return func(int, http.Header) Action { return action }
}

func write(parts ...string) func(http.ResponseWriter) error {
	return func(w http.ResponseWriter) error {
		for _, part := range parts {
			if _, err := io.Copy(w, strings.NewReader(part)); err != nil {
				return err
			}
			_ = http.NewResponseController(w).Flush()
		}
		return nil
	}
}

func TestHeldResponseSendsNothing(t *testing.T) {
	client := httptest.NewRecorder()
	res, err := Run(t.Context(), client, Policy{Decide: always(Hold), Header: http.Header{"A": {"1"}}, Limit: 4}, write("ab", "cd"))
	if err != nil || string(res.Body()) != "abcd" || client.Flushed || client.Body.Len() > 0 || len(client.Header()) > 0 {
		t.Fatalf("held %q, %v; the client has %+v", res.Body(), err, client)
	}
	if err := res.Forward(); err != nil || client.Body.String() != "abcd" || client.Header().Get("A") != "1" {
		t.Errorf("forwarding gave %v and %+v", err, client)
	}
}

func TestBodyThatCannotBeHeldArrivesWhole(t *testing.T) {
	slowly := func(w http.ResponseWriter) error {
		_ = write("ab")(w)
		time.Sleep(holdTime + time.Second)
		return write("cde")(w)
	}
	for want, c := range map[error]struct {
		limit int64
		serve func(http.ResponseWriter) error
	}{ErrTooLarge: {4, write("ab", "cde")}, ErrTooSlow: {9, slowly}} {
		synctest.Test(t, func(t *testing.T) {
			var cause error
			client := httptest.NewRecorder()
			res, err := Run(t.Context(), client, Policy{
				Decide: always(Hold), Limit: c.limit,
				Overflow: func(why error, _ http.Header) Action { cause = why; return Forward },
			}, c.serve)
			if err != nil || res.Action != Forward || !errors.Is(cause, want) || client.Body.String() != "abcde" {
				t.Errorf("want %v, got %v, %v and %q", want, cause, err, client.Body)
			}
		})
	}
}

func TestLargeBodiesStarveNeitherSmallOnesNorOtherSites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		process, budget := bodies, memory.NewBudget(16<<20)
		bodies = func() *memory.Budget { return budget }
		t.Cleanup(func() {
			if bodies = process; budget.Used() != 0 {
				t.Errorf("%d bytes were not given back", budget.Used())
			}
		})
		large := strings.Repeat("x", 2<<20)
		hold := func(site, body string) Action {
			res, _ := Run(t.Context(), httptest.NewRecorder(), Policy{Decide: always(Hold), Limit: 2 << 20, Site: site}, write(body))
			t.Cleanup(res.Release)
			return res.Action
		}
		for range 6 {
			if hold("busy", large) != Hold {
				t.Fatal("a body was not held though there was room")
			}
		}
		if more, other, small := hold("busy", large), hold("quiet", large), hold("busy", "x"); more != Forward || other != Hold || small != Hold {
			t.Errorf("the actions were %v, %v and %v", more, other, small)
		}
	})
}

func TestReadAllCountsUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		if body, err := ReadAll(ctx, nil, strings.NewReader("abcd"), 4); string(body) != "abcd" || err != nil || bodies().Used() != 4 {
			t.Errorf("got %q, %v, with %d bytes counted", body, err, bodies().Used())
		}
		if _, err := ReadAll(ctx, nil, strings.NewReader("abcde"), 4); !errors.Is(err, ErrTooLarge) {
			t.Errorf("past the limit: %v", err)
		}
		cancel()
		synctest.Wait()
		if used := bodies().Used(); used != 0 {
			t.Errorf("%d bytes were not given back", used)
		}
	})
}

func TestPanics(t *testing.T) {
	other := errors.New("a fault")
	for _, c := range []struct {
		action      Action
		cause, want error
		wantsToGoOn bool
	}{
		{action: Hold, cause: http.ErrAbortHandler, want: ErrIncomplete},
		{action: Discard, cause: http.ErrAbortHandler},
		{action: Forward, cause: http.ErrAbortHandler, wantsToGoOn: true},
		{action: Hold, cause: other, wantsToGoOn: true},
	} {
		func() {
			defer func() {
				if got := recover(); (got != nil) != c.wantsToGoOn {
					t.Errorf("%+v: recovered %v", c, got)
				}
			}()
			_, err := Run(t.Context(), httptest.NewRecorder(), Policy{Decide: always(c.action), Limit: 9}, func(w http.ResponseWriter) error {
				_ = write("ab")(w)
				panic(c.cause)
			})
			if !errors.Is(err, c.want) {
				t.Errorf("%+v: got %v", c, err)
			}
		}()
	}
}
