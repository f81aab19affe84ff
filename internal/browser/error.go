package browser

import "strings"

// A Reason says why a page was not rendered. It is fit to be a metric's label.
type Reason string

// The reasons.
const (
	// Busy means that no tab was free in time, or that unknown pages have had their share.
	Busy Reason = "busy"
	// Unavailable means that the browser could not be started or reached, or was lost.
	Unavailable Reason = "unavailable"
	// Crashed means that the page's tab died, as it does when out of memory.
	Crashed Reason = "crashed"
	// Timeout means that the page had not settled by its deadline.
	Timeout Reason = "timeout"
	// TooLarge means that the page loaded or made too many bytes.
	TooLarge Reason = "too_large"
	// TooManyRequests means that the page made too many requests.
	TooManyRequests Reason = "too_many_requests"
	// Empty means that the scripts ran and left nothing to read.
	Empty Reason = "empty"
	// HostRefused is Empty after a request to a host that is not allowed.
	HostRefused Reason = "host_refused"
	// LoadFailed means that something the page needed answered with an error.
	LoadFailed Reason = "load_failed"
	// LeftSite means that the page sent its visitor to another site.
	LeftSite Reason = "left_site"
)

// An Error is a failure to render. Its text is for the operator's log, not for the client.
type Error struct {
	Reason Reason
	// Refusals are those of the page until it failed.
	Refusals
	// Err is the cause, or nil.
	Err error
}

func (e *Error) Error() string {
	text := "not rendered: " + string(e.Reason)
	if e.Err != nil {
		text += ": " + e.Err.Error()
	}
	if len(e.Hosts) > 0 {
		text += `; if the page needs the hosts that it was refused, add "allow ` + strings.Join(e.Hosts, " ") + `" to render`
	}
	if len(e.Writes) > 0 {
		text += "; not sent, as they might change something: " + strings.Join(e.Writes, ", ")
	}
	if len(e.Denied) > 0 {
		text += "; closed to the anonymous visitor: " + strings.Join(e.Denied, ", ")
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// Refusals are the first few things that a page asked for in vain, sorted.
type Refusals struct {
	// Hosts are written as Options.Allow takes them.
	Hosts []string
	// Writes are requests that might have changed something, as in "POST /api/orders".
	Writes []string
	// Denied are requests that were answered with 401 or 403.
	Denied []string
}
