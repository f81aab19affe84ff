package convertqueue

import "bytes"

// The live heap at a conversion's peak, fitted to prose, tables, lists and runs of bare tags.
const (
	byteCost      = 6
	nodeCost      = 220
	attributeCost = 260
)

// Cost estimates the memory that converting a page takes. That is anything from
// six to a hundred times its size, so its elements, texts and attributes are counted.
func Cost(html []byte) int64 {
	cost := byteCost * int64(len(html))
	for {
		text := bytes.IndexByte(html, '<')
		if text < 0 || text+1 == len(html) {
			return cost
		}
		if text > 0 {
			cost += nodeCost
		}
		html = html[text+1:]
		if letter := html[0] | 0x20; 'a' <= letter && letter <= 'z' {
			cost += nodeCost
		}
		if len(html) > 1 && bytes.EqualFold(html[:2], []byte("br")) { // rendering a line of its own takes as much again
			cost += nodeCost
		}
		length, attributes := skimTag(html)
		html, cost = html[length:], cost+attributeCost*attributes
	}
}

// skimTag stops at any angle bracket, so that a stray quote in a script hides no markup.
func skimTag(tag []byte) (length int, attributes int64) {
	var quote byte
	for i, c := range tag {
		switch {
		case c == '<':
			return i, attributes
		case c == '>':
			return i + 1, attributes
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case i == 0:
		case tag[i-1] == '=' && (c == '"' || c == '\''):
			quote = c
		case tag[i-1] <= ' ' && c > ' ' && c != '/':
			attributes++
		}
	}
	return len(tag), attributes
}
