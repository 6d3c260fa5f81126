// Package objectdiff compares JSON-like values (maps, slices and scalars), reports where they differ, and patches them.
// No function changes its arguments.
package objectdiff

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// Kind says how a place differs.
type Kind int

// The kinds of change.
const (
	Modified Kind = iota // both sides have a value
	Added                // only the new side has one
	Removed              // only the old side has one
)

// Change is one place where two values differ.
type Change struct {
	Kind     Kind
	Path     fieldpath.Path // list indexes are those of the new side, except for a list item that was removed
	Old, New any
}

// String is one line of a diff, such as `~ spec.replicas: 1 -> 3`.
func (c Change) String() string {
	switch c.Kind {
	case Added:
		return fmt.Sprintf("+ %s: %s", c.Path, Brief(c.New))
	case Removed:
		return fmt.Sprintf("- %s: %s", c.Path, Brief(c.Old))
	default:
		return fmt.Sprintf("~ %s: %s -> %s", c.Path, Brief(c.Old), Brief(c.New))
	}
}

// FitsLine reports whether String shows both values whole.
func (c Change) FitsLine() bool {
	return len(asLine(c.Old)) <= briefLength && len(asLine(c.New)) <= briefLength
}

// Leaves splits a change that adds or removes a whole map or list into one for each scalar or empty value inside.
func (c Change) Leaves() []Change {
	if c.Kind == Modified {
		return []Change{c}
	}
	var leaves []Change
	descend := func(step, value any) {
		part := Change{Kind: Added, Path: c.Path.Child(step), New: value}
		if c.Kind == Removed {
			part = Change{Kind: Removed, Path: part.Path, Old: value}
		}
		leaves = append(leaves, part.Leaves()...)
	}
	whole := c.New
	if c.Kind == Removed {
		whole = c.Old
	}
	switch whole := whole.(type) {
	case map[string]any:
		for _, key := range sortedKeys(whole) {
			descend(key, whole[key])
		}
	case []any:
		for i, item := range whole {
			descend(i, item)
		}
	}
	if leaves == nil {
		return []Change{c}
	}
	return leaves
}

// Diff lists what turns before into after, in order of keys. An item that is inserted into a list is one change,
// however many items it shifts.
func Diff(before, after any) []Change {
	return diff(nil, before, after)
}

func diff(path fieldpath.Path, before, after any) []Change {
	if Equal(before, after) {
		return nil
	}
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			return diffMaps(path, before, after)
		}
	case []any:
		if after, ok := after.([]any); ok {
			return diffLists(path, before, after)
		}
	}
	return []Change{{Modified, path, before, after}}
}

func diffMaps(path fieldpath.Path, before, after map[string]any) []Change {
	var changes []Change
	for _, key := range sortedKeys(before, after) {
		old, had := before[key]
		now, has := after[key]
		switch {
		case !had:
			changes = append(changes, Change{Added, path.Child(key), nil, now})
		case !has:
			changes = append(changes, Change{Removed, path.Child(key), old, nil})
		default:
			changes = append(changes, diff(path.Child(key), old, now)...)
		}
	}
	return changes
}

// alignmentWindow bounds the search for a shifted item, which keeps the time linear in the length of a list.
const alignmentWindow = 32

func diffLists(path fieldpath.Path, before, after []any) []Change {
	var changes []Change
	for i, j := range Align(before, after) {
		switch {
		case i < 0:
			changes = append(changes, Change{Added, path.Child(j), nil, after[j]})
		case j < 0:
			changes = append(changes, Change{Removed, path.Child(i), before[i], nil})
		default:
			changes = append(changes, diff(path.Child(j), before[i], after[j])...)
		}
	}
	return changes
}

// Align pairs the indexes of two lists, in order. An item that one side lacks has -1 there.
func Align(before, after []any) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j, more := 0, 0, true; more && (i < len(before) || j < len(after)); {
			shifted := i < len(before) && j < len(after) && !sameItem(before[i], after[j])
			switch {
			case i == len(before), shifted && comesSoon(before[i], after[j:]):
				more = yield(-1, j)
				j++
			case j == len(after), shifted && comesSoon(after[j], before[i:]):
				more = yield(i, -1)
				i++
			default:
				more = yield(i, j)
				i, j = i+1, j+1
			}
		}
	}
}

// Follow returns where a place in before is in after, once list items have shifted.
func Follow(path fieldpath.Path, before, after any) fieldpath.Path {
	moved := slices.Clone(path)
	for depth, step := range path {
		oldItems, _ := before.([]any)
		newItems, _ := after.([]any)
		for i, j := range Align(oldItems, newItems) {
			if step == i && j >= 0 {
				moved[depth] = j
			}
		}
		before, _ = fieldpath.Path{step}.Pointer().Lookup(before)
		after, _ = fieldpath.Path{moved[depth]}.Pointer().Lookup(after)
	}
	return moved
}

func comesSoon(item any, list []any) bool {
	return slices.ContainsFunc(list[:min(len(list), alignmentWindow)], func(other any) bool { return sameItem(item, other) })
}

// sameItem reports whether two list items stand for one thing. Most Kubernetes lists are keyed by name.
func sameItem(a, b any) bool {
	name := fieldpath.Pointer{"name"}
	nameA, hasA := name.Lookup(a)
	nameB, hasB := name.Lookup(b)
	if hasA && hasB {
		return Equal(nameA, nameB)
	}
	return Equal(a, b)
}

// Subset lists where whole lacks something of part, with part as the old side. A map may have further keys, and a null
// also matches an absent key. A list must have as many items, which are compared in order and again as parts.
func Subset(part, whole any) []Change {
	return Diff(part, Project(whole, part))
}

// Project returns value without the keys that shape does not mention.
func Project(value, shape any) any {
	switch shape := shape.(type) {
	case map[string]any:
		fields, ok := value.(map[string]any)
		if !ok {
			return value
		}
		kept := make(map[string]any, len(shape))
		for key, wanted := range shape {
			if field, has := fields[key]; has || wanted == nil {
				kept[key] = Project(field, wanted)
			}
		}
		return kept
	case []any:
		items, ok := value.([]any)
		if !ok {
			return value
		}
		kept := slices.Clone(items)
		for i, item := range items {
			// An item that has moved is trimmed like its namesake, so that only the move is reported.
			match := i
			if len(shape) != len(items) {
				if namesake := slices.IndexFunc(shape, func(wanted any) bool { return sameItem(wanted, item) }); namesake >= 0 {
					match = namesake
				}
			}
			if match < len(shape) {
				kept[i] = Project(item, shape[match])
			}
		}
		return kept
	}
	return value
}

// Equal reports whether two values are the same JSON. 1 and 1.0 are.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case int64:
		if b, ok := b.(float64); ok {
			return float64(a) == b
		}
	case float64:
		if b, ok := b.(int64); ok {
			return a == float64(b)
		}
	}
	return a == b
}

const briefLength = 160

// Brief is value as one line of JSON, cut short if it is long.
func Brief(value any) string {
	line := asLine(value)
	if len(line) > briefLength {
		return string(line[:briefLength]) + "…"
	}
	return string(line)
}

func asLine(value any) []rune {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return []rune(fmt.Sprint(value)) // NaN and the infinities, which YAML has and JSON lacks
	}
	return []rune(strings.TrimSuffix(text.String(), "\n"))
}

func sortedKeys(objects ...map[string]any) []string {
	var keys []string
	for _, object := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
