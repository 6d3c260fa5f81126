package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// shortestSought is the length from which a secret is looked for inside other text. Shorter ones are there by chance.
const shortestSought = 6

// A Mask withholds the secret values of one request: by their place in a Secret, and by their text wherever else they have
// been copied to. Its zero value knows of no copies, and of no Secret but those that say what they are.
type Mask struct {
	// Root is the shape of the request's object, of which a patch or a diff shows only parts.
	Root  Shape
	known map[string]bool
	// keys has true for a map key that was made of a secret value, and false for one of a Secret's own.
	keys map[string]bool
}

// MaskFor knows the Secrets among or inside some objects, which are versions of one.
func MaskFor(objects ...map[string]any) Mask {
	var m Mask
	for _, object := range objects {
		m.Root = max(m.Root, Of(object))
		m.Learn(Public, object)
	}
	return m
}

// Learn notes the secret parts of a value, in base64 and decoded too.
func (m *Mask) Learn(shape Shape, value any) {
	shape = cmp.Or(shape, Of(value))
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			if shape == Data {
				m.setKey(key, false)
			}
			m.Learn(shape.Field(key), field)
		}
	case []any:
		for _, item := range value {
			m.Learn(shape.Any(), item)
		}
	case string:
		if shape != Hidden {
			return
		}
		decoded, err := base64.StdEncoding.DecodeString(value)
		if err == nil {
			m.Add(value)
		}
		m.Add(base64.StdEncoding.EncodeToString([]byte(value)))
		for _, text := range []string{value, string(decoded)} {
			if text = strings.TrimSpace(text); len(text) >= shortestSought {
				m.Add(text)
			}
		}
	}
}

// Add notes a scalar that was made of a secret value.
func (m *Mask) Add(value any) {
	if m.known == nil {
		m.known = map[string]bool{}
	}
	if text := fmt.Sprint(value); text != "" {
		m.known[text] = true
	}
}

// AddKey notes a map key that may have been made of a secret value.
func (m *Mask) AddKey(key string) {
	if _, isNoted := m.keys[key]; !isNoted {
		m.setKey(key, true)
	}
}

func (m *Mask) setKey(key string, hidden bool) {
	if m.keys == nil {
		m.keys = map[string]bool{}
	}
	m.keys[key] = hidden
}

// Key gives a map key as a report may show it.
func (m Mask) Key(key string) string {
	if m.keys[key] {
		return Placeholder
	}
	return key
}

// Path withholds the secret keys in a path.
func (m Mask) Path(path fieldpath.Path) fieldpath.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if key, ok := step.(string); ok {
			path[i] = m.Key(key)
		}
	}
	return path
}

// Empty reports whether the request has no secret value.
func (m Mask) Empty() bool { return m.Root == Public && len(m.known) == 0 }

// Text withholds the known values in a text.
func (m Mask) Text(text string) string {
	if m.known[text] || m.keys[text] {
		return Placeholder
	}
	var found []string
	for value := range maps.Keys(m.known) {
		if len(value) >= shortestSought && strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	// One value may hold another.
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, value := range found {
		text = strings.ReplaceAll(text, value, Placeholder)
	}
	return text
}

// Object gives the request's object, or a patch of it, as a report may show it.
func (m Mask) Object(object map[string]any) map[string]any {
	masked, _ := m.value(m.Root, object)
	return masked.(map[string]any)
}

// Change gives a difference in the request's object as a report may show it.
func (m Mask) Change(change objectdiff.Change) objectdiff.Change {
	shape := m.Root.At(change.Path...)
	old, oldMasked := m.value(shape, change.Old)
	now, nowMasked := m.value(shape, change.New)
	// What replaces a secret value, or is expected in its place, is most likely another.
	if change.Kind == objectdiff.Modified && oldMasked != nowMasked && (old == Placeholder || now == Placeholder) {
		old, _ = m.value(Hidden, old)
		now, _ = m.value(Hidden, now)
	}
	change.Path, change.Old, change.New = m.Path(change.Path), old, now
	return change
}

// value copies only what it changes, since most objects have no secret.
func (m Mask) value(shape Shape, value any) (masked any, changed bool) {
	shape = cmp.Or(shape, Of(value))
	switch original := value.(type) {
	case nil:
		return nil, false
	case map[string]any:
		fields := original
		for key, field := range original {
			if field, differs := m.value(shape.Field(key), field); differs || m.keys[key] {
				if !changed {
					fields, changed = maps.Clone(original), true
				}
				if m.keys[key] { // all such keys become one, which cannot have the value of each
					delete(fields, key)
					key, field = Placeholder, Placeholder
				}
				fields[key] = field
			}
		}
		return fields, changed
	case []any:
		items := original
		for i, item := range original {
			if item, differs := m.value(shape.Any(), item); differs {
				if !changed {
					items, changed = slices.Clone(original), true
				}
				items[i] = item
			}
		}
		return items, changed
	}
	if shape >= Data {
		return Placeholder, true
	}
	if len(m.known) > 0 {
		if text := fmt.Sprint(value); m.Text(text) != text {
			return m.Text(text), true
		}
	}
	return value, false
}
