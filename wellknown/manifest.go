package wellknown

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/format"
)

// maxManifestSize bounds a configured file, which is held in memory. The
// largest in use are sitemaps, of up to 50 MiB, and llms-full.txt.
const maxManifestSize = 64 << 20

// LoadManifest reads a file to be served at urlPath. With an empty mediaType,
// the type is the one that the path's specification or an extension gives. A
// file in a known format is checked, and the error names the file, the field
// or line, and the fix.
func LoadManifest(urlPath, file, mediaType string) (*Document, error) {
	if !strings.HasPrefix(urlPath, "/") || path.Clean(urlPath) != urlPath || urlPath == "/" || strings.ContainsAny(urlPath, "?#* ") {
		return nil, fmt.Errorf("manifest %s: the path comes first and names one file; write one such as /.well-known/agent-card.json", urlPath)
	}
	document, err := loadManifest(urlPath, file, mediaType)
	if err != nil {
		return nil, fmt.Errorf("manifest %s: %s: %w", urlPath, file, err)
	}
	return document, nil
}

func loadManifest(urlPath, file, mediaType string) (*Document, error) {
	data, err := readFile(file, maxManifestSize)
	if err != nil {
		return nil, err
	}
	if mediaType == "" {
		if mediaType = format.MediaType(urlPath, filepath.Base(file)); mediaType == "" {
			return nil, errors.New("neither the path nor the file's name tells its media type; give the type after the file, such as text/plain")
		}
	}
	if data, err = format.Prepare(urlPath, mediaType, data); err != nil {
		return nil, err
	}
	return documentAt(urlPath, mediaType, data), nil
}

// documentAt returns a manifest with the headers that its path calls for.
func documentAt(urlPath, mediaType string, body []byte) *Document {
	document := newDocument(mediaType, body, longLife)
	if urlPath == urlpath.APICatalog {
		document.link = apiCatalogLink // RFC 9727, section 2
	}
	return document
}

// readFile returns errors that say what to do, and leave naming the file to the caller.
func readFile(file string, limit int64) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, explainFileError(file, err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; name the file itself")
	case info.Size() > limit:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; let the origin or file_server serve it", limit>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, explainFileError(file, err)
	}
	return data, nil
}

func explainFileError(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; let the server's user read it", err)
	}
	if absolute, absErr := filepath.Abs(file); absErr == nil && !filepath.IsAbs(file) {
		return fmt.Errorf("%w (looked for %s); create it, or give its absolute path", err, absolute)
	}
	return fmt.Errorf("%w; create it, or correct the path", err)
}
