package browser

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"example.org/agentready/internal/pagekind"
)

// Waits are counted in looks at the page, so that they stretch on a busy machine.
const (
	lookInterval = 50 * time.Millisecond
	// quietLooks without a change settle a page, and thinLooks one with little text.
	quietLooks = 5
	thinLooks  = 15
	// patientLooks with no request under way end the wait for timers and for text that keeps changing.
	patientLooks = 60
)

// Amounts of text outside a page's navigation, header and footer, in characters.
const (
	// bareText is room for "Loading" or "Failed to fetch".
	bareText = 80
	// thinText is room for an apology.
	thinText = 200
	// shortText is the most that a page for missing pages has. An article about them is longer.
	shortText = 600
)

const maxHTMLBytes = 4 << 20

//go:embed read.js
var readScript string

// A look is what read.js tells of a page at little cost.
type look struct {
	// Mark changes with the address and the words.
	Mark int64 `json:"mark"`
	// Text counts the characters of content.
	Text    int  `json:"text"`
	Loaded  bool `json:"loaded"`
	Waiting bool `json:"waiting"`
}

// A snapshot is what read.js makes of a settled page.
type snapshot struct {
	HTML     string `json:"html"`
	TooLarge bool   `json:"tooLarge"`
	URL      string `json:"url"`
	Title    string `json:"title"`
	Heading  string `json:"heading"`
	// Status is what the app declares for prerendering services, or empty.
	Status string `json:"status"`
	// Text counts the shown characters of content, and AllText those of the frame around it too.
	Text    int `json:"text"`
	AllText int `json:"allText"`
}

// settle waits until the page stops changing, and reads it. From lastCall, a
// page with content is taken as it is: a long poll looks like a slow answer.
func (t *tab) settle(lastCall time.Time) (*Result, error) {
	var (
		last        look
		answered    int32
		quiet, idle int
	)
	for {
		select {
		case <-t.ctx.Done():
			return nil, t.ctx.Err()
		case <-time.After(lookInterval):
		}
		var now look
		if t.evaluate("look()", &now) != nil {
			// The page is between two documents.
			quiet = 0
			continue
		}
		loading := t.pending.Load() > 0 || !now.Loaded
		if !loading {
			idle++
		}
		restless := now.Mark != last.Mark || now.Waiting || now.Text == 0
		quiet++
		if n := t.answered.Load(); loading || n != answered || restless && idle < patientLooks {
			quiet, answered = 0, n
		}
		last = now
		settled := quiet >= thinLooks || now.Text >= thinText && (quiet >= quietLooks || time.Now().After(lastCall))
		var s snapshot
		if settled && t.evaluate(fmt.Sprintf("snapshot(%d)", maxHTMLBytes), &s) == nil {
			return t.traffic.judge(s)
		}
	}
}

// evaluate calls a function of read.js in a world of its own, which the page's scripts cannot alter.
func (t *tab) evaluate(call string, result any) error {
	world, err := cdp.Call(t.ctx, t.session, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: t.frame, WorldName: "agentready"})
	if err != nil {
		return err
	}
	reply, err := cdp.Call(t.ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: "(() => {" + readScript + "\nreturn " + call + "})()", ContextID: world.ExecutionContextID, ReturnByValue: new(true),
	})
	if err != nil {
		return err
	}
	if reply.ExceptionDetails != nil {
		return errors.New(reply.ExceptionDetails.Text)
	}
	return json.Unmarshal(reply.Result.Value, result)
}

// judge decides whether a settled page is content.
func (t *traffic) judge(s snapshot) (*Result, error) {
	if s.TooLarge || len(s.HTML) > maxHTMLBytes {
		return nil, &Error{Reason: TooLarge, Err: fmt.Errorf("the page is over %d MiB of HTML, or nested too deep", maxHTMLBytes>>20)}
	}
	final, err := url.Parse(s.URL)
	if err != nil {
		return nil, &Error{Reason: LoadFailed, Err: errors.New("the page ended at a malformed address")}
	}
	if !t.isOwn(final) {
		return nil, leftFor(final)
	}
	final.Fragment, final.RawFragment, final.User = "", "", nil
	declared := t.missing.Load() || slices.Contains([]string{"404", "410"}, s.Status)
	result := &Result{
		HTML: []byte(s.HTML), URL: final, Redirected: final.Path != t.first.Load().Path,
		NotFound: declared || s.Text < shortText && (pagekind.SaysNotFound(s.Title) || pagekind.SaysNotFound(s.Heading)),
	}
	if result.Redirected { // a router gets there without asking the site
		t.noteLoad(final)
	}
	if result.Loads = t.allLoads(); len(result.Loads) > maxLoadsBytes {
		return nil, &Error{Reason: TooLarge, Err: fmt.Errorf("the addresses that the page loads come to over %d KiB", maxLoadsBytes>>10)}
	}
	refusals, failure := t.report()
	bare := s.AllText == 0 || s.Text < bareText && s.Heading == ""
	switch {
	case failure != nil && s.Text < thinText:
		// Apps say "not found" during an outage too.
		return nil, &Error{Reason: LoadFailed, Err: failure}
	case result.NotFound:
	case bare && len(refusals.Hosts) > 0:
		return nil, &Error{Reason: HostRefused}
	case bare && len(refusals.Writes)+len(refusals.Denied) > 0, s.AllText == 0:
		return nil, &Error{Reason: Empty}
	}
	return result, nil
}
