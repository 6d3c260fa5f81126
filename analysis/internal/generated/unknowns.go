package generated

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Unknowns tells which parts of a value's schema are a guess, being in no CRD yet and of a type from elsewhere.
type Unknowns struct {
	// whole is set for the value itself, or its items. names are those of the fields below it.
	whole bool
	names []string
}

// areReadBy may report true of an item of x-kubernetes-validations that reads none.
func (u Unknowns) areReadBy(entry *source.Node) bool {
	text := entry.Get("rule").Str() + entry.Get("messageExpression").Str()
	return u.whole || slices.ContainsFunc(u.names, func(name string) bool {
		return strings.Contains(text, name[:strings.IndexAny(name+"-", "-./")]) // CEL spells these otherwise.
	})
}

// Names lists those of the fields.
func (u Unknowns) Names() []string { return u.names }

// MayName reports whether a name in a rule can be that of such a field.
func (u Unknowns) MayName(name string) bool {
	return u.whole || strings.Contains(name, "__") || slices.Contains(u.names, name)
}
