package selfcheck

import (
	"net/url"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/selfcheck/internal/fetch"
)

var notFound = rule{
	id: "not-found", group: groupRead, title: "Missing pages", effort: effortSetup, proxiedEffort: effortSetup,
	source: "RFC 9110 section 15.5.5 and afdocs",
	run:    judged(gatherNotFound, judgeNotFound),
	fix: func(site, finding) string {
		return "Have the origin answer 404 for a path that it does not have. In a single-page app, fall back to the app's shell only for its own routes."
	},
}

// gatherNotFound asks for two made-up pages, as HTML and as Markdown.
func gatherNotFound(s *scan) []*fetch.Response {
	return each([]string{acceptHTML, acceptMarkdown}, func(accept string) *fetch.Response {
		marker := madeUpPath()
		return s.client.Get(s.ctx, fetch.Request{
			URL: s.site.at(marker), Accept: accept, Budget: fetch.Limit(maxDocumentBytes),
			// Following any other redirect would ask a real page for Markdown.
			Follow: func(next *url.URL) bool { return strings.Contains(next.Path, marker) },
		})
	})
}

func judgeNotFound(_ site, answers []*fetch.Response) finding {
	for i, resp := range answers {
		name := "A made-up path, asked for as " + []string{"HTML", "Markdown"}[i] + ","
		switch f, _ := arrived(name, resp); {
		case f.status == CouldNotRun:
			return f
		case resp.OK():
			return fail(Malformed, "%s answers 200: a catch-all, so agents cannot tell a missing page from a real one.", name).from(answers...)
		case resp.IsRedirect():
			return fail(Malformed, "%s redirects to %s instead of answering 404.", name, clip(resp.Header.Get("Location"))).from(answers...)
		case !httpfield.IsMissing(resp.Status):
			return fail(Malformed, "%s answers %s instead of 404.", name, httpfield.StatusLine(resp.Status)).from(answers...)
		}
	}
	f := pass("A made-up path is a 404, as HTML and as Markdown.").from(answers...)
	if markdown := answers[1]; markdown.MediaType() == "text/markdown" && markdown.IsHTML() {
		f.warn("The Markdown 404 is labelled text/markdown, but its body is HTML.")
	}
	return f
}
