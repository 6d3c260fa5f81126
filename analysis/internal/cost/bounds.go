package cost

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Place is a node of a CRD's schema.
type Place struct{ Node *source.Node }

// Keyword is the one that bounds the place's size, or "" if none does.
func (p Place) Keyword() string {
	switch p.Node.Get("type").Str() {
	case "array":
		return "maxItems"
	case "object":
		if p.Node.Get("additionalProperties") != nil {
			return "maxProperties"
		}
	case "string":
		if !slices.Contains([]string{"date", "date-time", "duration"}, p.Node.Get("format").Str()) {
			return "maxLength"
		}
	}
	if isIntOrString(p.Node) {
		return "maxLength"
	}
	return ""
}

func isIntOrString(node *source.Node) bool {
	return node.Get("x-kubernetes-int-or-string").Value() == true
}

// Bound is the value of Keyword, if the schema gives it.
func (p Place) Bound() (uint64, bool) {
	bound, ok := p.Node.Get(p.Keyword()).Value().(int64)
	return uint64(max(bound, 0)), ok
}

// String names the place as a field of the resource: "spec.hosts[]".
func (p Place) String() string { return strings.TrimPrefix(schema.PathTo(p.Node), ".") }

// Bound is a size for a place.
type Bound struct {
	Place
	Size uint64
}
