package search

import (
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// results asks the evaluator what a mutation does to the object, since that is not worked out here.
// The repairs put in, take out and change what a JSON patch is about, and then what the expression reads.
func (s *search) results(mutation term, wanted func(*Example) bool) condition {
	holds := func(d *draft) bool { return s.run(d) != nil && wanted(s.example(s.ctx, d)) }
	return condition{holds, func(d *draft) drafts {
		var ways []drafts
		for _, at := range slices.Concat(d.patchPlaces(mutation, true), d.patchPlaces(mutation, false)) {
			ways = append(ways, first(breadth, s.replaced(d, d.read(at, false))))
		}
		return chain(s.patchable(d, mutation), inTurn(append(ways, s.adjusted(d, mutation, holds, mostSteps))...))
	}}
}

// patchPlaces lists the places in the object that a JSON patch names, or else those that it needs to be there.
func (d *draft) patchPlaces(mutation term, needed bool) (needs []place) {
	operations, _ := asJSON(d.eval(mutation).Val).([]any)
	for _, operation := range operations {
		fields, _ := operation.(map[string]any)
		for _, key := range []string{"path", "from"} {
			text, _ := fields[key].(string)
			pointer, err := fieldpath.ParsePointer(text)
			if err != nil || len(pointer) == 0 {
				continue
			}
			if needed && key == "path" && fields["op"] != "replace" && fields["op"] != "remove" && fields["op"] != "test" {
				pointer = pointer[:len(pointer)-1]
			}
			at := place{objectRoot}
			for _, step := range pointer {
				if index, err := strconv.Atoi(step); err == nil && d.typeAt(at) != nil && d.typeAt(at).Kind == schema.List {
					at = at.Child(index)
				} else {
					at = at.Child(step)
				}
			}
			needs = append(needs, at)
		}
	}
	return needs
}

// patchable gives the object what a JSON patch needs.
func (s *search) patchable(d *draft, mutation term) drafts {
	return each(slices.Values(d.patchPlaces(mutation, true)), func(at place) drafts {
		if _, exists := d.get(at); exists {
			return these()
		}
		return first(1, where(s.replaced(d, d.read(at, false)), func(d *draft) bool { _, exists := d.get(at); return exists }))
	})
}
