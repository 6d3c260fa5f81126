package cost

import (
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// sizer answers cel-go's questions about sizes.
type sizer func(checker.AstNode) *checker.SizeEstimate

func (s sizer) EstimateSize(node checker.AstNode) *checker.SizeEstimate { return s(node) }

func (sizer) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}

// estimate is the most that one evaluation costs.
func estimate(e policy.Expression, r resizing, size sizer) uint64 {
	if e.Checked == nil {
		return 0
	}
	isOnce := func(node checker.AstNode) bool { return r.once != nil && writtenAs(e, node.Expr()) == r.once }
	sizes := sizer(func(node checker.AstNode) *checker.SizeEstimate {
		if isOnce(node) {
			return atMost(1)
		}
		return size(node)
	})
	tree, estimator := e.Checked, checker.CostEstimator(sizes)
	switch {
	case e.Host.Standalone:
	case r.behavior&olderSizing == 0:
		estimator = calls{&library.CostEstimator{SizeEstimator: sizes}, r.behavior}
	default:
		older := newOlderSizes(e, r.behavior, sizes, isOnce)
		tree, estimator = older.tree, older
	}
	result, err := e.Env.EstimateCost(tree, estimator)
	if err != nil {
		return 0 // Only a faulty cost option fails.
	}
	return result.Max
}

// calls leaves the cost of a call to Kubernetes' library, but for where an older release has another.
type calls struct {
	*library.CostEstimator
	behavior release.Behavior
}

func (c calls) EstimateCallCost(function, overload string, target *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
	one := checker.FixedCostEstimate(1)
	linked := c.CostEstimator.EstimateCallCost(function, overload, target, args)
	switch before := c.behavior.Before; {
	case before(release.MatchesCost) && overload == overloads.Matches:
		return &checker.CallEstimate{CostEstimate: one}
	case before(release.PrefixCost) && release.PrefixCost.Calls(function) && (*target).ComputedSize() != nil:
		return &checker.CallEstimate{CostEstimate: (*target).ComputedSize().MultiplyByCostFactor(common.StringTraversalCostFactor)}
	case linked == nil:
	case before(release.EqualityEstimate) && function == operators.Equals:
		return nil
	case before(release.EqualityEstimate) && function == "url":
		linked.ResultSize = nil
	case before(release.LibraryCost):
		linked.CostEstimate = one
	}
	return linked
}
