package crawl

import (
	"errors"
	"fmt"
)

const (
	defaultMaxPages = 10_000
	// maxMaxPages keeps the list of pages, which is held in memory, to a few hundred MB.
	maxMaxPages = 500_000
)

// Options are the operator's say in a crawl.
type Options struct {
	// The most pages to index. Default: 10000.
	MaxPages int `json:"max_pages,omitempty"`

	// Requests a second. By default they go one at a time, and keep the origin
	// busy a fifth of the time, or less if robots.txt has a Crawl-delay.
	Rate float64 `json:"rate,omitempty"`
}

// Validate returns an error that names the option at fault, and the fix.
func (o *Options) Validate() error {
	switch {
	case o.MaxPages < 0 || o.MaxPages > maxMaxPages:
		return fmt.Errorf("max_pages is out of range; choose a number up to %d", maxMaxPages)
	case o.Rate < 0:
		return errors.New("rate is negative; choose a number such as 2")
	}
	return nil
}
