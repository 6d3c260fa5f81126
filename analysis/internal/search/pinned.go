package search

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// The searches of this file are for a caller that knows who sends what. They edit only the objects and the Namespace:
// the resource, the operation, the user, the user's rights and the params stay as they are.

var pinnedEfforts = []effort{{edits: 200, editsEach: 200}, {edits: 200, editsEach: 200, undos: 2}}

// Least gives the least request of a sort that the selectors of a policy match, whatever the policy makes of it.
// It gives nil if no client could send it.
func (g *Generator) Least(ctx context.Context, subject *Subject, sort Sort, user admission.User) *Example {
	s := &seed{Resource: sort.Resource, operation: sort.Operation}
	for _, match := range subject.matches() {
		matches := func(rule model.Rule) bool { return rule.Matches(s.Resource, s.operation) }
		if i := slices.IndexFunc(match.Rules(), matches); i >= 0 {
			s.name = cmp.Or(s.name, match.Rules()[i].At("resourceNames", 0).Str())
		}
	}
	userInfo, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&user) // It has only text.
	return g.asBaseline(ctx, g.adopt(s, subject).start().withRoot(requestRoot, map[string]any{"userInfo": userInfo}))
}

func (g *Generator) asBaseline(ctx context.Context, d *draft) *Example {
	example := g.example(ctx, d)
	if example != nil {
		d.baseline, example.Base = example, example
	}
	return example
}

// Admitted edits a request until the policy sees it and no rule objects. Else it gives the nearest to that, or the request itself.
func (e *Example) Admitted(ctx context.Context) *Example {
	s := e.generator.newSearch(ctx)
	if found := s.from(e.draft); found != nil {
		return cmp.Or(s.asBaseline(ctx, found), e)
	}
	return e
}

// About gives the same request about another object, or nil if no client could send that.
func (e *Example) About(ctx context.Context, object map[string]any) *Example {
	return e.generator.example(ctx, e.about(object))
}

// Turned edits a request until a validation has an outcome, and accept agrees. Other rules may object. It gives nil if it finds none.
func (e *Example) Turned(ctx context.Context, rule policy.Expression, outcome bool, accept func(*Example) bool) *Example {
	s := e.generator.newSearch(ctx)
	for _, other := range e.subject.Expressions {
		s.tolerated[instanceOf(other, nil)] = mayFail
	}
	s.confirm = func(d *draft) bool {
		example := s.example(ctx, d)
		return example != nil && accept(example)
	}
	return s.finish(s.from(e.draft, s.is(scope{expression: rule}.term(rule.Root), outcome)))
}

// Mutated edits a request until a mutation changes its object. It gives nil if it finds none. The result need not be valid:
// a search that went on would fix what the mutation breaks.
func (e *Example) Mutated(ctx context.Context, mutation policy.Expression) (found *Example) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := e.generator.newSearch(ctx)
	s.from(e.draft, s.results(scope{expression: mutation}.term(mutation.Root), func(example *Example) bool {
		isIt := func(m admission.Mutation) bool { return m.Rule == mutation.Node }
		if found == nil && example != nil && slices.ContainsFunc(example.Trace.Result.Mutations, isIt) && isPinned(e.draft, example.draft) {
			found = example
			stop()
		}
		return found != nil
	}))
	return found
}

// from solves the policy's match conditions and some others.
func (s *search) from(start *draft, wanted ...condition) *draft {
	pinned := condition{func(d *draft) bool { return isPinned(start, d) }, func(*draft) drafts { return these() }}
	return s.anyOf(pinnedEfforts, func(yield func(*draft, []condition) bool) {
		yield(start, slices.Concat([]condition{pinned}, s.matching(start.subject, nil), wanted))
	})
}

func isPinned(start, d *draft) bool {
	return len(d.grants) == 0 && d.roots[requestRoot].digest() == start.roots[requestRoot].digest()
}

// Given makes an example of a request to a policy that the caller has put together, in the generator's cluster with some
// more objects. It gives nil if no client could send it.
func (g *Generator) Given(ctx context.Context, subject *Subject, request admission.Request, objects []map[string]any,
	title string) *Example {
	cluster, err := withObjects(g.cluster, objects)
	if err != nil {
		return nil
	}
	trace, err := cluster.Examine(ctx, request)
	if err != nil {
		return nil
	}
	kind, target := kube.KindOf(request.OldObject), trace.Target
	if request.OldObject == nil {
		kind = kube.KindOf(request.Object)
	}
	resource := &schema.Resource{Group: target.Group, Version: target.Version, Name: target.Resource, Kind: kind}
	d := &draft{seed: g.adopt(&seed{Resource: resource, operation: string(target.Operation)}, subject)}
	return &Example{
		Request: request, Cluster: objects, Trace: trace, Base: &Example{draft: d}, Title: title, draft: d, runs: trace.Evaluations(),
	}
}

// Catalog has the resources of the generator's cluster.
func (g *Generator) Catalog() *schema.Catalog { return g.catalog }
