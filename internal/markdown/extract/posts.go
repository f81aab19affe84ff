package extract

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// postReach is how far below a post its author, date and score may stand.
const postReach = 8

// isPost reports whether n is called a question, an answer, a comment or the like.
func (e *extractor) isPost(n *dom.Node) bool {
	return n.IsBlock() && (e.hint(n).flags&post != 0 || n.Tag == atom.Article)
}

// leadsToMember reports whether a link's address is one that forums give to a member's page.
func leadsToMember(a *dom.Node) bool {
	rest := a.Attr("href")
	for rest != "" {
		end := strings.IndexAny(rest, "/?.")
		if end < 0 {
			return len(rest) > 1 && rest[0] == '@'
		}
		switch rest[:end] {
		case "u", "user", "users", "member", "members", "memberlist", "profile", "profiles", "people", "author":
			return true
		}
		if rest[0] == '@' {
			return true
		}
		rest = rest[end+1:]
	}
	return false
}

// namesAuthor reports whether n is a writer's name and no more.
func (e *extractor) namesAuthor(n *dom.Node) bool {
	if !n.IsElement() || n.Size.Text == 0 || n.Size.Text > 2*label {
		return false
	}
	if n.Tag == atom.A && leadsToMember(n) {
		return !strings.HasPrefix(n.Text(), "@") || !n.IsInSentence()
	}
	first := n.FirstText()
	return e.hint(n).flags&author != 0 && first != nil && first.Size.Text == n.Size.Text
}

func (e *extractor) namesDate(n *dom.Node) bool {
	return n.Size.Text > 0 && n.Size.Text < sentence && (n.Tag == atom.Time || e.hint(n).flags&date != 0 && strings.ContainsAny(n.Text(), "0123456789"))
}

// byline returns who wrote a post and when, as far as box says so, or nil. Forums put these among the controls that are dropped.
func (e *extractor) byline(box *dom.Node) *dom.Node {
	if box.Size.Text == 0 || box.Size.Text > article || box.Part == dom.Summary || e.isPost(box) || box.Above(postReach, e.isPost) == nil && e.hint(box).flags&profile == 0 {
		return nil
	}
	self := func(match func(*dom.Node) bool) *dom.Node {
		if match(box) {
			return box
		}
		return box.Find(match)
	}
	line := dom.NewElement(atom.P, "")
	name := self(e.namesAuthor)
	if name == nil && e.hint(box).flags&profile != 0 {
		name = box.FirstText()
	}
	if name != nil && !e.isSaidAgain(name, box) {
		line.Append(dom.NewElement(atom.B, cmp.Or(name.Text(), name.Data)))
	}
	// A box about the member has the day on which they joined.
	if when := self(e.namesDate); when != nil && when.Above(postReach, isDefinition) == nil && !e.isSaidAgain(when, box) && (e.hint(box).flags&profile == 0 || when.Tag == atom.Time || e.isLabelled(when)) {
		if e.isLabelled(when) && !when.Parent.Contains(name) {
			when = when.Parent
		}
		date := dom.NewText(when.Text())
		if a := cmp.Or(when.Above(2, isLink), when.FindNear(isLink)); isLink(when) {
			date = dom.NewLink(date.Data, when.Attr("href"))
		} else if a != nil && a != name {
			date = dom.NewLink(date.Data, a.Attr("href"))
		}
		if !joined.MatchString(when.Parent.Text()) {
			line.Append(dom.NewText(" "), date)
		}
	}
	if line.FirstText() == nil {
		return nil
	}
	line.Part = dom.Summary
	return line
}

// isSaidAgain reports whether the post that box is in has the words of n outside box too, as it may for another width of screen.
func (e *extractor) isSaidAgain(n, box *dom.Node) bool {
	const farthest = 512
	left, post := farthest, box.Above(postReach, e.isPost)
	if post == nil {
		return false
	}
	for d := range post.Descendants() {
		if d.Size.Hash == n.Size.Hash && !box.Contains(d) && d.Above(postReach, func(up *dom.Node) bool {
			return up.Tag == atom.Blockquote || up.Tag == atom.Li && e.isPost(up) && !up.Contains(box)
		}) == nil && !d.IsInSentence() {
			return true
		}
		if left--; left == 0 {
			break
		}
	}
	return false
}

var joined = regexp.MustCompile(`(?i)\b(join(ed)?|since|registered)\b`)

// isLabelled reports whether a date has a few words before it, as in "answered 3 May".
func (e *extractor) isLabelled(when *dom.Node) bool {
	return when.Prev != nil && when.Prev.HasWords() && when.Parent.Size.Text-when.Size.Text < label
}

func isDefinition(n *dom.Node) bool { return n.Tag == atom.Dd }

func isLink(n *dom.Node) bool { return n.Tag == atom.A && n.Has("href") }

// number matches a count such as 12, -3 or 1.2k.
var number = regexp.MustCompile(`^[+−-]?\d[\d,.]*[kK]?$`)

var likes = regexp.MustCompile(`(?i)^[1-9]\d* likes?$`)

// isIdleScore reports whether n is the score as it would be after a vote, which old Reddit writes beside the real one.
func isIdleScore(n *dom.Node) bool {
	return n.HasClass("likes", "dislikes") && n.Parent.FindNear(func(d *dom.Node) bool { return d.HasClass("unvoted") && d.HasClass("score") }) != nil
}

// labelPosts puts in words what a discussion shows by place and colour:
// which number is a score, which answer was accepted, and what a reply is to.
func (e *extractor) labelPosts(n, parent *dom.Node) {
	for child := range n.Elements() {
		if child.Has("indent") {
			e.markIndented(child)
		}
		if child.Size.Text == 0 || child.Tag == atom.Pre || child.Tag == atom.Blockquote {
			continue
		}
		h := e.hint(child)
		if h.word == "likes" && child.Size.Text < label/2 && likes.MatchString(child.Text()) {
			child.Part = dom.Summary
			continue
		}
		// A member's reputation is no score of the post.
		if h.flags&score != 0 && h.word != "reputation" && child.Size.Text < label/2 && number.MatchString(child.Text()) && !child.IsInSentence() {
			first := child.FirstText()
			first.Data, first.Size, child.Part = " Score: "+strings.TrimSpace(first.Data)+" ", dom.Size{}, dom.Summary
			continue
		}
		if day := child.Attr("datetime"); child.Tag == atom.Time && isoDay.MatchString(day) && !strings.Contains(child.Text(), day[:len("2006")]) {
			// "3 days ago" is soon untrue.
			child.Append(dom.NewText(" (" + day[:len(time.DateOnly)] + ")"))
		}
		isAccepted := h.flags&accepted != 0 && child.IsBlock() && child.Size.Text > label && !e.holdsHeading[child] && child.Above(postReach, func(up *dom.Node) bool { return e.hint(up).flags&accepted != 0 }) == nil
		if !e.isPost(child) || e.holdsHeading[child] {
			e.labelPosts(child, parent)
		} else {
			e.labelPosts(child, child)
			e.markReply(child, parent)
		}
		if isAccepted {
			child.Insert(dom.NewElement(atom.Summary, "Accepted answer"), child.First)
		}
		if e.isPost(child) && parent == nil && child.Tag != atom.Li && child.Tag != atom.Tr && child.Tag != atom.Td && e.follows(child) {
			n.Insert(dom.NewElement(atom.Hr, ""), child)
		}
	}
}

var isoDay = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// follows reports whether a post comes after another, from which it needs setting apart.
func (e *extractor) follows(post *dom.Node) bool {
	before := post.PrevElement()
	for i := 0; i < 2 && before != nil && before.Size.Text == 0; i++ {
		before = before.PrevElement()
	}
	return before != nil && before.Size.Text > 0 && e.isPost(before) && firstClass(before) == firstClass(post)
}

// markReply nests a post that stands in another of its kind, and names whom it answers. A list's items nest already.
func (e *extractor) markReply(reply, parent *dom.Node) {
	if parent == nil || reply.Tag == atom.Li || reply.Tag != parent.Tag || firstClass(reply) != firstClass(parent) {
		return
	}
	reached := false
	name := parent.FindNear(func(n *dom.Node) bool {
		reached = reached || n != parent && n.Tag == parent.Tag && e.isPost(n) && firstClass(n) == firstClass(parent)
		return reached || e.namesAuthor(n)
	})
	if reply.Contains(parent.FirstText()) {
		return
	}
	title := "Reply:"
	if name != nil && !reached {
		title = "Reply to " + name.Text() + ":"
	}
	reply.Insert(dom.NewElement(atom.P, title), reply.First)
	reply.Wrap(dom.NewElement(atom.Blockquote, ""))
}

// markIndented names whom a post answers in a flat list of posts, where a spacer before each gives its depth.
func (e *extractor) markIndented(spacer *dom.Node) {
	depth, err := strconv.Atoi(spacer.Attr("indent"))
	if err != nil || depth < 0 || depth > len(e.thread) {
		return
	}
	writer := ""
	if name := spacer.Parent.FindNear(e.namesAuthor); name != nil {
		if writer = name.Text(); depth > 0 && e.thread[depth-1] != "" {
			name.Parent.Insert(dom.NewText(" (reply to "+e.thread[depth-1]+") "), name.Next)
		}
	}
	e.thread = append(e.thread[:depth], writer)
}
