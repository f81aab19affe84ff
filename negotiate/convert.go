package negotiate

import (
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
	"example.org/agentready/internal/pagekind"
)

// conversion is a page as Markdown, or the reason why it never will be. It is immutable.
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
	if f.source != nil && f.sourceIsOpen() {
		return f.readSource(header, res.Body())
	}

	sum := sumOf(header, res.Body())
	doc, result, err := cache.obtain(f.req.HTTP.Context(), f.key, sum, func() (*conversion, error) {
		return f.convert(header, res.Body())
	})
	f.req.Decision.Cache = result
	if err != nil {
		return nil, err
	}
	if doc.err == nil && !f.personal {
		if validator := f.newValidator(header, res.Body()); validator != nil {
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
	reason := ""
	if doc.Shell {
		reason = reasonNeedsScripts
	}
	return newConversion(doc.Markdown, len(html), reason, markupOptOuts(html, header)), nil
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

// enterQueue waits for the memory that a body may need once it is decoded.
func (f *fetch) enterQueue(header http.Header, body []byte) (leave func(), err error) {
	size := int64(len(body))
	if len(contentcoding.Of(header)) > 0 {
		size = f.h.options.MaxSize
	}
	return convertqueue.Enter(f.req.HTTP.Context(), size)
}

// indexURL returns the address of the site's llms.txt, or "".
func (f *fetch) indexURL() string {
	if f.key.index == "" {
		return ""
	}
	return f.url.Scheme + "://" + f.url.Host + f.key.index
}
