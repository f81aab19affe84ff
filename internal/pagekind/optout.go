package pagekind

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.org/agentready/internal/httpfield"
	"example.org/agentready/internal/product"
)

// Limits on what a page can put into a header, since proxies limit its size.
const (
	maxDirectives = 16
	maxPolicy     = 256
)

const everyRobot = ""

// OptOuts are a page's limits on its use. All their text is safe in a header.
type OptOuts struct {
	// Directives are those of robots meta tags and X-Robots-Tag that limit something.
	Directives []Directive
	// Reserved and Policy are TDMRep's tdm-reservation and tdm-policy.
	Reserved bool
	Policy   string
}

// A Directive is a rule such as noarchive or max-snippet:50.
type Directive struct {
	// Robot is in lower case, and empty for all robots.
	Robot, Rule string
}

var (
	plainRules = setOf("noindex nofollow noarchive nocache nosnippet noimageindex notranslate noai noimageai noml")
	// valuedRule leaves out the values that allow everything, -1 and large.
	valuedRule = regexp.MustCompile(`^(max-(snippet|video-preview):\d{1,6}|max-image-preview:(none|standard)|unavailable_after:[\w :+./-]{6,40})$`)
	// ruleToken finds a rule with a value, a robot's name with its colon, or a word.
	ruleToken = regexp.MustCompile(`unavailable_after\s*:\s*(?:[a-z]+,)?[^,;]*|max-[a-z-]+\s*:\s*[\w-]*|[\w*-]+(?:\s*:)?`)
	robotName = regexp.MustCompile(`^[a-z][a-z0-9_-]{1,39}$`)
	robotWord = regexp.MustCompile(`bot($|[_-])|spider|crawler|^(slurp|yandex|teoma|google|google-extended|anthropic-ai)$|gpt-user$|^(claude|perplexity)-|externalagent$`)
)

// isRobotName tells a meta tag for one robot from others, whose content may be "none" too.
func isRobotName(name string) bool { return name == product.Name || robotWord.MatchString(name) }

// addDirectives reads a list such as "noindex, otherbot: nofollow", in which a
// name applies to the rules after it.
func (t *Traits) addDirectives(robot, list string) {
	const longestList = 4096
	for _, token := range ruleToken.FindAllString(strings.ToLower(list[:min(len(list), longestList)]), -1) {
		name, value, hasColon := strings.Cut(token, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case name == "none":
			t.addDirective(robot, "noindex")
			t.addDirective(robot, "nofollow")
		case plainRules[name]:
			t.addDirective(robot, name)
		case name == "unavailable_after", strings.HasPrefix(name, "max-"):
			if _, date, hasWeekday := strings.Cut(value, ","); hasWeekday {
				value = strings.TrimSpace(date)
			}
			if name == "unavailable_after" {
				value = " " + strings.ToUpper(value) // for the T and Z of ISO 8601
			}
			if rule := name + ":" + value; valuedRule.MatchString(rule) {
				t.addDirective(robot, rule)
			}
		case hasColon && (name == "*" || name == "robots"):
			robot = everyRobot
		case hasColon:
			robot = name
		}
	}
}

func (t *Traits) addDirective(robot, rule string) {
	if robot == everyRobot || robot == product.Name {
		t.NoIndex = t.NoIndex || rule == "noindex"
		t.NoFollow = t.NoFollow || rule == "nofollow"
		t.NoSnippet = t.NoSnippet || rule == "nosnippet" || rule == "max-snippet:0"
	}
	o, d := &t.OptOuts, Directive{robot, rule}
	// The plain rules for all robots are few, and always have room.
	room := len(o.Directives) < maxDirectives || robot == everyRobot && plainRules[rule]
	if room && (robot == everyRobot || robotName.MatchString(robot)) && !slices.Contains(o.Directives, d) {
		o.Directives = append(o.Directives, d)
	}
}

func (o *OptOuts) setPolicy(address string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "" {
		return
	}
	address = u.String()
	if len(address) <= maxPolicy && !strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' }) {
		o.Policy = address
	}
}

// AddTo states the opt-outs in a header, beside those that it has.
func (o OptOuts) AddTo(header http.Header) {
	var robots []string
	for _, d := range o.Directives {
		if !slices.Contains(robots, d.Robot) {
			robots = append(robots, d.Robot)
		}
	}
	for _, robot := range robots {
		var rules []string
		for _, d := range o.Directives {
			if d.Robot == robot {
				rules = append(rules, d.Rule)
			}
		}
		switch line, lines := strings.Join(rules, ", "), header["X-Robots-Tag"]; {
		case robot != everyRobot:
			header["X-Robots-Tag"] = append(slices.Clip(lines), robot+": "+line)
		case len(lines) == 0 || lines[0] != line:
			// First, or a proxy that joins the lines would put it under a robot's name.
			header["X-Robots-Tag"] = append([]string{line}, lines...)
		}
	}
	if o.Reserved {
		header.Set("Tdm-Reservation", "1")
	}
	if o.Policy != "" {
		header.Set("Tdm-Policy", o.Policy)
	}
}

// Narrow returns a Content-Signal value without the permissions that the page takes back.
func (o OptOuts) Narrow(signal string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(httpfield.Members([]string{signal})), func(member string) bool {
		use, allowed := strings.CutSuffix(member, "=yes")
		return allowed && o.Refuses(use)
	}), ", ")
}

// Refuses reports whether the page denies any robot a use, named as in Content-Signal.
func (o OptOuts) Refuses(use string) bool {
	return o.Reserved && use != "search" || slices.ContainsFunc(o.Directives, func(d Directive) bool { return refusedBy[use][d.Rule] })
}

// refusedBy follows Google, which keeps nosnippet pages out of its AI answers,
// and Bing, which keeps noarchive pages out of its answers and its training.
var refusedBy = map[string]set{
	"search":   setOf("noindex"),
	"ai-input": setOf("noai nosnippet max-snippet:0 noarchive"),
	"ai-train": setOf("noai noml noarchive"),
}
