package botauth

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"
	"time"
)

const (
	botOrigin    = "https://bot.test"
	botDirectory = botOrigin + DirectoryPath
)

var (
	quiet     = slog.New(slog.DiscardHandler)
	botKey    = newStoredKey(time.Time{}).private()
	secondKey = newStoredKey(time.Time{}).private()
)

// jwk returns a public key, with any further members.
func jwk(key ed25519.PrivateKey, members string) string {
	return `{"kty":"OKP","crv":"Ed25519","x":"` + base64.RawURLEncoding.EncodeToString(key.Public().(ed25519.PublicKey)) + `"` + members + `}`
}

func keySet(key ed25519.PrivateKey) string { return `{"keys":[` + jwk(key, "") + `]}` }

// web stands for the internet, with no socket. Any URL that it lacks is 404.
type web struct {
	mu      sync.Mutex
	pages   map[string]http.HandlerFunc
	fetches int
}

func (w *web) handle(address string, handler http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pages[address] = handler
}

func (w *web) serve(address string, status int, body, cacheControl string) {
	w.handle(address, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", cacheControl)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func (w *web) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.fetches++
	handler := w.pages[req.URL.String()]
	w.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	answer := httptest.NewRecorder()
	handler(answer, req)
	return answer.Result(), req.Context().Err()
}

func (w *web) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fetches
}

// newVerifier returns a verifier on a web that has the bot's directory, and expects named.test.
func newVerifier(t testing.TB) (*Verifier, *web) {
	w := &web{pages: map[string]http.HandlerFunc{}}
	w.serve(botDirectory, http.StatusOK, keySet(botKey), "")
	v := &Verifier{
		Remote:  NewRemote(w, quiet),
		IsLocal: func(Origin) bool { return false },
		Expects: func(_, host string) bool { return host == "named.test" },
	}
	t.Cleanup(v.Remote.Close)
	return v, w
}

func received(header http.Header) Request {
	return Request{
		Origins: []Origin{{"https", "Site.test:443"}}, Method: http.MethodGet, Target: "/a%2Fb?q=1",
		Header: header, Client: netip.MustParseAddr("192.0.2.7"),
	}
}

func signedBy(t testing.TB, key ed25519.PrivateKey, agent string) Request {
	t.Helper()
	signer, err := NewSigner(key, agent, Legacy)
	if err != nil {
		t.Fatal(err)
	}
	req := httptest.NewRequest(http.MethodGet, "https://site.test/a%2Fb?q=1", nil)
	if err := signer.Sign(req); err != nil {
		t.Fatal(err)
	}
	return received(req.Header)
}

func wantVerdict(t *testing.T, v *Verifier, req Request, want Verdict) Result {
	t.Helper()
	got := v.Verify(t.Context(), req)
	if got.Verdict != want || (got.Agent != "") != (want == Verified) {
		t.Errorf("got %+v, want %q", got, want)
	}
	return got
}
