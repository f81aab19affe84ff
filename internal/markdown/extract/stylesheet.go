package extract

import (
	"bytes"
	"regexp"
	"strings"

	"example.org/agentready/internal/markdown/dom"
)

// These bound the work on a page's style elements.
const (
	maxRules = 2000
	// maxRulesPerName is how many rules are tried for one class or id.
	maxRulesPerName = 8
	maxCompounds    = 4
	maxDeclarations = 1000
)

// A stylesheet has the plain rules of a page's own style elements that change what a reader gets.
type stylesheet struct {
	// rules are filed under the last class or id of their selector, with its "." or "#".
	rules map[string][]rule
	count int
	// sketch has the sketchBit of each name in rules, which spares most look-ups.
	sketch [sketchSize]bool
	// showing has the selectors of the rules that might undo a hiding one, and shown their names, once asked for.
	showing [][]byte
	shown   map[string]bool
}

type rule struct {
	// compounds are the parts of a selector such as "main .box p.note".
	compounds    []string
	declarations string
	hides        bool
	// below is set if the selector ends in bare tags, as ".box p" does.
	below bool
}

func readStylesheet(sheets [][]byte) (s stylesheet) {
	for _, sheet := range sheets {
		s.read(sheet)
	}
	return s
}

// read takes in one style element. A rule under a condition may show an element, but never hides one.
func (s *stylesheet) read(sheet []byte) {
	depth, ignoredFrom, conditionalFrom := 0, 0, 0
	for {
		open := bytes.IndexByte(sheet, '{')
		if open < 0 {
			return
		}
		head := sheet[:open]
		if comment := bytes.Index(head, []byte("/*")); comment >= 0 {
			_, sheet, _ = bytes.Cut(sheet[comment:], []byte("*/"))
			depth = max(0, depth-bytes.Count(head[:comment], []byte("}")))
			continue
		}
		for end := bytes.IndexByte(head, '}'); end >= 0; end = bytes.IndexByte(head, '}') {
			head, depth = head[end+1:], max(0, depth-1)
		}
		if depth < ignoredFrom {
			ignoredFrom = 0
		}
		if depth < conditionalFrom {
			conditionalFrom = 0
		}
		if sheet = sheet[open+1:]; bytes.IndexByte(head, '@') >= 0 {
			head = head[bytes.LastIndexByte(head, ';')+1:]
		}
		if head = bytes.TrimSpace(head); len(head) > 0 && head[0] == '@' {
			if depth++; ignoredFrom == 0 && !appliesToWideScreens(head) {
				ignoredFrom = depth
			}
			if conditionalFrom == 0 && !everyScreen.Match(head) {
				conditionalFrom = depth
			}
			continue
		}
		var body []byte
		if body, sheet, _ = bytes.Cut(sheet, []byte("}")); ignoredFrom == 0 {
			s.add(head, body, conditionalFrom == 0)
		}
	}
}

// everyScreen matches the start of a group of rules that has no condition which a screen could fail.
var everyScreen = regexp.MustCompile(`^@(layer\b|media\s+(only\s+)?(screen|all)$)`)

func appliesToWideScreens(condition []byte) bool {
	return !bytes.Contains(condition, []byte("print")) && !bytes.Contains(condition, []byte("keyframes")) &&
		(!bytes.Contains(condition, []byte("max-width")) || bytes.Contains(condition, []byte("min-width")))
}

func (s *stylesheet) add(selectors, body []byte, always bool) {
	mayHide, mayShow, restyles := glance(body)
	if mayShow {
		s.showing = append(s.showing, selectors)
	}
	if !always || !mayHide && !restyles || len(body) > maxDeclarations || s.count >= maxRules {
		return
	}
	declarations := string(body)
	hides := mayHide && styleHiding(declarations) != 0
	if !hides && !restyles {
		return
	}
	for selector := range bytes.SplitSeq(selectors, []byte(",")) {
		// Scripts take the class no-js away before anyone sees the page.
		if bytes.ContainsAny(selector, `:[*+~\()`) || bytes.Contains(selector, []byte("no-js")) {
			if bytes.IndexByte(selector, '(') >= 0 {
				// The commas that follow may be inside the parentheses.
				return
			}
			continue
		}
		compounds := strings.Fields(strings.ReplaceAll(string(selector), ">", " > "))
		if len(compounds) == 0 || len(compounds) > maxCompounds {
			continue
		}
		last, below := compounds[len(compounds)-1], false
		for i := len(compounds) - 2; hides && i >= 0 && !strings.ContainsAny(last, ".#"); i-- {
			last, below = compounds[i], true
		}
		if at := strings.LastIndexAny(last, ".#"); at >= 0 && at+1 < len(last) && len(s.rules[last[at:]]) < maxRulesPerName {
			if s.rules == nil {
				s.rules = map[string][]rule{}
			}
			s.rules[last[at:]] = append(s.rules[last[at:]], rule{compounds, declarations, hides, below})
			s.sketch[sketchBit(last[at+1:])] = true
			s.count++
		}
	}
}

// glance tells, without taking declarations apart, whether they may hide an element, show it, or change its meaning.
func glance(body []byte) (mayHide, mayShow, restyles bool) {
	var text, ground []byte
	for from := 0; ; {
		colon := bytes.IndexByte(body[from:], ':')
		if colon < 0 {
			return mayHide || text != nil && bytes.Equal(text, ground), mayShow, restyles
		}
		property, value := bytes.TrimSuffix(body[:from+colon], []byte(" ")), body[from+colon+1:]
		for len(value) > 0 && value[0] <= ' ' {
			value = value[1:]
		}
		if from += colon + 1; len(property) == 0 || len(value) < 1 {
			continue
		}
		is := func(name string) bool {
			return len(property) >= len(name) && isWord(property[len(property)-len(name):], name)
		}
		starts := func(word string) bool { return len(value) >= len(word) && isWord(value[:len(word)], word) }
		zero := value[0] == '0' && (len(value) == 1 || value[1] != '.')
		switch property[len(property)-1] | 0x20 {
		case 'y':
			if is("display") || is("visibility") || is("opacity") {
				off := zero || starts("none") || starts("hidden")
				mayHide, mayShow = mayHide || off, mayShow || !off
			}
		case 't', 'p':
			mayHide = mayHide || starts("-99") || starts("-1000") || starts("rect(") || zero && is("height")
			mayShow = mayShow || !zero && is("max-height")
		case 'e':
			mayHide = mayHide || zero && is("font-size")
			restyles = restyles || starts("line-through") || starts("lower-") || starts("upper-") || starts("pre") && is("white-space")
		case 'n':
			restyles = restyles || starts("line-through")
		case 'r', 'd':
			if start := value[:min(len(value), len("#fff"))]; is("background") || is("background-color") {
				ground = start
			} else if is("color") && !is("-color") {
				text, mayHide = start, mayHide || starts("transparent")
			}
		}
	}
}

// isWord compares text with a word of its length in lower case.
func isWord(text []byte, word string) bool {
	for i := range len(word) {
		if text[i]|0x20 != word[i] {
			return false
		}
	}
	return true
}

// styleOf returns the declarations that the rules add to n's own, and whether they hide it.
func (s *stylesheet) styleOf(n *dom.Node, candidates []rule) (style string, hidden bool) {
	for _, r := range candidates {
		if !r.below && matches(n, r.compounds) && (!r.hides || !s.mayShow(n)) {
			style, hidden = style+r.declarations+";", hidden || r.hides
		}
	}
	return style, hidden
}

// candidates returns the rules that are filed under n's names.
func (s *stylesheet) candidates(n *dom.Node) (rules []rule) {
	eachName(n, func(sign, name string) {
		if s.sketch[sketchBit(name)] && len(rules) < maxRulesPerName {
			rules = append(rules, s.rules[sign+name]...)
		}
	})
	return rules
}

const sketchSize = 4096

func sketchBit(name string) int {
	return (len(name)*521 + int(name[0])*31 + int(name[len(name)/2])*7 + int(name[len(name)-1])*131) % sketchSize
}

func eachName(n *dom.Node, visit func(sign, name string)) {
	if n.ID != "" {
		visit("#", n.ID)
	}
	for class := range classesIn(n.Class) {
		visit(".", class)
	}
}

// mayShow reports whether some other rule could show n, as ".tab.active" does once a script has run.
// Telling which of two rules wins would take the whole cascade, and losing content is the worse mistake.
func (s *stylesheet) mayShow(n *dom.Node) (found bool) {
	if s.shown == nil {
		s.shown = map[string]bool{}
		for _, selectors := range s.showing {
			for selector := range bytes.SplitSeq(selectors, []byte(",")) {
				last := selector[bytes.LastIndexAny(bytes.TrimSpace(selector), " >+~\n")+1:]
				if bytes.Contains(selector, []byte(":hover")) || bytes.Contains(selector, []byte(":focus")) || bytes.Contains(last, []byte(":before")) || bytes.Contains(last, []byte(":after")) {
					continue
				}
				last, _, _ = bytes.Cut(bytes.TrimSpace(last), []byte(":"))
				last, _, _ = bytes.Cut(last, []byte("["))
				for at := bytes.LastIndexAny(last, ".#"); at >= 0; at = bytes.LastIndexAny(last, ".#") {
					s.shown[string(last[at:])], last = true, last[:at]
				}
				if len(last) > 0 && bytes.ContainsAny(selector, ".#[") {
					s.shown[string(last)] = true
				}
			}
		}
	}
	eachName(n, func(sign, name string) { found = found || s.shown[sign+name] })
	return found
}

// matches takes the nearest ancestor that fits each compound, which may miss a match but never invents one.
func matches(n *dom.Node, compounds []string) bool {
	if !isCompound(n, compounds[len(compounds)-1]) {
		return false
	}
	for i := len(compounds) - 2; i >= 0 && n != nil; i-- {
		reach := 32
		if compounds[i] == ">" && i > 0 {
			reach, i = 1, i-1
		}
		n = n.Above(reach, func(up *dom.Node) bool { return isCompound(up, compounds[i]) })
	}
	return n != nil
}

func isCompound(n *dom.Node, compound string) bool {
	for at := strings.LastIndexAny(compound, ".#"); at >= 0; at = strings.LastIndexAny(compound, ".#") {
		if name := compound[at+1:]; name == "" || compound[at] == '.' && !n.HasClass(name) || compound[at] == '#' && n.ID != name {
			return false
		}
		compound = compound[:at]
	}
	return compound == "" || strings.EqualFold(compound, n.Name)
}

// applyStyles writes what the page's style elements say of each element ahead of its own style.
func (e *extractor) applyStyles() {
	sheet := readStylesheet(e.Styles)
	if sheet.count == 0 {
		return
	}
	// Elements with equal attributes have the same candidates.
	known, candidates := make([]bool, e.Serials), map[int][]rule{}
	without := make([]bool, e.Serials)
	for n := range e.body.Descendants() {
		if without[n.Serial] {
			continue
		}
		if !known[n.Serial] {
			rules := sheet.candidates(n)
			if known[n.Serial], without[n.Serial] = true, rules == nil; rules == nil {
				continue
			}
			candidates[n.Serial] = rules
		}
		e.hideBelow(n, &sheet, candidates[n.Serial])
		style, hidden := sheet.styleOf(n, candidates[n.Serial])
		switch {
		case hidden:
			e.styled[n] = styleHiding(style + n.Style)
		case style != "" && e.styled[n] == 0 && len(e.styled) < maxRestyled:
			e.styled[n] = 0
			n.Restyle(style + n.Style)
		}
	}
}

// hideBelow applies the rules that name n and hide the first few elements of some tag in it.
func (e *extractor) hideBelow(n *dom.Node, sheet *stylesheet, candidates []rule) {
	for _, r := range candidates {
		if !r.below {
			continue
		}
		n.FindNear(func(d *dom.Node) bool {
			if d.First != nil && matches(d, r.compounds) && !sheet.mayShow(d) && !sheet.shown[d.Name] {
				e.styled[d] = styleHiding(r.declarations + ";" + d.Style)
			}
			return false
		})
	}
}

// maxRestyled bounds the memory of the elements that get a style of their own.
const maxRestyled = 5000
