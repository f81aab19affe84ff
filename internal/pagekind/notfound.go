package pagekind

import (
	"regexp"
	"slices"

	"example.org/agentready/internal/title"
)

// notFound matches the part of a title that only reports a missing page.
var notFound = regexp.MustCompile(`(?i)^(oops\W+)?(error )?(404(\W+(error|(page |file )?not found))?|` +
	`(page |file )?not found|page (does not|doesn.t) exist|this page could not be found|seite nicht gefunden|` +
	`page (introuvable|non trouvée)|página no encontrada|ページが見つかりません|页面不存在)\W*$`)

// SaysNotFound reports whether a title or a heading, or a part of one, only reports a missing page.
func SaysNotFound(text string) bool {
	return slices.ContainsFunc(title.Parts(text), notFound.MatchString)
}
