package mutate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// A Fault is a mutant that is planted in an expression, and in each copy of that.
type Fault struct {
	*mutant.Mutant
	Expression policy.Expression
	Copies     []policy.Expression

	variants map[string][]admission.Object // by the rules that they keep
}

// Location is that of the text that changes.
func (f *Fault) Location() source.Location { return f.Expression.Location(f.Edit.Span) }

func (f *Fault) sites() []policy.Expression {
	return append([]policy.Expression{f.Expression}, f.Copies...)
}

// Aims lists those by which to look for a request that the fault answers otherwise.
func (f *Fault) Aims(ctx context.Context) (aims []search.Aim) {
	for _, e := range f.sites() {
		if e.Root == f.Expression.Root { // A copy on another type has a tree of its own.
			aim := search.Telling(e, f.Mutant)
			aim.Accept = func(example *search.Example) bool { return f.Shows(ctx, example) }
			aims = append(aims, aim)
		}
	}
	return aims[:min(len(aims), 2)]
}

// Shows reports whether a case with the example's request, and the expectation that we would write, fails under the fault.
func (f *Fault) Shows(ctx context.Context, example *search.Example) bool {
	cluster, err := example.World().Replacing(f.planted(notTrueIn(example.Trace)))
	if err != nil {
		return false
	}
	after, err := cluster.Admit(ctx, example.Request)
	if err != nil {
		return false
	}
	before := example.Trace.Result
	was, is := suite.Gists(before), suite.Gists(after)
	switch {
	case before.Outcome != after.Outcome || !objectdiff.Equal(before.Object, after.Object):
		return true
	case len(was) == 1 && before.Outcome == admission.Deny:
		return !slices.Contains(is, was[0])
	}
	return len(was) > 0 && !slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(is)))
}

// notTrueIn lists the rules of a CRD that had a part in an answer.
func notTrueIn(trace *admission.Trace) (rules []source.Location) {
	for _, run := range trace.Rules {
		if run.Value != types.True {
			rules = append(rules, run.Node.Location())
		}
	}
	return rules
}

// planted gives the policy or CRD with the fault in it. Compiling all of a CRD's rules for each fault would take most of the time,
// so it keeps only the faulty ones and some others. A rule that is true has no part in an answer.
func (f *Fault) planted(kept []source.Location) (objects []admission.Object) {
	slices.SortFunc(kept, func(a, b source.Location) int { return a.Span.Start - b.Span.Start })
	kept = slices.Compact(kept)
	key := fmt.Sprint(kept)
	if known := f.variants[key]; known != nil {
		return known
	}
	docs := []*source.Document{f.Expression.Node.Doc}
	if written := docs[0].MadeOf; written != nil {
		docs = xrd.CRDs(written) // A claim has the rules of its composite resource.
	}
	faulty := map[*source.Node]bool{}
	for _, e := range f.sites() {
		for _, doc := range docs {
			faulty[doc.Root.At(e.Node.Steps()...)] = true
		}
	}
	var valueOf func(n *source.Node) any
	valueOf = func(n *source.Node) any {
		switch {
		case faulty[n]:
			return f.Text(f.Expression)
		case n.Kind == source.Mapping:
			fields := map[string]any{}
			for _, field := range n.Fields() {
				if field.Name != "description" || !isSchema(n) {
					fields[field.Name] = valueOf(field)
				}
			}
			return fields
		case n.Kind == source.Sequence:
			items := []any{}
			for _, item := range n.Items() {
				rule := item.Get("rule")
				if n.Name != "x-kubernetes-validations" || faulty[rule] || slices.Contains(kept, rule.Location()) {
					items = append(items, valueOf(item))
				}
			}
			return items
		}
		return n.Value()
	}
	for _, doc := range docs {
		value := valueOf(doc.Root).(map[string]any)
		if doc.MadeOf != nil {
			value = kube.WithoutUnknownFields(value)
		}
		text, _ := json.Marshal(value) // The original was encoded too.
		origin := source.NewFile("", string(text)).Documents()[0].Root
		objects = append(objects, admission.Object{Value: value, Origin: origin, UnderTest: true})
	}
	if f.variants == nil {
		f.variants = map[string][]admission.Object{}
	}
	f.variants[key] = objects
	return objects
}

// isSchema reports whether a map is a node of a CRD's schema, and not a default or a list of properties.
func isSchema(n *source.Node) bool {
	if n.Name == "openAPIV3Schema" {
		return true
	}
	return n.Parent != nil && (n.Name == "items" && isSchema(n.Parent) ||
		n.Parent.Name == "properties" && n.Parent.Parent != nil && isSchema(n.Parent.Parent))
}
