package selfcheck

import (
	"fmt"
	"strings"
)

// A fix is prose with text to paste in fenced blocks. Only the prose may quote
// the scanned site.

func paste(language, text string) string {
	return "\n\n```" + language + "\n" + strings.TrimSuffix(text, "\n") + "\n```\n\n"
}

// directive returns an agent_ready block holding the lines.
func directive(lines ...string) string {
	return paste("caddyfile", "agent_ready {\n\t"+strings.Join(lines, "\n\t")+"\n}")
}

// manifestLine serves a file of the operator's at path.
func manifestLine(path string) string {
	return fmt.Sprintf("manifest %s /etc/caddy/%s", path, path[strings.LastIndex(path, "/")+1:])
}

// fillIn puts the site's own in place of {origin} and {host}.
func (s site) fillIn(text string) string {
	return strings.NewReplacer("{origin}", s.origin(), "{host}", s.home.Hostname()).Replace(text)
}

// publish is the fix on a site that the module does not serve.
func (s site) publish(how, language, example string) string {
	return how + paste(language, s.fillIn(example))
}

// obstacle is the fix for a file that the module supplies unasked, when the
// evidence shows what is in its way. It returns "" when the file is just not there.
func (s site) obstacle(f finding, path string) string {
	switch {
	case f.cacheHit() != "":
		return fmt.Sprintf("A cache gave this answer (%s), perhaps from before agent_ready was added. Purge %s there.", f.cacheHit(), path)
	case f.cause == Malformed:
		return "The origin's own file wins over the generated one. Mend or remove it, or serve a good one in its place:" + directive(manifestLine(path))
	case f.cause == Unreachable:
		return "The origin's error is passed on. Have it answer 404 there, or serve a file of your own:" + directive(manifestLine(path))
	}
	return ""
}

// supplied is the fix for a file that the module generates for a site with a
// known address. switches names the options that turn it off, if any do.
func (s site) supplied(f finding, path, switches string) string {
	if s.unreadable != "" && f.cause == Absent {
		return "The home page must answer an anonymous visitor first: agent_ready generates nothing for a private site."
	}
	if s.missingURL && f.cause == Absent {
		return "This site block has no host name of its own, so nothing is generated for it. Give it its public address:" + directive("url https://example.com")
	}
	if fix := s.obstacle(f, path); fix != "" {
		return fix
	}
	if switches != "" && s.indexFix != "" {
		return s.indexFix
	}
	if switches != "" {
		return "agent_ready generates this unless it is turned off. Remove " + switches + ". " + reachAdvice(path)
	}
	return "agent_ready generates this. " + reachAdvice(path)
}

func reachAdvice(path string) string {
	return "Requests for " + path + " must reach the directive, so put it at the top level of the site block, with no matcher, and see that no redir or basic_auth takes them first."
}

// generated returns the fix for a file that the module makes unless switches
// turn it off, and that any other site has to publish.
func generated(path, switches, advice, language, example string) func(site, finding) string {
	return func(s site, f finding) string {
		if s.proxied {
			return s.supplied(f, path, switches)
		}
		return s.publish(advice, language, example)
	}
}

// either returns a fix that depends only on whether the module serves the site.
func either(withModule, without string) func(site, finding) string {
	return func(s site, _ finding) string {
		if s.proxied {
			return withModule
		}
		return s.fillIn(without)
	}
}

// ownManifest returns the fix for a JSON document that only the operator can
// write, and should only under the condition.
func ownManifest(condition, path, example string) func(site, finding) string {
	return func(s site, _ finding) string {
		fix := s.publish(condition+" Describe it at "+path+":", "json", example)
		if s.proxied {
			fix += "Serve that file with:" + directive(manifestLine(path))
		}
		return fix
	}
}
