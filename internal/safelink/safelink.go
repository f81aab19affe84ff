// Package safelink tells which of a page's links a robot must not follow,
// because a GET of them may change something or the page asks it not to.
package safelink

import (
	"regexp"
	"slices"
	"strings"
)

var (
	actionPath = regexp.MustCompile(`(?i)/(log[-_]?(out|off)|sign[-_]?(out|off)|add[-_]?to[-_]?(cart|basket|bag|wishlist)|` +
		`(cart|basket|bag|wishlist)/(add|change|update|clear|empty)|delete|destroy|remove|unsubscribe|(up|down)?vote|abmelden|deconnexion)` +
		`([-_]?\d+)?(\.(php|aspx?|jsp|cgi|do))?(/|$)`)
	manualPath = regexp.MustCompile(`(?i)/(docs?|documentation|reference|guides?|manual|help|tutorials?)/`)
)

// Acts reports whether a GET of a URL's path might change something. It cannot
// judge a query string, where shops put actions too: follow no link that has one.
func Acts(path string) bool { return actionPath.MatchString(path) && !InManual(path) }

// InManual reports whether a path lies in documentation, where "delete" or
// "login" is a subject and not what the page does.
func InManual(path string) bool { return manualPath.MatchString(path) }

// Forbids reports whether an attribute marks its link as one not to follow:
// nofollow, a download, or one that scripts turn into a POST or a DELETE.
// The name is in lower case, as an HTML parser gives it.
func Forbids(name, value string) bool {
	switch name {
	case "rel":
		return slices.Contains(strings.Fields(strings.ToLower(value)), "nofollow")
	case "data-method", "data-turbo-method":
		return !strings.EqualFold(strings.TrimSpace(value), "get")
	case "data-confirm", "data-turbo-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete", "download":
		return true
	}
	return false
}
