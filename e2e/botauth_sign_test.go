package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.org/agentready/internal/botauth"
)

const (
	directoryType = "application/http-message-signatures-directory+json"
	storedKeys    = "agent_ready/web_bot_auth/keys.json"
)

func keyIDs(t *testing.T, v visitor) (ids []string) {
	t.Helper()
	var directory struct{ Keys []struct{ Kid string } }
	if err := json.Unmarshal([]byte(v.get(botauth.DirectoryPath).want(http.StatusOK, directoryType).body), &directory); err != nil {
		t.Fatal(err)
	}
	for _, key := range directory.Keys {
		ids = append(ids, key.Kid)
	}
	return ids
}

func TestBotAuthDirectory(t *testing.T) {
	t.Parallel()
	ownBot := startOrigin(t, routes{botauth.DirectoryPath: serveFile(directoryType, `{"keys": []}`)})
	s := prepareCaddy(t, setup{origin: startOrigin(t, nil), global: "storage file_system $DIR/storage", caddyfile: siteBlock(
		"encode gzip {\nminimum_length 1\nmatch {\nheader Content-Type *\n}\n}\n"+proxied("web_bot_auth sign")) +
		"http://own.localhost:$PORT {\nagent_ready {\nweb_bot_auth sign\n}\nreverse_proxy " + ownBot.address + "\n}\n" +
		"http://:$PORT {\n" + proxied("web_bot_auth sign") + "}\n"})
	file := filepath.Join(s.dir, "storage", storedKeys)
	if _, stderr, status := s.run(t, "validate", "--config", s.configFile(), "--adapter", "caddyfile"); status != 0 {
		t.Fatal(stderr)
	}
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("validating made a key: %v", err)
	}

	s.start(t)
	got := s.get(botauth.DirectoryPath, "Accept-Encoding: gzip").want(http.StatusOK, directoryType).lacks(`"d"`)
	digest := sha256.Sum256([]byte(got.body))
	got.fieldIs("Content-Encoding", "").fieldIs("Content-Digest", "sha-256=:"+base64.StdEncoding.EncodeToString(digest[:])+":").
		fieldHas("Signature-Input", `("@authority";req "content-digest")`, `tag="http-message-signatures-directory"`)
	s.head(botauth.DirectoryPath).want(http.StatusOK, directoryType).fieldIs("Content-Digest", got.field("Content-Digest"))
	s.get(botauth.DirectoryPath, "Host: own.localhost").is(`{"keys": []}`)
	s.get(botauth.DirectoryPath, "Host: tenant.localhost").want(http.StatusNotFound, "")

	var stored struct{ Keys []struct{ Seed string } }
	text, _ := os.ReadFile(file)
	if err := json.Unmarshal(text, &stored); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(s.log.String(), stored.Keys[0].Seed) {
		t.Error("the key is in the log")
	}
	s.stop(syscall.SIGKILL)
	s.start(t)
	s.get(botauth.DirectoryPath).is(got.body)
}

func TestBotAuthScansAreSigned(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, nil)
	s := startSite(t, behind, proxied("web_bot_auth\nselfcheck {\nresolver "+startResolver(t)+"\n}"))
	for _, via := range []string{"origin", "local", "public"} {
		before := len(behind.asked("/", true))
		var summary struct {
			Sites []struct{ Checks []struct{ ID, Status string } }
		}
		if err := json.Unmarshal([]byte(s.admin.get("/agent-ready/score?via="+via).want(http.StatusOK, "").body), &summary); err != nil {
			t.Fatal(err)
		}
		if via != "origin" && !slices.Contains(summary.Sites[0].Checks, struct{ ID, Status string }{"web-bot-auth", "pass"}) {
			t.Errorf("via=%s: web-bot-auth does not pass: %v", via, summary)
		}
		verified := 0
		for _, r := range behind.asked("/", true)[before:] {
			if strings.Contains(r.UserAgent(), "scanner") != (r.Header.Get("Signature-Agent") == `"`+s.base+`"`) {
				t.Errorf("via=%s: %s sent Signature-Agent %q", via, r.UserAgent(), r.Header.Get("Signature-Agent"))
			}
			if r.Header.Get("Verified-Agent") == s.base+botauth.DirectoryPath {
				verified++
			}
		}
		if verified == 0 {
			t.Errorf("via=%s: no request was verified", via)
		}
	}
}

func TestBotAuthCommandSignsWithTheStoredKey(t *testing.T) {
	t.Parallel()
	s := startSite(t, startOrigin(t, nil), proxied("web_bot_auth\ncrawl off"))
	keyIDs(t, s.visitor)
	if _, stderr, status := s.run(t, "agent-ready", "scan", s.base, "--resolver", startResolver(t),
		"--sign-key", filepath.Join(s.storage(), storedKeys), "--sign-agent", s.base); status != 0 {
		t.Fatal(stderr)
	}
	if !slices.ContainsFunc(s.origin.asked("/", true), func(r *http.Request) bool { return r.Header.Get("Verified-Agent") == s.base+botauth.DirectoryPath }) {
		t.Error("no request was verified")
	}
}

func TestBotAuthFleetSharesItsKey(t *testing.T) {
	t.Parallel()
	storage, behind := t.TempDir(), startOrigin(t, nil)
	// Caddy's local authority, unlike our key, is made without a lock.
	startCaddy(t, setup{origin: behind, global: "storage file_system " + storage, caddyfile: siteBlock(proxied(""))}).stop(syscall.SIGTERM)
	nodes := make([]*server, 3)
	var starting sync.WaitGroup
	for i := range nodes {
		nodes[i] = prepareCaddy(t, setup{
			origin: behind, global: "storage file_system " + storage,
			caddyfile: siteBlock(showVerdict + proxied("web_bot_auth\nurl https://fleet.localhost\nselfcheck {\nresolver "+startResolver(t)+"\n}")),
		})
	}
	for _, node := range nodes {
		starting.Go(func() { node.start(t) })
	}
	starting.Wait()

	first := keyIDs(t, nodes[0].visitor)
	for _, node := range nodes {
		if got := keyIDs(t, node.visitor); len(got) != 1 || got[0] != first[0] {
			t.Errorf("one node has the keys %v and another %v", first, got)
		}
	}
	rotated := nodes[1].admin.send(http.MethodPost, "/agent-ready/rotate-key", "").want(http.StatusOK, "application/json").
		has(first[0], "published_until").lacks("seed")
	nodes[2].admin.send(http.MethodPost, "/agent-ready/rotate-key", "").is(rotated.body)
	both := keyIDs(t, nodes[1].visitor)
	if len(both) != 2 || both[0] != first[0] {
		t.Fatalf("after rotating %v the keys are %v", first, both)
	}
	for _, node := range nodes {
		eventually(t, "each node to publish both keys", func() bool { return slices.Equal(keyIDs(t, node.visitor), both) })
	}
	var made int
	eventually(t, "the logs to tell of both keys", func() bool {
		made = 0
		for _, node := range nodes {
			made += strings.Count(node.log.String(), "made a signing key")
		}
		return made >= 2
	})
	if made != 2 {
		t.Errorf("%d keys were made, want 2", made)
	}

	// The new key is published, but does not sign yet.
	nodes[0].admin.get("/agent-ready/score").want(http.StatusOK, "")
	signed := slices.DeleteFunc(behind.asked("/", true), func(r *http.Request) bool { return r.Header.Get("Verified-Agent") == "" })
	if len(signed) == 0 || !strings.Contains(signed[0].Header.Get("Signature-Input"), first[0]) {
		t.Errorf("the scan did not sign with the old key: %v", signed)
	}
}

func TestBotAuthStorageFailures(t *testing.T) {
	t.Parallel()
	const sites = "web_bot_auth\ncrawl off"
	for name, tc := range map[string]struct{ file, content, want string }{
		"damaged":    {file: storedKeys, content: `{"version": 1, "keys": [{"se`, want: "is damaged"},
		"newer":      {file: storedKeys, content: `{"version": 2, "keys": {}}`, want: "newer release"},
		"unreadable": {file: storedKeys + "/in-the-way", want: "reading " + storedKeys},
	} {
		t.Run(name, func(t *testing.T) {
			s := startCaddy(t, setup{
				origin: startOrigin(t, nil), global: "storage file_system $DIR/storage", caddyfile: siteBlock(proxied(sites)),
				files: map[string]string{"storage/" + tc.file: tc.content},
			})
			s.get(botauth.DirectoryPath).want(http.StatusServiceUnavailable, "")
			s.admin.send(http.MethodPost, "/agent-ready/rotate-key", "").want(http.StatusServiceUnavailable, "").has(tc.want)
			s.get("/", asMarkdown).markdown()
			if after, err := os.ReadFile(filepath.Join(s.dir, "storage", tc.file)); err != nil || string(after) != tc.content {
				t.Errorf("storage now holds %q (%v)", after, err)
			}
		})
	}

	t.Run("down across a reload", func(t *testing.T) {
		s := startCaddy(t, setup{origin: startOrigin(t, nil), global: "storage file_system $DIR/storage", caddyfile: siteBlock(proxied(sites))})
		before := s.get(botauth.DirectoryPath).want(http.StatusOK, directoryType).body
		if err := os.Rename(filepath.Join(s.dir, "storage", "agent_ready"), filepath.Join(s.dir, "away")); err != nil {
			t.Fatal(err)
		}
		writeFiles(t, s.dir, map[string]string{"storage/agent_ready": "in the way"})
		s.reload(t, siteBlock(proxied(sites)))
		s.get(botauth.DirectoryPath).is(before)
	})

	t.Run("hanging", func(t *testing.T) {
		s := prepareCaddy(t, setup{
			origin: startOrigin(t, nil), global: "storage file_system $DIR/storage", caddyfile: siteBlock(proxied(sites)),
			files: map[string]string{"storage/" + storedKeys + ".folder": ""},
		})
		// Opening a pipe that nobody writes to never returns, whatever the context.
		if err := syscall.Mkfifo(filepath.Join(s.dir, "storage", storedKeys), 0o600); err != nil {
			t.Fatal(err)
		}
		s.start(t)
		s.get("/", asMarkdown).markdown()
		s.reload(t, siteBlock(proxied(sites)))
		s.get("/", asBrowser).html()
	})
}
