package generated

import (
	"fmt"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An author changes a node of an overlay by writing markers.
type author struct{ *schema }

// Set changes the marker that gives a keyword, if there is one: a second would put both in an allOf, where no estimate sees them.
func (a author) Set(keyword string, value any) source.Change {
	if given := a.markersOf(keyword); given != nil {
		if last := given[len(given)-1]; last.Value != nil {
			return source.Change{File: last.File, Edits: []source.Edit{{Span: last.Value.Span, Text: fmt.Sprint(value)}}}
		}
	} else if a.bounds.decl != nil {
		return a.bounds.decl.Add(a.Spell(keyword, value))
	}
	return source.Change{}
}

func (a author) Spell(keyword string, value any) string {
	if given := a.markersOf(keyword); given != nil {
		return marker.Spell(keyword, value, given[len(given)-1].OnItems)
	} else if a.bounds.decl == nil {
		return fmt.Sprintf("%s: %v", keyword, value)
	}
	return marker.Spell(keyword, value, a.bounds.onItems)
}

func (a author) Append(keyword string, item any) source.Change {
	if entry, isRule := item.(source.Ordered); isRule && a.home != nil {
		return a.home.Add(marker.SpellRule(entry, false))
	}
	for _, property := range a.properties {
		if keyword == "required" && item == property.field.JSON {
			return property.field.MakeRequired()
		}
	}
	return source.Change{}
}
