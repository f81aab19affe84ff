package selfcheck

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/selfcheck/internal/digest"
	"example.org/agentready/selfcheck/internal/fetch"
	"example.org/agentready/selfcheck/internal/handshake"
)

// A Probe records how one address answered, without the answer itself.
type Probe struct {
	Kind ProbeKind `json:"kind"`
	// URL holds no credentials and no values of a query.
	URL string `json:"url"`
	// Watched marks the result of Scanner.Probe, as against a part of a scan.
	Watched bool `json:"watched,omitempty"`
	// Status is 0 if nothing came back.
	Status     int   `json:"status"`
	DurationMS int64 `json:"duration_ms"`
	// Hash is of the answer. Except for a page, it ignores timestamps, nonces,
	// request IDs and the order of JSON members, and in a manifest the site's origin.
	Hash string `json:"hash,omitempty"`
	// Shape is a hash of an API's media type and the names of its JSON members.
	Shape string `json:"shape,omitempty"`
	// Down says why an API or an MCP server counts as down, if it does.
	Down string `json:"down,omitempty"`
	// Server is set after an MCP handshake.
	Server *Server `json:"server,omitempty"`
}

// ProbeKind says what was probed, and so which differences are changes.
type ProbeKind string

// The kinds of probe.
const (
	// PageProbe is a page, a list of pages or a missing file. It is never compared.
	PageProbe     ProbeKind = "page"
	ManifestProbe ProbeKind = "manifest"
	APIProbe      ProbeKind = "api"
	MCPProbe      ProbeKind = "mcp"
)

// probes lists the home page, the documents and the MCP server that the scan asked for.
func (s *scan) probes() []Probe {
	probes := []Probe{pageProbe(s.home)}
	for _, value := range s.fetched.Range {
		doc := value.(document)
		if doc.Response == s.home {
			continue
		}
		probe := pageProbe(doc.Response)
		if _, ok := doc.exists(); ok && isManifest(doc.Asked.Path) && !doc.Truncated {
			probe.Kind = ManifestProbe
			probe.Hash, _ = digest.Answer(bytes.ReplaceAll(doc.Text(), []byte(s.site.origin()), nil))
		}
		probes = append(probes, probe)
	}
	slices.SortFunc(probes[1:], func(a, b Probe) int { return strings.Compare(a.URL, b.URL) })
	if s.mcpProbe != nil {
		probes = append(probes, *s.mcpProbe)
	}
	return probes
}

// isManifest leaves out the sitemap and llms.txt, which change with every new page.
func isManifest(path string) bool {
	return path == robotsPath || path == authMDPath || strings.HasPrefix(path, "/.well-known/") ||
		strings.HasSuffix(path, cardSuffix) || strings.Contains(path, "/openapi.") || strings.Contains(path, "/swagger.")
}

func pageProbe(resp *fetch.Response) Probe {
	probe := Probe{Kind: PageProbe, URL: Redact(resp.Asked.String()), Status: resp.Status, DurationMS: resp.Elapsed.Milliseconds()}
	if resp.Err == nil {
		probe.Hash = digest.Bytes(resp.Body)
	}
	return probe
}

// downReason leaves out what net/http quotes of an answer that it cannot read:
// that may be an echo of the request, secrets included.
func downReason(err error) string {
	if strings.Contains(err.Error(), "malformed") {
		return "its answer is not HTTP"
	}
	return clip(err.Error())
}

func apiProbe(resp *fetch.Response) Probe {
	probe := Probe{Kind: APIProbe, Status: resp.Status, DurationMS: resp.Elapsed.Milliseconds()}
	if resp.Err != nil {
		probe.Down = downReason(resp.Err)
		return probe
	}
	hash, shape := digest.Answer(resp.Text())
	probe.Hash, probe.Shape = hash, digest.Bytes([]byte(resp.MediaType()+" "+shape))
	if resp.Status >= http.StatusInternalServerError || httpfield.IsMissing(resp.Status) || slices.Contains(passingTrouble, resp.Status) {
		probe.Down = "it answers " + httpfield.StatusLine(resp.Status)
	}
	return probe
}

// mcpProbe does not quote the SDK's errors, which may hold the whole URL.
func mcpProbe(endpoint string, result handshake.Result) Probe {
	probe := Probe{Kind: MCPProbe, URL: Redact(endpoint), Status: result.Status, DurationMS: result.Elapsed.Milliseconds()}
	switch {
	case result.Err == nil:
		// The last exchange may have been a notification, or a message on the old transport.
		probe.Status = http.StatusOK
		probe.Server, probe.Hash = serverOf(result)
	case result.Unanswered:
		probe.Down = downReason(result.Err)
	case !challenges(result.Challenge, "Bearer"):
		probe.Down = fmt.Sprintf("it answers %s and completes no MCP handshake", httpfield.StatusLine(result.Status))
	}
	return probe
}
