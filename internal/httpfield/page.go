package httpfield

import (
	"net/http"
	"path"
	"regexp"
	"strings"
)

// MarkdownTag starts the ETag of all our Markdown. It is weak so that a
// compressing handler leaves it alone.
const MarkdownTag = `W/"md-`

// HoldsMarkdown reports whether a request revalidates Markdown of ours.
func HoldsMarkdown(request http.Header) bool {
	for _, line := range request["If-None-Match"] {
		if strings.Contains(line, MarkdownTag[len("W/"):]) {
			return true
		}
	}
	return false
}

// MayWantPage guesses from a request alone whether its answer could be a page.
func MayWantPage(request http.Header, urlPath string) bool {
	switch request.Get("Sec-Fetch-Dest") {
	case "", "empty", "document", "iframe", "frame":
		accept := request.Get("Accept")
		return !LooksLikeAsset(urlPath) && (accept == "" || accept == "*/*" || strings.Contains(accept, "html"))
	}
	return false
}

var loginPath = regexp.MustCompile(`(?i)(^|[/_.-])(log[-_]?(in|on)|sign[-_]?in|sso|saml2?|oauth2?|auth|authorize|authenticate|sessions?/new|anmelden|connexion)($|[/_.-])|/password/?$`)

// LooksLikeLogin reports whether a path that a redirect leads to is that of a sign-in page.
func LooksLikeLogin(urlPath string) bool { return loginPath.MatchString(urlPath) }

// LooksLikeAsset reports whether a path ends like a file that is no page.
// It is only a hint, since /wiki/Node.js is one: a Content-Type always outranks it.
func LooksLikeAsset(urlPath string) bool {
	switch strings.ToLower(path.Ext(urlPath)) {
	case ".css", ".js", ".mjs", ".map", ".wasm", ".json", ".webmanifest", ".xml", ".rss", ".atom",
		".txt", ".md", ".csv", ".yaml", ".yml", ".ics", ".vtt",
		".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".jxl", ".svg", ".ico", ".bmp", ".tif", ".tiff",
		".woff", ".woff2", ".ttf", ".otf", ".eot",
		".mp3", ".m4a", ".ogg", ".opus", ".wav", ".flac", ".mp4", ".m4v", ".m4s", ".mov", ".webm", ".m3u8", ".ts",
		".pdf", ".epub", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx",
		".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz", ".zst", ".7z", ".bin", ".iso", ".dmg", ".exe", ".msi", ".deb", ".rpm", ".apk", ".whl", ".jar":
		return true
	}
	return false
}
