package search

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// getPast deals with the first of the generator's own policies that refuses or changes a draft: it keeps the draft from that policy,
// or else satisfies the rule.
func (s *search) getPast(d *draft, obstacles []obstacle, conditions []condition, undos int) *draft {
	trace := s.examine(s.ctx, d)
	result, runs := trace.Result, trace.Evaluations()
	var own *Subject
	switch {
	case len(obstacles) > 0:
		// What only warns need not be satisfied.
		i := slices.IndexFunc(obstacles, func(o obstacle) bool {
			return slices.ContainsFunc(result.Refusing, func(cause admission.Cause) bool { return cause.Rule == o.Evaluation.Node })
		})
		obstacles = obstacles[max(i, 0):]
		own = s.subjectOf(obstacles[0].Expression)
	case len(result.Mutations) > 0 && result.Mutations[0].Rule != nil:
		isFirst := func(run admission.Evaluation) bool { return run.Node == result.Mutations[0].Rule }
		own = s.subjectOf(runs[slices.IndexFunc(runs, isFirst)].Expression)
	default:
		return s.follow(d, s.validElsewhere(d), conditions, undos)
	}
	if found := s.follow(d, s.escapes(d, own), conditions, undos); found != nil {
		return found
	}
	for _, detour := range s.detours(d, own) {
		for from := range these(d, d.forked()) { // An old object may still be selected when the new one is not.
			if found := s.solve(from, slices.Concat(conditions, detour), undos); found != nil {
				return found
			}
		}
	}
	if len(obstacles) == 0 {
		return nil
	}
	return s.overcome(d, obstacles[0], conditions, undos)
}

// detours lists the ways past one of the generator's own policies by match conditions: one of its own is false,
// or all those of an exception hold, or all those of a mutation, which may fix the object.
func (s *search) detours(d *draft, own *Subject) (detours [][]condition) {
	for _, e := range own.Expressions {
		isShared := func(other policy.Expression) bool { return other.Is(policy.MatchCondition) && other.Text == e.Text }
		if e.Is(policy.MatchCondition) && !slices.ContainsFunc(s.contrast.subject.Expressions, isShared) {
			detours = append(detours, []condition{s.is(scope{expression: e}.term(e.Root), false)})
		}
	}
	for _, doc := range s.listed {
		if model.Excepts(doc.Document, own.Doc) {
			detours = append(detours, s.matching(newSubject(doc.Document, nil, nil).compiled(), nil))
		}
	}
	for _, other := range s.subjects {
		if other == s.contrast.subject || other == own || !other.Doc.GroupKind().Mutates() || !s.contrast.mayReach(other) {
			continue
		}
		if matched := s.matching(other.compiled(), nil); slices.ContainsFunc(matched, func(c condition) bool { return !c.holds(d) }) {
			detours = append(detours, matched)
		}
	}
	return detours
}

// validElsewhere fixes what else the other cluster's CRD finds wrong with a draft, which would hide what is aimed at.
func (s *search) validElsewhere(d *draft) drafts {
	cluster, err := withObjects(s.contrast.Cluster, d.extraObjects())
	if err != nil || s.contrast.subject.policy != nil {
		return these()
	}
	trace, err := cluster.Trace(s.ctx, d.request())
	if err != nil {
		return these()
	}
	return each(slices.Values(trace.Invalid), func(complaint *field.Error) drafts {
		at := fieldpath.Parse(d.seen(objectRoot), complaint.Field)
		value := valueOf(s.contrast.catalog.Type(d.Kind).At(at...))
		return s.allowed(d, d.set(append(place{objectRoot}, at...), value))
	})
}

// escapes are the labels and names with which a request may miss one of the generator's own policies, and not the other cluster's.
func (s *search) escapes(d *draft, own *Subject) drafts {
	if own.policy == nil {
		return these()
	}
	matches, others := []model.Match{own.policy.Match()}, s.contrast.subject.matches()
	for _, binding := range s.bindings.Of(own.Doc) {
		matches = append(matches, binding.Match())
	}
	byRoot := map[string][]*source.Node{}
	for root, selector := range selectorsOf(d, others) {
		byRoot[root] = append(byRoot[root], selector)
	}
	var ways []drafts
	for root, selector := range selectorsOf(d, matches) {
		isShared := func(other *source.Node) bool { return objectdiff.Equal(selector.Value(), other.Value()) }
		if selector != nil && !slices.ContainsFunc(byRoot[root], isShared) {
			ways = append(ways, s.relabelled(d, root, append([]*source.Node{selector}, byRoot[root]...)...))
		}
	}
	for _, match := range matches {
		for _, rule := range match.Exclusions() {
			name := d.read(place{d.subjectRoot(), "metadata", "name"}, false)
			ways = append(ways, s.writing(d, name, texts(rule.Get("resourceNames").Strings())...))
		}
	}
	return chain(append(ways, s.renamed(d, slices.Concat(matches, others)))...)
}
