// Package cost estimates what expressions cost: a CRD's rules exactly as the API
// server does when it decides whether to accept them, and a policy's expressions
// at assumed sizes, since built-in schemas bound nothing.
package cost

import (
	"math"
	"math/bits"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// Estimate is the cost of one expression, in CEL's units.
type Estimate struct {
	Expression policy.Expression
	// Cost is 0 for an expression that does not compile. For a CRD's rule it is
	// that of all the values which the rule runs on. Where versions differ, it is the highest.
	Cost uint64
	// Limit is 0 where there is none.
	Limit uint64

	versions release.Set
	*costing
}

// A costing gives the cost of an expression on any version, and with other sizes.
type costing struct {
	recost func(resizing) uint64
	// differences are those that recost heeds. since is the first version that compiles the expression.
	differences []release.Difference
	since       int
	// costs are by behavior.
	costs *cache.Memo
}

func newEstimate(e policy.Expression, limit uint64, versions release.Set, m *costing) Estimate {
	for _, issue := range e.Issues {
		m.since = max(m.since, issue.Since)
	}
	if m.costs == nil {
		m.costs = &cache.Memo{}
	}
	return Estimate{Expression: e, Limit: limit, costing: m}.On(versions)
}

// On gives the estimate for other versions.
func (e Estimate) On(versions release.Set) Estimate {
	e.versions = versions
	e.Cost = Total([]Estimate{e})
	return e
}

// cost takes a version that does not compile the expression for the first that does.
func (m *costing) cost(r resizing) uint64 {
	r.behavior &= release.BehaviorOf(m.since, m.differences)
	if r.isResized() {
		return m.recost(r)
	}
	return cache.Once(m.costs, r.behavior, func() uint64 { return m.recost(r) })
}

// Over reports whether the expression costs more than its limit.
func (e Estimate) Over() bool { return e.Limit > 0 && e.Cost > e.Limit }

// Budget is a shared limit, with the expressions that share it.
type Budget struct {
	policy.Budget
	Parts []Estimate
}

// Total is the sum of some costs, on the version where that is highest.
func Total(parts []Estimate) uint64 { return total(parts, resizing{}) }

func total(parts []Estimate, r resizing) (highest uint64) {
	if len(parts) == 0 {
		return 0
	}
	for r.behavior = range parts[0].versions.Behaviors(parts[0].differences) {
		highest = max(highest, sum(parts, r))
	}
	return highest
}

func sum(parts []Estimate, r resizing) (all uint64) {
	for _, part := range parts {
		all = add(all, part.cost(r))
	}
	return all
}

// Loops lists the loops that make up much of the cost, outermost first.
func (e Estimate) Loops() []*policy.Node {
	var loops []*policy.Node
	for node := range e.Expression.Root.All() {
		if node.Kind == policy.Macro && node.Target != nil && total([]Estimate{e}, resizing{once: node.Target}) <= e.Cost-e.Cost/4 {
			loops = append(loops, node)
		}
	}
	return loops
}

// resizing is a change to the sizes of an estimate.
type resizing struct {
	// behavior is that of the version whose estimate it is.
	behavior release.Behavior
	// once is the range of a loop that is taken to have one item.
	once *policy.Node
	// bounds are set on places of a CRD's schema.
	bounds map[Place]uint64
	// consulted hears of each place whose size is asked for.
	consulted func(Place)
}

func (r resizing) isResized() bool { return r.once != nil || r.bounds != nil || r.consulted != nil }

// writtenAs finds the node that the user wrote for expr. It is nil for the insides of a macro's expansion.
func writtenAs(e policy.Expression, expr ast.Expr) *policy.Node {
	if expr == nil {
		return nil
	}
	if node := e.NodeOf(expr.ID()); node != nil && node.ID == expr.ID() {
		return node
	}
	return nil
}

func atMost(size uint64) *checker.SizeEstimate { return &checker.SizeEstimate{Max: size} }

func add(a, b uint64) uint64 {
	if sum, carry := bits.Add64(a, b, 0); carry == 0 {
		return sum
	}
	return math.MaxUint64
}

func multiply(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}
