package search

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Contrast is a policy or a CRD of another cluster, at whose rules a generator is to aim.
// The requests are valid in the generator's own cluster, and get past its rules. Only an aim's Accept confirms them.
type Contrast struct {
	Cluster *admission.Cluster
	// Doc must be none of the generator's own cluster, even where they have the same text.
	Doc *source.Document
	// Binding is nil for a CRD, and for a policy that has none.
	Binding *model.Binding
	// Param is the one of the binding's params to aim at. It may be nil for the first.
	Param *source.Document
	// Sorts are the requests to try. They are all about one resource.
	Sorts []Sort

	subject *Subject
	catalog *schema.Catalog
}

// A Sort is an operation on a resource.
type Sort struct {
	*schema.Resource
	Operation string
}

// NewContrast makes a generator for a Contrast.
func NewContrast(cluster *admission.Cluster, namespace string, contrast Contrast) *Generator {
	g := newGenerator(cluster, namespace, nil, &contrast)
	subject := (&Subject{Doc: contrast.Doc, policy: model.PolicyOf(contrast.Doc), binding: contrast.Binding}).compiled()
	contrast.subject, g.byRoot[contrast.Doc.Root] = subject, subject
	contrast.catalog = schema.NewCatalog(func() []*source.Document { return []*source.Document{contrast.Doc} })
	g.subjects = slices.Insert(g.subjects, 0, subject)
	g.bind(subject, listedIn(contrast.Cluster))
	subject.seeds = []*seed{}
	for _, sort := range contrast.Sorts {
		if subject.policy == nil && sort.Subresource == "status" {
			subject.seeds = append(subject.seeds, &seed{Resource: sort.Resource, operation: sort.Operation, addsStatus: true})
		}
		isGuessed := g.catalog.Type(sort.Kind) == nil
		for _, name := range subject.namesFor(sort) {
			subject.seeds = append(subject.seeds, &seed{Resource: sort.Resource, operation: sort.Operation, name: name, guessed: isGuessed})
		}
	}
	for _, s := range subject.seeds {
		g.adopt(s, subject)
	}
	return g
}

// mayReach reports whether a policy's rules name the resource of the requests. The others need no param.
func (c *Contrast) mayReach(subject *Subject) bool {
	return subject.policy != nil && slices.ContainsFunc(subject.policy.Match().Rules(), func(rule model.Rule) bool {
		return slices.ContainsFunc(c.Sorts, func(sort Sort) bool { return slices.ContainsFunc(rule.Get("resources").Strings(), sort.Matches) })
	})
}

// namesFor lists some of the resourceNames that a request of a sort may need, or only "" if it needs none.
func (s *Subject) namesFor(sort Sort) (names []string) {
	for _, match := range s.matches() {
		for _, rule := range match.Rules() {
			if rule.Matches(sort.Resource, sort.Operation) {
				names = append(names, rule.Get("resourceNames").Strings()...)
			}
		}
	}
	if names == nil {
		return []string{""}
	}
	return names[:min(len(names), 2*breadth)]
}

// fix keeps a request from bringing its own copy of a param that either cluster has, which would hide how they differ.
func (g *Generator) fix(p *param, subject *Subject) {
	if p.unbound {
		return
	}
	other := listedIn(g.contrast.Cluster)
	if subject == g.contrast.subject {
		other = g.listed
	}
	if p.fixed = p.existing || g.newParam(p.kind, subject, other).existing; p.fixed && subject == g.contrast.subject {
		p.root += " of the other cluster"
		if stored, err := g.contrast.Cluster.AsStored(p.value, g.namespace); err == nil {
			p.value = stored // Its defaults may differ.
		}
	}
}

// breaking says that the rule which an aim names is reached, and is false or fails.
func (s *search) breaking(aim Aim, in scope) []condition {
	if aim.Breaking == nil {
		return nil
	}
	rule := scope{expression: *aim.Breaking, self: in.self}.term(aim.Breaking.Root)
	isBroken := s.is(rule, false)
	isBroken.holds = func(d *draft) bool { return !d.recall(rule).is(true) }
	switch {
	case !in.expression.Is(policy.MatchCondition):
		return []condition{isBroken}
	case aim.failing:
		return nil
	}
	return []condition{s.is(in.term(in.expression.Root), true), isBroken}
}

// getPast deals with the first of the generator's own policies that has its way with a draft: it keeps the draft from that policy,
// or else satisfies the rule.
func (s *search) getPast(d *draft, obstacles []obstacle, conditions []condition, undos int) *draft {
	result := s.examine(s.ctx, d).Result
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
		own = s.byRoot[result.Mutations[0].Rule.Doc.Root].compiled()
	default:
		return s.follow(d, s.validElsewhere(d), conditions, undos)
	}
	if found := s.follow(d, s.escapes(d, own), conditions, undos); found != nil {
		return found
	}
	for _, e := range own.Expressions {
		isShared := func(other policy.Expression) bool { return other.Is(policy.MatchCondition) && other.Text == e.Text }
		if !e.Is(policy.MatchCondition) || slices.ContainsFunc(s.contrast.subject.Expressions, isShared) {
			continue
		}
		unmatched := s.is(scope{expression: e}.term(e.Root), false)
		for from := range these(d, d.forked()) { // An old object may still be selected when the new one is not.
			if found := s.solve(from, append(slices.Clip(conditions), unmatched), undos); found != nil {
				return found
			}
		}
	}
	if len(obstacles) == 0 {
		return nil
	} else if found := s.overcome(d, obstacles[0], conditions, undos); found != nil {
		return found
	}
	// One of its own mutations may mend the object.
	for _, other := range s.subjects {
		if other == s.contrast.subject || !other.Doc.GroupKind().Mutates() || !s.contrast.mayReach(other) {
			continue
		}
		matched := s.matching(other.compiled(), nil)
		if slices.ContainsFunc(matched, func(c condition) bool { return !c.holds(d) }) {
			if found := s.solve(d, slices.Concat(conditions, matched), undos); found != nil {
				return found
			}
		}
	}
	return nil
}

// validElsewhere mends what else the other cluster's CRD finds wrong with a draft, which would hide what is aimed at.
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
	for _, binding := range s.bindingsOf(own) {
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
	return chain(ways...)
}

// Plain gives the least request of each sort, and then each again where it finds no param.
func (g *Generator) Plain(ctx context.Context) (examples []*Example) {
	for _, s := range g.contrast.subject.seeds {
		if example := s.admitted(ctx); example != nil && example.isValid() {
			examples = append(examples, example)
		}
	}
	for _, example := range examples {
		bare := &draft{seed: example.seed, roots: maps.Clone(example.roots), grants: example.grants}
		for _, p := range g.params {
			if !p.unbound && !p.fixed {
				delete(bare.roots, p.root)
			}
		}
		if slices.ContainsFunc(g.params, func(p *param) bool { return p.fixed && p.besideRequest }) {
			bare = bare.set(place{bare.subjectRoot(), "metadata", "namespace"}, otherName)
		}
		if bare == nil || bare.digest() == example.digest() {
			continue
		}
		if without := g.example(ctx, bare); without != nil {
			without.Title, examples = "for which there is no param", append(examples, without)
		}
	}
	return examples
}

// Absent is the value that FindValue takes for no value.
var Absent any = absent{}

// FindValue gives a request that has one of some values at the place which a node of a CRD's schema describes, or nil.
func (g *Generator) FindValue(ctx context.Context, node *source.Node, values []any, accept func(*Example) bool) *Example {
	s, at := g.newSearch(ctx), place(nil)
	s.contrasts = true
	s.confirm = func(d *draft) bool {
		example := g.example(ctx, d)
		written, isSet := lookup(d.roots[objectRoot].written, at[1:])
		isChosen := func(value any) bool { return !isSet && value == Absent || isSet && covers(written, value) }
		return example != nil && slices.ContainsFunc(values, isChosen) && accept(example)
	}
	example := s.finish(s.anyOf(aimEfforts, func(yield func(*draft, []condition) bool) {
		for _, seed := range g.contrast.subject.seeds {
			if !seed.isFirstWrite() || !seed.writes(node) || s.baselineOf(seed) == nil {
				continue
			}
			at = seed.baseline.placeOf(node)
			for _, value := range values {
				if !yield(seed.baseline.draft, []condition{s.has(at, value)}) {
					return
				}
			}
		}
	}))
	if example != nil && len(at) > 1 {
		example.Title = "with " + example.describe(at, true)
	}
	return example
}

// covers reports whether what is written is a value, but for the fields that other rules have added.
func covers(written, value any) bool {
	_, isAbsent := value.(absent)
	return !isAbsent && len(objectdiff.Subset(value, written)) == 0
}

// has says that the object has a value at a place, or that what holds the place is there without it.
func (s *search) has(at place, value any) condition {
	holds := func(d *draft) bool {
		_, hasHolder := lookup(d.roots[objectRoot].written, at[1:max(len(at)-1, 1)])
		written, isSet := lookup(d.roots[objectRoot].written, at[1:])
		return hasHolder && !isSet && value == Absent || isSet && covers(written, value)
	}
	return condition{holds, func(d *draft) drafts {
		if value != Absent {
			return s.allowed(d, d.set(at, value))
		} else if filled := d.set(at, valueOf(d.typeAt(at))); filled != nil {
			return s.allowed(d, filled.set(at, value))
		}
		return s.allowed(d, d.set(at[:len(at)-1], valueOf(d.typeAt(at[:len(at)-1]))))
	}}
}

// baselineOf is admitted, for use within a search.
func (s *search) baselineOf(from *seed) *Example {
	defer s.resume(s.evaluations, s.mostEvaluations)
	return from.admitted(s.ctx)
}
