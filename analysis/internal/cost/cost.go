// Package cost estimates what expressions cost: a CRD's rules exactly as the API
// server does when it decides whether to accept them, and a policy's expressions
// at assumed sizes, since built-in schemas bound nothing.
package cost

import (
	"math"
	"math/bits"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Estimate is the cost of one expression, in CEL's units.
type Estimate struct {
	Expression policy.Expression
	// Cost is 0 for an expression that does not compile. For a CRD's rule it is
	// that of all the values which the rule runs on.
	Cost uint64
	// Limit is 0 where there is none.
	Limit uint64

	// recost estimates again with other sizes.
	recost func(resizing) uint64
}

// Over reports whether the expression costs more than its limit.
func (e Estimate) Over() bool { return e.Limit > 0 && e.Cost > e.Limit }

// Budget is a shared limit, with the expressions that share it.
type Budget struct {
	policy.Budget
	Parts []Estimate
}

// Total is the sum of some costs.
func Total(parts []Estimate) uint64 { return total(parts, resizing{}) }

func total(parts []Estimate, r resizing) uint64 {
	var sum uint64
	for _, part := range parts {
		if r.bounds == nil {
			sum = add(sum, part.Cost)
		} else {
			sum = add(sum, part.recost(r))
		}
	}
	return sum
}

// Loops lists the loops that make up much of the cost, outermost first.
func (e Estimate) Loops() []*policy.Node {
	var loops []*policy.Node
	for node := range e.Expression.Root.All() {
		if node.Kind == policy.Macro && node.Target != nil && e.recost(resizing{once: node.Target}) <= e.Cost-e.Cost/4 {
			loops = append(loops, node)
		}
	}
	return loops
}

// resizing is a change to the sizes of an estimate.
type resizing struct {
	// once is the range of a loop that is taken to have one item.
	once *policy.Node
	// bounds are set on places of a CRD's schema.
	bounds map[Place]uint64
	// consulted hears of each place whose size is asked for.
	consulted func(Place)
}

// sizer answers cel-go's questions about sizes, and leaves calls to Kubernetes' library.
type sizer func(checker.AstNode) *checker.SizeEstimate

func (s sizer) EstimateSize(node checker.AstNode) *checker.SizeEstimate { return s(node) }

func (sizer) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// estimate is the most that one evaluation costs.
func estimate(e policy.Expression, once *policy.Node, size sizer) uint64 {
	if e.Checked == nil {
		return 0
	}
	var sizes checker.CostEstimator = sizer(func(node checker.AstNode) *checker.SizeEstimate {
		if once != nil && writtenAs(e, node.Expr()) == once {
			return atMost(1)
		}
		return size(node)
	})
	if !e.Host.Standalone {
		sizes = &library.CostEstimator{SizeEstimator: sizes}
	}
	result, err := e.Env.EstimateCost(e.Checked, sizes)
	if err != nil {
		return 0 // Only a faulty cost option fails.
	}
	return result.Max
}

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
