package caddymodule

import (
	"cmp"

	"example.org/agentready/caddymodule/internal/site"
	"example.org/agentready/internal/browser"
)

// Render has pages that are empty without JavaScript rendered in Chromium.
type Render struct {
	// The browser: a program, or the DevTools URL of one that runs elsewhere.
	// Default: Chromium or Chrome from the PATH.
	Browser string `json:"browser,omitempty"`

	// Other hosts that a page's scripts may load from, as host or host:port.
	Allow []string `json:"allow,omitempty"`
}

func (h *Handler) renderOption() option {
	return option{usage: "render [<program|url>]", set: func(args []string) error {
		h.Render = &Render{Browser: optionalArg(args, 0)}
		return nil
	}, block: func() []option {
		return []option{{usage: "allow <host>...", repeats: true, set: func(args []string) error {
			h.Render.Allow = append(h.Render.Allow, args...)
			return nil
		}}}
	}}
}

// provisionRender finds the browser, which a reload leaves running. It starts nothing.
func (h *Handler) provisionRender() error {
	if h.Render == nil {
		return nil
	}
	target := expand(h.Render.Browser)
	found, err := lease(&h.app.leases, target, func() (pooled[*browser.Browser], error) {
		b, err := browser.Open(target)
		return pooled[*browser.Browser]{b, func() error { b.Close(); return nil }}, err
	})
	if err != nil {
		return named("render", err)
	}
	h.site.Render = &site.RenderConfig{Browser: found, Exclude: h.site.Markdown.Exclude}
	for _, host := range h.Render.Allow {
		h.site.Render.Allow = append(h.site.Render.Allow, cmp.Or(expand(host), host))
	}
	_, err = found.Renderer(h.site.Render.Options)
	return named("render", err)
}
