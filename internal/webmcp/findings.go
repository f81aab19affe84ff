package webmcp

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

// maxInspected bounds the bytes of <meta> and <base> tags kept at a time: the
// tag being read and the policies found. Policies that list hashes reach tens of kilobytes.
const maxInspected = 128 << 10

// findings are what a head holds that bears on the snippet.
type findings struct {
	charset bool
	// foreignBase says that a path might not resolve on this site.
	foreignBase bool
	policies    []policy
	policyBytes int
	// unreadable says that a policy may have been missed.
	unreadable bool
}

// inspect takes note of a whole <meta> or <base> tag.
func (f *findings) inspect(name string, tag []byte) {
	if bytes.EqualFold(tag, []byte(`<meta charset="utf-8">`)) { // nearly every page has it, and a tokenizer costs 4 KB
		f.charset = true
		return
	}
	lower := bytes.ToLower(tag)
	if name == "meta" && !bytes.Contains(lower, []byte("charset")) && !bytes.Contains(lower, []byte("http-equiv")) {
		return
	}
	tokenizer := html.NewTokenizer(bytes.NewReader(tag))
	tokenizer.Next()
	attributes := map[string]string{}
	for _, attr := range tokenizer.Token().Attr {
		if _, repeated := attributes[attr.Key]; !repeated {
			attributes[attr.Key] = attr.Val
		}
	}
	header, content := strings.ToLower(strings.TrimSpace(attributes["http-equiv"])), attributes["content"]
	switch {
	case name == "base":
		href := attributes["href"]
		f.foreignBase = f.foreignBase || strings.ContainsAny(href, ":\\\t\n\r") || strings.Contains(href, "//")
	case header == "content-security-policy":
		for _, p := range parsePolicies([]string{content}) {
			delete(p, "sandbox") // browsers ignore it in a <meta>
			f.policies = append(f.policies, p)
		}
		f.policyBytes += len(tag)
	case attributes["charset"] != "", header == "content-type" && strings.Contains(strings.ToLower(content), "charset"):
		f.charset = true
	}
}

// overflow takes note of a tag that was too long to keep.
func (f *findings) overflow(name string) {
	f.unreadable = true
	f.foreignBase = f.foreignBase || name == "base"
}
