package e2e

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
)

// serveInTwoParts sends its second part only once the test has seen the first.
func serveInTwoParts(contentType, first, second string, seen <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, first)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-seen:
			_, _ = io.WriteString(w, second)
		case <-r.Context().Done():
		}
	}
}

// wantStreamed fails unless first arrives while the origin is holding back second.
func wantStreamed(t *testing.T, v visitor, method, path, accept, first, second string, seen chan<- struct{}) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	res, err := v.open(ctx, method, path, "", accept)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	start := make([]byte, len(first))
	if _, err := io.ReadFull(res.Body, start); err != nil || string(start) != first {
		t.Fatalf("%s %s: read %q, %v; want %q", method, path, start, err, first)
	}
	seen <- struct{}{}
	if rest, err := io.ReadAll(res.Body); err != nil || string(rest) != second {
		t.Errorf("%s %s: then read %q, %v; want %q", method, path, rest, err, second)
	}
}

func TestStreamsAreNotHeldBack(t *testing.T) {
	t.Parallel()
	seen := make(chan struct{})
	behind := startOrigin(t, routes{
		"/mcp":  serveInTwoParts("text/event-stream", "data: 1\n\n", "data: 2\n\n", seen),
		"/slow": serveInTwoParts("text/html", "<html><h1>Shell</h1>", "<p>Rest</p>", seen),
	})
	s := startSite(t, behind, proxied(""))

	const mcpAccept = "application/json, text/event-stream"
	wantStreamed(t, s.visitor, http.MethodPost, "/mcp", "Accept: "+mcpAccept, "data: 1\n\n", "data: 2\n\n", seen)
	if got := behind.last(t, "/mcp").Header.Get("Accept"); got != mcpAccept {
		t.Errorf("the origin got Accept: %s", got)
	}
	wantStreamed(t, s.visitor, http.MethodGet, "/mcp", "Accept: text/event-stream", "data: 1\n\n", "data: 2\n\n", seen)
	wantStreamed(t, s.visitor, http.MethodGet, "/mcp", asMarkdown, "data: 1\n\n", "data: 2\n\n", seen)
	wantStreamed(t, s.visitor, http.MethodGet, "/slow", asBrowser, "<html><h1>Shell</h1>", "<p>Rest</p>", seen)

	// Neither of these may wait for a stream's end.
	s.head("/mcp", asMarkdown).want(http.StatusOK, "text/event-stream")
	s.get("/mcp.md", asMarkdown).want(http.StatusNotFound, "text/markdown")
}

func TestFormPostsAreLeftAlone(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/form": serveStatus(http.StatusOK, guide)})
	s := startSite(t, behind, proxied(""))
	s.send(http.MethodPost, "/form", "a=1", asMarkdown).html().is(guide).variesOnAccept(0).fieldIs("Link", "")
	if asked := behind.last(t, "/form"); asked.Method != http.MethodPost || asked.Header.Get("Accept") != "text/markdown" {
		t.Errorf("the origin got %s with %v", asked.Method, asked.Header)
	}
}

func TestWebSocketTunnel(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, routes{"/socket": func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
		_, _ = io.Copy(conn, buffered)
	}})
	// With oauth, every response goes through a wrapper.
	for _, options := range []string{"", "oauth https://id.example"} {
		s := startSite(t, behind, "encode\n"+proxied(options))
		conn, err := net.Dial("tcp", "127.0.0.1:"+s.port)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, "GET /socket HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"+asMarkdown+"\r\n\r\n")
		replies := bufio.NewReader(conn)
		if res, err := http.ReadResponse(replies, nil); err != nil || res.StatusCode != http.StatusSwitchingProtocols {
			t.Fatalf("the handshake gave %v, %v", res, err)
		}
		_, _ = io.WriteString(conn, "ping\n")
		if echo, err := replies.ReadString('\n'); echo != "ping\n" {
			t.Errorf("the tunnel gave %q, %v", echo, err)
		}
		conn.Close()
	}
}

func TestEarlyHintsAndTrailers(t *testing.T) {
	t.Parallel()
	const preload = "</a.css>; rel=preload; as=style"
	s := startSite(t, startOrigin(t, routes{"/guide": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", preload)
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Trailer", "Server-Timing")
		serveInChunks(guide)(w, r)
		w.Header().Set("Server-Timing", "db;dur=3")
	}}), proxied(""))

	var hints []string
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
		hints = append(hints, header["Link"]...)
		return nil
	}})
	res, err := s.open(ctx, http.MethodGet, "/guide", "", asBrowser)
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
	if strings.Join(hints, ",") != preload {
		t.Errorf("the early hints were %q", hints)
	}
	got := s.get("/guide", asBrowser).html().is(guide).variesOnAccept(1).fieldHas("Link", preload, "</guide.md>")
	if got.Trailer.Get("Server-Timing") != "db;dur=3" {
		t.Errorf("the trailer was %v", got.Trailer)
	}
	s.get("/guide", asMarkdown).markdown().has("Oil the chain")
	s.get("/guide.md", asMarkdown).markdown().has("Oil the chain")
}
