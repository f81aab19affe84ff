package crawl

import (
	"cmp"

	"example.org/agentready/internal/search"
	"example.org/agentready/internal/title"
)

// namingPages are enough to show the site's name while a long crawl goes on.
const namingPages = 10

type identity struct{ name, description string }

// Identity returns what the site calls itself, and how it describes itself. Both
// are empty until the home page has been seen, by this crawler or an earlier one.
func (c *Crawler) Identity() (name, description string) {
	id := c.identity.Load()
	return id.name, id.description
}

func (c *Crawler) noteHome(page search.Page) {
	old := c.home.Swap(&page)
	if old == nil || old.Title != page.Title || old.SiteName != page.SiteName || old.Description != page.Description {
		c.identify()
	}
}

// identify works the identity out from the home page and the other pages' titles.
func (c *Crawler) identify() {
	home := c.home.Load()
	if home == nil {
		return
	}
	var titles []string
	for _, page := range c.Listing().Pages {
		titles = append(titles, page.Title)
	}
	name, tagline := title.Site(home.Title, home.SiteName, titles)
	c.identity.Store(&identity{name, cmp.Or(home.Description, tagline)})
}
