package capture

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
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

func TestLargeBodiesDoNotStarveSmallOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hold := func(body string) *Response {
			res, _ := Run(t.Context(), httptest.NewRecorder(), Policy{Decide: always(Hold), Limit: MaxLimit}, write(body))
			return res
		}
		large := strings.Repeat("x", smallBody+1)
		first := hold(large)
		if second := hold(large); first.Action != Hold || second.Action != Forward {
			t.Errorf("with room for one, the actions were %v and %v", first.Action, second.Action)
		}
		small := hold("x")
		if small.Action != Hold {
			t.Error("a small body was not held")
		}
		first.Release()
		small.Release()
		if !largeBodies.TryAcquire(largeBudget) || !smallBodies.TryAcquire(smallBudget) {
			t.Fatal("some of the budget was not given back")
		}
		largeBodies.Release(largeBudget)
		smallBodies.Release(smallBudget)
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
