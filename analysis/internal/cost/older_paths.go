package cost

import (
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/preadmit/preadmit/analysis/internal/release"
)

// olderPaths gives the path by which the older releases size each node. What has no path of its own adds its steps
// to an empty one, and the first step is always taken for self.
func olderPaths(checked *ast.AST, behavior release.Behavior) map[int64][]string {
	f := &pathFinder{checked: checked, behavior: behavior, paths: map[int64][]string{}}
	f.visit(checked.Expr(), nil)
	return f.paths
}

type pathFinder struct {
	checked  *ast.AST
	behavior release.Behavior
	paths    map[int64][]string
}

// A binding is a variable of a macro, with the path of what it runs over.
type binding struct {
	name string
	over []string
	// step is "" for a variable that has no path.
	step string
}

// visit appends to paths without copying them, as those releases do. So two fields of a deep loop's variable may share
// their last step, and the one that is read later gives its size to both.
func (f *pathFinder) visit(expr ast.Expr, scope []binding) []string {
	switch expr.Kind() {
	case ast.IdentKind:
		return pathOfVariable(expr.AsIdent(), scope)
	case ast.SelectKind:
		if operand := f.visit(expr.AsSelect().Operand(), scope); !expr.AsSelect().IsTestOnly() {
			return append(operand, expr.AsSelect().FieldName())
		}
	case ast.CallKind:
		operands := expr.AsCall().Args()
		if expr.AsCall().IsMemberFunction() {
			operands = append(slices.Clip(operands), expr.AsCall().Target())
		}
		if paths, step := f.visitAll(operands, scope), indexStep(f.checked, expr); step != "" {
			return append(paths[0], step)
		}
	case ast.ComprehensionKind:
		f.visitLoop(expr.AsComprehension(), scope)
	default:
		for _, child := range ast.NavigateExpr(f.checked, expr).Children() {
			f.visitAll([]ast.Expr{child}, scope)
		}
	}
	return nil
}

// visitAll records the paths of some operands as they stand once all are read.
func (f *pathFinder) visitAll(operands []ast.Expr, scope []binding) [][]string {
	paths := make([][]string, len(operands))
	for i, operand := range operands {
		paths[i] = f.visit(operand, scope)
	}
	for i, operand := range operands {
		f.paths[operand.ID()] = slices.Clone(paths[i])
	}
	return paths
}

func (f *pathFinder) visitLoop(loop ast.ComprehensionExpr, scope []binding) {
	item := binding{name: loop.IterVar(), over: f.visit(loop.IterRange(), scope)}
	switch f.checked.GetType(loop.IterRange().ID()).Kind() {
	case types.ListKind:
		item.step = "@items"
	case types.MapKind:
		item.step = "@keys"
	}
	f.visit(loop.AccuInit(), scope)
	isAccumulator := loop.AccuVar() == parser.AccumulatorName || loop.AccuVar() == parser.HiddenAccumulatorName
	if scope = slices.Clip(scope); isAccumulator || !f.behavior.Before(release.OptMapSize) {
		scope = append(scope, binding{name: loop.AccuVar()})
	}
	f.visit(loop.LoopStep(), append(scope, item))
	f.visit(loop.Result(), scope)
	f.paths[loop.IterRange().ID()] = slices.Clone(item.over)
}

func pathOfVariable(name string, scope []binding) []string {
	for _, bound := range slices.Backward(scope) {
		if bound.name == name && bound.step == "" {
			return nil
		} else if bound.name == name {
			return append(bound.over, bound.step)
		}
	}
	return []string{name}
}
