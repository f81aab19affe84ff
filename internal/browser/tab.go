package browser

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

const (
	pageTimeout = 15 * time.Second
	// hungTimeout is how long a browser may take to close a page before it is replaced.
	hungTimeout = 10 * time.Second
	// maxCaught counts images and refused requests too, which cost the site nothing.
	maxCaught = 5000
	// A desktop's width. The height brings into view what apps load on scrolling.
	viewWidth, viewHeight = 1280, 2400
)

//go:embed prepare.js
var prepareScript string

// A tab is one page in the browser, in a profile of its own.
type tab struct {
	// ctx ends with the page. Its cause is an *Error, unless the browser was lost.
	ctx     context.Context
	abort   context.CancelCauseFunc
	traffic *traffic

	// session and frame are set before the page makes a request.
	session cdp.Session
	frame   cdp.FrameID

	caught atomic.Int32
	// pending and answered count the requests among those.
	pending, answered atomic.Int32
}

func (in *instance) render(traffic *traffic, timeout time.Duration) outcome {
	ctx, abort := context.WithCancelCause(in.ctx)
	defer abort(nil)
	deadline := time.AfterFunc(timeout, func() { abort(&Error{Reason: Timeout}) })
	defer deadline.Stop()
	t := &tab{ctx: ctx, abort: abort, traffic: traffic}

	result, err := t.visit(in, time.Now().Add(timeout*2/3))
	refusals, _ := traffic.report()
	if err == nil {
		result.Refusals = refusals
		return outcome{result: result}
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure, ok = errors.AsType[*Error](context.Cause(ctx))
	}
	if !ok || in.ctx.Err() != nil {
		// The cause is not wrapped: it may be a context's error, though not the caller's.
		failure = &Error{Reason: Unavailable, Err: errors.New("the browser failed: " + err.Error())}
	}
	return outcome{err: &Error{Reason: failure.Reason, Err: failure.Err, Refusals: refusals}}
}

func (t *tab) visit(in *instance, lastCall time.Time) (*Result, error) {
	// Were this given up with the page, the profile could be made and never closed.
	profile, err := ask(in, target.CreateBrowserContext, target.CreateBrowserContextParams{
		DisposeOnDetach: new(true), ProxyServer: deadProxy, ProxyBypassList: bypassNothing,
	})
	if err != nil {
		return nil, err
	}
	attached, detach := chromedp.NewContext(in.ctx, chromedp.WithExistingBrowserContext(profile.BrowserContextID),
		chromedp.WithRuntimeDisabled(), chromedp.WithListener(t.hear))
	defer func() {
		// The page goes first, so that it never runs unwatched. That also ends a script that never would.
		_, _ = ask(in, target.DisposeBrowserContext, target.DisposeBrowserContextParams(profile))
		go detach()
	}()

	// The first call's context is the session's lifetime, so it cannot carry the deadline.
	opened := make(chan error, 1)
	go func() { opened <- chromedp.Do(attached) }()
	select {
	case err = <-opened:
	case <-t.ctx.Done():
		err = t.ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	session := chromedp.FromContext(attached).Target
	t.session, t.frame = session, cdp.FrameID(session.TargetID)
	if err := t.prepare(in.userAgent); err != nil {
		return nil, err
	}
	arrival, err := cdp.Call(t.ctx, t.session, page.Navigate, page.NavigateParams{URL: t.traffic.page.URL.String()})
	if err != nil {
		return nil, err
	}
	if arrival.ErrorText != "" {
		return nil, &Error{Reason: LoadFailed, Err: errors.New(arrival.ErrorText)}
	}
	return t.settle(lastCall)
}

// ask sends a command that a sound browser always carries out, and stops one that does not.
func ask[P, R any](in *instance, command cdp.Command[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(in.ctx, hungTimeout)
	defer cancel()
	reply, err := cdp.Call(ctx, in.session, command, params)
	if err != nil {
		in.stop()
	}
	return reply, err
}

func (t *tab) prepare(userAgent string) error {
	for _, step := range []struct {
		method string
		params any
	}{
		// chromedp turns these on, and a page could flood us with their events.
		{log.Disable.Method, nil},
		{network.Disable.Method, nil},
		{css.Disable.Method, nil},
		{dom.Disable.Method, nil},
		{target.SetDiscoverTargets.Method, target.SetDiscoverTargetsParams{}},
		{target.SetAutoAttach.Method, target.SetAutoAttachParams{Flatten: new(true)}},
		{emulation.SetUserAgentOverride.Method, emulation.SetUserAgentOverrideParams{UserAgent: userAgent}},
		{emulation.SetDeviceMetricsOverride.Method, emulation.SetDeviceMetricsOverrideParams{Width: viewWidth, Height: viewHeight, DeviceScaleFactor: 1}},
		{page.AddScriptToEvaluateOnNewDocument.Method, page.AddScriptToEvaluateOnNewDocumentParams{Source: prepareScript}},
		{fetch.Enable.Method, fetch.EnableParams{}},
	} {
		if err := t.session.Call(t.ctx, step.method, step.params, nil); err != nil {
			return fmt.Errorf("%s: %w", step.method, err)
		}
	}
	return nil
}

// hear takes the tab's events, and must not block.
func (t *tab) hear(event any) {
	switch event := event.(type) {
	case *inspector.EventTargetCrashed:
		t.abort(&Error{Reason: Crashed})
	case *fetch.EventRequestPaused:
		if t.caught.Add(1) > maxCaught {
			t.abort(&Error{Reason: TooManyRequests, Err: fmt.Errorf("more than %d, with images and refused ones", maxCaught)})
			return
		}
		t.pending.Add(1)
		go t.serve(event)
	}
}

// serve answers a caught request. None is ever let through to the network.
func (t *tab) serve(event *fetch.EventRequestPaused) {
	defer func() {
		if v := recover(); v != nil {
			t.abort(panicked(v))
		}
		t.answered.Add(1)
		t.pending.Add(-1)
	}()
	var a *answer
	if event.ResourceType != network.ResourceTypeDocument || event.FrameID == t.frame {
		var err *Error
		if a, err = t.traffic.answer(t.ctx, event.ResourceType, event.Request); err != nil {
			t.abort(err)
			return
		}
	}
	if a != nil && t.fulfil(event.RequestID, a) == nil {
		return
	}
	// This fails only if the page no longer waits.
	_, _ = cdp.Call(t.ctx, t.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: event.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
}

func (t *tab) fulfil(id fetch.RequestID, a *answer) error {
	params := fetch.FulfillRequestParams{RequestID: id, ResponseCode: int64(a.status), Body: a.body}
	if http.StatusText(a.status) == "" {
		// Chromium refuses a status that it has no phrase for.
		params.ResponsePhrase = "Unknown"
	}
	for name, values := range a.header {
		for _, value := range values {
			params.ResponseHeaders = append(params.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	_, err := cdp.Call(t.ctx, t.session, fetch.FulfillRequest, params)
	return err
}
