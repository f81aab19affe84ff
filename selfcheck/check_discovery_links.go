package selfcheck

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.org/agentready/internal/robots"
	"example.org/agentready/selfcheck/internal/fetch"
)

const (
	// maxSkillFiles bounds the downloads for an index of many skills.
	maxSkillFiles = 10
	// maxPreferences is several times the keys that a signal can have.
	maxPreferences = 16
)

var discoveryLinks = rule{
	id: "discovery-links", group: groupFind, title: "What is advertised is true", effort: effortFile, proxiedEffort: effortFile,
	source: "this scanner's own rule",
	run:    judged(gatherDiscovery, judgeDiscoveryLinks),
	fix:    either(mendLinks+" Look at your link, api and manifest lines and at the origin's own files and headers; a cache may also hold an older copy.", mendLinks),
}

const mendLinks = "Remove or correct what is out of date: each advertised address must answer, each digest must be the SHA-256 of the bytes served, and signals must agree."

type discoveryEvidence struct {
	// manifests are those whose links are tried.
	manifests []document
	tried     []document
	skills    []skillFile
	robots    robotsFile
	// variants are the home page's, whose headers may carry a signal.
	variants []*fetch.Response
}

type skillFile struct {
	skill
	document
}

func gatherDiscovery(s *scan) discoveryEvidence {
	e := discoveryEvidence{robots: s.robots(), variants: []*fetch.Response{s.home, s.negotiation().forAgents()}}
	var advertised []*url.URL
	for _, l := range linksOf(s.home) {
		if slices.ContainsFunc(l.Rels, isDiscoveryRelation) {
			advertised = append(advertised, fetch.Resolve(s.home.URL, l.Target))
		}
	}
	for _, l := range s.page.HeadLinks {
		// A page's other alternates are feeds and translations.
		if slices.ContainsFunc(l.Rels, isDiscoveryRelation) && (!slices.Contains(l.Rels, "alternate") || l.Type == "text/markdown") {
			advertised = append(advertised, l.URL)
		}
	}
	for _, line := range e.robots.file.Lines {
		key, value, _ := strings.Cut(line.Text, ":")
		if strings.EqualFold(strings.TrimSpace(key), "agentmap") {
			advertised = append(advertised, fetch.Resolve(e.robots.Asked, value))
		}
	}
	// An anchor or item is an API's base address, which need not answer itself.
	advertised = append(advertised, catalogLinks(s.document(apiCatalogPath), "service-desc", "service-doc", "service-meta", "status", "api-catalog")...)
	for _, artifact := range cataloguedIn(s.document(aiCatalogPath)) {
		advertised = append(advertised, artifact.url)
	}
	e.manifests = s.documents(slices.Concat([]string{apiCatalogPath, aiCatalogPath}, skillsPaths)...)
	e.skills = s.skillFiles()
	e.tried = s.try(advertised)
	for i, doc := range e.tried {
		// A page can stand for a text that is advertised, but not for data.
		e.tried[i].ownPage = doc.ownPage && slices.Contains([]string{".md", ".txt"}, path.Ext(doc.Asked.Path))
	}
	return e
}

func isDiscoveryRelation(rel string) bool {
	return rel == "ai-catalog" || rel == "ard" || slices.Contains(agentRelations, rel)
}

func (s *scan) skillFiles() []skillFile {
	for _, doc := range s.documents(skillsPaths...) {
		var index skillsIndex
		if doc.decode(&index); len(index.Skills) == 0 {
			continue
		}
		address := func(entry skill) *url.URL {
			if entry.URL == "" && len(entry.Files) > 0 {
				return fetch.Resolve(doc.URL, "./"+entry.Name+"/SKILL.md")
			}
			return fetch.Resolve(doc.URL, entry.URL)
		}
		here := slices.DeleteFunc(index.Skills, func(entry skill) bool { return !s.site.owns(address(entry)) })
		return each(spread(here, maxSkillFiles), func(entry skill) skillFile { return skillFile{entry, s.documentAt(address(entry))} })
	}
	return nil
}

func judgeDiscoveryLinks(_ site, e discoveryEvidence) finding {
	var f finding
	var faults []string
	tried := slices.Clone(e.tried)
	for _, file := range e.skills {
		if !slices.ContainsFunc(tried, func(doc document) bool { return doc.Response == file.Response }) {
			tried = append(tried, file.document)
		}
		if _, ok := file.exists(); !ok || file.Truncated || file.Digest == "" {
			continue
		}
		if digest := fmt.Sprintf("sha256:%x", sha256.Sum256(file.Body)); digest != file.Digest {
			faults = append(faults, "The digest of the skill "+clip(file.Name)+" is not that of its file, so installers drop it.")
			f.observe("Digest of "+file.name(), digest)
		}
	}
	if broken := f.noteLinks(tried); len(broken) > 0 {
		faults = slices.Insert(faults, 0, "Advertised, but not there: "+list(broken)+".")
	}
	if conflicts := signalConflicts(e); len(conflicts) > 0 {
		faults = append(faults, conflicts...)
		f = f.from(e.robots.Response).from(e.variants...)
	}
	switch trouble, unknown := unseen(e.manifests); {
	case len(faults) > 0:
		f.status, f.cause, f.summary = Fail, Malformed, strings.Join(first(faults, maxListed), " ")
	case unknown:
		return trouble
	case len(tried) == 0:
		return notApplicable("Nothing on this origin is advertised to agents.")
	default:
		f.status, f.summary = Pass, "Of the addresses in Link headers and manifests, "+triedSummary(tried)
		f = f.from(mapped(tried, func(doc document) *fetch.Response { return doc.Response })...)
	}
	return f
}

func signalConflicts(e discoveryEvidence) []string {
	var conflicts []string
	for _, resp := range e.variants {
		inFile := robots.SignalAt(e.robots.file.For("*").Signals, e.variants[0].URL.EscapedPath())
		for _, header := range first(robots.ParseSignal(strings.Join(resp.Header.Values("Content-Signal"), ",")).Preferences, maxPreferences) {
			for _, stated := range inFile.Preferences {
				if stated.Key == header.Key && stated.Value != header.Value {
					conflicts = append(conflicts, fmt.Sprintf("robots.txt says %s, but the home page's Content-Signal header says %s.",
						clip(stated.Key+"="+stated.Value), clip(header.Key+"="+header.Value)))
				}
			}
		}
	}
	return distinct(conflicts)
}
