package negotiate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/twin"
)

// sourceFile is a page's hand-written Markdown.
type sourceFile struct {
	dir   fs.FS
	name  string
	limit int64
}

// findSource returns the file for a page, or nil. /a/page.html may have
// a/page.html.md or a/page.md; /a/ may have a/index.md or a.md.
func (h *Handler) findSource(page *url.URL) *sourceFile {
	// A query may select another page. A path that is not in its plain form may
	// mean one thing to the origin and another to the file system.
	if h.options.Source == "" || page.RawQuery != "" || page.RawPath != "" && page.RawPath != (&url.URL{Path: page.Path}).EscapedPath() {
		return nil
	}
	dir := os.DirFS(h.options.Source) // by name, as file_server does, so that a deploy may swap the folder
	for _, name := range []string{page.Path, strings.TrimSuffix(page.Path, ".html"), strings.TrimSuffix(page.Path, "/")} {
		name = strings.TrimPrefix(twin.Of(name), "/")
		if info, err := fs.Stat(dir, name); err == nil && info.Mode().IsRegular() {
			return &sourceFile{dir: dir, name: name, limit: h.options.MaxSize}
		}
	}
	return nil
}

// sourceIsOpen reports whether the client may see every other page that the
// file could belong to. A site that answers 200 for any path would otherwise
// give the file of a protected /secret to whoever asks for /secret.html.
func (f *fetch) sourceIsOpen() bool {
	owners := twin.Pages("/" + f.source.name)
	if stem := strings.TrimSuffix("/"+f.source.name, ".md"); path.Ext(stem) != ".html" && path.Base(stem) != "index" {
		owners = append(owners, stem+"/")
	}
	for _, owner := range owners {
		if owner == f.url.Path {
			continue
		}
		other := *f
		other.url.Path, other.url.RawPath = owner, ""
		res, err := other.visit(nil, capture.Policy{
			Decide: func(int, http.Header) capture.Action { return capture.Discard },
		})
		toLogin := httpfield.IsRedirect(res.Status) && !httpfield.IsPermanentRedirect(res.Status)
		if res.Status == 0 && err != nil && !errors.Is(err, ErrNotCovered) || toLogin || httpfield.IsRefusal(res.Status) || httpfield.IsOutage(res.Status) || f.h.options.Exclude(owner) {
			return false
		}
	}
	return true
}

// read returns the file as UTF-8 with LF line ends, however it was saved.
func (s *sourceFile) read() ([]byte, error) {
	file, err := s.dir.Open(s.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), s.limit+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(text)) > s.limit:
		return nil, fmt.Errorf("source file %s: %w", s.name, capture.ErrTooLarge)
	case !utf8.Valid(text):
		return nil, fmt.Errorf("source file %s is not UTF-8, and should be saved as such: %w", s.name, errUndecodable)
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}
