package negotiate

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/convertqueue"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/markdown"
	"example.org/agentready/internal/memory"
	"example.org/agentready/internal/pagekind"
)

// conversion is a page as Markdown, or the reason why it never will be.
// Only compressed and readers change.
type conversion struct {
	markdown []byte
	// etag is of the Markdown and its opt-outs alone, so that every node gives the same.
	etag string
	// tokens estimates the Markdown, and originalTokens the HTML.
	tokens, originalTokens estimate
	// reason is set if there is more to say than how the Markdown was asked for.
	reason string
	// optOuts are those in the page's markup.
	optOuts pagekind.OptOuts
	err     error
	// shell has HTML if the page is one to render. A 304 would not bring it.
	shell markdown.Page

	compressed compressed
	readers    readers
}

func (c *conversion) size() int64 {
	return int64(cap(c.markdown)+cap(c.shell.HTML)) + c.compressed.size.Load()
}

func newConversion(text []byte, htmlSize int, reason string, optOuts pagekind.OptOuts) *conversion {
	hash, fields := sha256.New(), http.Header{}
	hash.Write(text)
	// A 304 cannot take a field back, so other opt-outs need another ETag.
	optOuts.AddTo(fields)
	_ = fields.Write(hash) // a hash takes all
	sum := hash.Sum(nil)
	return &conversion{
		markdown: text, etag: httpfield.MarkdownTag + hex.EncodeToString(sum[:12]) + `"`, reason: reason, optOuts: optOuts,
		tokens: estimateTokens(len(text)), originalTokens: estimateTokens(htmlSize),
	}
}

// markdown returns the Markdown for a page that the origin has just sent or confirmed.
func (f *fetch) markdown(res *capture.Response) (*conversion, error) {
	doc, err := f.ofHTML(res)
	if err == nil && doc.shell.HTML != nil {
		doc = f.render(res.Header(), doc)
	}
	return doc, err
}

// ofHTML returns the Markdown of that page as it stands, before any script runs.
func (f *fetch) ofHTML(res *capture.Response) (*conversion, error) {
	cache, header := f.h.options.Cache, res.Header()
	if f.classify(res.Status, header) == answerUnchanged {
		f.held.validator.complete(header, f.outer)
		if !mayRevalidate(header) {
			cache.store(f.key, &variant{sum: f.held.sum, conversion: f.held.conversion})
		}
		cache.count(f.key, cacheRevalidated)
		f.req.Decision.Cache = cacheRevalidated
		return f.held.conversion, nil
	}
	obtain := f.obtain
	if f.source != nil && f.sourceIsOpen() {
		obtain = f.readSource
	}
	doc, err := obtain(header, res.Body())
	if err == nil && !f.keep(doc) {
		return nil, errSlowReaders
	}
	return doc, err
}

// obtain returns a page's conversion, from the cache if it is there.
func (f *fetch) obtain(header http.Header, body []byte) (*conversion, error) {
	cache, sum := f.h.options.Cache, sumOf(header, body)
	doc, result, err := cache.obtain(f.req.HTTP.Context(), f.key, sum, func() (*conversion, error) {
		return f.convert(header, body)
	})
	f.req.Decision.Cache = result
	if err != nil {
		return nil, err
	}
	if doc.err == nil && !f.personal {
		if validator := f.newValidator(header, body); validator != nil {
			cache.store(f.key, &variant{sum: sum, conversion: doc, validator: validator})
		}
	}
	return doc, doc.err
}

// convert runs the converter. A failure that the same HTML would repeat is
// part of the conversion, so that it is cached; the error is for those that pass.
func (f *fetch) convert(header http.Header, body []byte) (*conversion, error) {
	leave, err := f.enterQueue(header, body)
	if err != nil {
		return nil, err
	}
	defer leave()
	defer func(start time.Time) { f.req.Decision.ConversionTime = time.Since(start) }(time.Now())

	html, err := contentcoding.Decode(body, contentcoding.Of(header), f.h.options.MaxSize)
	if err != nil {
		return &conversion{err: fmt.Errorf("%w: %w", errUndecodable, err)}, nil
	}
	doc, err := f.h.converter.Convert(markdown.Page{
		HTML: html, ContentType: httpfield.ContentType(header), URL: &f.url, Index: f.indexURL(),
	})
	if err != nil {
		return &conversion{err: err}, nil
	}
	converted := newConversion(doc.Markdown, len(html), "", markupOptOuts(html, header))
	if doc.Shell {
		converted.reason = reasonNeedsScripts
		if f.key.renders {
			converted.shell = markdown.Page{HTML: bytes.Clone(html), ContentType: httpfield.ContentType(header)}
		}
	}
	return converted, nil
}

// readSource returns a page's hand-written Markdown, for which the page's opt-outs hold too.
func (f *fetch) readSource(header http.Header, body []byte) (*conversion, error) {
	html := body
	if codings := contentcoding.Of(header); len(codings) > 0 {
		leave, err := f.enterQueue(header, body)
		if err != nil {
			return nil, err
		}
		defer leave()
		if html, err = contentcoding.Decode(body, codings, f.h.options.MaxSize); err != nil {
			return nil, fmt.Errorf("%w: %w", errUndecodable, err)
		}
	}
	text, err := f.source.read()
	if err != nil {
		return nil, err
	}
	return newConversion(text, len(html), reasonSource, markupOptOuts(html, header)), nil
}

// enterQueue waits for the memory that converting a body takes.
func (f *fetch) enterQueue(header http.Header, body []byte) (leave func(), err error) {
	ctx, codings := f.req.HTTP.Context(), contentcoding.Of(header)
	if len(codings) == 0 {
		return convertqueue.Enter(ctx, f.h.site(), convertqueue.Cost(body))
	}
	// Only decoding tells the cost. The result is dropped, since no budget would cover it while it waited.
	if leave, err = convertqueue.Enter(ctx, f.h.site(), min(3*f.h.options.MaxSize, memory.Process().LargeParses)); err != nil {
		return nil, err
	}
	html, _ := contentcoding.Decode(body, codings, f.h.options.MaxSize) // the caller meets the same error
	if html == nil {
		return leave, nil
	}
	cost := convertqueue.Cost(html) + int64(len(html))
	leave()
	return convertqueue.Enter(ctx, f.h.site(), cost)
}

// indexURL returns the address of the site's llms.txt, or "".
func (f *fetch) indexURL() string {
	if f.key.index == "" {
		return ""
	}
	return f.url.Scheme + "://" + f.url.Host + f.key.index
}
