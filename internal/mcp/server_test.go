package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/guess"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/robots"
	"example.org/agentready/internal/search"
	"example.org/agentready/internal/urlpath"
)

var origin = &url.URL{Scheme: "https", Host: "shop.example"}

const products = 2*pagesPerList + 5

func shop(w http.ResponseWriter, r *http.Request) {
	var title, body string
	switch path := r.URL.Path; {
	case path == "/":
		title, body = "Shop", `<p>Welcome to our <a href="/help">help</a>, <a href="/manual">manual</a> and <a href="/account">account</a>.</p>`
		body += `<p>Try <a rel="nofollow" href="/broken">this</a>.</p>`
		for i := range products {
			body += fmt.Sprintf(`<p>See <a href="/products/%03d">one more</a> product.</p>`, i)
		}
	case path == "/help":
		title, body = "Help", `<h1>Help</h1><p>Ask us.</p><h2 id="rückgabe">Returns</h2><p>A refund takes five days.</p>`
	case path == "/manual":
		title = "Manual"
		for i := range 60 {
			body += fmt.Sprintf(`<h2 id="step-%d">Step %d</h2><p>%s</p>`, i, i, strings.Repeat("Turn the screw. ", 120))
		}
	case strings.HasPrefix(path, "/products/"):
		title, body = "Kettle "+path[len("/products/"):], "<p>It boils water.</p>"
	case path == "/account":
		http.Error(w, "who are you?", http.StatusUnauthorized)
		return
	case path == "/broken":
		http.Error(w, "database at 10.0.0.5 is down", http.StatusInternalServerError)
		return
	default:
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w, "<!doctype html><html lang=\"en\"><head><title>%s</title></head><body><main>%s</main></body></html>", title, body)
}

// inProcess is a transport to a handler.
type inProcess http.HandlerFunc

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, r)
	return recorder.Result(), nil
}

// newServer crawls the shop. It must run under synctest.
func newServer(t *testing.T, options ...func(*Config)) *Server {
	log := slog.New(slog.DiscardHandler)
	store, err := search.Open("", log)
	if err != nil {
		t.Fatal(err)
	}
	converter, _ := markdown.New(markdown.Options{})
	crawler := crawl.New(crawl.Config{
		Origin: origin, Transport: inProcess(shop), Store: store, MaxSize: 1 << 20, Interval: time.Hour, Logger: log,
		Robots: func(context.Context) (*robots.File, error) { return new(robots.File), nil },
		Convert: func(_ context.Context, page markdown.Page) (*markdown.Document, error) {
			return converter.Convert(page)
		},
	})
	stop := crawler.Start(t.Context())
	t.Cleanup(func() { stop(); store.Close() })
	synctest.Wait()

	cfg := Config{
		Origin: origin, Index: wholeIndex{crawler}, Name: func() string { name, _ := crawler.Identity(); return name }, Logger: log, Limiter: NewLimiter(),
		ClientIP: func(r *http.Request) netip.Addr {
			address, _ := netip.ParseAddrPort(r.RemoteAddr)
			return address.Addr()
		},
	}
	for _, option := range options {
		option(&cfg)
	}
	return New(cfg)
}

func send(s *Server, method, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, origin.String()+target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func decode[T any](t *testing.T, data []byte) T {
	t.Helper()
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func callMessage(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

// call calls a tool as the browser script does, with no handshake.
func call(t *testing.T, s *Server, tool, arguments string) (text string, isError bool) {
	t.Helper()
	w := send(s, http.MethodPost, urlpath.MCP, callMessage(tool, arguments), "MCP-Protocol-Version: 2025-06-18", "Accept: application/json")
	result := decode[struct{ Result *sdk.CallToolResult }](t, w.Body.Bytes()).Result
	if result == nil || len(result.Content) != 1 {
		t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.1500s", part, text)
		}
	}
}

func TestEveryAdvertisedRevisionSearchesAndReads(t *testing.T) {
	info := Describe(origin)
	for _, revision := range info.ProtocolVersions {
		t.Run(revision, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(t)
				session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(),
					&sdk.StreamableClientTransport{Endpoint: origin.String() + urlpath.MCP, HTTPClient: &http.Client{Transport: inProcess(s.ServeHTTP)}},
					&sdk.ClientSessionOptions{ProtocolVersion: revision})
				if err != nil {
					t.Fatal(err)
				}
				defer session.Close()
				hello := session.InitializeResult()
				if got := hello.ServerInfo; hello.ProtocolVersion != revision || got.Name != info.Name || got.Version != info.Version || got.Title != "Shop" {
					t.Errorf("revision %s, server %+v", hello.ProtocolVersion, got)
				}
				listed, err := session.ListTools(t.Context(), nil)
				if err != nil {
					t.Fatal(err)
				}
				if live, card := mustMarshal(listed.Tools), mustMarshal(info.Tools); !reflect.DeepEqual(decode[any](t, live), decode[any](t, card)) {
					t.Errorf("tools/list gives\n%s\nand the card\n%s", live, card)
				}

				found, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "search", Arguments: searchCall{Query: "how long do refunds take?"}})
				if err != nil {
					t.Fatal(err)
				}
				want := result{
					ID: "/help#r%C3%BCckgabe", Title: "Help", URL: "https://shop.example/help#r%C3%BCckgabe", MarkdownURL: "https://shop.example/help.md",
					Section: "Returns", Snippet: "A refund takes five days.", Passage: "## Returns\n\nA refund takes five days.",
				}
				if got := decode[searchAnswer](t, mustMarshal(found.StructuredContent)).Results; !slices.Equal(got, []result{want}) {
					t.Errorf("results %+v", got)
				}
				wantText(t, found.Content[0].(*sdk.TextContent).Text, want.URL, want.Section, want.Snippet)
				for _, address := range []string{want.URL, want.MarkdownURL} {
					read, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "read_page", Arguments: readCall{URL: address}})
					if err != nil {
						t.Fatal(err)
					}
					wantText(t, read.Content[0].(*sdk.TextContent).Text, "## Returns", want.Snippet)
				}
			})
		})
	}
}

func TestErrorsTellTheModelWhatToDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for _, tt := range []struct{ tool, arguments, want string }{
			{"search", `{}`, "query"},
			{"search", `{"query":" "}`, "Give the words"},
			{"search", `{"query":"` + strings.Repeat("é", maxQueryLength+1) + `"}`, "Keep the words"},
			{"search", `{"query":"a","limit":-1}`, "from 1 to 20"},
			{"search", `{"query":["a"]}`, "wrong type"},
			{"read_page", `{"url":"/help","part":"last"}`, "wrong type"},
			{"search", `{"query":"a","language":"German"}`, "a tag such as de"},
			{"search", `{"query":"a","prefix":"https://other.example/"}`, "another site"},
			{"fetch", `{}`, "Give the id"},
			{"fetch", `{"id":"/account"}`, "not public"},
			{"fetch", `{"id":"/manual#part=9"}`, "from 1 to 3"},
			{"read_page", `{"url":"/manuals.md"}`, "The nearest pages:\n- https://shop.example/manual Manual"},
			{"read_page", `{"url":""}`, "Give a path"},
			{"read_page", `{"url":"/nope"}`, "Use search"},
			{"read_page", `{"url":"/account"}`, "not public"},
			{"read_page", `{"url":"https://other.example/"}`, "Only pages under https://shop.example/"},
			{"read_page", `{"url":"/help?x=1"}`, "one of its pages links"},
			{"read_page", `{"url":"/help","part":2}`, "from 1 to 1"},
			{"read_page", `{"url":"/broken"}`, errUnavailable.detail},
			{"list_pages", `{"cursor":"2"}`, "start over"},
		} {
			text, isError := call(t, s, tt.tool, tt.arguments)
			if wantText(t, text, tt.want); !isError {
				t.Errorf("%s %.40s is no error", tt.tool, tt.arguments)
			}
		}
		if text, isError := call(t, s, "search", `{"query":"zebra"}`); isError || !strings.Contains(text, "list_pages") {
			t.Errorf("a search with no results gives %q", text)
		}
	})
}

func TestNumbersAsModelsWriteThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		for limit, want := range map[string]int{`2`: 2, `"2"`: 2, `2.0`: 2, `null`: defaultResults} {
			if text, _ := call(t, s, "search", `{"query":"kettle","limit":`+limit+`}`); strings.Count(text, `"url"`) != want {
				t.Errorf("limit %s gives %s", limit, text)
			}
		}
	})
}

func TestPanicInAToolIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if text, _ := call(t, newServer(t, func(cfg *Config) { cfg.Index = nil }), "list_pages", `{}`); text != errUnavailable.detail {
			t.Errorf("got %q", text)
		}
	})
}

func TestLongPageComesInParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		sentences := 0
		for part := 1; part <= 3; part++ {
			text, _ := call(t, s, "read_page", fmt.Sprintf(`{"url":"/manual#step-59","part":%d}`, part))
			wantText(t, text, "Manual", fmt.Sprintf("[Part %d of 3.]", part))
			if goesOn := strings.Contains(text, fmt.Sprintf(`"https://shop.example/manual" and part %d`, part+1)); goesOn != (part < 3) {
				t.Errorf("part %d ends in %q", part, text[len(text)-100:])
			}
			sentences += strings.Count(text, "Turn the screw.")
		}
		if sentences != 60*120 {
			t.Errorf("the parts have %d sentences", sentences)
		}
	})
}

func TestListPagesByCursor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		text, _ := call(t, s, "list_pages", `{}`)
		wantText(t, text, fmt.Sprintf("- /products/ (%d pages)", products), "- https://shop.example/help Help", "call list_pages with cursor")

		var titles []string
		for query := "?prefix=/products/"; query != "?cursor="; {
			answer := decode[listAnswer](t, send(s, http.MethodGet, urlpath.Pages+query, "").Body.Bytes())
			for _, p := range answer.Pages {
				titles = append(titles, p.Title)
			}
			if query = "?cursor=" + answer.NextCursor; answer.Total != products {
				t.Fatalf("total %d", answer.Total)
			}
		}
		if len(slices.Compact(titles)) != products || !slices.IsSorted(titles) {
			t.Errorf("titles %q", titles)
		}
	})
}

func TestAPIAnswersAsItsDescriptionSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		w := send(s, http.MethodGet, urlpath.OpenAPI, "")
		api := decode[openAPI](t, w.Body.Bytes())
		if again := send(s, http.MethodGet, urlpath.OpenAPI, "", "If-None-Match: "+w.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("revalidation gives %d", again.Code)
		}
		for _, tt := range []struct {
			path, query   string
			status, items int
		}{
			{urlpath.Search, "?q=kettle", 200, defaultResults},
			{urlpath.Search, "?query=kettle&limit=2", 200, 2},
			{urlpath.Search, "?q=kettle&limit=999", 200, maxResults},
			{urlpath.Search, "?q=zebra", 200, 0},
			{urlpath.Search, "", 400, 0},
			{urlpath.Search, "?q=a&limit=many", 400, 0},
			{urlpath.Pages, "", 200, pagesPerList},
			{urlpath.Pages, "?prefix=/none", 200, 0},
			{urlpath.Pages, "?cursor=!", 400, 0},
		} {
			w := send(s, http.MethodGet, tt.path+tt.query, "")
			schema := api.Paths[tt.path].Get.Responses[fmt.Sprint(w.Code)].Content[w.Header().Get("Content-Type")].Schema
			if items := strings.Count(w.Body.String(), `"url"`); w.Code != tt.status || items != tt.items || schema == nil {
				t.Fatalf("%s%s: status %d with %d items, schema %v", tt.path, tt.query, w.Code, items, schema)
			}
			resolved, err := schema.Resolve(new(jsonschema.ResolveOptions))
			if err == nil {
				err = resolved.Validate(decode[any](t, w.Body.Bytes()))
			}
			if err != nil || w.Header().Get("Cache-Control") != "no-store" {
				t.Errorf("%s%s: %v, headers %v", tt.path, tt.query, err, w.Header())
			}
		}
	})
}

func TestNoTwinsWhereThereAreNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, func(cfg *Config) { cfg.Index = twinless{cfg.Index} })
		for _, target := range []string{urlpath.Search + "?q=refund", urlpath.Pages} {
			if body := send(s, http.MethodGet, target, "").Body.String(); strings.Contains(body, ".md") || !strings.Contains(body, "/help") {
				t.Errorf("%s gives %.300s", target, body)
			}
		}
	})
}

func TestNameChangesAndCallsAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var name atomic.Value
		var calls []string
		s := newServer(t, func(cfg *Config) {
			cfg.Name = func() string { return name.Load().(string) }
			cfg.OnCall = func(_ context.Context, tool string) { calls = append(calls, tool) }
		})
		for given, want := range map[string]string{"": "shop.example", "Kettle & Co": "Kettle & Co"} {
			name.Store(given)
			wantText(t, decode[openAPI](t, send(s, http.MethodGet, urlpath.OpenAPI, "").Body.Bytes()).Info.Title, want)
		}
		call(t, s, "read_page", `{"url":"/"}`)
		send(s, http.MethodPost, urlpath.MCP, callMessage("made_up", "{}"))
		send(s, http.MethodGet, urlpath.Pages, "")
		if !slices.Equal(calls, []string{"read_page", "list_pages"}) {
			t.Errorf("calls %q", calls)
		}
	})
}

func TestHTTPEdges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		ping := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
		for _, tt := range []struct {
			name, method, path, body string
			status                   int
		}{
			{"preflight", http.MethodOptions, urlpath.MCP, "", 204},
			{"no stream", http.MethodGet, urlpath.MCP, "", 405},
			{"read-only", http.MethodPost, urlpath.Search, "", 405},
			{"HEAD", http.MethodHead, urlpath.Pages, "", 200},
			{"not JSON", http.MethodPost, urlpath.MCP, "{", 400},
			{"too large", http.MethodPost, urlpath.MCP, ping + strings.Repeat(" ", maxRequestBytes), 413},
			{"batch", http.MethodPost, urlpath.MCP, "[" + ping + "]", 200},
			{"long batch", http.MethodPost, urlpath.MCP, " [" + strings.Repeat(ping+",", maxBatch) + ping + "]", 400},
		} {
			w := send(s, tt.method, tt.path, tt.body, "Origin: https://app.example")
			if w.Code != tt.status || w.Header().Get("Access-Control-Allow-Origin") != "*" {
				t.Errorf("%s: status %d, headers %v", tt.name, w.Code, w.Header())
			}
		}
	})
}

func TestRateLimitIsPerClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var client netip.Addr
		s := newServer(t, func(cfg *Config) { cfg.ClientIP = func(*http.Request) netip.Addr { return client } })
		for _, tt := range []struct{ greedy, same, other string }{
			{"192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2"},
			{"2001:db8::1", "2001:db8::2:3", "2001:db8:0:1::1"},
		} {
			client = netip.MustParseAddr(tt.greedy)
			for range clientBurst {
				if w := send(s, http.MethodGet, urlpath.Pages+"?prefix=/none", ""); w.Code != http.StatusOK {
					t.Fatalf("status %d within the burst", w.Code)
				}
			}
			client = netip.MustParseAddr(tt.same)
			for _, w := range []*httptest.ResponseRecorder{send(s, http.MethodGet, urlpath.Search, ""), send(s, http.MethodPost, urlpath.MCP, "{}")} {
				if w.Code != http.StatusTooManyRequests || w.Header().Get("Retry-After") != "1" || !json.Valid(w.Body.Bytes()) {
					t.Errorf("%s: status %d, headers %v", client, w.Code, w.Header())
				}
			}
			if client = netip.MustParseAddr(tt.other); send(s, http.MethodGet, urlpath.Pages, "").Code != http.StatusOK {
				t.Errorf("%s is limited too", client)
			}
			time.Sleep(time.Second)
			if client = netip.MustParseAddr(tt.greedy); send(s, http.MethodGet, urlpath.Pages, "").Code != http.StatusOK {
				t.Errorf("%s is limited after waiting", client)
			}
		}
	})
}

func TestServerName(t *testing.T) {
	for host, want := range map[string]string{
		"Docs.Example.com": "com.example.docs/site", "localhost:8080": "localhost/site", "127.0.0.1:80": "127.0.0.1/site",
		"[::1]:80": "-1/site", "my_app.test.": "test.my-app/site",
	} {
		if got := Describe(&url.URL{Scheme: "https", Host: host}).Name; got != want {
			t.Errorf("%s is %q, want %q", host, got, want)
		}
	}
}

// wholeIndex shows every caller all pages.
type wholeIndex struct{ crawler *crawl.Crawler }

func (x wholeIndex) Search(ctx context.Context, query search.Query, limit int) (crawl.Found, error) {
	return x.crawler.Search(ctx, query, limit)
}

func (x wholeIndex) Guess(_ context.Context, address string) guess.Result {
	return x.crawler.Guess(address, func(string) bool { return true })
}

func (x wholeIndex) Read(ctx context.Context, address string) (*crawl.Reading, error) {
	return x.crawler.Read(ctx, address, func(string) error { return nil })
}

func (x wholeIndex) List(_ context.Context, prefix string) ([]crawl.Page, error) {
	return x.crawler.List(prefix)
}
func (x wholeIndex) Incomplete(context.Context) bool    { return x.crawler.Incomplete() }
func (wholeIndex) HasTwin(context.Context, string) bool { return true }

type twinless struct{ Index }

func (twinless) HasTwin(context.Context, string) bool { return false }
