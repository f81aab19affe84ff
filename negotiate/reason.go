package negotiate

import (
	"context"
	"errors"
	"net/http"

	"example.org/agentready/internal/capture"
	"example.org/agentready/internal/contentcoding"
	"example.org/agentready/internal/convertqueue"
	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/markdown"
)

// Outcome is what became of a request, in a word fit for a metric's label.
type Outcome string

// The outcomes of Handler.Serve.
const (
	OutcomeMarkdown Outcome = "markdown"
	OutcomeHTML     Outcome = "html"
	// OutcomeFallback is HTML where Markdown was asked for.
	OutcomeFallback Outcome = "fallback"
	// OutcomeNotFound is a short Markdown note, or a redirect to the page that is meant, in place of the origin's error page.
	OutcomeNotFound Outcome = "not_found"
	// OutcomePassed is the origin's answer, untouched.
	OutcomePassed Outcome = "passed"
)

// Reasons, by outcome. docs/monitoring.md explains each to operators.
const (
	reasonAccept       = "accept"
	reasonTwin         = "md_url"
	reasonSource       = "source"
	reasonNeedsScripts = "needs_scripts"
	reasonRendered     = "rendered"
	// reasonUnrendered is followed by the cause.
	reasonUnrendered = "render_"

	reasonNotAsked    = "not_asked"
	reasonUnsafeCache = "unsafe_cache"

	reasonTooLarge      = "too_large"
	reasonTooSlow       = "too_slow"
	reasonTooComplex    = "too_complex"
	reasonNoContent     = "no_content"
	reasonUndecodable   = "undecodable"
	reasonBusy          = "busy"
	reasonClientGone    = "client_gone"
	reasonFailed        = "conversion_failed"
	reasonClosedInFront = "closed_in_front"
	reasonUnrepeatable  = "request_changed"

	reasonMissing = "origin_missing"
	reasonGuessed = "guessed"

	reasonMethod     = "method"
	reasonUpgrade    = "upgrade"
	reasonExcluded   = "excluded"
	reasonNotPage    = "not_a_page"
	reasonOriginFile = "origin_file"
	reasonRedirect   = "redirect"
	reasonRefused    = "refused"
	reasonStatus     = "origin_status"
	reasonIncomplete = "origin_incomplete"
	reasonNoAnswer   = "no_answer"
)

const (
	cacheHit         = "hit"
	cacheRevalidated = "revalidated"
	cacheMerged      = "merged"
	cacheMiss        = "miss"
)

var (
	errUndecodable = errors.New("the body cannot be decoded")
)

// fallBack records that HTML goes out where Markdown was asked for.
func (req *Request) fallBack(cause error) {
	req.Decision.Err = cause
	req.decide(OutcomeFallback, fallbackReason(cause))
}

func fallbackReason(cause error) string {
	switch {
	case errors.Is(cause, capture.ErrTooLarge), errors.Is(cause, contentcoding.ErrTooLarge), errors.Is(cause, convertqueue.ErrTooLarge):
		return reasonTooLarge
	case errors.Is(cause, capture.ErrTooSlow):
		return reasonTooSlow
	case errors.Is(cause, capture.ErrBusy), errors.Is(cause, convertqueue.ErrBusy), errors.Is(cause, errSlowReaders):
		return reasonBusy
	case errors.Is(cause, markdown.ErrTooComplex):
		return reasonTooComplex
	case errors.Is(cause, markdown.ErrNoContent):
		return reasonNoContent
	case errors.Is(cause, errUndecodable):
		return reasonUndecodable
	case errors.Is(cause, ErrClosedInFront):
		return reasonClosedInFront
	case errors.Is(cause, ErrUnrepeatable):
		return reasonUnrepeatable
	case errors.Is(cause, context.Canceled):
		return reasonClientGone
	default:
		return reasonFailed
	}
}

// passStatus records that the origin's answer goes out as it is.
func (req *Request) passStatus(status int) {
	req.Decision.Status = status
	reason := reasonStatus
	switch {
	case status == 0:
		reason = reasonNoAnswer
	case status < http.StatusMultipleChoices, status == http.StatusNotModified:
		reason = reasonNotPage
	case httpfield.IsRedirect(status):
		reason = reasonRedirect
	case httpfield.IsRefusal(status):
		reason = reasonRefused
	}
	req.decide(OutcomePassed, reason)
}

// passError leaves a response that was not sent to the server, with its error if it has one.
func (req *Request) passError(res *capture.Response, err error) error {
	if res.Status != 0 {
		req.decide(OutcomePassed, reasonIncomplete)
		return err
	}
	res.CommitHeader() // a challenge, for one, belongs to the error
	req.passStatus(req.statusOf(res, err))
	return err
}

// statusOf returns the status that the client would get, or 0 if nothing answered.
func (req *Request) statusOf(res *capture.Response, err error) int {
	if res.Status == 0 && err != nil {
		return req.Server.StatusOf(err)
	}
	return res.Status
}
