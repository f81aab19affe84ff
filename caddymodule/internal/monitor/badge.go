package monitor

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// badgeImage takes the description, the colour and the value. textLength keeps
// the text in its box whichever font the reader has.
const badgeImage = `<svg xmlns="http://www.w3.org/2000/svg" width="144" height="20" viewBox="0 0 144 20" role="img" aria-label="%[1]s">
<title>%[1]s</title>
<rect width="144" height="20" rx="3" fill="#444"/>
<path d="M82 0h59a3 3 0 0 1 3 3v14a3 3 0 0 1-3 3H82z" fill="%[2]s"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle" aria-hidden="true">
<text x="41" y="14" textLength="68">agent ready</text>
<text x="113" y="14">%[3]s</text>
</g>
</svg>
`

// ServeBadge serves the last score of a site that has a schedule, as an image. It
// answers from memory: a public request reaches neither the scanner nor the storage.
func (m *Monitor) ServeBadge(w http.ResponseWriter, r *http.Request, site Site) {
	serveBadge(w, r, m.scheduleOf(site).Known().Last())
}

func serveBadge(w http.ResponseWriter, r *http.Request, run Run) {
	description, colour, value := "Agent readiness: no score", "#666", "no score"
	if run.Score != nil {
		description = fmt.Sprintf("Agent readiness: %d out of 100", *run.Score)
		colour, value = colourOf(*run.Score), strconv.Itoa(*run.Score)+"/100"
	}
	header := w.Header()
	header.Set("Content-Type", "image/svg+xml")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", fmt.Sprintf("public, max-age=%.0f", MinInterval.Seconds()))
	header.Set("ETag", `"`+strings.ReplaceAll(value, " ", "-")+`"`)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(fmt.Sprintf(badgeImage, description, colour, value)))
}

// colourOf follows the score's bands. White text has a contrast above 4.5 on each (WCAG AA).
func colourOf(score int) string {
	switch {
	case score >= 60:
		return "#1a7f37"
	case score >= 30:
		return "#9a6700"
	}
	return "#cf222e"
}
