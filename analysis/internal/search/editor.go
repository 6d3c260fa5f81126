package search

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// An Editor changes a stored object, for a host whose expressions read that alone. No request is sent, so its caller
// is the one to confirm what it proposes. It leaves the object's name and namespace alone.
type Editor struct{ seed *seed }

// NewEditor takes a cluster that can store objects of a kind, and their type, which may be nil.
func NewEditor(cluster *admission.Cluster, kind schema.GVK, typ *schema.Type) *Editor {
	return &Editor{&seed{
		Resource: &schema.Resource{Kind: kind}, owner: kind, name: sample.Name, types: map[string]*schema.Type{objectRoot: typ},
		generator: New(cluster, ""), subject: &Subject{},
	}}
}

func (e *Editor) draft(object map[string]any) *draft {
	return &draft{seed: e.seed, roots: map[string]*root{objectRoot: newRoot(object)}}
}

// Find edits an object until it meets an aim while some other expressions are true, and accept agrees. It gives nil if it cannot.
func (e *Editor) Find(ctx context.Context, from map[string]any, aim Aim, holding []policy.Expression,
	accept func(map[string]any) bool) map[string]any {
	const mostEdits = 12
	s, start, in := e.begin(ctx), e.draft(from), scope{expression: aim.Expression}
	var conditions []condition
	for _, other := range holding {
		conditions = append(conditions, s.is(scope{expression: other}.term(other.Root), true))
	}
	accepted := func(d *draft) bool { return d.decodes() && accept(d.seen(objectRoot)) }
	// An expression is reached only once those before it hold, so the way to it is looked for from there.
	for guarded := range first(breadth, s.meeting(start, conditions, mostEdits)) {
		for d, more := range s.focus(guarded, e.seed.subject.routes(aim.Expression, aim.node)[0], in, aim) {
			all := slices.Concat(conditions, more, []condition{s.works(in.term(aim.Expression.Root))})
			if found := firstOf(where(s.meeting(d, all, mostEdits), accepted)); found != nil {
				return found.withFewestEdits(start, accepted).seen(objectRoot)
			}
		}
	}
	return nil
}

// Tells reports whether the mutant of an aim gives another result for an object.
func (e *Editor) Tells(ctx context.Context, object map[string]any, aim Aim) bool {
	return e.begin(ctx).differs(aim.Expression.Root, scope{expression: aim.Expression}, aim.fault).holds(e.draft(object))
}

func (e *Editor) begin(ctx context.Context) *search {
	s := e.seed.generator.newSearch(ctx)
	s.effort = aimEfforts[0]
	s.begin()
	return s
}

// meeting gives the drafts of which all conditions hold, after at most so many repairs.
func (s *search) meeting(d *draft, conditions []condition, repairs int) drafts {
	i := slices.IndexFunc(conditions, func(c condition) bool { return !c.holds(d) })
	switch {
	case i < 0:
		return these(d)
	case repairs == 0 || s.exhausted():
		return these()
	}
	return each(first(3*breadth, conditions[i].met(d)), func(next *draft) drafts { return s.meeting(next, conditions, repairs-1) })
}

// withFewestEdits takes back each edit that a draft can do without.
func (d *draft) withFewestEdits(base *draft, accepted func(*draft) bool) *draft {
	for tried := map[string]bool{}; ; {
		at, found := d.nextEdit(base, tried)
		if !found {
			return d
		}
		tried[at.String()] = true
		original, existed := base.get(at)
		if !existed {
			original = absent{}
		}
		if smaller := d.set(at, original); smaller != nil && accepted(smaller) {
			d = smaller
		}
	}
}
