package botauth

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowLongAnAnswerIsKept(t *testing.T) {
	for _, tc := range []struct {
		status       int
		cacheControl string
		kept         time.Duration
	}{
		{status: http.StatusOK, kept: defaultKeep},
		{status: http.StatusOK, cacheControl: "public, Max-Age=600", kept: 10 * time.Minute},
		{status: http.StatusOK, cacheControl: "no-store", kept: minKeep},
		{status: http.StatusOK, cacheControl: "max-age=99999999999999", kept: maxKeep},
		{status: http.StatusFound, cacheControl: "max-age=600", kept: minKeep},
		{status: http.StatusBadGateway, kept: minKeep},
	} {
		synctest.Test(t, func(t *testing.T) {
			v, w := newVerifier(t)
			w.serve(botDirectory, tc.status, keySet(botKey), tc.cacheControl)
			for i, pause := range []time.Duration{0, tc.kept - time.Second, time.Second} {
				time.Sleep(pause)
				wantVerdict(t, v, signedBy(t, botKey, botOrigin), map[bool]Verdict{true: Verified, false: Unverified}[tc.status == http.StatusOK])
				if want := max(i, 1); w.count() != want {
					t.Errorf("%+v: %d fetches at step %d, want %d", tc, w.count(), i, want)
				}
			}
		})
	}
}

func TestANewKeyIsFoundSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, w := newVerifier(t)
		wantVerdict(t, v, signedBy(t, botKey, botOrigin), Verified)
		w.serve(botDirectory, http.StatusOK, keySet(secondKey), "")
		wantVerdict(t, v, signedBy(t, secondKey, botOrigin), Unverified)
		time.Sleep(minKeep)
		wantVerdict(t, v, signedBy(t, secondKey, botOrigin), Verified)
		wantVerdict(t, v, signedBy(t, botKey, botOrigin), Unverified)
	})
}

func TestKeysOutlastAnOutageButNotTheirRemoval(t *testing.T) {
	for status, want := range map[int]Verdict{http.StatusServiceUnavailable: Verified, http.StatusNotFound: Unverified} {
		synctest.Test(t, func(t *testing.T) {
			v, w := newVerifier(t)
			wantVerdict(t, v, signedBy(t, botKey, botOrigin), Verified)
			w.serve(botDirectory, status, "", "")
			time.Sleep(defaultKeep + time.Second)
			wantVerdict(t, v, signedBy(t, botKey, botOrigin), want)
			time.Sleep(outageGrace)
			wantVerdict(t, v, signedBy(t, botKey, botOrigin), Unverified)
		})
	}
}

func TestASlowDirectoryIsFetchedOnceAndNotWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v, w := newVerifier(t)
		w.handle(botDirectory, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(keyPatience + time.Second)
			fmt.Fprint(w, keySet(botKey))
		})
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		v.Verify(gone, signedBy(t, botKey, botOrigin))
		var clients sync.WaitGroup
		for range 50 {
			clients.Go(func() { wantVerdict(t, v, signedBy(t, botKey, botOrigin), Unverified) })
		}
		clients.Wait()
		wantVerdict(t, v, signedBy(t, botKey, botOrigin), Verified)
		if w.count() != 1 {
			t.Errorf("%d fetches, want 1", w.count())
		}
	})
}

func TestAFloodOfMadeUpAgents(t *testing.T) {
	const requests, pause = 3000, 50 * time.Millisecond
	const oneShare, total = shareBurst + int(requests*pause/shareInterval), totalBurst + int(requests*pause/totalInterval)
	for name, tc := range map[string]struct {
		client, agent string
		fetches       int
		newcomer      Verdict
	}{
		"from one network":   {client: "2001:db8::%x", agent: "https://a%d.test", fetches: oneShare, newcomer: Verified},
		"at one domain":      {client: "2001:db8:%x::", agent: "https://a%d.victim.test", fetches: oneShare, newcomer: Verified},
		"from and at many":   {client: "2001:db8:%x::", agent: "https://a%d.test", fetches: total, newcomer: Unverified},
		"at a known agent":   {client: "2001:db8:%x::", agent: "https://bot.test/%d", fetches: oneShare, newcomer: Verified},
		"at an expected one": {client: "2001:db8:%x::", agent: "https://named.test/k?%d", fetches: oneShare, newcomer: Verified},
		"with made-up ports": {client: "2001:db8:%x::", agent: "https://named.test:1%d", fetches: oneShare, newcomer: Verified},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				v, w := newVerifier(t)
				for _, host := range []string{"bot.test", "named.test", "newcomer.test"} {
					w.serve("https://"+host+DirectoryPath, http.StatusOK, keySet(botKey), "no-store")
				}
				wantVerdict(t, v, signedBy(t, botKey, botOrigin), Verified)
				for i := range requests {
					req := received(http.Header{
						fieldInput:     {`s=("@authority" "signature-agent")` + lasting(0, time.Minute)},
						fieldSignature: {"s=:AA==:"}, fieldAgent: {`"` + fmt.Sprintf(tc.agent, i) + `"`},
					})
					req.Client = netip.MustParseAddr(fmt.Sprintf(tc.client, i))
					time.Sleep(pause)
					wantVerdict(t, v, req, Unverified)
				}
				if got := w.count() - 1; got > tc.fetches {
					t.Errorf("%d fetches, want at most %d", got, tc.fetches)
				}
				wantVerdict(t, v, signedBy(t, botKey, "https://newcomer.test"), tc.newcomer)
				wantVerdict(t, v, signedBy(t, botKey, "https://named.test"), Verified)
				wantVerdict(t, v, signedBy(t, botKey, botOrigin), Verified)
			})
		})
	}
}
