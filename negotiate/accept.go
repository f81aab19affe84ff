package negotiate

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"example.org/agentready/internal/httpfield"
)

// unlisted is the weight of a media range that Accept does not name.
const unlisted = -1

// acceptance is what an Accept field says of the two variants.
type acceptance struct {
	markdown, html float64
}

// parseAccept weighs the variants. Only its own name counts for Markdown; HTML
// takes the weight of the most specific range that covers it (RFC 9110 section 12.5.1).
func parseAccept(header http.Header) acceptance {
	var markdown, html, text, anything float64 = unlisted, unlisted, unlisted, unlisted
	for member := range httpfield.Members(header["Accept"]) {
		mediaRange, parameters, _ := strings.Cut(member, ";")
		switch mediaRange = strings.TrimSpace(mediaRange); {
		case strings.EqualFold(mediaRange, "text/markdown"):
			markdown = max(markdown, weight(parameters))
		case strings.EqualFold(mediaRange, "text/html"):
			html = max(html, weight(parameters))
		case strings.EqualFold(mediaRange, "text/*"):
			text = max(text, weight(parameters))
		case mediaRange == "*/*":
			anything = max(anything, weight(parameters))
		}
	}
	if html == unlisted {
		html = text
	}
	if html == unlisted {
		html = anything
	}
	return acceptance{markdown: markdown, html: html}
}

// mayNameMarkdown spares browsers the parsing: no type that they list has a k.
func mayNameMarkdown(header http.Header) bool {
	return slices.ContainsFunc(header["Accept"], func(line string) bool {
		return strings.Contains(line, "k") || strings.Contains(line, "K")
	})
}

// weight returns the q parameter. A range whose weight cannot be read is ignored.
func weight(parameters string) float64 {
	for parameter := range httpfield.Split(parameters, ';') {
		name, value, _ := strings.Cut(parameter, "=")
		if !strings.EqualFold(strings.TrimSpace(name), "q") {
			continue
		}
		if q, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && q >= 0 {
			return min(q, 1)
		}
		return unlisted
	}
	return 1
}

func (a acceptance) namesMarkdown() bool { return a.markdown > 0 }

// prefersMarkdown gives a tie to Markdown: several agents list it beside HTML
// without weights, and some CDNs sort the list and strip the weights.
func (a acceptance) prefersMarkdown() bool { return a.namesMarkdown() && a.markdown >= a.html }

// originAccept returns what to ask the origin for: one that negotiates too would
// refuse a request for Markdown alone. Data that the client ranks above Markdown stays first.
func originAccept(header http.Header) string {
	if !slices.ContainsFunc(header["Accept"], func(line string) bool { return strings.Contains(line, "json") }) {
		return httpfield.AcceptPage
	}
	var preferred []string
	markdown := parseAccept(header).markdown
	for member := range httpfield.Members(header["Accept"]) {
		mediaRange, parameters, _ := strings.Cut(member, ";")
		if strings.HasSuffix(strings.TrimSpace(mediaRange), "json") && markdown > 0 && weight(parameters) > markdown {
			preferred = append(preferred, strings.TrimSpace(mediaRange))
		}
	}
	if len(preferred) > 0 {
		return strings.Join(preferred, ", ") + ", text/html;q=0.9, */*;q=0.8"
	}
	return httpfield.AcceptPage
}
