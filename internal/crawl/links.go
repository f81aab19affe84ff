package crawl

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"strings"

	"example.org/agentready/internal/search"
)

// A linkKind is what a page says of one of its links. Where it says several things, the greatest counts.
type linkKind byte

const (
	// linkUnfollowed can be read on request, but is not crawled.
	linkUnfollowed linkKind = iota + '1'
	linkPlain
	// linkSequel leads to the page's next part, or to the same in another language.
	linkSequel
	// linkActing is one that scripts turn into a POST, or ask to have confirmed.
	linkActing
)

type link struct {
	kind   linkKind
	target string
}

// The store keeps a link as its kind and then its path.
func (l link) String() string       { return string(l.kind) + l.target }
func storedLink(stored string) link { return link{linkKind(stored[0]), stored[1:]} }

// ownLinks returns the distinct paths that links lead to on this site, as they are stored.
func (c *Crawler) ownLinks(pol *policy, base *url.URL, links []link) (own []string) {
	places := make(map[string]int)
	for _, l := range links {
		u, err := base.Parse(l.target)
		if err != nil {
			continue
		}
		var ok bool
		if l.target, ok = c.ownPath(pol, u); !ok {
			continue
		}
		if i, seen := places[l.target]; seen {
			own[i] = max(own[i], l.String())
		} else if len(own) < maxLinks {
			places[l.target], own = len(own), append(own, l.String())
		}
	}
	return own
}

var markdownLink = regexp.MustCompile(`\]\(<?(https?://[^\s()<>]+)>?\)`)

// linksInMarkdown finds those too that the converter took from elsewhere than an anchor.
func linksInMarkdown(body []byte) (links []link) {
	for _, match := range markdownLink.FindAllSubmatch(body, maxLinks) {
		links = append(links, link{linkUnfollowed, string(match[1])})
	}
	return links
}

// A docsify site is one shell, whose script fetches Markdown files and has their
// links lead to one another.

var docsifyOption = regexp.MustCompile(`\b(basePath|homepage|loadSidebar|loadNavbar)["']?\s*:\s*(?:true|["']([^"']+)["'])`)

// docsifyFiles returns the folder of a shell's files and those that it loads first, or nothing for any other page.
func docsifyFiles(html []byte, shell *url.URL) (folder *url.URL, files []link) {
	_, script, found := bytes.Cut(html, []byte("window.$docsify"))
	if !found {
		return nil, nil
	}
	options := map[string]string{"homepage": "README.md"}
	for _, match := range docsifyOption.FindAllSubmatch(script, -1) {
		name, value := string(match[1]), string(match[2])
		if value == "" {
			value = "_" + strings.ToLower(strings.TrimPrefix(name, "load")) + ".md"
		}
		options[name] = value
	}
	folder, err := shell.Parse(path.Clean(options["basePath"]) + "/")
	if err != nil {
		return nil, nil
	}
	for _, name := range []string{"homepage", "loadSidebar", "loadNavbar"} {
		if file, err := folder.Parse(strings.TrimPrefix(options[name], "/")); err == nil && options[name] != "" {
			files = append(files, link{linkSequel, file.String()})
		}
	}
	return folder, files
}

// docsifyFolder returns the folder of the shell that shows the file at a path, or "".
func docsifyFolder(store *search.Store, file string) string {
	for folder := file; folder != "/"; {
		folder = path.Dir(folder)
		for _, name := range []string{"/", "/index.html", ""} {
			if shell, _ := store.Page(strings.TrimSuffix(folder, "/") + name); shell.Files != "" && strings.HasPrefix(file, shell.Files) {
				return shell.Files
			}
		}
	}
	return ""
}

// docsifyLink returns the file that a link means: links start at the site's folder, and may leave out ".md".
func docsifyLink(folder, href string) string {
	u, err := url.Parse(strings.TrimPrefix(href, "#/"))
	if err != nil || u.Scheme != "" || u.Host != "" || u.Path == "" {
		return href
	}
	file := u.EscapedPath()
	if !strings.HasPrefix(file, ".") {
		file = folder + strings.TrimPrefix(file, "/")
	}
	switch {
	case strings.HasSuffix(file, "/"):
		return file + "README.md"
	case path.Ext(file) == "":
		return file + ".md"
	}
	return file
}
