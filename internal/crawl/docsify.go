package crawl

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"strings"

	"example.org/agentready/internal/search"
)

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

// withDocsify gives a docsify shell, or one of its files, the links that a browser would find there.
func (c *Crawler) withDocsify(pol *policy, m markup, html []byte, f *finding) markup {
	if !f.page.File {
		if folder, files := docsifyFiles(html, f.address); folder != nil && (f.doc == nil || f.doc.Shell || len(f.doc.Body) < shortPage) {
			f.page.Files, _ = c.ownPath(pol, folder)
			m.links = append(m.links, files...)
		}
	} else if folder := docsifyFolder(c.cfg.Store, f.page.Path); folder != "" {
		for i := range m.links {
			m.links[i].target = docsifyLink(folder, m.links[i].target)
		}
		if strings.HasPrefix(path.Base(f.page.Path), "_") && f.page.Listed() {
			f.skip(Navigation)
		}
	}
	return m
}
