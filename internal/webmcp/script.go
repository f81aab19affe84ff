// Package webmcp holds the script that offers a site's tools to an agent in the
// browser, and adds it and the links for agents to HTML pages as they stream.
package webmcp

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.org/agentready/internal/urlpath"
)

//go:embed webmcp.js
var script string

var (
	scriptHash      = sha256.Sum256([]byte(script))
	scriptIntegrity = "sha256-" + base64.StdEncoding.EncodeToString(scriptHash[:])
	scriptVersion   = fmt.Sprintf("%x", scriptHash[:4])
	// scriptURL changes with the script, so that a page never meets a cached copy that fails its integrity.
	scriptURL = urlpath.WebMCP + "?v=" + scriptVersion
)

// ServeScript answers a request for the script.
func ServeScript(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "The script can only be read.", http.StatusMethodNotAllowed)
		return
	}
	header.Set("Content-Type", "text/javascript; charset=utf-8")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("ETag", `"`+scriptVersion+`"`)
	// Not for longer, since some caches ignore the query.
	if header["Cache-Control"] == nil {
		header.Set("Cache-Control", "public, max-age=3600")
	}
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(script))
}
