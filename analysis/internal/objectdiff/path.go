// Package objectdiff compares JSON-like values (maps, slices and scalars) and reports where they differ, by path.
// No function changes its arguments.
package objectdiff

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Path leads to a part of a value. Each step is a map key (string) or a list index (int).
type Path []any

// Pointer is a parsed RFC 6901 JSON pointer. Unlike in a Path, a step may stand for a key or for an index.
type Pointer []string

var (
	escaper   = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("~", "~0", "/", "~1") })
	unescaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("~1", "/", "~0", "~") })
	plainKey  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`) })
)

// ParsePointer parses text such as /metadata/labels/example.com~1team. The empty text is the whole value.
func ParsePointer(text string) (Pointer, error) {
	if text == "" {
		return Pointer{}, nil
	}
	if text[0] != '/' {
		return nil, fmt.Errorf("%q is not a JSON pointer: start each step with a slash, as in /spec/replicas", text)
	}
	if strings.Count(text, "~") != strings.Count(text, "~0")+strings.Count(text, "~1") {
		return nil, fmt.Errorf("%q is not a JSON pointer: write ~0 for a tilde and ~1 for a slash inside a key", text)
	}
	steps := strings.Split(text[1:], "/")
	for i, step := range steps {
		steps[i] = unescaper().Replace(step)
	}
	return steps, nil
}

// String spells the pointer as RFC 6901 does.
func (p Pointer) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString("/" + escaper().Replace(step))
	}
	return text.String()
}

// Covers reports whether path is the place that p points to, or lies under it.
func (p Pointer) Covers(path Path) bool {
	return len(p) <= len(path) && slices.Equal(p, path[:len(p)].Pointer())
}

// Lookup returns the part of value that p points to.
func (p Pointer) Lookup(value any) (part any, found bool) {
	_, part, found = p.Resolve(value)
	return part, found
}

// Resolve is Lookup, and also gives the way there, which tells keys from indexes.
func (p Pointer) Resolve(value any) (path Path, part any, found bool) {
	for _, step := range p {
		switch parent := value.(type) {
		case map[string]any:
			if value, found = parent[step]; !found {
				return nil, nil, false
			}
			path = append(path, step)
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil, nil, false
			}
			path, value = append(path, index), parent[index]
		default:
			return nil, nil, false
		}
	}
	return path, value, true
}

// Pointer returns the JSON pointer to the same place.
func (p Path) Pointer() Pointer {
	pointer := make(Pointer, len(p))
	for i, step := range p {
		pointer[i] = fmt.Sprint(step)
	}
	return pointer
}

// String spells the path for a reader: spec.containers[0].image, metadata.labels["example.com/team"].
func (p Path) String() string {
	if len(p) == 0 {
		return "the object"
	}
	var text strings.Builder
	for _, step := range p {
		if key, isKey := step.(string); isKey && plainKey().MatchString(key) {
			text.WriteString("." + key)
		} else {
			fmt.Fprintf(&text, "[%#v]", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (p Path) child(step any) Path {
	return append(slices.Clip(p), step)
}
