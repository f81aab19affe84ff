package webmcp

import "bytes"

// unknown is an offset that has not been found yet.
const unknown = -1

// longestName is that of "noframes" and "basefont": a longer name is no head element's.
const longestName = 8

// A scanner follows the tokenizer of the HTML standard (section 13.2.5) up to
// the start of the body, in constant memory and whatever the chunking. The
// tokenizer of x/net/html pulls its input and keeps whole tokens, so it would
// need a goroutine and hold back every inline script.
type scanner struct {
	state  func(*scanner, byte)
	offset int

	// isDocument says that the first token was a doctype, <html> or <head>.
	isDocument bool
	// headEnd and bodyStart are where markup can go. The scan ends with bodyStart.
	headEnd, bodyStart int
	found              findings
	// betweenTokens says that markup could go at the current offset.
	betweenTokens bool
	// tokenStart is the offset of a "<" whose meaning is still open.
	tokenStart int

	// word is what has been read of a name or a delimiter, in lower case.
	word []byte
	// element is the start tag being read, or the element whose raw text this is.
	element string
	// tag is the text so far of a tag to inspect.
	tag []byte
	// until is the byte to skip to, if the state cares for no other.
	until byte
	// escapes counts the "<!--" and the "<script" within it that are open in a script.
	escapes, dashes int
}

func newScanner() scanner {
	return scanner{state: (*scanner).atStart, headEnd: unknown, bodyStart: unknown, tokenStart: unknown}
}

func (s *scanner) done() bool { return s.bodyStart != unknown }

func (s *scanner) feed(p []byte) {
	for len(p) > 0 && !s.done() {
		if s.until != 0 {
			skip := bytes.IndexByte(p, s.until)
			if skip < 0 {
				s.offset += len(p)
				return
			}
			p, s.offset, s.until = p[skip:], s.offset+skip, 0
		}
		if s.tag != nil {
			if s.tag = append(s.tag, p[0]); len(s.tag)+s.found.policyBytes > maxInspected {
				s.found.overflow(s.element)
				s.tag = nil
			}
		}
		s.state(s, p[0])
		p = p[1:]
		s.offset++
	}
}

func (s *scanner) endHead(offset int) {
	if s.headEnd == unknown {
		s.headEnd = offset
	}
}

func (s *scanner) startBody(offset int) {
	s.endHead(offset)
	s.bodyStart = offset
}

func (s *scanner) endToken() {
	s.state, s.betweenTokens = (*scanner).inData, true
}

const byteOrderMark = "\ufeff"

func (s *scanner) atStart(c byte) {
	switch {
	case c == byteOrderMark[s.offset]:
		if s.offset == len(byteOrderMark)-1 {
			s.found.charset = true
			s.endToken()
		}
	case s.offset > 0:
		s.startBody(0)
	default:
		s.endToken()
		s.inData(c)
	}
}

func (s *scanner) inData(c byte) {
	if c == '<' {
		s.state, s.betweenTokens, s.tokenStart, s.word = (*scanner).afterLessThan, false, s.offset, s.word[:0]
	} else if !isSpace(c) {
		s.startBody(s.offset)
	}
}

func (s *scanner) afterLessThan(c byte) {
	switch {
	case c == '!':
		s.state, s.tokenStart = (*scanner).inDeclaration, unknown
	case c == '?':
		s.state, s.tokenStart = (*scanner).inBogusComment, unknown
	case c == '/':
		s.state = (*scanner).inEndTagName
	case isLetter(c):
		s.state, s.word = (*scanner).inStartTagName, append(s.word, lower(c))
	default:
		s.startBody(s.tokenStart)
	}
}

func (s *scanner) inDeclaration(c byte) {
	s.word = append(s.word, lower(c))
	switch {
	case string(s.word) == "--":
		s.state, s.word = (*scanner).inComment, s.word[:0]
	case string(s.word) == "doctype":
		s.state, s.isDocument = (*scanner).inBogusComment, true
	case c == '>' || len(s.word) == len("doctype"):
		s.state = (*scanner).inBogusComment
		s.inBogusComment(c)
	}
}

func (s *scanner) inBogusComment(c byte) {
	if c == '>' {
		s.endToken()
	}
}

// inComment keeps the comment's last three bytes in word.
func (s *scanner) inComment(c byte) {
	if c == '>' && (len(s.word) == 0 || string(s.word) == "-" || bytes.HasSuffix(s.word, []byte("--")) || string(s.word) == "--!") {
		s.endToken()
		return
	}
	if len(s.word) == len("--!") {
		s.word = s.word[:copy(s.word, s.word[1:])]
	}
	s.word = append(s.word, c)
}

func (s *scanner) inStartTagName(c byte) {
	if !endsName(c) && len(s.word) <= longestName {
		s.word = append(s.word, lower(c))
		return
	}
	s.element = string(s.word)
	s.isDocument = s.isDocument || s.element == "html" || s.element == "head"
	switch s.element {
	case "html", "head", "link", "basefont", "bgsound", "title", "style", "script", "noscript", "noframes":
	case "meta", "base":
		if s.headEnd == unknown {
			s.tag = append([]byte("<"+s.element), c)
		}
	case "body":
		s.endHead(s.tokenStart)
	default: // including <template>, whose content only a full parser can follow
		s.startBody(s.tokenStart)
	}
	s.enterTag(c)
}

func (s *scanner) inEndTagName(c byte) {
	if len(s.word) == 0 && !isLetter(c) {
		s.state, s.tokenStart = (*scanner).inBogusComment, unknown
		s.inBogusComment(c)
		return
	}
	if !endsName(c) {
		if len(s.word) <= longestName {
			s.word = append(s.word, lower(c))
		} else {
			s.tokenStart = unknown
		}
		return
	}
	switch string(s.word) {
	case "head":
		s.endHead(s.tokenStart)
	case "body", "html", "br":
		s.startBody(s.tokenStart)
	}
	s.element = ""
	s.enterTag(c)
}

// enterTag goes on from a tag's name, which c ended.
func (s *scanner) enterTag(c byte) {
	if !s.isDocument {
		s.startBody(0)
	}
	s.state, s.tokenStart = (*scanner).beforeAttribute, unknown
	s.beforeAttribute(c)
}

func (s *scanner) beforeAttribute(c byte) {
	if c == '>' {
		s.endTag()
	} else if !endsName(c) {
		s.state = (*scanner).inAttributeName
	}
}

func (s *scanner) inAttributeName(c byte) {
	switch c {
	case '>':
		s.endTag()
	case '/':
		s.state = (*scanner).beforeAttribute
	case '=':
		s.state = (*scanner).beforeValue
	}
}

func (s *scanner) beforeValue(c byte) {
	if c == '"' || c == '\'' {
		s.state, s.word = (*scanner).inQuotedValue, append(s.word[:0], c)
	} else if !isSpace(c) {
		s.state = (*scanner).inBareValue
		s.inBareValue(c)
	}
}

func (s *scanner) inQuotedValue(c byte) {
	if c == s.word[0] {
		s.state = (*scanner).beforeAttribute
	} else if s.tag == nil {
		s.until = s.word[0]
	}
}

func (s *scanner) inBareValue(c byte) {
	if c == '>' {
		s.endTag()
	} else if isSpace(c) {
		s.state = (*scanner).beforeAttribute
	}
}

func (s *scanner) endTag() {
	if s.tag != nil {
		s.found.inspect(s.element, s.tag)
		s.tag = nil
	}
	switch s.element {
	case "title", "style", "script", "noscript", "noframes":
		s.state, s.word, s.escapes = (*scanner).inRawText, s.word[:0], 0
	case "body":
		s.startBody(s.offset + 1)
	default:
		s.endToken()
	}
}

// inRawText keeps in word the text from the last "<", while it may be a delimiter.
func (s *scanner) inRawText(c byte) {
	closes := endsName(c) && bytes.HasPrefix(s.word, []byte("</")) && string(s.word[2:]) == s.element
	switch {
	case closes && s.escapes < 2:
		s.element = ""
		s.enterTag(c)
		return
	case closes:
		s.escapes = 1
	case s.escapes == 0 && s.element == "script" && c == '-' && string(s.word) == "<!-":
		s.escapes = 1
	case s.escapes == 1 && endsName(c) && string(s.word) == "<script":
		s.escapes = 2
	case c == '>' && s.dashes >= 2:
		s.escapes = 0
	}
	if s.dashes++; c != '-' {
		s.dashes = 0
	}
	switch {
	case c == '<':
		s.word = append(s.word[:0], c)
	case len(s.word) > 0 && len(s.word) < len("</")+longestName:
		s.word = append(s.word, lower(c))
	default:
		if s.word = s.word[:0]; s.escapes == 0 {
			s.until = '<'
		}
	}
}

func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }
func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }
func endsName(c byte) bool { return isSpace(c) || c == '/' || c == '>' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
