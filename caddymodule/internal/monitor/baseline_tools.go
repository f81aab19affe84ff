package monitor

import (
	"fmt"
	"slices"
	"strings"

	"example.org/agentready/selfcheck"
)

func serverChanges(endpoint string, before, now *selfcheck.Server) (changes []selfcheck.Change) {
	if before.Name != now.Name || before.Version != now.Version {
		changes = append(changes, change(serverChanged, endpoint, false,
			"The server at %s is now %s %s, and was %s %s.", endpoint, now.Name, now.Version, before.Name, before.Version))
	}
	gone := make(map[string]selfcheck.Tool, len(before.Tools))
	for _, tool := range before.Tools {
		gone[tool.Name] = tool
	}
	for _, tool := range now.Tools {
		old, existed := gone[tool.Name]
		delete(gone, tool.Name)
		if !existed {
			changes = append(changes, change(toolAppeared, tool.Name, false, "The tool %s appeared at %s.", tool.Name, endpoint))
		} else if old.Hash != tool.Hash {
			changes = append(changes, toolChange(endpoint, old, tool))
		}
	}
	for _, tool := range before.Tools {
		if _, vanished := gone[tool.Name]; vanished {
			changes = append(changes, change(toolVanished, tool.Name, true, "The tool %s vanished from %s.", tool.Name, endpoint))
		}
	}
	return changes
}

func toolChange(endpoint string, before, now selfcheck.Tool) selfcheck.Change {
	var diff schemaDiff
	diff.compare(before.Input, now.Input, true)
	if before.Output.Rest == "" && now.Output.Rest != "" {
		diff.note(false, "it now describes its result")
	} else {
		diff.compare(before.Output, now.Output, false)
	}
	if len(diff.notes) == 0 {
		return change(toolChanged, now.Name, false, "The tool %s at %s changed its description or annotations.", now.Name, endpoint)
	}
	return change(toolChanged, now.Name, diff.breaks, "The tool %s at %s changed its schema: %s.", now.Name, endpoint, strings.Join(diff.notes, "; "))
}

// A schemaDiff counts as breaking whatever it cannot show to be harmless.
type schemaDiff struct {
	notes  []string
	breaks bool
}

func (d *schemaDiff) note(breaks bool, format string, args ...any) {
	d.notes, d.breaks = append(d.notes, fmt.Sprintf(format, args...)), d.breaks || breaks
}

// compare knows that callers are hurt by more required input, and by less required output.
func (d *schemaDiff) compare(before, now selfcheck.Schema, input bool) {
	noun := "result field"
	if input {
		noun = "parameter"
	}
	for _, field := range now.Fields {
		old, existed := fieldOf(before, field.Name)
		switch {
		case !existed && field.Required && input:
			d.note(true, "the new %s %s is required", noun, field.Name)
		case !existed:
			d.note(false, "the %s %s is new", noun, field.Name)
		case old.Type != field.Type && old.Type != "" && field.Type != "":
			d.note(true, "the %s %s went from %s to %s", noun, field.Name, old.Type, field.Type)
		case old.Hash != field.Hash:
			d.note(true, "the %s %s is defined differently", noun, field.Name)
		case field.Required && !old.Required:
			d.note(input, "the %s %s is now required", noun, field.Name)
		case old.Required && !field.Required:
			d.note(!input, "the %s %s is now optional", noun, field.Name)
		}
	}
	for _, old := range before.Fields {
		if _, remains := fieldOf(now, old.Name); !remains {
			d.note(true, "the %s %s is gone", noun, old.Name)
		}
	}
	if before.Rest != now.Rest {
		d.note(true, "the rules for its %ss differ", noun)
	}
}

func fieldOf(s selfcheck.Schema, name string) (selfcheck.Field, bool) {
	if i := slices.IndexFunc(s.Fields, func(f selfcheck.Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i], true
	}
	return selfcheck.Field{}, false
}
