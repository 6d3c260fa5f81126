package search

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// Descriptions say what the request is, such as "a Deployment with replicas 6". The shortest comes first.
func (e *Example) Descriptions() (descriptions []string) {
	operation, subresource, kind, _ := e.Sort()
	subject := diag.Indefinite(kind)
	if e.draft == e.Base.draft && e.Title == "" {
		subject = "a minimal " + kind
	}
	switch {
	case subresource != "":
		subject = "the " + subresource + " of " + subject
	case operation == string(admission.Update):
		subject = "an update of " + subject
	case operation == string(admission.Delete):
		subject = "the deletion of " + subject
	}
	if e.Title != "" {
		return []string{subject + " " + e.Title}
	}
	const fewest, most = 2, 4
	for _, whole := range []bool{false, true} {
		facts, main := e.facts(whole)
		for n := min(fewest, main); n <= min(most, len(facts)); n++ {
			descriptions = append(descriptions, strings.TrimSuffix(subject+" with "+diag.Enumerate(facts[:n]), " with "))
		}
	}
	return descriptions
}

// facts says in a few words each what sets it apart from its baseline: "replicas 6", "no hostname". What its rule reads last
// comes first. The first few are its main ones, and the rest tell what the new parts lack. With whole, fields are named by their paths.
func (e *Example) facts(whole bool) (facts []string, main int) {
	for _, granted := range slices.Concat(e.grants, e.Base.grants) {
		if isNew := slices.Contains(e.grants, granted); isNew != slices.Contains(e.Base.grants, granted) {
			right := map[bool]string{true: "the", false: "no"}[isNew]
			facts = append(facts, fmt.Sprintf("%s right to %s %s%s", right, granted.Verb, granted.Resource, granted.Path))
		}
	}
	changed, lacking := e.tellingPlaces()
	for i, at := range slices.Concat(changed, lacking) {
		if fact := e.describe(at, whole); !slices.Contains(facts, fact) {
			facts = append(facts, fact)
		}
		if i < len(changed) {
			main = len(facts)
		}
	}
	return facts, max(main, min(len(facts), 1))
}

// tellingPlaces lists what the rule reads and the baseline has otherwise, or if there is none of that, all that was edited.
func (e *Example) tellingPlaces() (changed, lacking []place) {
	g, base := e.generator, e.Base.draft
	var read []place
	if e.rule.Node != nil {
		g.evaluations, g.onRead = 0, func(at place) { read = append(read, at) }
		(&draft{seed: e.seed, roots: e.roots, grants: e.grants}).eval(e.rule) // with nothing recalled
		g.onRead = nil
	}
	differs := func(at place) bool {
		if at[0] == oldRoot && e.roots[objectRoot] != nil { // An old value matters where it is not the new one.
			return !e.read(at, false).sameAs(e.read(append(place{objectRoot}, at[1:]...), false))
		}
		return !e.read(at, false).sameAs(base.read(at, false))
	}
	isNew := func(at place) bool { _, existed := base.get(at); _, exists := e.get(at); return exists && !existed }
	read = slices.DeleteFunc(read, func(at place) bool {
		_, exists := e.get(at)
		return len(at) < 2 || !differs(at) && (exists || !isNew(at[:len(at)-1]))
	})
	for _, at := range slices.Backward(read) {
		isBelow := func(other place) bool { return len(other) > len(at) && startsWith(other, at) }
		isSame := func(other place) bool { return slices.Equal(other, at) }
		switch {
		case slices.ContainsFunc(read, isBelow) || slices.ContainsFunc(slices.Concat(changed, lacking), isSame):
		case differs(at):
			changed = append(changed, at)
		default:
			lacking = append(lacking, at)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.roots)) {
		if before := base.root(name); len(read)+len(changed) == 0 && before != nil {
			for _, change := range objectdiff.Diff(before.written, e.roots[name].written) {
				for _, leaf := range change.Leaves() {
					changed = append(changed, append(place{name}, leaf.Path...))
				}
			}
		}
	}
	if len(read) > 0 {
		changed, lacking = e.byLastItem(read[len(read)-1], changed, lacking)
	}
	return e.narrowed(changed), lacking
}

// byLastItem puts first the new item at which a loop ended, since the ones before it did not decide.
func (e *Example) byLastItem(last place, changed, lacking []place) (first, rest []place) {
	end := slices.IndexFunc(last, func(step any) bool { index, isItem := step.(int); return isItem && index > 0 })
	item := last[:end+1]
	isInside := func(at place) bool { return startsWith(at, item) }
	if end < 0 || slices.ContainsFunc(changed, isInside) {
		return changed, lacking
	}
	written, _ := lookup(e.root(item[0].(string)).written, item[1:])
	fields, _ := written.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isObject(fields[key]) {
			first = append(first, item.Child(key))
		}
	}
	if i := slices.IndexFunc(lacking, isInside); first == nil && i >= 0 {
		first = lacking[i : i+1]
	}
	for _, at := range changed {
		if len(first) > 0 && startsWith(at, item[:end]) {
			rest = append(rest, at)
		} else {
			first = append(slices.Clip(first), at)
		}
	}
	return first, append(rest, lacking...)
}

// narrowed puts in the place of an object that was there before the parts of it that differ.
func (e *Example) narrowed(places []place) (parts []place) {
	for _, at := range places {
		now, _ := e.get(at)
		before, _ := e.Base.get(at)
		if at[0] == oldRoot && e.roots[objectRoot] != nil {
			before, _ = e.get(append(place{objectRoot}, at[1:]...))
		}
		if !isObject(now) || !isObject(before) {
			parts = append(parts, at)
			continue
		}
		for _, change := range objectdiff.Diff(before.(map[string]any), now.(map[string]any)) {
			parts = append(parts, slices.Concat(at, change.Path))
		}
	}
	return parts
}

func (e *Example) describe(at place, whole bool) string {
	const longest, longestText = 40, 70
	name := e.nameOf(at, whole)
	found, exists := e.get(at)
	items, isList := found.([]any)
	text, isText := found.(string)
	switch {
	case !exists:
		return "no " + strings.TrimPrefix(name, "the ")
	case isObject(found):
		return name
	case isList && len(items) == 0:
		return "empty " + name
	case isList && (isObject(items[0]) || len(fmt.Sprint(items)) > longest):
		return fmt.Sprintf("%s of length %d", name, len(items))
	case len(text) > longestText || len(text) > longest && isPadded(text):
		return fmt.Sprintf("%s of length %d", name, len(text))
	case isText && (text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) })):
		return name + " " + strconv.Quote(text)
	}
	return fmt.Sprint(name, " ", found)
}

// isPadded reports whether a text was made long by repeating a character.
func isPadded(text string) bool {
	const run = 12
	return strings.ContainsFunc(text, func(r rune) bool { return strings.Contains(text, strings.Repeat(string(r), run)) })
}

// vagueNames say little without that of their holder.
var vagueNames = []string{"type", "name", "path", "value", "add", "drop"}

// nameOf keeps a field's name and the list that it is in, unless the whole path is wanted.
func (e *Example) nameOf(at place, whole bool) string {
	steps := at[1:]
	isItem := func(step any) bool { _, is := step.(int); return is }
	if !whole {
		own := len(steps) - 1
		if isItem(steps[own]) {
			own--
		}
		if own > 0 && !isItem(steps[own-1]) && e.needsHolder(at[:own+2]) {
			own--
		}
		list := place{}
		for i, step := range steps[:own] {
			if isItem(step) {
				list = steps[max(i-1, 0) : i+1]
			}
		}
		steps = slices.Concat(list, steps[own:])
	}
	prefixes := map[any]string{objectRoot: "", parentRoot: "", requestRoot: "", oldRoot: "old ", namespaceRoot: "the namespace "}
	if prefix, known := prefixes[at[0]]; known {
		return prefix + steps.String()
	}
	return "the param " + steps.String()
}

// needsHolder reports whether the last step of a place is a map's key, says little, or could be taken for a field further up.
func (e *Example) needsHolder(at place) bool {
	name, _ := at[len(at)-1].(string)
	holder := e.typeAt(at[:len(at)-1])
	if holder == nil || holder.Kind == schema.Map || slices.Contains(vagueNames, name) {
		return holder != nil || slices.Contains(vagueNames, name)
	}
	return holder.Parent.Property(name) != nil
}
