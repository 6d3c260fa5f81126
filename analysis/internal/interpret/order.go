package interpret

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// The server walks a map in a new order each time, so a message made of its keys, or the first of
// several errors, would change from run to run. A marker around each loop's range sorts it at no cost.
const orderedMarker = "@ordered"

func withOrderedRanges(tree *ast.AST) *ast.AST {
	if len(ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.ComprehensionKind))) == 0 {
		return tree
	}
	factory := ast.NewExprFactory()
	root := factory.CopyExpr(tree.Expr())
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(expr ast.Expr) {
		if expr.Kind() != ast.ComprehensionKind {
			return
		}
		loop := expr.AsComprehension()
		marked := factory.NewCall(-expr.ID(), orderedMarker, loop.IterRange())
		expr.SetKindCase(factory.NewComprehensionTwoVar(expr.ID(), marked, loop.IterVar(), loop.IterVar2(),
			loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
	}))
	return ast.NewCheckedAST(ast.NewAST(root, tree.SourceInfo()), tree.TypeMap(), tree.ReferenceMap())
}

func orderRanges(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if call, ok := step.(interpreter.InterpretableCall); ok && call.Function() == orderedMarker {
		return orderedRange{call.Args()[0]}, nil
	}
	return step, nil
}

// orderedRange is no call, attribute or constructor, so the cost tracker charges nothing for it.
type orderedRange struct{ interpreter.InterpretableV2 }

func (r orderedRange) Eval(activation interpreter.Activation) ref.Val {
	return r.Exec(interpreter.AsFrame(activation))
}

func (r orderedRange) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value := r.InterpretableV2.Exec(frame)
	if entries, ok := value.(traits.Mapper); ok && value.Type().HasTrait(traits.IterableType) {
		return orderedMap{entries}
	}
	return value
}

type orderedMap struct{ traits.Mapper }

func (m orderedMap) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, SortedKeys(m.Mapper)).Iterator()
}

// SortedKeys lists the keys of a map in the order in which loops walk it.
func SortedKeys(entries traits.Mapper) []ref.Val {
	var keys []ref.Val
	for iterator := entries.Iterator(); iterator.HasNext() == types.True; {
		keys = append(keys, iterator.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if comparer, ok := a.(traits.Comparer); ok {
			if order, ok := comparer.Compare(b).(types.Int); ok {
				return int(order)
			}
		}
		return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
	})
	return keys
}
