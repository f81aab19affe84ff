//go:build interop

package browser

import (
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.org/agentready/internal/browser/browsertest"
)

func built(t testing.TB, name string) (shell string, s *site) {
	dist := browsertest.Build(t, name)
	html, err := os.ReadFile(filepath.Join(dist, "index.html"))
	if err != nil {
		t.Fatal(err)
	}
	return string(html), &site{handler: browsertest.Serve(dist)}
}

func TestViteApps(t *testing.T) {
	for _, name := range browsertest.Apps {
		t.Run(name, func(t *testing.T) {
			shell, s := built(t, name)
			if !convert(t, []byte(shell), "/").Shell {
				t.Error("the bare page is not a shell")
			}
			localAndRemote(t, func(t *testing.T, b *Browser) {
				for _, route := range []struct {
					path, final string
					notFound    bool
					texts       []string
				}{
					{path: "/", final: "/", texts: []string{"# Plants for northern gardens", "[Vranja quince](" + origin + "/plants/quince)"}},
					{path: "/plants/fern", final: "/plants/fern", texts: []string{"glossy fronds", "€9", "## Care\n\nWater weekly"}},
					{path: "/delivery", final: "/delivery", texts: []string{"Parcels leave on Tuesdays"}},
					{path: "/catalogue", final: "/", texts: []string{"without peat"}},
					{path: "/plants/triffid", final: "/plants/triffid", notFound: true},
					{path: "/no/such/route", final: "/no/such/route", notFound: true},
				} {
					result, err := render(t, b, route.path, shell, s)
					wantText(t, result, err, route.texts...)
					if result.URL.String() != origin+route.final || result.Redirected != (route.path != route.final) || result.NotFound != route.notFound {
						t.Errorf("%s: at %s, redirected %t, not found %t", route.path, result.URL, result.Redirected, result.NotFound)
					}
					html := string(result.HTML)
					for _, unseen := range []string{"thaw", "No advice", "Loading", "JavaScript", "<script"} {
						if strings.Contains(html, unseen) {
							t.Errorf("%s: %q in %s", route.path, unseen, html)
						}
					}
					if !strings.Contains(html, `href="/delivery"`) {
						t.Errorf("%s: the closed menu's link is lost: %s", route.path, html)
					}
				}
			})
		})
	}
}

func TestOnlyWhatIsShownIsRead(t *testing.T) {
	result, err := render(t, own(t, ""), "/", `<!doctype html><style>
.a{display:none} .b{visibility:hidden} .c{visibility:visible} .d{opacity:0} .e{font-size:0} .f{position:absolute;left:-9999px}
.g{position:absolute;width:1px;height:1px;overflow:hidden}</style><main>`+prose+`
<p class=a>SECRET</p><div class=b>SECRET<p class=c>Visible child</p></div><p class=d>SECRET</p><p class=e>SECRET</p><p class=f>SECRET</p><p class=g>SECRET</p>
<p style="opacity:0;transform:translateY(9px)">Fades in</p><p hidden style="display:block">Shown after all</p>
<details><summary>More</summary><p>In a fold</p></details>
<button role=tab aria-controls=two>Two</button><div id=two role=tabpanel class=a><p>Second tab</p></div>
<div><template shadowrootmode=open><style>i{display:none}</style><i>SECRET</i><p><slot name=x></slot></p></template><b slot=x>Slotted</b>SECRET</div>
<p><img src=/photo.jpg alt=Photo onerror="this.remove()"></p><p>1 &lt;b&gt; 2</p><pre>

indented</pre><form><input name=attributes><input name=id></form><p style="margin-top:3000px;opacity:0">Far below</p></main>
<script>
const data = Object.assign(document.createElement("script"), {type: "application/ld+json", text: '{"name":"<\/script><p>x"}'});
document.head.append(data);
getComputedStyle = () => ({display: "block"});
</script>`, nil)
	wantText(t, result, err, "Visible child", "Fades in", "Far below", "Shown after all", "In a fold", "Second tab", "**Slotted**", "![Photo]("+origin+"/photo.jpg)")
	html := string(result.HTML)
	if strings.Contains(html, "SECRET") || !strings.Contains(html, "1 &lt;b> 2") || !strings.Contains(html, `"\u003c/script><p>x"`) {
		t.Error(html)
	}
}

func TestComponentsAreReadThroughTheirSlots(t *testing.T) {
	result, err := render(t, own(t, ""), "/", `<!doctype html>
<div><template shadowrootmode=open><nav style="display:none"><slot></slot></nav></template>
<a href=/slotted>One</a><span><template shadowrootmode=open><a href=/inside>Two</a></template></span></div>
<div><template shadowrootmode=open><h1><slot></slot></h1></template>Page not found</div>`, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !result.NotFound {
		t.Error("the slotted heading was not read")
	}
	if html := string(result.HTML); !strings.Contains(html, `<nav hidden><a href="/slotted"></a><a href="/inside"></a></nav>`) {
		t.Errorf("the closed menu's links are lost: %s", html)
	}
}

func TestSettling(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(1200 * time.Millisecond)
		_, _ = io.WriteString(w, "Arrived")
	})
	mux.HandleFunc("/poll", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/packed", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packer := gzip.NewWriter(w)
		_, _ = io.WriteString(packer, "Arrived")
		packer.Close()
	})
	mux.HandleFunc("/nothing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.Handle("/moved", http.RedirectHandler("/packed", http.StatusFound))
	mux.Handle("/worker.js", reply("text/javascript", `fetch("/packed").then(r => r.text()).then(postMessage)`))
	b := own(t, "")
	for name, script := range map[string]string{
		"slow answer":    `show(prose); show(await (await fetch("/slow")).text())`,
		"timer":          `show(prose); setTimeout(() => show("Arrived"), 1500)`,
		"endless ticker": `show(prose + "Arrived"); (function tick() { show("x"); setTimeout(tick, 40) })()`,
		"long poll":      `show(prose + "Arrived"); fetch("/poll")`,
		"redirected API": `show(prose + await (await fetch("/moved")).text())`,
		"empty answer":   `await fetch("/nothing"); show(prose + "Arrived")`,
		"worker":         `new Worker("/worker.js").onmessage = (e) => show(prose + e.data)`,
		"dialogs":        `alert(1); confirm(1); print(); show(prose + "Arrived")`,
		"storage":        `localStorage.a = "Arrived"; indexedDB.open("a").onsuccess = () => show(prose + localStorage.a)`,
		"frame callback": `requestAnimationFrame(() => show(prose + "Arrived"))`,
	} {
		t.Run(name, func(t *testing.T) {
			result, err := render(t, b, "/", app(script), &site{handler: mux})
			wantText(t, result, err, "Arrived")
		})
	}
}

func TestWherePagesEnd(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/new", reply("text/html", app(`show(prose)`)))
	mux.Handle("/via", http.RedirectHandler("/new", http.StatusFound))
	mux.Handle("/loop", reply("text/html", app(`location.reload()`)))
	mux.HandleFunc("/private", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, prose, http.StatusForbidden) })
	mux.HandleFunc("/down", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	b := own(t, "")
	for name, c := range map[string]struct {
		script, final string
		notFound      bool
		reason        Reason
	}{
		"navigation":       {script: `location.replace("/via")`, final: "/new"},
		"only the query":   {script: `history.replaceState(0, "", "?page=1#top"); show(prose)`, final: "/old?page=1"},
		"to a missing one": {script: `location.replace("/gone")`, final: "/gone", notFound: true},
		"declared missing": {script: `show(prose + "<meta name=prerender-status-code content=404>")`, final: "/old", notFound: true},
		"article on 404":   {script: `show("<h1>404 Not Found</h1>" + prose.repeat(4))`, final: "/old"},
		"to a private one": {script: `location.replace("/private")`, reason: LoadFailed},
		"loop":             {script: `location.replace("/loop")`, reason: TooManyRequests},
		"API outage":       {script: `await fetch("/down"); show("<h1>Page not found</h1>")`, reason: LoadFailed},
		"nothing":          {reason: Empty},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := render(t, b, "/old", app(c.script), &site{handler: mux})
			if reasonOf(err) != c.reason {
				t.Fatalf("got %v, want %q", err, c.reason)
			}
			if err == nil && (result.URL.String() != origin+c.final || result.NotFound != c.notFound || result.Redirected == strings.HasPrefix(c.final, "/old")) {
				t.Errorf("at %s, redirected %t, not found %t", result.URL, result.Redirected, result.NotFound)
			}
		})
	}
}

// Chromium tries https first for a public name. None of these is looked up or dialled.
func TestThePageKeepsItsAddress(t *testing.T) {
	localAndRemote(t, func(t *testing.T, b *Browser) {
		r, _ := b.Renderer(Options{})
		for _, address := range []string{"http://www.example.com/a", "http://127.0.0.1:41234/a?b=c", "https://[::1]:41234/a%2Fb"} {
			page := Page{URL: mustParse(address), Shell: []byte(app(`show(await (await fetch("/data")).text())`)), Known: true}
			result, err := r.Render(t.Context(), page, &site{handler: reply("text/plain", prose)})
			wantText(t, result, err, "Some words")
			if result.URL.String() != address || result.Redirected {
				t.Errorf("%s became %s", address, result.URL)
			}
		}
	})
}

func TestShellInAnotherCharset(t *testing.T) {
	r, _ := own(t, "").Renderer(Options{})
	page := Page{URL: mustParse("https://SITE.localhost:443/caf%C3%A9"), Shell: []byte(prose + "<p>\xcf\xf0\xe8\xe2\xe5\xf2"), ContentType: "text/html; charset=windows-1251"}
	result, err := r.Render(t.Context(), page, &site{handler: http.NotFoundHandler()})
	wantText(t, result, err, "Привет")
	if result.Redirected {
		t.Errorf("%s is taken for another address", result.URL)
	}
}
