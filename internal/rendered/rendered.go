// Package rendered describes a page whose scripts have run, for the packages that use one and need no browser.
package rendered

import (
	"iter"
	"strings"
	"time"

	"example.org/agentready/internal/markdown"
)

// Life is how long a rendering stands for its page. The shell says nothing of when the data changes.
const Life = time.Minute

// A Page is what a shell's scripts made for an anonymous visitor. Its HTML and URL are shared, and must not be modified.
type Page struct {
	markdown.Page
	// Redirected says that URL has another path than was asked for, and NotFound that the app has no such page.
	Redirected, NotFound bool
	Loads                Loads
}

// Loads are the addresses on its own site that a rendering was made from. Whoever is
// refused one must not get the rendering. They are escaped paths with any query, between spaces.
type Loads string

// All returns each address.
func (l Loads) All() iter.Seq[string] { return strings.FieldsSeq(string(l)) }

// An Error says why there is no rendering.
type Error struct {
	// Reason is fit for a metric's label.
	Reason string
	// Passing says that a later try may well work.
	Passing bool
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
