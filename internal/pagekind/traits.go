package pagekind

import (
	"bytes"
	"net/http"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/htmltext"
)

// Traits are what a page says of itself, in its markup and its header.
type Traits struct {
	// Password is set if the page has a password field.
	Password bool
	// NoIndex, NoFollow and NoSnippet are asked of every robot, or of ours by name.
	NoIndex, NoFollow, NoSnippet bool
	// OptOuts are what the page asks of any robot.
	OptOuts OptOuts
}

// Read returns a page's traits. The body has no content coding, and is in its
// own charset. Either argument may be nil.
func Read(body []byte, header http.Header) Traits {
	var t Traits
	for _, list := range header["X-Robots-Tag"] {
		t.addDirectives(everyRobot, list)
	}
	t.OptOuts.Reserved = strings.TrimSpace(header.Get("Tdm-Reservation")) == "1"
	if len(body) == 0 {
		return t
	}

	body = htmltext.Decode(body, header.Get("Content-Type"))
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for read, last := 0, lastTelling(body); read <= last; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break
		}
		read += len(tokens.Raw())
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, _ := tokens.TagName()
		if tag := atom.Lookup(name); tag == atom.Meta || tag == atom.Input {
			t.addElement(tag, tokens)
		}
	}
	return t
}

// lastTelling returns where the last tag that may hold a trait starts, or -1.
// Most pages have none after their head, and finding that out is far cheaper than tokenizing.
func lastTelling(body []byte) int {
	const longestTag = 2048
	next := len(body)
	for end := next; ; {
		if end = bytes.LastIndexByte(body[:end], '<'); end < 0 {
			return -1
		}
		var word string
		switch name := body[end+1:]; {
		case hasPrefixFold(name, "meta"):
			word = "content"
		case hasPrefixFold(name, "input"):
			word = "password"
		default:
			continue
		}
		if bytes.Contains(bytes.ToLower(body[end:min(next, end+longestTag)]), []byte(word)) {
			return end
		}
		next = end
	}
}

func hasPrefixFold(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && text[0]|0x20 == prefix[0] && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

func (t *Traits) addElement(tag atom.Atom, tokens *html.Tokenizer) {
	var name, content string
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch value = bytes.TrimSpace(value); string(key) {
		case "type":
			t.Password = t.Password || tag == atom.Input && bytes.EqualFold(value, []byte("password"))
		case "name", "http-equiv":
			name = strings.ToLower(string(value))
		case "content":
			content = string(value)
		}
	}
	switch {
	case tag != atom.Meta:
	case name == "tdm-reservation":
		t.OptOuts.Reserved = t.OptOuts.Reserved || content == "1"
	case name == "tdm-policy":
		t.OptOuts.setPolicy(content)
	case name == "robots", name == "x-robots-tag":
		t.addDirectives(everyRobot, content)
	case isRobotName(name):
		t.addDirectives(name, content)
	}
}
