package marker

import (
	"fmt"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Spell writes the marker that gives a keyword a number, for a value or for its items.
func Spell(keyword string, value any, onItems bool) string {
	return fmt.Sprintf("+%s%s%s=%v", prefix(onItems), strings.ToUpper(keyword[:1]), keyword[1:], value)
}

// SpellRule writes the marker for an item of x-kubernetes-validations whose values are text.
func SpellRule(entry source.Ordered, onItems bool) string {
	var arguments []string
	for _, field := range entry {
		arguments = append(arguments, field.Key+"="+quote(fmt.Sprint(field.Value)))
	}
	return "+" + prefix(onItems) + "XValidation:" + strings.Join(arguments, ",")
}

func prefix(onItems bool) string {
	if onItems {
		return items
	}
	return validation
}

// Add puts a marker on the line above the declaration. It gives no edit for one that shares its line.
func (d *Decl) Add(marker string) source.Change {
	file := d.File.Source
	line := file.LineAround(d.start)
	indent := file.Text[line.Start:d.start]
	if strings.TrimSpace(indent) != "" {
		return source.Change{}
	}
	return source.Change{File: file, Edits: []source.Edit{source.Insertion(line.Start, indent+"// "+marker+file.Newline())}}
}

// MakeRequired rewrites the markers that say that a field is optional, or else adds one. The spelling is one that every version knows.
func (d *Decl) MakeRequired() source.Change {
	const required = "+" + validation + "Required"
	change := source.Change{File: d.File.Source}
	for _, m := range d.Markers {
		if m.Keyword == Optional {
			change.Edits = append(change.Edits, source.Edit{Span: m.Span, Text: required})
		}
	}
	if change.Edits == nil {
		return d.Add(required)
	}
	return change
}
