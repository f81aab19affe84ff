package webmcp

import (
	"errors"
	"io"
	"regexp"
	"sync"
)

const (
	// charsetWindow is how far browsers look for a <meta charset>, and wait to do so.
	charsetWindow = 1024
	// maxPreamble is how much white space and comment may come before the
	// doctype. It is the most that is held back while that is awaited.
	maxPreamble = 16 << 10
	// maxPending is how much of a head is kept in the hope of telling the page's
	// new length. Few heads are longer, even with their styles inline.
	maxPending = 64 << 10
	// step is how much of one write is scanned at a time, so that little of the body is copied.
	step = 4 << 10
)

// Injector is a filter that adds a snippet to an HTML page: at the end of the
// head, after the charset, the base and any policy, where it disturbs least.
//
// Only a whole document in an ASCII-compatible charset is edited, which is one
// that opens with a doctype, <html> or <head>. Anything else, such as an htmx
// fragment or UTF-16, passes byte for byte.
type Injector struct {
	w       io.Writer
	snippet Snippet
	scanner scanner

	// begin is nil once it has been called. Until then, output waits in pending.
	begin   func(added int, known bool)
	pending []byte
	added   int

	// held is the input from offset start that is not written yet.
	held  []byte
	start int
	phase phase
	spare *buffers
}

type phase int

const (
	deciding phase = iota
	awaitingHeadEnd
	awaitingBody
	passing
)

// NewInjector returns a filter that writes to w. Once, before the first byte
// reaches w, it calls begin with the number of bytes that the page gains. That
// depends on the head, so it is not known if the head is flushed before its end
// or is very long. Send the header from begin, and do not flush it earlier. The
// input must not be compressed.
func NewInjector(w io.Writer, snippet Snippet, begin func(added int, known bool)) *Injector {
	spare := spareBuffers.Get().(*buffers)
	return &Injector{w: w, snippet: snippet, begin: begin, scanner: newScanner(), spare: spare, pending: spare.pending, held: spare.held}
}

// buffers are reused, since growing them for each page would cost more than the edit.
type buffers struct{ pending, held []byte }

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// recycle gives the buffers back once the rest of the page passes straight through.
func (in *Injector) recycle() {
	if in.spare == nil || in.begin != nil || in.phase != passing {
		return
	}
	if cap(in.pending)+cap(in.held) <= 4*maxPending {
		*in.spare = buffers{pending: in.pending[:0], held: in.held[:0]}
		spareBuffers.Put(in.spare)
	}
	in.spare, in.pending, in.held = nil, nil, nil
}

// Write filters p. Once begin has been called, it holds back no more than the start of one tag.
func (in *Injector) Write(p []byte) (int, error) {
	taken := 0
	for taken < len(p) && in.phase != passing {
		piece := p[taken:min(taken+step, len(p))]
		if in.phase == deciding { // stop at the limit, so that the chunking cannot change the decision
			piece = piece[:min(len(piece), maxPreamble-len(in.held))]
		}
		in.scanner.feed(piece)
		in.held = append(in.held, piece...)
		if err := in.advance(false); err != nil {
			return taken, err
		}
		taken += len(piece)
	}
	if in.phase == passing && in.begin != nil {
		if len(p)-taken <= maxPending { // a copy is cheaper than a second write
			in.pending, taken = append(in.pending, p[taken:]...), len(p)
		}
		if err := in.Flush(); err != nil {
			return taken, err
		}
	}
	if taken == len(p) {
		return taken, nil
	}
	n, err := in.w.Write(p[taken:])
	return taken + n, err
}

// Flush calls begin and writes what is pending, unless it is still open whether
// the page is to be edited. It does not flush w.
func (in *Injector) Flush() error {
	if in.begin == nil || in.phase == deciding {
		return nil
	}
	in.begin(in.added, in.phase == passing)
	in.begin = nil
	defer in.recycle()
	return in.emit(in.pending)
}

// Close writes what is still held, and the snippet if the page ended before its place. It does not close w.
func (in *Injector) Close() error {
	defer in.recycle()
	return errors.Join(in.advance(true), in.Flush())
}

func (in *Injector) advance(atEnd bool) error {
	if in.phase == deciding && !in.decide(atEnd) {
		return nil
	}
	s := &in.scanner
	if atEnd && !s.done() && s.betweenTokens {
		s.startBody(s.offset)
	}
	if in.phase == awaitingHeadEnd && s.headEnd != unknown {
		in.phase = awaitingBody
		if err := in.insert(s.headEnd, in.snippet.head(s.found)); err != nil {
			return err
		}
	}
	if in.phase == awaitingBody && s.done() {
		in.phase = passing
		if err := in.insert(s.bodyStart, in.snippet.body()); err != nil {
			return err
		}
	}
	end := in.start + len(in.held)
	if atEnd || in.phase == passing { // a page that broke off inside a token has no place for the rest
		in.phase = passing
	} else if s.tokenStart != unknown {
		end = s.tokenStart
	}
	if err := in.insert(end, ""); err != nil {
		return err
	}
	if len(in.pending) > maxPending {
		return in.Flush()
	}
	return nil
}

var metaCharset = regexp.MustCompile(`(?i)<meta[^>]*charset`)

// decide reports true as soon as it is known whether the page can be edited.
func (in *Injector) decide(atEnd bool) bool {
	s := &in.scanner
	// An insertion must not push a declaration that comes after it out of the window.
	charsetSafe := in.snippet.charsetKnown || s.found.charset
	edit := s.isDocument && !in.snippet.Empty()
	switch {
	case atEnd || len(in.held) == maxPreamble:
	case !s.isDocument && !s.done(), edit && !charsetSafe && len(in.held) < charsetWindow:
		return false
	}
	if window := in.held[:min(len(in.held), charsetWindow)]; edit && !charsetSafe && s.headEnd != unknown && s.headEnd < len(window) {
		edit = !metaCharset.Match(window[s.headEnd:])
	}
	if in.phase = passing; edit {
		in.phase = awaitingHeadEnd
	}
	return true
}

// insert writes the held input up to an offset, and then the markup.
func (in *Injector) insert(offset int, markup string) error {
	if n := offset - in.start; n > 0 {
		if err := in.emit(in.held[:n]); err != nil {
			return err
		}
		in.held, in.start = in.held[:copy(in.held, in.held[n:])], offset
	}
	in.added += len(markup)
	return in.emit([]byte(markup))
}

func (in *Injector) emit(p []byte) (err error) {
	if in.begin != nil {
		in.pending = append(in.pending, p...)
	} else if len(p) > 0 {
		_, err = in.w.Write(p)
	}
	return err
}
