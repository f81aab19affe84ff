package pagekind

import (
	"regexp"
	"slices"
	"strings"
)

// Verbs, by how much more it takes to tell a command from a page's name.
var (
	// commands need nothing more: /logout, /delete-account.
	commands = setOf(`logout logoff signout signoff delete del destroy remove erase purge wipe unsubscribe unsub optout deregister unregister unenroll
		closeaccount cancelaccount lockaccount buynow quickbuy oneclickbuy placeorder toggle revoke deactivate
		vote upvote downvote unvote unfollow unlike unpublish unarchive unblock unban unpin unstar unwatch unlink undelete
		addtocart addtobasket addtobag addtowishlist emptycart clearcart clearcache markas markall markread markunread markdone markcomplete
		abmelden ausloggen loeschen löschen entfernen deconnexion déconnexion supprimer effacer eliminar borrar cerrarsesion
		excluir remover apagar elimina cancella verwijder verwijderen uitloggen usun wyloguj hapus`)
	// changes need something to act on: /follow/ann, /cancel_order.
	changes = setOf(`approve reject decline deny dismiss discard cancel follow like dislike publish activate enable disable suspend ban
		mute unmute restore revert rollback undo redo reopen resend retry restart reboot shutdown terminate kill flush truncate
		increment decrement promote demote impersonate refund uncheck uncomplete undone unassign unlock unhide snooze rm
		kick evict expel unfriend befriend unfavorite unbookmark unflag unshare unsuspend reactivate regenerate invalidate withdraw void
		disconnect unpair uninstall optin retweet reblog repost`)
	// everydayVerbs need a record's ID: /complete/4, but not /complete-guide.
	everydayVerbs = setOf(`add update change set make mark check complete completed done finish close resolve clear empty reset drop trash
		accept confirm verify subscribe join leave claim assign move duplicate clone hide start stop pause resume run execute trigger
		send submit pay sync refresh renew increase decrease switch favorite favourite bookmark enroll rsvp checkin checkout
		buy purchase bid redeem donate transfer upgrade downgrade extend grant invite poke nudge remind notify merge deploy rebuild rotate
		abort expire apply take acknowledge ack escalate reassign attend boost bump thank`)
	// nounVerbs also name kinds of page: /todo/4/archive acts, and /archive/4 does not.
	nounVerbs = setOf("archive block flag star pin lock copy save watch rate order book reserve share")

	// baskets are records that need no ID, since a visitor has one.
	baskets = setOf("cart basket bag wishlist account subscription membership notifications")
	// Below these folders, a name of several words is a headline.
	articleFolders = setOf("blog blogs news article articles post posts wiki questions stories recipes")

	// recordID is a number, a UUID or a hash.
	recordID = regexp.MustCompile(`^(\d+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{12,}|[a-z]+[-_]?\d{3,})$`)
	year     = regexp.MustCompile(`^(19|20)\d\d$`)
	date     = regexp.MustCompile(`/(19|20)\d\d/(0[1-9]|1[0-2])(/[0-3]\d)?/`)
)

// maxObjectWords may stand beside a verb, as in delete_cart_item. More make a sentence.
const maxObjectWords = 2

// IsAction reports whether a GET of a path might change something. See IsActionAt for a query.
func IsAction(path string) bool {
	segments := segmentsOf(date.ReplaceAllLiteralString(path, "/blog/"))
	lastID := -1
	for i, s := range segments {
		if isID(s.name) {
			lastID = i
		}
	}
	var at place
	for i, s := range segments {
		at.idAfter, at.alone = lastID > i, len(segments) == 1
		if at.acts(s) {
			return true
		}
		at.manual, at.article = at.manual || manualFolders[s.name], at.article || articleFolders[s.name]
		at.versionBefore = i > 0 && manualFolders[segments[i-1].name] && isNumber(s.name)
		at.idBefore = isID(s.name) || baskets[s.name] && !at.manual
	}
	return false
}

func isID(name string) bool { return recordID.MatchString(name) && !year.MatchString(name) }

// A place is what surrounds a segment.
type place struct {
	manual, article   bool
	idBefore, idAfter bool
	alone             bool
	// versionBefore says that the ID may be a manual's version, as in /docs/16/upgrade.
	versionBefore bool
}

func (at place) acts(s segment) bool {
	words := s.words
	if len(words) > 1 && isNumber(words[len(words)-1]) { // delete-4
		at.idAfter = at.idAfter || len(words) == 2 && !at.manual && !at.article && isID(words[1])
		words = words[:len(words)-1]
	}
	// is reports whether the segment is a verb with at most so many other words.
	is := func(verbs set, others int) bool {
		n := verbs.edge(words)
		return n > 0 && len(words)-n <= others
	}
	// A slug beside an ID is often a headline, as in /questions/4/remove-a-file.
	objects := 0
	switch prose := at.manual || at.article; {
	case at.manual && s.static:
		return false
	case s.script && !at.manual, s.code && (!prose || at.idBefore && !at.manual), at.idAfter:
		objects = maxObjectWords
	}
	hasID := at.idBefore || at.idAfter
	switch {
	case at.versionBefore && !at.idAfter:
		return is(commands, objects)
	case hasID && (is(commands, objects) || is(changes, objects) || is(everydayVerbs, objects)),
		at.idBefore && is(nounVerbs, objects),
		at.idAfter && len(words) > 1 && is(nounVerbs, 1),
		(at.idAfter || s.script && !at.manual) && len(words) == 1 && startsWithVerb(words[0]):
		return true
	case at.manual:
		return false
	case at.article:
		return is(commands, objects) || at.idBefore && is(commands, 1)
	case at.idBefore:
		return is(commands, maxObjectWords) || is(changes, 1)
	}
	return is(commands, max(objects, 1)) || is(changes, objects) && (!at.alone || len(words) > 1 || s.script)
}

// startsWithVerb finds a command written as one word, such as deleteuser.
func startsWithVerb(word string) bool {
	const shortestVerb, longestVerb, shortestObject = 6, 12, 3
	for n := shortestVerb; n <= min(longestVerb, len(word)-shortestObject); n++ {
		if commands[word[:n]] || changes[word[:n]] && !strings.HasPrefix(word[n:], "er") { // not followers
			return true
		}
	}
	return false
}

// ForbidsLink reports whether an attribute marks its link as one not to follow:
// nofollow, a download, or one that scripts turn into a POST or a DELETE.
// The name is in lower case, as an HTML parser gives it.
func ForbidsLink(name, value string) bool {
	switch name {
	case "rel":
		return slices.Contains(strings.Fields(strings.ToLower(value)), "nofollow")
	case "data-method", "data-turbo-method":
		return !strings.EqualFold(strings.TrimSpace(value), "get")
	case "onclick":
		return strings.Contains(value, "confirm(")
	case "data-confirm", "data-turbo-confirm", "hx-confirm", "hx-post", "hx-put", "hx-patch", "hx-delete", "download":
		return true
	}
	return false
}
