package coverage

import (
	"context"
	"slices"
	"sync"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Way is an outcome of an expression, or of a condition in it. For a mutation, true means that it changes the object.
type Way struct {
	Node    *policy.Node
	Outcome bool
}

// Expressions compiles those of a policy, a CRD or another host's document that a test can run. The ones that do not parse are left out.
func Expressions(subject *source.Document, others ...*policy.Host) []policy.Expression {
	return runnable(slices.Concat(admission.Hosts, others).Sites(subject))
}

// ExpressionsIn is Expressions for one of a policy's copies, or for nil.
func ExpressionsIn(subject *source.Document, copied *policy.Copy) []policy.Expression {
	return runnable(copied.Of(admission.Hosts.Sites(subject)))
}

func runnable(sites []*policy.Site) []policy.Expression {
	sites = slices.DeleteFunc(sites, func(site *policy.Site) bool {
		// Nothing can be sent to a version that is not served, and only a policy's messages are traced.
		return site.Version.Get("served").Value() == false || site.Is(policy.Message) && site.Host.Order != policy.AsAdmission
	})
	return slices.DeleteFunc(policy.Compile(sites, 0), func(e policy.Expression) bool { return e.Root == nil })
}

// Decides reports whether an expression has a say in the answer, as messages and audit annotations have not.
func Decides(e policy.Expression) bool {
	return e.IsMutation() || e.Is(policy.Validation, policy.Rule, policy.MatchCondition, policy.Variable, policy.Condition)
}

// Ways lists those of an expression: its own results first, then its branches.
func Ways(e policy.Expression) []Way {
	var ways []Way
	conditions := conditionsOf(e.Root)
	switch {
	case !Decides(e):
		return nil
	case e.IsMutation():
		ways = []Way{{e.Root, true}}
	case !e.Is(policy.Variable):
		conditions = slices.Insert(conditions, 0, e.Root)
	}
	for _, n := range conditions {
		for _, outcome := range []bool{true, false} {
			if n.Kind != policy.Literal || n.Value.Value() == outcome {
				ways = append(ways, Way{n, outcome})
			}
		}
	}
	return ways
}

// conditionsOf lists what can send an expression one way or the other: the operands of && and ||
// that are not made of further ones, and the conditions of ?:.
func conditionsOf(root *policy.Node) []*policy.Node {
	var conditions []*policy.Node
	for node := range root.All() {
		parent := node.Parent
		if parent == nil || parent.Kind != policy.Operator || node.Kind == policy.Literal || node.IsLogical() {
			continue
		}
		if parent.IsLogical() || parent.Name == operators.Conditional && parent.Args[0] == node {
			conditions = append(conditions, node)
		}
	}
	return conditions
}

// A Prover tells which ways no valid request can go. It walks each policy once. The zero value is ready for use.
type Prover struct {
	// WithPlugins is set for requests that have met the default admission plugins.
	WithPlugins bool

	walks sync.Map // a policy's root, to func() map[*source.Node]*flow.Expression
}

// Excludes reports whether it is proved that no valid request makes an expression go a way. The definitions are the known CRDs.
func (p *Prover) Excludes(e policy.Expression, way Way, definitions []*source.Node) bool {
	subject := e.Node.Doc
	walk, _ := p.walks.LoadOrStore(subject.Root, sync.OnceValue(func() map[*source.Node]*flow.Expression {
		var known []*source.Document
		for _, definition := range definitions {
			known = append(known, definition.Doc)
		}
		in := flow.Input{Expressions: Expressions(subject, e.Host), World: lookup.Among(subject.File, known), OnlyValid: true}
		in.WithPlugins = p.WithPlugins
		walked := map[*source.Node]*flow.Expression{}
		// Others wait for this result, so no one's context may cut it short. The walk has a budget of its own.
		for _, e := range flow.Analyze(context.Background(), in).Expressions {
			walked[e.Node] = e
		}
		return walked
	}))
	walked := walk.(func() map[*source.Node]*flow.Expression)()[e.Node]
	// An expression that never runs is a mistake, which must not pass for a tested one.
	if walked == nil || !walked.Info(walked.Root).Reached() || e.IsMutation() && way.Node == e.Root {
		return false
	}
	for n := range walked.Root.All() { // The tree may have been compiled again since.
		if n.Span == way.Node.Span && n.Kind == way.Node.Kind {
			return walked.Info(n).Never(way.Outcome)
		}
	}
	return false
}
