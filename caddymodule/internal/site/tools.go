package site

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"example.org/agentready/internal/crawl"
	"example.org/agentready/internal/mcp"
	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown"
)

// toolset is the built-in MCP server and JSON API, for clients that know the site by one address.
type toolset struct {
	server *mcp.Server
	card   *wellknown.MCPServer
}

// toolsAt returns the tools of an open index, for a public origin.
func (x *index) toolsAt(public string) *toolset {
	opened, config := x.opened.Load(), &x.site.config
	if tools, ok := opened.tools.Get(public); ok {
		return tools
	}
	origin, _ := url.Parse(public) // made from a URL
	var pages mcp.Index = opened.crawler
	if own := config.Address.String(); public != own {
		pages = readdressed{Crawler: opened.crawler, own: own + "/", public: public + "/"}
	}
	info := mcp.Describe(origin)
	definitions, _ := json.Marshal(info.Tools) // each is valid JSON
	tools := &toolset{
		card: &wellknown.MCPServer{Name: info.Name, Version: info.Version, ProtocolVersions: info.ProtocolVersions, Tools: definitions},
		server: mcp.New(mcp.Config{
			Origin: origin, Index: pages, HasTwin: x.site.hasTwin, Limiter: opened.limiter,
			Name:     func() string { name, _ := x.site.identity(); return name },
			ClientIP: config.ClientIP, OnCall: x.site.countToolCall, Logger: config.Logger,
		}),
	}
	opened.tools.Add(public, tools)
	return tools
}

// readdressed is the index for clients of a trusted proxy, who know the site by
// another address than the crawl does.
type readdressed struct {
	*crawl.Crawler
	own, public string
}

func (r readdressed) toOwn(address string) string {
	if rest, ok := strings.CutPrefix(address+"/", r.public); ok {
		return r.own + strings.TrimSuffix(rest, "/")
	}
	return address
}

func (r readdressed) List(prefix string) ([]crawl.Page, error) {
	return r.Crawler.List(r.toOwn(prefix))
}

func (r readdressed) Read(ctx context.Context, address string) (*crawl.Reading, error) {
	reading, err := r.Crawler.Read(ctx, r.toOwn(address))
	if err != nil {
		return nil, err
	}
	doc := *reading.Document
	doc.Markdown = bytes.ReplaceAll(doc.Markdown, []byte(r.own), []byte(r.public))
	doc.Body = bytes.ReplaceAll(doc.Body, []byte(r.own), []byte(r.public))
	reading.Document = &doc
	return reading, nil
}

// serveTools hands a request to the MCP server or the JSON API.
func (s *Site) serveTools(w http.ResponseWriter, req *Request, now standing) error {
	reason := reasonAPI
	if req.URL.Path == urlpath.MCP {
		reason = reasonMCP
	}
	if !now.indexed || reason == reasonMCP && !s.config.BuiltInMCP {
		return req.pass(w, reasonNotPublished)
	}
	req.decide(outcomeTools, reason)
	asked := req.HTTP.WithContext(context.WithValue(req.HTTP.Context(), callerKey{}, req.agent))
	asked.URL = &req.URL // an earlier handler may have rewritten the path
	s.index.toolsAt(req.publicOrigin()).server.ServeHTTP(w, asked)
	return nil
}
