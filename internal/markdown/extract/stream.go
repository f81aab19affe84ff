package extract

import (
	"fmt"
	"strings"

	"example.org/agentready/internal/markdown/dom"
)

// maxDepth is the parser's limit on nesting, which moves must respect too.
const maxDepth = 512

// placeStreamed does what React's inline scripts would: it moves content that
// was sent late, in a hidden element, to where its placeholder stands.
func (e *extractor) placeStreamed() error {
	for _, move := range e.moves() {
		from, to := e.byID(move.From), e.byID(move.To)
		if from == nil || to == nil || !e.body.Contains(from) || !e.body.Contains(to) || from.Contains(to) {
			continue
		}
		if depth(to) > maxDepth {
			return fmt.Errorf("streamed content nested deeper than %d elements", maxDepth)
		}
		if to.Prev != nil && to.Prev.Name == dom.CommentName && to.Prev.Data == "$?" {
			removeFallback(to, from)
		}
		for from.First != nil {
			to.Parent.Insert(from.First, to)
		}
		to.Remove()
		from.Remove()
	}
	return nil
}

// moves returns the moves that the page's scripts call for or, where a proxy
// has taken those out, the ones that React's numbering implies.
func (e *extractor) moves() []dom.Move {
	moves := e.Streamed
	if moves != nil {
		return moves
	}
	for n := range e.body.Elements() {
		if number, ok := strings.CutPrefix(n.ID, "S:"); ok && n.Has("hidden") {
			moves = append(moves, dom.Move{From: n.ID, To: "B:" + number}, dom.Move{From: n.ID, To: "P:" + number})
		}
	}
	return moves
}

func depth(n *dom.Node) (levels int) {
	for ; n != nil; n = n.Parent {
		levels++
	}
	return levels
}

// removeFallback removes what stands between a placeholder and the end of its boundary.
func removeFallback(placeholder, content *dom.Node) {
	for open := 1; placeholder.Next != nil && placeholder.Next != content; placeholder.Next.Remove() {
		if n := placeholder.Next; n.Name != dom.CommentName {
			continue
		} else if n.Data != "/$" {
			open++
		} else if open--; open == 0 {
			return
		}
	}
}
