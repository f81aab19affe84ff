package selfcheck

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// A Format is a way to write reports. In each, text from a scanned site stays text.
type Format string

// The formats.
const (
	// Text is for a terminal, in colour if written to one and NO_COLOR is not set.
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	// HTML is one page that loads nothing else.
	HTML Format = "html"
)

var contentTypes = map[Format]string{
	Text:     "text/plain; charset=utf-8",
	JSON:     "application/json",
	Markdown: "text/markdown; charset=utf-8",
	HTML:     "text/html; charset=utf-8",
}

// ParseFormat returns the format with the given name, in any case.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimSpace(name)))
	if format.ContentType() == "" {
		return "", fmt.Errorf("unknown format %q: use text, json, markdown or html", name)
	}
	return format, nil
}

// ContentType returns the Content-Type with which to serve the format.
func (f Format) ContentType() string { return contentTypes[f] }

// Write writes the report.
func (r *Report) Write(w io.Writer, format Format) error { return write(w, format, r, []*Report{r}) }

// Write writes the reports one after another, or as one JSON object or HTML page.
func (s *Summary) Write(w io.Writer, format Format) error { return write(w, format, s, s.Sites) }

func write(w io.Writer, format Format, whole any, reports []*Report) error {
	format, err := ParseFormat(string(format))
	if err != nil {
		return err
	}
	views := mapped(reports, newView)
	switch format {
	case Text:
		return writeText(w, views)
	case Markdown:
		_, err := io.WriteString(w, strings.Join(mapped(views, markdownReport), "\n"))
		return err
	case HTML:
		return reportTemplate().Execute(w, views)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(whole)
}
