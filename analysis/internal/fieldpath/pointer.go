package fieldpath

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Pointer is a parsed RFC 6901 JSON pointer. Unlike in a Path, a step may stand for a key or for an index.
type Pointer []string

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// Escape spells a key as a step of a JSON pointer.
func Escape(key string) string { return escaper.Replace(key) }

// Unescape gives the key that a step of a JSON pointer stands for.
func Unescape(step string) string { return unescaper.Replace(step) }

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
		steps[i] = Unescape(step)
	}
	return steps, nil
}

// String spells the pointer as RFC 6901 does.
func (p Pointer) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString("/" + Escape(step))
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
