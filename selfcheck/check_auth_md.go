package selfcheck

import (
	"regexp"
	"slices"
	"strings"
)

const authMDPath = "/auth.md"

var authMD = rule{
	id: "auth-md", group: groupSignIn, title: "auth.md", counts: always, optional: true, effort: effortFile,
	source: "WorkOS's auth.md specification",
	run:    judged(atAny(authMDPath, resourcePath), judgeAuthMD),
	fix: forSignIn(authMDPath, "tell them how at /auth.md, sent as text/markdown:", "markdown",
		"# auth.md\n\nAgents register at {origin}/register and send their token as a Bearer credential."),
}

func judgeAuthMD(s site, docs []document) finding {
	doc, resource := docs[0], judgeProtectedResource(s, docs[1])
	if f, ok := doc.exists(); !ok {
		return f
	}
	blocks := outlineOf(doc.Text()).blocks
	heading := slices.IndexFunc(blocks, func(b block) bool {
		return b.heading > 0 && strings.Contains(strings.ToLower(b.text), "auth.md")
	})
	var summary string
	switch {
	case heading < 0:
		return doc.malformed("has no heading that says auth.md")
	case resource.status == Pass:
		summary = "auth.md is there, backed by resource metadata."
	case saysWhereToRegister(blocks):
		summary = "auth.md says where agents register."
	case resource.status == CouldNotRun:
		return resource.from(doc.Response)
	default:
		return doc.malformed("has no valid resource metadata behind it and does not say where agents register").from(docs[1].Response)
	}
	f := doc.passes(summary, "text/markdown", "text/plain")
	if blocks[heading].heading != 1 {
		f.warn("Its auth.md heading is not of the first level, where Cloudflare's scanner looks.")
	}
	return f
}

const (
	registerWords = `(?:regist(?:er|ration)|sign(?:ing)?[ -]?up|identity_endpoint)\w*`
	// inClause parts two words of one clause: "No key? Register" denies nothing.
	inClause = `[^\w.,;:?!]+`
)

var (
	registering    = regexp.MustCompile(`(?i)` + registerWords)
	notRegistering = regexp.MustCompile(`(?i)` +
		`(?:\b(?:no|not|never|cannot)|n['’]t)(?:` + inClause + `\w+){0,3}` + inClause + registerWords + `(?:,? (?:or|nor) ` + registerWords + `)*` +
		`|\bwithout (?:any |prior )?` + registerWords +
		`|` + registerWords + `:?(?:` + inClause + `\w+){0,2}` + inClause + `(?:not|none|closed|disabled|unavailable|unsupported|\w+n['’]t)\b` +
		`|\A\W*(?:none|closed|not (?:available|supported|offered|needed|required))\W*(?:\.|\z)`)
	anAddress = regexp.MustCompile(`https?://\S|(?:^|[\s(\x60"])/[\w.]`)
)

// saysWhereToRegister looks for an address in or after the words about
// registering, within one section.
func saysWhereToRegister(blocks []block) bool {
	onTopic := false
	for _, b := range blocks {
		switch {
		case registering.MatchString(notRegistering.ReplaceAllString(b.text, " ")):
			onTopic = true
		case b.heading == 1, b.heading == 2, notRegistering.MatchString(b.text):
			onTopic = false
		}
		if onTopic && anAddress.MatchString(b.text) {
			return true
		}
	}
	return false
}
