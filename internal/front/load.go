package front

import (
	"context"
	"iter"
	"net/url"
	"time"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/rendered"
)

// A rendered page holds what its scripts loaded, so the front has a say in those addresses too.

// loadMemory outlasts the default time between two tries at a page.
const loadMemory = 48 * time.Hour

// CheckLoad is Check for a script or data that a rendered page was made from. The target is an escaped path, with any query.
func (f *Front) CheckLoad(ctx context.Context, client Client, target string) State {
	return f.check(ctx, client, question{target: target, load: true}).State
}

// knownWithLoads returns Open only if a page and all that it loads have been seen open since some time.
func (f *Front) knownWithLoads(path string, since time.Time) State {
	state := f.Memory.lookUp(question{target: path}).stateSince(since)
	if state != Open {
		return state
	}
	for target := range f.loadsOf(path) {
		switch f.Memory.lookUp(question{target: target, load: true}).stateSince(since) {
		case Open:
		case Unknown:
			state = Unknown
		default:
			return Closed
		}
	}
	return state
}

func (r remembered) stateSince(since time.Time) State {
	if r.at.After(since) {
		return r.State
	}
	return Unknown
}

func (f *Front) loadsOf(path string) iter.Seq[string] {
	if f.Loads == nil {
		return rendered.Loads("").All()
	}
	return f.Loads(path).All()
}

// questions returns all that must be tried before pages are listed.
func (f *Front) questions(paths []string) []question {
	all, seen := make([]question, 0, len(paths)), map[string]bool{}
	for _, path := range paths {
		all = append(all, question{target: path})
		for target := range f.loadsOf(path) {
			if !seen[target] {
				seen[target], all = true, append(all, question{target: target, load: true})
			}
		}
	}
	return all
}

// judgeLoad takes any refusal or redirect for the front's own, since the server's would look the same.
func (f *Front) judgeLoad(ctx context.Context, target *url.URL, got *answer) (Verdict, error) {
	if httpfield.IsRefusal(got.status) || httpfield.IsRedirect(got.status) {
		return Verdict{State: Closed}, nil
	}
	if same, err := f.IsLoad(ctx, target, got.status, got.header, got.body); !same {
		return Verdict{State: Closed}, err
	}
	return Verdict{State: Open}, nil
}
