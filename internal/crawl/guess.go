package crawl

import (
	"slices"
	"strings"

	"example.org/agentready/internal/guess"
	"example.org/agentready/internal/twin"
)

// Guess returns the listed pages, of those that keep accepts, that an address
// may mean at which no page was found. It takes what Read does, and sends no request.
func (c *Crawler) Guess(address string, keep func(path string) bool) guess.Result {
	asked, err := c.parseAddress(address)
	if err != nil {
		return guess.Result{}
	}
	path, _, hasQuery := strings.Cut(asked.path, "?")
	tried := append(twin.Pages(path), path)
	result := c.Listing().guesses().Find(path, func(path string) bool { return !slices.Contains(tried, path) && keep(path) })
	// A listed page that has gone was no guess, and a query may be all that is wrong.
	if hasQuery || slices.ContainsFunc(tried, func(path string) bool { return c.Lists(path) && keep(path) }) {
		result.Meant = ""
	}
	return result
}

func guessesFor(pages []Page) *guess.Index {
	listed := make([]guess.Page, len(pages))
	for i, page := range pages {
		listed[i] = guess.Page{Path: page.Path, Title: page.Title}
	}
	return guess.NewIndex(listed)
}
