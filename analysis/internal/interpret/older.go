package interpret

import (
	"context"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// Differences are those that RunAs reproduces.
var Differences = []release.Difference{
	release.LibraryCost, release.IndexOutOfRange, release.ContainsCIDR, release.PodGeneration, release.LastIndexOfEmpty,
	release.MatchesCost, release.PlainOrValue, release.EmptyObjectIsZero, release.PrefixCost, release.LeadingDot,
	release.EmptySubstring, release.NegativeRange,
}

// Concerns reports whether an expression has what one of Differences is about.
func Concerns(e policy.Expression, d release.Difference) bool {
	isOfPolicies := d == release.LibraryCost || d == release.EmptyObjectIsZero || d == release.PodGeneration
	if e.Checked == nil || !e.Host.FollowsCluster() || isOfPolicies && e.Host.Typed {
		return false
	}
	type concerned release.Difference
	return d == release.LibraryCost || policy.Derived(e.Compiled, concerned(d), func() bool {
		return len(ast.MatchDescendants(ast.NavigateAST(e.Checked.NativeRep()), func(expr ast.NavigableExpr) bool {
			return expr.Kind() == ast.CallKind && d.Calls(expr.AsCall().FunctionName()) ||
				d == release.LeadingDot && hasLeadingDot(expr) || d == release.PodGeneration && readsGeneration(expr)
		})) > 0
	})
}

// RunAs runs an expression as the releases with a behavior do, and gives its cost too. A failure is a value.
func RunAs(ctx context.Context, compiled *policy.Compiled, behavior release.Behavior, input any) (ref.Val, uint64) {
	type programOf release.Behavior
	program := policy.Derived(compiled, programOf(behavior), func() cel.Program {
		o := older{compiled, behavior}
		program, _ := compiled.Env.PlanProgram(withOrderedRanges(o.tree()), cel.InterruptCheckFrequency(celconfig.CheckFrequency),
			cel.CustomDecoratorV2(orderRanges), cel.CustomDecoratorV2(o.plan), cel.CostTracking(o))
		return program
	})
	if program == nil {
		return types.NewErr("the expression cannot be planned"), 0
	}
	value, details, err := program.ContextEval(ctx, input)
	if err != nil {
		value = types.WrapErr(err)
	}
	if cost := details.ActualCost(); cost != nil {
		return value, *cost
	}
	return value, 0
}

// older bends the linked interpreter to a behavior.
type older struct {
	*policy.Compiled
	release.Behavior
}

// optionalMarker stands around the receiver of or and orValue, and makes an optional of any other value.
const optionalMarker = "@optional"

func (o older) tree() *ast.AST {
	factory, tree := ast.NewExprFactory(), ast.Copy(o.Checked.NativeRep())
	nextID := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		switch {
		case o.Before(release.LeadingDot) && hasLeadingDot(expr):
			expr.SetKindCase(factory.NewIdent(expr.ID(), expr.AsIdent()[1:]))
			tree.SetReference(expr.ID(), ast.NewIdentReference(expr.AsIdent(), nil))
		case o.Before(release.PodGeneration) && readsGeneration(expr):
			hideGeneration(factory, expr)
		case o.Before(release.PlainOrValue) && expr.Kind() == ast.CallKind && release.PlainOrValue.Calls(expr.AsCall().FunctionName()):
			call := expr.AsCall()
			nextID++
			marked := factory.NewCall(nextID, optionalMarker, call.Target())
			expr.SetKindCase(factory.NewMemberCall(expr.ID(), call.FunctionName(), marked, call.Args()...))
		}
	}))
	return tree
}

// hasLeadingDot finds a name whose dot sets it apart from a loop's variable. The checker drops any other.
func hasLeadingDot(expr ast.Expr) bool {
	return expr.Kind() == ast.IdentKind && strings.HasPrefix(expr.AsIdent(), ".")
}

// readsGeneration finds the field generation of anything but the params and the namespace.
func readsGeneration(expr ast.Expr) bool {
	holder, field := selection(expr)
	for root := holder; root != nil && field == "generation"; root, _ = selection(root) {
		if root.Kind() == ast.IdentKind {
			return root.AsIdent() != "params" && root.AsIdent() != "namespaceObject"
		}
	}
	return false
}

// selection splits a.b and a.?b. It gives nil for any other node.
func selection(expr ast.Expr) (ast.Expr, string) {
	switch {
	case expr.Kind() == ast.SelectKind:
		return expr.AsSelect().Operand(), expr.AsSelect().FieldName()
	case expr.Kind() == ast.CallKind && expr.AsCall().FunctionName() == operators.OptSelect:
		field, _ := expr.AsCall().Args()[1].AsLiteral().(types.String)
		return expr.AsCall().Args()[0], string(field)
	}
	return nil, ""
}

// hideGeneration makes a node read a field that no object has.
func hideGeneration(factory ast.ExprFactory, expr ast.Expr) {
	const absent = "generation (absent)"
	switch holder, _ := selection(expr); {
	case expr.Kind() == ast.CallKind:
		field := expr.AsCall().Args()[1]
		field.SetKindCase(factory.NewLiteral(field.ID(), types.String(absent)))
	case expr.AsSelect().IsTestOnly():
		expr.SetKindCase(factory.NewPresenceTest(expr.ID(), holder, absent))
	default:
		expr.SetKindCase(factory.NewSelect(expr.ID(), holder, absent))
	}
}
