// Package fieldpath names a part of a JSON-like value: as a list of steps, as text, and as a JSON pointer.
package fieldpath

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Path leads to a part of a value. Each step is a map key (string) or a list index (int).
type Path []any

// Child is the path one step further. It shares no memory that a sibling could overwrite.
func (p Path) Child(step any) Path { return append(slices.Clip(p), step) }

// Pointer returns the JSON pointer to the same place.
func (p Path) Pointer() Pointer {
	pointer := make(Pointer, len(p))
	for i, step := range p {
		pointer[i] = fmt.Sprint(step)
	}
	return pointer
}

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`) })

// String spells the path for a reader: spec.containers[0].image, metadata.labels["example.com/team"].
func (p Path) String() string {
	if len(p) == 0 {
		return "the object"
	}
	return p.spell(plainKey().MatchString, "[%#v]")
}

// AsServer spells the path as the API server's errors do: metadata.labels[example.com/team].
func (p Path) AsServer() string {
	return p.spell(func(key string) bool { return !strings.ContainsAny(key, "./[") }, "[%v]")
}

func (p Path) spell(followsDot func(key string) bool, bracketed string) string {
	var text strings.Builder
	text.Grow(16 * len(p))
	for _, step := range p {
		if key, isKey := step.(string); isKey && followsDot(key) {
			text.WriteByte('.')
			text.WriteString(key)
		} else {
			fmt.Fprintf(&text, bracketed, step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
