package cost

import (
	"maps"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// olderSizing has the differences that come of one change in cel-go. It once knew the size of a value only from a literal,
// a call's result or a path from a variable; now it also follows sizes through items, loops and dyn().
const olderSizing release.Behavior = 1<<release.DynSize | 1<<release.OptionalScalarSize |
	1<<release.OptMapSize | 1<<release.ComputedItemSize

// barrier names a call that costs nothing. The linked cel-go sees no size through it, and so asks for one.
const barrier = "@barrier"

// olderSizes makes the linked cel-go estimate with the sizes of the older ones.
type olderSizes struct {
	*barrierTree
	calls
	size   sizer
	isOnce func(checker.AstNode) bool
	// computed has what cel-go makes of the inside of each barrier, and given the size that it is told instead.
	computed, given map[int64]*checker.SizeEstimate
}

func newOlderSizes(e policy.Expression, behavior release.Behavior, size sizer, isOnce func(checker.AstNode) bool) *olderSizes {
	type barriersFor release.Behavior
	o := &olderSizes{size: size, isOnce: isOnce, computed: map[int64]*checker.SizeEstimate{}, given: map[int64]*checker.SizeEstimate{}}
	o.barrierTree = policy.Derived(e.Compiled, barriersFor(behavior&olderSizing), func() *barrierTree {
		return newBarrierTree(e, behavior)
	})
	o.calls = calls{&library.CostEstimator{SizeEstimator: sizer(o.EstimateSize)}, behavior}
	return o
}

func (o *olderSizes) EstimateCallCost(function, overload string, target *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
	if function == barrier {
		o.computed[args[0].Expr().ID()] = args[0].ComputedSize()
		return &checker.CallEstimate{}
	}
	if target != nil {
		target = new(o.withPath(*target))
	}
	seen := make([]checker.AstNode, len(args))
	for i, arg := range args {
		seen[i] = o.withPath(arg)
	}
	return o.calls.EstimateCallCost(function, overload, target, seen)
}

func (o *olderSizes) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	if node.Expr() == nil { // The items of a list, which the library asks about.
		return o.size(node)
	}
	size := o.sizeOf(node)
	if size == nil && o.behavior.Before(release.OptionalScalarSize) && node.Type().TypeName() == types.OptionalType.TypeName() {
		size = atMost(math.MaxUint64)
	}
	o.given[node.Expr().ID()] = size
	return size
}

func (o *olderSizes) sizeOf(node checker.AstNode) *checker.SizeEstimate {
	inside := o.inside[node.Expr().ID()]
	switch {
	case inside == nil || o.isOnce(node) || len(o.paths[node.Expr().ID()]) > 0:
		return o.size(o.withPath(node))
	case inside.Kind() == ast.ComprehensionKind:
		if size := o.given[inside.AsComprehension().IterRange().ID()]; size != nil {
			return size
		}
		return atMost(math.MaxUint64)
	case isDyn(inside) && o.behavior.Before(release.DynSize):
		return nil
	}
	return o.computed[inside.ID()]
}

// A nodeAt is a node with the path that the older releases give it.
type nodeAt struct {
	checker.AstNode
	path []string
}

func (o *olderSizes) withPath(node checker.AstNode) checker.AstNode {
	return nodeAt{node, o.paths[node.Expr().ID()]}
}

func (n nodeAt) Path() []string { return n.path }

// ComputedSize leaves out what comes from a path, which the library then asks for.
func (n nodeAt) ComputedSize() *checker.SizeEstimate {
	if len(n.path) > 0 {
		return nil
	}
	return n.AstNode.ComputedSize()
}

// A barrierTree is a checked tree with a barrier around each node whose size the linked cel-go would work out for itself.
// The barrier takes the node's ID.
type barrierTree struct {
	tree   *cel.Ast
	inside map[int64]ast.Expr
	paths  map[int64][]string
}

func newBarrierTree(e policy.Expression, behavior release.Behavior) *barrierTree {
	factory, checked := ast.NewExprFactory(), e.Checked.NativeRep()
	copied := ast.NewCheckedAST(ast.NewAST(factory.CopyExpr(checked.Expr()), checked.SourceInfo()),
		maps.Clone(checked.TypeMap()), maps.Clone(checked.ReferenceMap()))
	v := &barrierTree{inside: map[int64]ast.Expr{}, paths: olderPaths(checked, behavior)}
	var wrapped []ast.Expr
	ast.PostOrderVisit(copied.Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		switch hidesItems := behavior.Before(release.ComputedItemSize); {
		case hidesItems && expr.Kind() == ast.ComprehensionKind:
			wrapped = append(wrapped, expr.AsComprehension().IterRange(), expr)
		case hidesItems && indexStep(checked, expr) != "", behavior.Before(release.DynSize) && isDyn(expr):
			wrapped = append(wrapped, expr)
		}
	}))
	nextID := ast.MaxID(checked)
	for _, expr := range wrapped {
		if id := expr.ID(); v.inside[id] == nil {
			nextID++
			inside := factory.NewUnspecifiedExpr(nextID)
			inside.SetKindCase(expr)
			expr.SetKindCase(factory.NewCall(id, barrier, inside))
			v.inside[id] = inside
			copied.SetType(nextID, checked.GetType(id))
			if reference := checked.ReferenceMap()[id]; reference != nil {
				copied.SetReference(nextID, reference)
			}
			copied.SetReference(id, ast.NewFunctionReference(barrier))
		}
	}
	// An environment estimates only its own kind of tree, and makes one only from text.
	v.tree, _ = e.Env.Parse("0")
	*v.tree.NativeRep() = *copied
	return v
}

func isDyn(expr ast.Expr) bool {
	return expr.Kind() == ast.CallKind && expr.AsCall().FunctionName() == overloads.TypeConvertDyn
}

// indexStep gives the step that an index adds to a path, or "". What may be a list or a map counts as the last of the two.
func indexStep(checked *ast.AST, expr ast.Expr) string {
	for _, overload := range slices.Backward(checked.GetOverloadIDs(expr.ID())) {
		switch overload {
		case overloads.IndexList:
			return "@items"
		case overloads.IndexMap:
			return "@values"
		}
	}
	return ""
}
