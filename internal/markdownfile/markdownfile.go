// Package markdownfile lets a site's Markdown file be treated as any other page.
package markdownfile

import (
	"bytes"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"example.org/agentready/internal/htmltext"
	"example.org/agentready/internal/httpfield"
)

// ContentType is that of what HTML returns.
const ContentType = "text/html; charset=utf-8"

// MaxSize is the largest file that is read: about 400 printed pages.
const MaxSize = 2 << 20

// Is reports whether an answer is a Markdown file. Many servers know no type for one.
func Is(urlPath string, header http.Header) bool {
	ext := strings.ToLower(path.Ext(urlPath))
	return (ext == ".md" || ext == ".markdown") && (header.Get("Content-Type") == "" ||
		httpfield.IsType(header, "text/markdown") || httpfield.IsType(header, "text/x-markdown") ||
		httpfield.IsType(header, "text/plain") || httpfield.IsType(header, "application/octet-stream"))
}

var (
	// The file's own HTML is kept, so that the converter leaves out what a reader would not see.
	renderer    = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(html.WithUnsafe()))
	frontMatter = regexp.MustCompile(`(?s)\A---\r?\n\w+:.*?\n---\r?\n`)
	titleField  = regexp.MustCompile(`(?m)^title:[ \t]*["']?([^<\r\n]*?)["']?\s*$`)
)

// HTML returns the page that a file stands for. It is only for the converter, never for a browser.
func HTML(file []byte, contentType string) []byte {
	file = bytes.TrimPrefix(htmltext.Decode(file[:min(len(file), MaxSize)], contentType), []byte("\ufeff"))
	page := bytes.NewBufferString("<!doctype html>")
	head := frontMatter.Find(file)
	if title := titleField.FindSubmatch(head); title != nil {
		page.WriteString("<title>" + string(title[1]) + "</title>")
	}
	page.WriteString("<main>")
	_ = renderer.Convert(file[len(head):], page) // a buffer takes every write
	return page.Bytes()
}
