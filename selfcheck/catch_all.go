package selfcheck

import (
	"bytes"
	"path"

	"example.org/agentready/internal/product"
	"example.org/agentready/selfcheck/internal/digest"
	"example.org/agentready/selfcheck/internal/fetch"
	"example.org/agentready/selfcheck/internal/page"
)

// minCatchAllWords is the share of its words that a catch-all page keeps from
// one path to the next, allowing for a date or a teaser.
const minCatchAllWords = 0.8

func madeUpPath() string { return "/" + product.Name + "-no-such-page-" + nonce() }

// compared holds a doubtful document against the answer for a made-up path
// with the same extension. That costs a request, so most documents go without.
func (s *scan) compared(doc document) document {
	if !doc.OK() || doc.catchAll {
		return doc
	}
	madeUp := s.client.Once(s.ctx, fetch.Request{
		URL: s.site.at(s.madeUpPath + path.Ext(doc.Asked.Path)), Accept: acceptAnything, Budget: fetch.Limit(maxDocumentBytes),
	})
	doc.catchAll = madeUp.OK() && alike(doc.Response, madeUp)
	doc.ownPage = doc.IsHTML() && !doc.catchAll
	return doc
}

// alike allows for a catch-all that quotes the path it was asked for.
func alike(resp, madeUp *fetch.Response) bool {
	if !resp.IsHTML() {
		_, shape := digest.Answer(resp.Text())
		_, madeUpShape := digest.Answer(madeUp.Text())
		return shape == madeUpShape
	}
	asIfAsked := bytes.ReplaceAll(madeUp.Text(), []byte(madeUp.Asked.Path), []byte(resp.Asked.Path))
	prose := page.Parse(resp).Prose
	if prose.Total() == 0 {
		return madeUp.IsHTML() && page.Parse(madeUp).Prose.Total() == 0
	}
	return prose.KeptIn(string(asIfAsked)) >= minCatchAllWords
}
