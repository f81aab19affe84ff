package extract

import (
	"regexp"
	"strings"
)

// kindFlags reads what a whole class says that an element is, including the variant after "--".
func kindFlags(class string) hintFlags {
	switch class {
	case "katex", "mwe-math-element", "MathJax_Preview", "MathJax", "MathJax_Display":
		return formula
	case "post", "answer", "question", "comment", "message", "reply", "forumPost", "postbit", "postbitlegacy", "postcontainer", "crawler-post", "topic-post", "js-comment", "ItemComment":
		return post
	case "message--solution", "is-accepted", "accepted", "is-solution":
		return accepted
	case "rrp", "msrp", "was", "old", "regular", "original":
		return former
	}
	if len(class) > len("peer-hover") && (strings.HasPrefix(class, "group-hover") || strings.HasPrefix(class, "peer-hover")) &&
		(strings.HasSuffix(class, ":block") || strings.HasSuffix(class, ":visible") || strings.HasSuffix(class, ":opacity-100")) {
		return hover | onHover
	}
	if len(class) > len("price") && strings.Contains(class, "rice") && formerName.MatchString(class) {
		if strings.HasSuffix(class, "-compare") || strings.HasSuffix(class, "-old") || strings.HasSuffix(class, "-was") {
			return surelyFormer
		}
		return former
	}
	return 0
}

var formerName = regexp.MustCompile(`((^|[_-])(old|was|rrp|msrp|original|regular|list|before|previous|compare|strike|striked|strikethrough|crossed)|Old|Was|Original|Regular|List|Compare)($|[_A-Z-]|price)`)

// itemFlags reads an element's property in microdata.
func itemFlags(property string) hintFlags {
	switch property {
	case "acceptedAnswer":
		return accepted | post
	case "suggestedAnswer", "comment":
		return post
	case "upvoteCount":
		return score
	case "author":
		return author
	case "datePublished", "dateCreated":
		return date
	case "breadcrumb":
		return crumbs
	}
	return 0
}
