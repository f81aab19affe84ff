package dom

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxAttributes bounds the search for one of an element's attributes. Later ones are ignored.
const maxAttributes = 128

// longestData is how much is kept of an address that is itself the image.
const longestData = 32

// isRead reports whether any rule of the conversion reads an attribute of this element.
func isRead(name []byte, element atom.Atom) bool {
	switch string(name) {
	case "class", "id", "role", "style", "hidden", "href", "src", "alt", "itemprop", "itemtype", "content",
		"aria-label", "aria-hidden", "aria-controls", "aria-expanded", "aria-labelledby", "aria-modal", "aria-level",
		"data-lang", "data-language", "data-enlighter-language", "data-to", "data-to-value", "data-count", "data-target", "data-bs-target", "data-toggle", "data-bs-toggle",
		"data-testid", "data-w-id", "data-line-number", "data-footnote-ref", "data-footnote-backref", "data-src",
		"colspan", "rowspan", "start", "reversed", "checked", "open", "shadowrootmode", "popover",
		"http-equiv", "display", "alttext", "encoding", "videoid", "data-videoid",
		"data-math", "data-latex", "data-tex", "data-formula", "data-aos", "data-sal", "data-animate", "data-animation",
		"action", "method", "required", "disabled", "aria-disabled", "datetime", "for", "indent", "selected":
		return true
	case "name", "property", "rel", "type", "lang":
		return element != atom.Button && element != atom.Div && (element != atom.A || name[0] == 'n' || name[0] == 'r')
	case "value":
		return element == atom.Option || element == atom.Li || element == atom.Input
	case "placeholder":
		return element == atom.Input || element == atom.Textarea
	case "title":
		return element != atom.Div && element != atom.Li
	case "width", "height", "srcset", "data-srcset", "data-lazy-src", "data-original":
		return element == atom.Img || element == atom.Iframe || element == atom.Source
	}
	return false
}

// MaxOptions is the most choices of a menu that are worth listing, unless they are a product's variants.
const MaxOptions = 24

// NamesVariants reports whether a select element's name is one that shops give to a product's sizes or colours.
func NamesVariants(name string) bool {
	for _, start := range []string{"attribute_", "attribute[", "options[", "super_attribute[", "group["} {
		if strings.HasPrefix(name, start) {
			return true
		}
	}
	return false
}

// value returns an attribute of the tag just read, as written.
func (s *scanner) value(name string) []byte {
	for _, a := range s.written {
		if a.nameEnd-a.start == len(name) && bytes.EqualFold(s.src[a.start:a.nameEnd], []byte(name)) {
			return s.src[a.valueStart:a.valueEnd]
		}
	}
	return nil
}

// intern returns the serial of the attributes of the tag just read. Pages
// repeat their tags, so most cost one look-up.
func (s *scanner) intern(t tag) int {
	if len(s.written) == 0 && t.shape == nil {
		return 0
	}
	// An image's list of sizes is long, and needed only in place of its source.
	sourced := false
	if t.atom == atom.Img {
		source := s.value("src")
		sourced = hasPrefix(source, "http") || hasPrefix(source, "/")
	}
	kept := s.written[:0]
	s.spelling = s.spelling[:0]
	for _, a := range s.written {
		name := s.lower(s.src[a.start:a.nameEnd])
		if len(kept) == maxAttributes || !s.faithful && (!isRead(name, t.atom) || sourced && bytes.HasSuffix(name, []byte("srcset"))) {
			continue
		}
		// The spelling is each name and value after a NUL, which can be in neither.
		start := len(s.spelling) + 1
		s.spell(name)
		nameEnd := len(s.spelling)
		value := s.src[a.valueStart:a.valueEnd]
		if !s.faithful && len(value) > longestData && hasPrefix(value, "data:") && string(name) == "src" {
			value = value[:longestData]
		}
		s.spell(value)
		kept = append(kept, attribute{start: start, nameEnd: nameEnd, valueStart: nameEnd + 1, valueEnd: len(s.spelling)})
	}
	if t.shape != nil {
		start := len(s.spelling) + 1
		s.spell([]byte(Shape))
		s.spell(t.shape)
		kept = append(kept, attribute{start: start, nameEnd: start + len(Shape), valueStart: start + len(Shape) + 1, valueEnd: len(s.spelling)})
	}
	if len(kept) == 0 {
		return 0
	}
	if serial, ok := s.serials[string(s.spelling)]; ok {
		return serial
	}

	spelling, first := string(s.spelling), len(s.attributes)
	escaped := strings.IndexByte(spelling, '&') >= 0 || strings.IndexByte(spelling, '\r') >= 0
	for _, a := range kept {
		value := spelling[a.valueStart:a.valueEnd]
		if escaped {
			value = decodeValue(value)
		}
		s.attributes = append(s.attributes, html.Attribute{Key: spelling[a.start:a.nameEnd], Val: value})
	}
	set := s.attrs.next()
	set.Serial, set.list = len(s.sets), s.attributes[first:len(s.attributes):len(s.attributes)]
	set.size = len(spelling)
	// The first of two attributes with one name counts.
	for _, a := range slices.Backward(set.list) {
		switch a.Key {
		case "id":
			set.ID = strings.TrimSpace(a.Val)
		case "class":
			set.Class = strings.TrimSpace(a.Val)
		case "role":
			set.Role = strings.ToLower(strings.TrimSpace(a.Val))
		case "style":
			set.Style = strings.TrimSpace(a.Val)
		default:
			set.hasData = set.hasData || strings.HasPrefix(a.Key, "data-")
		}
		set.keyBits |= keyBit(a.Key)
	}
	s.cellRoles = s.cellRoles || set.Role == "row"
	// Many attributes take the memory of an element.
	s.elements += len(kept) / 8
	for class, start, i := set.Class, 0, 0; i <= len(class); i++ {
		if i == len(class) || class[i] <= ' ' {
			if i > start {
				set.classBits |= classBit(class[start:i])
			}
			start = i + 1
		}
	}
	s.sets = append(s.sets, set)
	s.serials[spelling] = set.Serial
	return set.Serial
}

// spell adds a name or a value to the spelling.
func (s *scanner) spell(text []byte) {
	if !s.plain {
		text = bytes.ReplaceAll(text, []byte{0}, []byte("\uFFFD"))
	}
	s.spelling = append(append(s.spelling, 0), text...)
}

// decodeValue resolves character references. In an attribute, one that lacks
// its semicolon may be part of a URL ("?a&copy=1"); the tokenizer knows which.
func decodeValue(value string) string {
	if strings.IndexByte(value, '&') < 0 && strings.IndexByte(value, '\r') < 0 {
		return value
	}
	if !strings.Contains(value, "\r") && hasOnlyPlainReferences(value) {
		if strings.Count(value, "&amp;") == strings.Count(value, ";") {
			return strings.ReplaceAll(value, "&amp;", "&")
		}
		return commonReferences.Replace(value)
	}
	tokens := html.NewTokenizer(strings.NewReader(`<a x="` + strings.ReplaceAll(value, `"`, "&quot;") + `">`))
	tokens.Next()
	_, decoded, _ := tokens.TagAttr()
	return string(decoded)
}

var commonReferences = strings.NewReplacer("&amp;", "&", "&#038;", "&", "&quot;", `"`, "&#x27;", "'", "&#39;", "'", "&#039;", "'", "&gt;", ">", "&lt;", "<")

// hasOnlyPlainReferences reports whether each "&" starts one of commonReferences or a parameter of a URL.
func hasOnlyPlainReferences(value string) bool {
	for {
		var found bool
		if _, value, found = strings.Cut(value, "&"); !found {
			return true
		}
		end := 0
		for end < len(value) && (isLetter(value[end]) || value[end] == '#' || value[end] >= '0' && value[end] <= '9') {
			end++
		}
		switch value[:min(end+1, len(value))] {
		case "amp;", "#038;", "quot;", "#x27;", "#39;", "#039;", "gt;", "lt;", " ":
		default:
			if end == len(value) || value[end] != '=' || strings.Contains(value[:end], "#") {
				return false
			}
		}
	}
}
