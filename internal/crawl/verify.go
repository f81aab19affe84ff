package crawl

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"example.org/agentready/internal/background"
	"example.org/agentready/internal/search"
)

const (
	// verifyGap spaces the checks after a start or a reload, which rarely find anything.
	verifyGap = 500 * time.Millisecond
	// maxScouts is how many folders get a page checked without that gap.
	maxScouts = 100
)

// verify checks each page that no request has seen since the given time, since a
// new configuration may have put it behind a login. Logins guard folders, so
// one page of each goes first, and a folder found changed is checked at once.
// It reports whether it finished having found what calls for another pass.
func (c *Crawler) verify(ctx context.Context, pace *pacer, since time.Time) (changed bool) {
	scouts, rest := planChecks(c.cfg.Store.Pages(), since)
	defer c.updateStatus(func(s *Status) { s.State, s.Queued = stateIdle, 0 })
	for len(scouts)+len(rest) > 0 && ctx.Err() == nil {
		c.updateStatus(func(s *Status) { s.State, s.Queued = stateVerifying, len(scouts)+len(rest) })
		var next string
		if len(scouts) > 0 {
			next, scouts = scouts[0], scouts[1:]
		} else {
			next, rest = rest[0], rest[1:]
			background.Rest(ctx, verifyGap)
		}
		stored, ok := c.cfg.Store.Page(next)
		if !ok || !stored.Checked.Before(since) {
			continue
		}
		found, err := c.recheck(ctx, pace.request, c.policy.get(), pageRequest{path: next, known: stored, byDate: true})
		if err != nil || found.page.Skip == stored.Skip && found.page.Target == stored.Target {
			continue
		}
		changed = true
		folder := folderOf(next)
		rest = slices.DeleteFunc(rest, func(other string) bool {
			near := folderOf(other) == folder || next != "/" && strings.HasPrefix(other, next)
			if near {
				scouts = append(scouts, other)
			}
			return near
		})
	}
	return changed
}

// planChecks puts listed pages first, and then the longest unchecked, so that
// frequent reloads still get through them all.
func planChecks(pages []search.Page, since time.Time) (scouts, rest []string) {
	scouted := make(map[string]bool)
	pages = slices.DeleteFunc(pages, func(page search.Page) bool {
		checked := !page.Checked.Before(since)
		if checked && page.Listed() {
			scouted[folderOf(page.Path)] = true
		}
		return checked || page.Diverted
	})
	slices.SortStableFunc(pages, func(a, b search.Page) int {
		switch {
		case a.Listed() == b.Listed():
			return a.Checked.Compare(b.Checked)
		case a.Listed():
			return -1
		}
		return 1
	})
	for _, page := range pages {
		if folder := folderOf(page.Path); !scouted[folder] && len(scouted) < maxScouts {
			scouted[folder] = true
			scouts = append(scouts, page.Path)
		} else {
			rest = append(rest, page.Path)
		}
	}
	return scouts, rest
}

func folderOf(page string) string { return path.Dir(strings.TrimSuffix(plainPath(page), "/")) }

// recheck examines a page outside a pass, and brings its record up to date if
// it has one. It never adds to the index: only a pass can weigh a page against
// the others and against max_pages. Clearing a record's basis makes the next
// pass ask again.
func (c *Crawler) recheck(ctx context.Context, request requester, pol *policy, v pageRequest) (*finding, error) {
	stored, isStored := c.cfg.Store.Page(v.path)
	v.home = stored.Home || v.path == c.cfg.Home
	found, err := c.examine(ctx, request, pol, v)
	if err != nil {
		if ctx.Err() == nil {
			c.clients.withdraw(v.path)
		}
		return nil, err
	}
	if len(found.content.Links) > 0 {
		c.noteLinks(found, isStored)
	}
	switch page := found.page; {
	case !isStored && page.Diverted && c.ledBack(page): // a link that only a read has followed
		err = c.save(found)
	case !isStored:
	case v.home && found.reason() == NotFound: // a pass tells this from an outage
		c.clients.withdraw(v.path)
	case stored.Listed():
		if page.Listed() && page.Target != "" && page.Target != stored.Target {
			found.skip(NotCanonical)
		}
		if !found.page.Listed() { // perhaps only for the length of a deploy
			found.page.Basis = ""
			c.wakeWithin(secondLook)
		}
		err = c.save(found)
	case !contends(page):
		err = c.save(found)
	case contends(stored) && page.Digest == stored.Digest && page.Target == stored.Target:
		found.skip(Reason(stored.Skip))
		err = c.save(found)
	default:
		stored.Basis, stored.Checked, stored.Diverted = "", page.Checked, false
		found.leadsOn = found.leadsOn || !contends(stored)
		err = c.cfg.Store.Touch(stored)
	}
	if found.leadsOn {
		c.lookAgain(lookAtLinks, time.Time{})
	}
	return found, err
}
