package front

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/netguard"
)

const (
	// routeLife is how long we go by the way that our request took.
	routeLife = 5 * time.Minute
	// directLife is shorter, since with no front no page is tried.
	directLife = time.Minute
	// retryLife is how long any answer stands that opens nothing.
	retryLife = 10 * time.Second
)

// routeKind is what became of our request to the public address.
type routeKind string

const (
	routeUnknown routeKind = ""
	// routeDirect arrived from a public address with nothing in between.
	routeDirect routeKind = "none"
	// routeThrough came through a front, or was answered by one.
	routeThrough routeKind = "present"
	// routeShortcut went by a private way, which other clients may not take.
	routeShortcut    routeKind = "shortcut"
	routeUnreachable routeKind = "unreachable"
	routeNoAddress   routeKind = "no_url"
)

// route is immutable.
type route struct {
	kind routeKind
	// base is the public address, or its https form if it redirects there.
	base url.URL
	// privateOnly says that the front saw us at a private address.
	privateOnly bool
	// tellsAddress says that the front names its clients.
	tellsAddress bool
	cdn          bool
	// crosses says that a cache handed our private Markdown to a request for HTML.
	crosses bool
	cause   error
	expires time.Time
	// backoff is the wait after the last of several failures.
	backoff time.Duration
}

// verdictFor returns the verdict for all pages, unless each must be tried.
func (r *route) verdictFor(client Client) (verdict Verdict, settled bool) {
	if !r.tellsAddress {
		client.Header = nil // any address there is the client's own word
	}
	switch {
	case r.kind == routeUnknown:
		return Verdict{State: Unknown}, true
	case r.kind == routeDirect && time.Since(r.expires) < 2*retryLife:
		return Verdict{State: Open}, true
	case r.kind == routeDirect:
		return Verdict{State: Unknown}, true
	case r.kind == routeThrough && (!r.privateOnly || client.isPrivate()):
		return Verdict{}, false
	}
	return Verdict{State: Closed}, true
}

// currentRoute asks again if what is known has expired.
func (f *Front) currentRoute(ctx context.Context) *route {
	if time.Now().After(f.Memory.knownRoute().expires) {
		f.share(ctx, "", f.learnRoute)
	}
	return f.Memory.knownRoute()
}

func (f *Front) learnRoute(ctx context.Context) {
	old := *f.Memory.knownRoute()
	if time.Now().Before(old.expires) {
		return
	}
	way := f.tryRoute(ctx)
	if ctx.Err() != nil {
		return
	}
	life := retryLife
	switch way.kind {
	case routeThrough, routeShortcut, routeNoAddress:
		life = routeLife
	case routeDirect:
		life = directLife
	case routeUnreachable:
		// Through an outage a front stays known, since each page is tried anyway.
		if way.crosses = old.crosses; old.kind == routeThrough {
			way = old
		}
		life = min(max(old.backoff*3/2, retryLife), routeLife)
		way.backoff = life
	}
	way.expires = time.Now().Add(life)
	f.Memory.setRoute(&way)
	f.logStatus()
}

func (f *Front) tryRoute(ctx context.Context) route {
	if f.Address == nil {
		return route{kind: routeNoAddress}
	}
	ctx, release := context.WithCancel(ctx)
	defer release()
	way, asked := route{kind: routeUnreachable, base: *f.Address}, echoIn(f.Folder, "")
	got, err := f.get(ctx, way.base, asked, echoType)
	secure := url.URL{Scheme: "https", Host: way.base.Host}
	if err == nil && way.base != secure && got.header.Get("Location") == secure.String()+asked.target {
		way.base = secure
		got, err = f.get(ctx, way.base, asked, echoType)
	}
	if err != nil {
		way.cause = err
		return way
	}
	heard, arrived := got.echo(asked)
	private := !netguard.IsPublic(got.dialled)
	way.privateOnly, way.tellsAddress, way.cdn = private || heard.Network == networkPrivate, heard.Network != networkUntold, heard.CDN || !arrived
	switch {
	case !arrived && (private || !httpfield.IsMissing(got.status) || !f.Reaches(ctx, asked.target)):
		// Only a 404 from a public address, if it is not the server's, shows a front that passes on some paths.
		way.cause = fmt.Errorf("GET %s: status %d, and not from this site", asked.target, got.status)
		return way
	case arrived && !heard.Relayed && !heard.Trusted && !private:
		way.kind = routeDirect
	case private && !heard.Relayed, private && !way.tellsAddress && !isLocal(way.base.Hostname()):
		// In the second case clients from the internet may come through too, and cannot be told apart.
		way.kind = routeShortcut
	default:
		way.kind = routeThrough
	}
	if way.crosses = f.Memory.knownRoute().crosses; arrived {
		way.crosses = f.cacheCrosses(ctx, way.base, asked, way.crosses, heard.Serial)
	}
	return way
}

// isLocal reports whether a host means the same private network to every client.
func isLocal(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil || host == "localhost" || strings.HasSuffix(host, ".localhost")
}
