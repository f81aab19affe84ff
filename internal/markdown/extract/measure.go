package extract

import (
	"golang.org/x/net/html/atom"

	"example.org/agentready/internal/markdown/dom"
)

// The rules compare text with these few sizes, in bytes other than white space.
const (
	label = 25
	// sentence is also the least text outside links that makes a block prose.
	sentence  = 60
	paragraph = 200
	article   = 500
)

// And they compare a part with its whole by these shares.
const (
	fewLinks  = 0.05
	someLinks = 0.2
	quarter   = 0.25
	half      = 0.5
	most      = 0.7
	dominant  = 0.8
	nearlyAll = 0.95
)

// measure sets the Size of n and of all below it.
func measure(n *dom.Node) { measureBlock(n, false) }

// measureBlock returns how much text outside links n adds to the block around it.
func measureBlock(n *dom.Node, inLink bool) (loose int32) {
	var size dom.Size
	if n.Tag == atom.A && n.Has("href") {
		inLink = true
		size.Links++
	}
	for child := n.First; child != nil; child = child.Next {
		if child.IsText() {
			if child.Size.Text == 0 {
				child.Size.Text, child.Size.Hash = ink(child.Data)
			}
			if inLink {
				child.Size.Link = child.Size.Text
			} else {
				loose += child.Size.Text
			}
		} else {
			loose += measureBlock(child, inLink)
		}
		size = sum(size, child.Size)
	}
	if n.IsBlock() {
		if loose >= sentence || n.Tag == atom.Pre {
			size.Prose += loose
		}
		loose = 0
	}
	n.Size = size
	return loose
}

// ink counts and hashes the bytes of text that are not white space. The loop compiles without a branch, which spaces would mislead.
func ink(text string) (count int32, hash uint64) {
	for i := range len(text) {
		c, grown := uint64(text[i]), count+1
		next := hash*257 + c
		if c > ' ' {
			count, hash = grown, next
		}
	}
	// The hashes of runs are added up, so they must not be linear in the text.
	const fnvPrime = 1099511628211
	hash *= fnvPrime
	return count, (hash ^ hash>>32) * fnvPrime
}

// share returns part as a fraction of whole.
func share(part, whole int32) float64 { return float64(part) / float64(max(whole, 1)) }

// weight is how much some text looks like content: prose counts most, and links least.
func weight(s dom.Size) int32 { return s.Prose + (s.Text-s.Link-s.Prose)/2 + s.Link/5 }

func sum(a, b dom.Size) dom.Size {
	return dom.Size{Text: a.Text + b.Text, Link: a.Link + b.Link, Prose: a.Prose + b.Prose, Links: a.Links + b.Links, Hash: a.Hash + b.Hash}
}

func difference(a, b dom.Size) dom.Size {
	return dom.Size{Text: a.Text - b.Text, Link: a.Link - b.Link, Prose: a.Prose - b.Prose, Links: a.Links - b.Links, Hash: a.Hash - b.Hash}
}
