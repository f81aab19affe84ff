//go:build interop

package e2e

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.org/agentready/internal/botauth"
)

// npmPeer runs a job of testdata/botauth/peer.mjs.
func npmPeer(job, address string, key map[string]string, header http.Header) (string, error) {
	headers := map[string]string{}
	for name := range header {
		headers[name] = header.Get(name)
	}
	input, _ := json.Marshal(struct {
		URL     string            `json:"url"`
		Key     map[string]string `json:"key"`
		Headers map[string]string `json:"headers"`
	}{address, key, headers})
	cmd := exec.Command("node", "testdata/botauth/peer.mjs", job)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func TestBotAuthVerifiesNpm(t *testing.T) {
	t.Parallel()
	good := newBot("good.localhost")
	s := startWithBots(t, setup{origin: startOrigin(t, routes{"*": echoAgent}), caddyfile: siteBlock(proxied("web_bot_auth verify"))}, good)
	encode, agent := base64.RawURLEncoding.EncodeToString, `"`+good.origin(s)+`"`
	key := map[string]string{"kty": "OKP", "crv": "Ed25519", "x": encode(good.key.Public().(ed25519.PublicKey)), "d": encode(good.key.Seed())}
	out, err := npmPeer("sign", s.base+"/page", key, http.Header{"Signature-Agent": {agent}})
	if err != nil {
		t.Fatal(err, out)
	}
	s.get("/page", append(strings.Split(out, "\n"), "Signature-Agent: "+agent)...).fieldIs("Seen-Agent", good.identity(s))
}

func TestBotAuthIsVerifiedByNpm(t *testing.T) {
	t.Parallel()
	behind := startOrigin(t, nil)
	s := startSite(t, behind, proxied("web_bot_auth sign\nselfcheck {\nresolver "+startResolver(t)+"\n}"))
	published := s.get(botauth.DirectoryPath).want(http.StatusOK, directoryType)
	var directory struct{ Keys []map[string]string }
	if err := json.Unmarshal([]byte(published.body), &directory); err != nil {
		t.Fatal(err)
	}
	s.admin.get("/agent-ready/score").want(http.StatusOK, "")
	asked := behind.asked("/", true)
	scan := asked[slices.IndexFunc(asked, func(r *http.Request) bool { return strings.Contains(r.UserAgent(), "scanner") })]

	for _, tc := range []struct {
		job, path string
		header    http.Header
	}{
		{job: "verify", path: "/", header: scan.Header},
		{job: "directory", path: botauth.DirectoryPath, header: published.Header},
	} {
		if out, err := npmPeer(tc.job, s.base+tc.path, directory.Keys[0], tc.header); err != nil {
			t.Errorf("%s: %v\n%s", tc.job, err, out)
		}
		if _, err := npmPeer(tc.job, "http://other.localhost"+tc.path, directory.Keys[0], tc.header); err == nil {
			t.Errorf("%s: the signature is good for another host", tc.job)
		}
	}
}
