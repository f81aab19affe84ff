package negotiate

import (
	"context"
	"errors"
	"net/http"
	"time"

	"example.org/agentready/internal/convertqueue"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/rendered"
)

// Renderer runs a shell's scripts, for a client that has just been given that shell.
// It is asked for every answer, since the shell stays the same while its content changes.
type Renderer interface {
	Render(ctx context.Context, shell markdown.Page) (rendered.Page, error)
}

// missingRoute stands for a page that the app says it does not have.
var missingRoute = &conversion{reason: reasonMissing}

// render returns the Markdown of what a shell's scripts show, or else the shell's own note.
func (f *fetch) render(header http.Header, note *conversion) *conversion {
	doc, err := f.renderShell(note.shell)
	if err == nil {
		httpfield.LimitLifetime(header, int(rendered.Life.Seconds()))
		return doc
	}
	// The next client may well get the page.
	header["Cache-Control"] = []string{"no-store"}
	httpfield.MakePrivate(header)
	f.req.Decision.Err, f.unrendered = err, reasonUnrendered+fallbackReason(err)
	if failure, ok := errors.AsType[*rendered.Error](err); ok {
		f.unrendered = reasonUnrendered + failure.Reason
	}
	return note
}

func (f *fetch) renderShell(shell markdown.Page) (*conversion, error) {
	ctx, cache := f.req.HTTP.Context(), f.h.options.Cache
	shell.URL = &f.url
	page, err := f.req.Renderer.Render(ctx, shell)
	switch {
	case err != nil:
		return nil, err
	case page.NotFound:
		return missingRoute, nil
	}
	// No response has two types, so no response has this sum.
	sum := sumOf(http.Header{"Content-Type": {page.URL.Path, page.URL.RawQuery}}, page.HTML)
	var doc *conversion
	if held := cache.find(f.key, func(v *variant) bool { return v.sum == sum }); held != nil {
		doc = held.conversion
	} else if doc, f.req.Decision.Cache, err = cache.obtain(ctx, f.key, sum, func() (*conversion, error) { return f.convertRendered(page.Page) }); err != nil {
		return nil, err
	}
	if !f.keep(doc) {
		return nil, errSlowReaders
	}
	return doc, doc.err
}

func (f *fetch) convertRendered(page markdown.Page) (*conversion, error) {
	leave, err := convertqueue.Enter(f.req.HTTP.Context(), f.h.site(), convertqueue.Cost(page.HTML))
	if err != nil {
		return nil, err
	}
	defer leave()
	defer func(start time.Time) { f.req.Decision.ConversionTime += time.Since(start) }(time.Now())
	page.Index = f.indexURL()
	doc, err := f.h.converter.Convert(page)
	if err != nil {
		return &conversion{err: err}, nil
	}
	return newConversion(doc.Markdown, len(page.HTML), reasonRendered, markupOptOuts(page.HTML, http.Header{"Content-Type": {page.ContentType}})), nil
}
