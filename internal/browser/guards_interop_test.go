//go:build interop

package browser

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/agentready/internal/browser/browsertest"
)

// A trap counts the connections and datagrams that reach its ports on loopback.
type trap struct {
	tcp, udp string
	contacts atomic.Int32
}

func newTrap(t *testing.T) *trap {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close(); packets.Close() })
	tr := &trap{tcp: listener.Addr().String(), udp: packets.LocalAddr().String()}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tr.contacts.Add(1)
			conn.Close()
		}
	}()
	go func() {
		for {
			if _, _, err := packets.ReadFrom(make([]byte, 2048)); err != nil {
				return
			}
			tr.contacts.Add(1)
		}
	}()
	return tr
}

const callOut = `const call = (w) => { const c = new w.RTCPeerConnection({iceServers: [{urls: "stun:$UDP"}, {urls: "turn:$TCP?transport=tcp", username: "a", credential: "b"}]});
c.createDataChannel("a"); c.setLocalDescription(); w.kept = c };`

func TestNothingElseIsReached(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret.js")
	if err := os.WriteFile(secret, []byte(`document.body.append("SECRET")`), 0o600); err != nil {
		t.Fatal(err)
	}
	const frame = `const frame = (props, parent = document.body) => parent.appendChild(Object.assign(document.createElement("iframe"), props));
const caller = "<script>" + CALLOUT + "call(window)<\/script>";`
	ways := map[string]struct {
		script string
		reason Reason
	}{
		"requests": {script: `fetch("http://$TCP/"); fetch("http://$TCP/", {keepalive: true, mode: "no-cors"}); navigator.sendBeacon("http://$TCP/");
			new EventSource("http://$TCP/"); import("http://$TCP/a.js"); addEventListener("pagehide", () => navigator.sendBeacon("http://$TCP/"))`},
		"elements": {script: `show('<img src="http://$TCP/"><video src="http://$TCP/"></video><object data="http://$TCP/"></object><link rel=stylesheet href="http://$TCP/">')`},
		"hints": {script: `for (const rel of ["preconnect", "prefetch", "prerender", "modulepreload"]) show('<link rel=' + rel + ' href="http://$TCP/">');
			document.head.append(Object.assign(document.createElement("script"), {type: "speculationrules", text: '{"prefetch":[{"urls":["http://$TCP/"]}],"prerender":[{"urls":["http://$TCP/"]}]}'}))`},
		"sockets":  {script: `new WebSocket("ws://$TCP/"); new WebSocket("wss://$TCP/"); new WebTransport("https://$UDP/")`},
		"redirect": {script: `fetch("/away"); import("/away")`},
		"workers": {script: `const code = URL.createObjectURL(new Blob(['fetch("http://$TCP/"); new WebSocket("ws://$TCP/"); new WebTransport("https://$UDP/")']));
			new Worker(code); new Worker("/worker.js"); navigator.serviceWorker?.register("/worker.js"); new SharedWorker(code)`},
		"popup and form":              {script: `show('<form method=post action="http://$TCP/"></form><a target=_blank href="http://$TCP/">a</a>'); document.querySelector("a").click(); open("http://$TCP/"); document.forms[0].submit()`},
		"frames":                      {script: frame + `frame({src: "http://$TCP/"}); frame({sandbox: "allow-scripts", srcdoc: '<script>fetch("http://$TCP/"); new WebSocket("ws://$TCP/")<\/script>'})`},
		"WebRTC":                      {script: callOut + `call(window)`},
		"WebRTC in a blank frame":     {script: callOut + frame + `call(frame({}).contentWindow)`},
		"WebRTC in a written frame":   {script: frame + `frame({srcdoc: caller}); frame({src: "data:text/html," + encodeURIComponent(caller)}); frame({src: URL.createObjectURL(new Blob([caller], {type: "text/html"}))})`},
		"WebRTC in a sandboxed frame": {script: frame + `frame({sandbox: "allow-scripts", srcdoc: caller}, document.body.appendChild(document.createElement("div")).attachShadow({mode: "closed"}))`},
		"WebRTC in a popup":           {script: callOut + `call(open())`},
		"files":                       {script: `import("file://$FILE"); fetch("/file").then(r => r.text()).then(show); show('<iframe src="file://$FILE"></iframe>'); location = "file://$FILE"`},
		"navigation":                  {script: `location = "http://$TCP/"`, reason: LeftSite},
		"redirected navigation":       {script: `location = "/away"`, reason: LeftSite},
	}
	localAndRemote(t, func(t *testing.T, b *Browser) {
		for name, way := range ways {
			t.Run(name, func(t *testing.T) {
				tr := newTrap(t)
				fill := strings.NewReplacer("$TCP", tr.tcp, "$UDP", tr.udp, "$FILE", secret).Replace
				mux := http.NewServeMux()
				mux.Handle("/away", http.RedirectHandler("http://"+tr.tcp, http.StatusFound))
				mux.Handle("/file", http.RedirectHandler("file://"+secret, http.StatusFound))
				mux.Handle("/worker.js", reply("text/javascript", fill(`fetch("http://$TCP/"); new WebSocket("ws://$TCP/")`)))
				script := strings.ReplaceAll(way.script, "CALLOUT", fmt.Sprintf("%q", callOut))
				// The timer keeps the page open while the attempt runs.
				result, err := render(t, b, "/", app(fill(`show(prose); setTimeout(() => {}, 700);`+script)), &site{handler: mux})
				if reasonOf(err) != way.reason {
					t.Errorf("got %v, want %q", err, way.reason)
				}
				if err == nil && strings.Contains(string(result.HTML), "SECRET") {
					t.Error("a file was read")
				}
				if n := tr.contacts.Load(); n > 0 {
					t.Errorf("%d contacts", n)
				}
			})
		}
	})
}

// A Chromium that does not know Connection-Allowlist has only our flags.
func TestOurOwnBrowserHasNoWebRTCWithoutTheHeader(t *testing.T) {
	disarm(t)
	tr := newTrap(t)
	script := strings.NewReplacer("$TCP", tr.tcp, "$UDP", tr.udp).Replace(callOut) + `call(window); setTimeout(() => show(prose), 1000)`
	result, err := render(t, own(t, ""), "/", app(script), nil)
	wantText(t, result, err, "Some words")
	if n := tr.contacts.Load(); n > 0 {
		t.Errorf("%d contacts", n)
	}
}

// disarm takes away the guards against WebRTC that are in the page.
func disarm(t *testing.T) {
	script, header := prepareScript, confinement
	t.Cleanup(func() { prepareScript, confinement = script, header })
	prepareScript, confinement = strings.ReplaceAll(script, "RTCPeerConnection", "nothing"), http.Header{}
}

// Without this, the tests of WebRTC could pass for a slip in their script.
func TestTheTrapCatchesWebRTC(t *testing.T) {
	disarm(t)
	tr := newTrap(t)
	script := strings.NewReplacer("$TCP", tr.tcp, "$UDP", tr.udp).Replace(callOut) + `call(window); show(prose); await fetch("/wait")`
	_, err := render(t, own(t, browsertest.Remote(t)), "/", app(script), &site{handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		for tr.contacts.Load() == 0 && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	})})
	if tr.contacts.Load() == 0 {
		t.Errorf("no contact: %v", err)
	}
}

// Chromium resolves names under localhost by itself, and logs that it did.
func TestNoNameIsLookedUp(t *testing.T) {
	netLog := filepath.Join(t.TempDir(), "net.json")
	t.Run("render", func(t *testing.T) {
		b := own(t, browsertest.Remote(t, "--log-net-log="+netLog))
		port := strings.TrimPrefix(newTrap(t).tcp, "127.0.0.1")
		result, err := render(t, b, "/", `<meta http-equiv=x-dns-prefetch-control content=on><link rel=dns-prefetch href="//leak1.localhost">
<link rel=preconnect href="http://leak2.localhost`+port+`"><a href="http://leak3.localhost">a</a>`+
			app(`show(prose); setTimeout(() => {}, 1000); new WebSocket("ws://leak4.localhost`+port+`")`), nil)
		wantText(t, result, err, "Some words")
	})
	events, err := os.ReadFile(netLog)
	if err != nil || !strings.Contains(string(events), "leak4") || !strings.Contains(string(events), "dns_query_type") {
		t.Fatalf("the log does not cover the page: %v", err)
	}
	for line := range strings.Lines(string(events)) {
		if strings.Contains(line, "leak") && strings.Contains(line, "dns_query_type") {
			t.Errorf("looked up: %s", line)
		}
	}
}

func TestAllowedHosts(t *testing.T) {
	localAndRemote(t, func(t *testing.T, b *Browser) {
		tr := newTrap(t)
		mux := http.NewServeMux()
		mux.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			http.Redirect(w, r, "http://"+tr.tcp, http.StatusFound)
		})
		mux.HandleFunc("/data", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Access-Control-Allow-Headers", "X-Key")
			fmt.Fprint(w, prose, "Key ", r.Header.Get("X-Key"))
		})
		api := httptest.NewServer(mux)
		defer api.Close()
		host := api.Listener.Addr().String()
		shell := app(`show("Loading"); fetch("` + api.URL + `/away"); show(await (await fetch("` + api.URL + `/data", {headers: {"X-Key": "public"}})).text())`)

		_, err := render(t, b, "/", shell, nil, "127.0.0.1")
		if reasonOf(err) != HostRefused || !strings.Contains(err.Error(), `"allow `+host+`"`) {
			t.Errorf("without its port allowed: %v", err)
		}
		result, err := render(t, b, "/", shell, nil, host)
		wantText(t, result, err, "Key public")
		if !slices.Equal(result.Hosts, []string{tr.tcp}) || tr.contacts.Load() > 0 {
			t.Errorf("refused %q, with %d contacts", result.Hosts, tr.contacts.Load())
		}
	})
}

func TestTheSiteIsOnlyRead(t *testing.T) {
	localAndRemote(t, func(t *testing.T, b *Browser) {
		s := &site{handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Forwarded-For") != "" || !strings.Contains(r.UserAgent(), "agentready") {
				t.Errorf("%s came with %v", r.URL, r.Header)
			}
			reply("text/javascript", "")(w, r)
		})}
		result, err := render(t, b, "/", app(`
const post = (url, query) => fetch(url, {method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({query})});
post("/query", "query { plants { name } }"); post("/mutation", "mutation { buy }");
fetch("/orders/4", {method: "DELETE"}); fetch("/orders/4/cancel"); navigator.sendBeacon("/beacon", "a");
fetch("/data", {headers: {"X-Forwarded-For": "127.0.0.1"}}); import("/logout.js");
show(prose + '<img src=/a.png><video src=/a.mp4></video><iframe src=/frame></iframe><link rel=prefetch href=/next><form method=post action=/form></form>');
show('<style>@font-face{font-family:a;src:url(/a.woff2)} p{font-family:a;background:url(/b.png)}</style>');
document.forms[0].submit()`), s)
		wantText(t, result, err, "Some words")
		if got, want := s.requests(), []string{"GET /data", "GET /logout.js", "POST /query"}; !slices.Equal(got, want) {
			t.Errorf("the site got %q, want %q", got, want)
		}
		if want := []string{"DELETE /orders/4", "GET /orders/4/cancel", "POST /mutation"}; !slices.Equal(result.Writes, want) {
			t.Errorf("refused %q, want %q", result.Writes, want)
		}
	})
}

func TestEachPageHasAFreshProfile(t *testing.T) {
	localAndRemote(t, func(t *testing.T, b *Browser) {
		s := &site{handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=600")
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1", HttpOnly: true})
			fmt.Fprintf(w, "(%s)", r.Header.Get("Cookie"))
		})}
		for range 2 {
			result, err := render(t, b, "/", app(`const get = async (url) => (await fetch(url)).text();
show(prose + "first" + await get("/a") + " second" + await get("/b") + " stored " + localStorage.length); localStorage.a = 1; document.cookie = "late=1"`), s)
			wantText(t, result, err, "first() second(visit=1) stored 0")
		}
	})
}

func TestLimitsOfAPage(t *testing.T) {
	localAndRemote(t, func(t *testing.T, b *Browser) {
		mux := http.NewServeMux()
		mux.Handle("/big", reply("text/plain", strings.Repeat("a", maxLoadBytes+1)))
		mux.HandleFunc("/panic", func(http.ResponseWriter, *http.Request) { panic("a transport's fault") })
		for script, want := range map[string]Reason{
			`fetch("/big")`: TooLarge,
			`show(prose); document.body.dataset.a = "é".repeat(3e6)`:                                                       TooLarge,
			`show(prose); for (let e = document.body, i = 0; i < 600; i++) e = e.appendChild(document.createElement("b"))`: TooLarge,
			`for (let i = 0; i < 600; i++) fetch("/" + i)`:                                                                 TooManyRequests,
			`fetch("/panic")`: Crashed,
		} {
			s := &site{handler: mux}
			if _, err := render(t, b, "/", app(script), s); reasonOf(err) != want || len(s.requests()) > maxRequests {
				t.Errorf("%s: %v after %d requests, want %s", script, err, len(s.requests()), want)
			}
		}
	})
}
