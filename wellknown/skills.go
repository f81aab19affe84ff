package wellknown

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"example.org/agentready/internal/urlpath"
	"example.org/agentready/wellknown/internal/format"
	"example.org/agentready/wellknown/internal/skilldir"
)

// Skill is an Agent Skill that is ready to serve. It comes from LoadSkills.
type Skill struct {
	name, description string
	archive           bool
	document          *Document
}

// LoadSkills reads and checks the skills in dir: one in each subfolder, or
// one if dir itself holds a SKILL.md. A skill with more files than its
// SKILL.md is served as an archive, without those whose names start with a dot.
func LoadSkills(dir string) ([]Skill, error) {
	packed, err := skilldir.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	skills := make([]Skill, len(packed))
	for i, p := range packed {
		mediaType := format.Markdown
		if p.Archive {
			mediaType = format.Gzip
		}
		skills[i] = Skill{name: p.Name, description: p.Description, archive: p.Archive, document: newDocument(mediaType, p.Body, longLife)}
	}
	return skills, nil
}

func (s Skill) path() string {
	if s.archive {
		return urlpath.SkillsFolder + s.name + ".tar.gz"
	}
	return urlpath.SkillsFolder + s.name + "/SKILL.md"
}

type skillsIndex struct {
	Schema string       `json:"$schema"`
	Skills []skillEntry `json:"skills"`
}

type skillEntry struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Digest      string `json:"digest"`
}

// addSkills publishes the skills and their index, and returns those published.
func (g *generator) addSkills() []Skill {
	if g.Taken[urlpath.SkillsIndex] {
		return nil
	}
	skills := slices.Clone(g.Skills)
	if ours, ok := g.readingSkill(); ok && !slices.ContainsFunc(skills, func(s Skill) bool { return s.name == ours.name }) {
		skills = append(skills, ours)
	}
	// Another file at a skill's path would not have its digest.
	skills = slices.DeleteFunc(skills, func(s Skill) bool { return s.document == nil || g.Taken[s.path()] })
	index := skillsIndex{Schema: format.SkillsIndexSchema}
	for _, skill := range skills {
		entry := skillEntry{
			Name: skill.name, Type: "skill-md", Description: skill.description, URL: g.url(skill.path()),
			Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(skill.document.body)),
		}
		if skill.archive {
			entry.Type = "archive"
		}
		index.Skills = append(index.Skills, entry)
		g.add(skill.path(), skill.document)
	}
	if len(skills) > 0 {
		g.addJSON(urlpath.SkillsIndex, format.JSON, index)
	}
	return skills
}
