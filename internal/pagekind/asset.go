package pagekind

import (
	"net/http"
	"path"
	"strings"
)

var (
	// textExtensions also end the names of pages: /wiki/Node.js, /blob/main/README.md.
	textExtensions = setOf(".css .js .mjs .map .json .webmanifest .xml .rss .atom .txt .md .csv .yaml .yml .vtt .ts")
	fileExtensions = setOf(`.png .jpg .jpeg .gif .webp .avif .jxl .svg .ico .bmp .tif .tiff .woff .woff2 .ttf .otf .eot
		.mp3 .m4a .ogg .opus .wav .flac .mp4 .m4v .m4s .mov .webm .m3u8 .pdf .epub .doc .docx .xls .xlsx .ppt .pptx .ics
		.zip .gz .tgz .tar .bz2 .xz .zst .7z .rar .bin .wasm .iso .dmg .exe .msi .deb .rpm .apk .whl .jar`)
)

// IsAsset reports whether a path looks like that of a file that is no page.
// It is only a hint, since /wiki/Node.js is one: a Content-Type always outranks it.
func IsAsset(urlPath string) bool {
	return IsBinaryAsset(urlPath) || textExtensions[strings.ToLower(path.Ext(urlPath))]
}

// IsBinaryAsset reports whether a path is so surely an asset's that it is not
// worth a request to find out. Cloudflare answers /cdn-cgi/ itself.
func IsBinaryAsset(urlPath string) bool {
	return fileExtensions[strings.ToLower(path.Ext(urlPath))] || strings.HasPrefix(urlPath, "/cdn-cgi/")
}

// MayWantPage guesses from a request alone whether its answer could be a page.
func MayWantPage(request http.Header, urlPath string) bool {
	switch request.Get("Sec-Fetch-Dest") {
	case "", "empty", "document", "iframe", "frame":
		accept := request.Get("Accept")
		return !IsAsset(urlPath) && (accept == "" || accept == "*/*" || strings.Contains(accept, "html"))
	}
	return false
}
