package search

import (
	"context"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/model"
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
	// Copy is nil for a CRD, and for a policy as it is written.
	Copy *policy.Copy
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
	subject := newSubject(contrast.Doc, model.PolicyOf(contrast.Doc).As(contrast.Copy), contrast.Binding).compiled()
	contrast.subject, g.byKey[subject.key()] = subject, subject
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
		entries := rule.Get("resources").Strings()
		return slices.ContainsFunc(c.Sorts, func(sort Sort) bool { return slices.ContainsFunc(entries, sort.Matches) })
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
