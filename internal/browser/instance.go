package browser

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"example.org/agentready/internal/product"
)

const (
	startTimeout = 30 * time.Second
	// oldestRemote is the first version seen to obey Connection-Allowlist. A browser that we start has a flag for WebRTC too.
	oldestRemote = 156
	// deadProxy cannot be reached, since nothing can listen on port 0.
	deadProxy = "http://127.0.0.1:0"
	// bypassNothing takes back the exception that Chromium makes for loopback and link-local addresses.
	bypassNothing = "<-loopback>"
)

// inherited is all that the browser sees of the environment, where Caddy's secrets are.
var inherited = []string{
	"PATH", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "CHROME_DEVEL_SANDBOX", "SYSTEMROOT", "TEMP", "LOCALAPPDATA",
}

// An instance is one run of the program, or one connection to a remote browser.
type instance struct {
	// ctx ends when the browser is lost or stopped.
	ctx       context.Context
	session   cdp.Session
	userAgent string
	// stop waits until the program and its profile are gone.
	stop func()
}

func start(life context.Context, src source) (*instance, error) {
	life, kill := context.WithCancel(life)
	allocator, free, err := allocate(life, src)
	if err != nil {
		kill()
		return nil, err
	}
	// chromedp would write to the standard logger. What matters comes back as errors.
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(func(string, ...any) {}))
	stop := sync.OnceFunc(func() { kill(); cancel(); free() })

	// The first call's context is the browser's lifetime, so it cannot carry the deadline.
	deadline := time.AfterFunc(startTimeout, kill)
	defer deadline.Stop()
	version, err := chromedp.CallBrowser(ctx, cdpbrowser.GetVersion, cdp.Empty{})
	if err == nil && src.devTools != "" {
		err = checkRemote(version.Product)
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("starting the browser: %w", err)
	}
	return &instance{
		ctx: ctx, session: chromedp.FromContext(ctx).Browser, stop: stop,
		// Apps turn away browsers that they do not know, so Chromium's own name stays.
		userAgent: version.UserAgent + " " + product.UserAgent("render"),
	}, nil
}

// checkRemote refuses a browser, named as in "Chrome/156.0.1.2", that may not keep a page to itself.
func checkRemote(name string) error {
	_, version, _ := strings.Cut(name, "/")
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < oldestRemote {
		return fmt.Errorf("a remote browser must be Chromium %d or later to keep pages off the network, not %q", oldestRemote, name)
	}
	return nil
}

// allocate drives a program over a pipe: no port is open to other users, and
// Chromium exits when the pipe closes, however this process ends.
func allocate(ctx context.Context, src source) (_ context.Context, free func(), _ error) {
	if src.devTools != "" {
		ctx, cancel := remote.NewAllocator(ctx, src.devTools, remote.WithDialTimeout(startTimeout))
		return ctx, cancel, nil
	}
	// Chromium leaves sockets and crash dumps outside its profile.
	home, err := os.MkdirTemp("", product.Name)
	if err != nil {
		return nil, nil, err
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(src.program), chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "TMPDIR="+home)}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			options = append(options, chromedp.Env(name+"="+value))
		}
	}
	for _, flag := range flags(os.Geteuid()) {
		if name, value, ok := strings.Cut(flag, "="); ok {
			options = append(options, chromedp.Flag(name, value))
		} else {
			options = append(options, chromedp.Flag(name, true))
		}
	}
	ctx, cancel := chromedp.NewExecAllocator(ctx, options...)
	return ctx, func() { cancel(); os.RemoveAll(home) }, nil
}

func flags(uid int) []string {
	all := []string{
		"headless", "disable-gpu", "no-first-run", "no-default-browser-check", "mute-audio",
		"password-store=basic", "use-mock-keychain", "disable-extensions", "disable-default-apps",
		"disable-component-extensions-with-background-pages",
		// Containers have only 64 MB there.
		"disable-dev-shm-usage",
		"js-flags=--max-old-space-size=512",
		// Every tab is one that somebody waits for.
		"disable-background-timer-throttling", "disable-backgrounding-occluded-windows", "disable-renderer-backgrounding",
		// No traffic of its own, and nowhere for any to go.
		"disable-background-networking", "disable-component-update", "disable-sync", "disable-breakpad", "disable-quic",
		"disable-domain-reliability", "metrics-recording-only", "no-pings",
		"disable-features=Translate,MediaRouter,OptimizationHints,BackForwardCache,SpareRendererForSitePerProcess,WebRtcHideLocalIpsWithMdns," +
			// Each window would draw its address bar's popups, at more cost than the page.
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI",
		"proxy-server=" + deadProxy, "proxy-bypass-list=" + bypassNothing, "host-resolver-rules=MAP * ~NOTFOUND",
		"webrtc-ip-handling-policy=disable_non_proxied_udp", "force-webrtc-ip-handling-policy=disable_non_proxied_udp",
	}
	if uid == 0 {
		// Chromium refuses to start as root with its sandbox.
		all = append(all, "no-sandbox")
	}
	return all
}
