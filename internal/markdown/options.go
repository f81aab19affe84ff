package markdown

import (
	"fmt"
	"strings"

	"github.com/andybalholm/cascadia"

	"example.org/agentready/internal/markdown/extract"
)

// Options overrule the converter's guess at what is content.
type Options struct {
	// The CSS selector of a page's main content. By default, and on pages
	// where it matches nothing, the converter finds the content itself.
	Select string `json:"select,omitempty"`

	// CSS selectors of elements to leave out.
	Drop []string `json:"drop,omitempty"`

	// Which images to keep: "all" or "none". By default, those that tell a reader something.
	Images Images `json:"images,omitempty"`
}

// Images is a choice of the images that a page's Markdown has.
type Images string

// The values of Options.Images.
const (
	// TellingImages, the default, keeps figures and the few pictures that say more than the text beside them.
	TellingImages Images = ""
	AllImages     Images = "all"
	NoImages      Images = "none"
)

// ParseImages reads the value of the option images.
func ParseImages(value string) (Images, error) {
	images := Images(strings.ToLower(strings.TrimSpace(value)))
	if _, ok := imageChoices[images]; !ok {
		return "", fmt.Errorf("images %q is neither all nor none", value)
	}
	return images, nil
}

var imageChoices = map[Images]extract.Images{TellingImages: extract.TellingImages, AllImages: extract.AllImages, NoImages: extract.NoImages}

// New returns a Converter, or an error that names the option it cannot read.
func New(opts Options) (*Converter, error) {
	images, err := ParseImages(string(opts.Images))
	if err != nil {
		return nil, err
	}
	c := &Converter{images: imageChoices[images]}
	if opts.Select != "" {
		content, err := cascadia.ParseGroup(opts.Select)
		if err != nil {
			return nil, fmt.Errorf("select %q is not a CSS selector: %w", opts.Select, err)
		}
		c.selectors.Select = content.Match
	}
	var drop cascadia.SelectorGroup
	for _, source := range opts.Drop {
		group, err := cascadia.ParseGroup(source)
		if err != nil {
			return nil, fmt.Errorf("drop %q is not a CSS selector: %w", source, err)
		}
		drop = append(drop, group...)
	}
	if drop != nil {
		c.selectors.Drop = drop.Match
	}
	return c, nil
}
