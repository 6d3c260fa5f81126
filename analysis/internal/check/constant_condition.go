package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// constantConditions finds the first condition that comes out the same on every request, and is not meant to.
func constantConditions(x *expression) {
	if x.Node.Templated() || x.Root == nil || x.Is(policy.Message) {
		return
	}
	finders := []func(*policy.Node) *diag.Diagnostic{x.clashingOperands, x.comparedWithItself, x.testOfDefault, x.constantRule}
	// An expression that can fail has a finding already, so it gets another only if it is never true.
	canFail := slices.ContainsFunc(x.Findings, func(f *flow.Finding) bool { return !f.Certain }) ||
		slices.ContainsFunc(x.found, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	if outcome, isFixed := x.Info(x.Root).Always(); canFail {
		if finders = finders[len(finders)-1:]; outcome || !isFixed {
			return
		}
	}
	for _, find := range finders {
		for n := range x.Root.All() {
			if d := find(n); d != nil {
				x.add(*d)
				return
			}
		}
	}
}

func (x *expression) constant(n *policy.Node, format string, args ...any) *diag.Diagnostic {
	return new(x.diagnose(diag.ConstantCondition, n.Span, format, args...))
}

// clashingOperands finds a && or || whose operands can each go either way, and together cannot.
func (x *expression) clashingOperands(n *policy.Node) *diag.Diagnostic {
	if !n.IsLogical() {
		return nil
	}
	isOr := n.Name == operators.LogicalOr
	outcome, isFixed := x.Info(n).Always()
	clash := isFixed && outcome == isOr && !x.Varies(n) && x.Varies(n.Args[0]) && x.Varies(n.Args[1]) && !listsCases(n)
	if !clash && !x.testsTwoValues(n) {
		return nil
	}
	d, other := x.constant(n, "no request meets both sides of `&&`, so this is never true; check the comparisons, or use `||`"), "||"
	if isOr {
		d, other = x.constant(n, "every request meets one side of `||`, so this is always true; check the comparisons, or use `&&`"), "&&"
	}
	if n.Args[0].IsLogical() || n.Args[1].IsLogical() || n.Parent != nil && n.Parent.IsLogical() && n.Outer == n.Span {
		return d // Another operator would group them otherwise.
	}
	return new(d.WithFix(x.fix("Change to `"+other+"`", false, source.Edit{Span: n.NameSpan, Text: other})))
}

// listsCases reports whether a condition only names values, as in `a == 'x' || a == 'y'`. It does no harm if those are all.
func listsCases(n *policy.Node) bool {
	if n.Name == operators.LogicalOr {
		return listsCases(n.Args[0]) && listsCases(n.Args[1])
	}
	return n.Name == operators.Equals || n.Name == operators.In
}

// testsTwoValues recognises `a != 'x' || a != 'y'` and `a == 'x' && a == 'y'`, even of the kind, which the walk takes one at a time.
func (x *expression) testsTwoValues(n *policy.Node) bool {
	test, left, right := operators.Equals, n.Args[0], n.Args[1]
	if n.Name == operators.LogicalOr {
		test = operators.NotEquals
	}
	if left.Name != test || right.Name != test {
		return false
	}
	first, isText := left.Args[1].StringValue()
	second, isAlsoText := right.Args[1].StringValue()
	return isText && isAlsoText && first != second && x.isSameCode(left.Args[0], right.Args[0])
}

func (x *expression) isSameCode(a, b *policy.Node) bool {
	return a.Kind == b.Kind && a.Name == b.Name && x.code(a.Span) == x.code(b.Span)
}

// comparedWithItself finds `self.a == self.a`, where the old value or another field was meant.
func (x *expression) comparedWithItself(n *policy.Node) *diag.Diagnostic {
	if !slices.Contains(comparisons, n.Name) || !x.isSameCode(n.Args[0], n.Args[1]) || n.IsConstant() {
		return nil
	}
	return x.constant(n, "this compares `%s` with itself; make one side the old value, or the field that you mean", x.code(n.Args[0].Span))
}

// testOfDefault finds has() of a field with a default, where that is no guard: it is meant to ask whether the user gave the field.
func (x *expression) testOfDefault(n *policy.Node) *diag.Diagnostic {
	if n.Kind != policy.Macro || n.Name != "has" || !x.Is(policy.Validation, policy.Rule) {
		return nil
	}
	field := n.Args[0]
	fields := x.Info(field).Fields
	if len(fields) == 0 || slices.ContainsFunc(fields, func(f *schema.Field) bool { return f.Default == nil || f.Type().Nullable }) {
		return nil
	}
	for other := range x.Root.All() {
		if other != field && other.Kind == policy.Select && other.Name == field.Name {
			return nil
		}
	}
	// A rule that demands the field is met. One that forbids it, or counts it, refuses what it was meant to admit.
	if isDemanded(n) || x.meetsLeastCount() || isPremise(n) || !x.Info(n).Reached() {
		return nil
	}
	return x.constant(n, "`%s` has a default, so this is true even if the user leaves it out; compare it with the default, or remove that",
		field.Name)
}

// isPremise reports whether a test is the "if" of `test ? then : true` or `!test || then`, where `then` forbids nothing.
func isPremise(test *policy.Node) bool {
	var then *policy.Node
	switch parent := test.Parent; {
	case isOperandOf(test, operators.Conditional) && parent.Args[2].Value == types.True:
		then = parent.Args[1]
	case isOperandOf(test, operators.LogicalNot) && isOperandOf(parent, operators.LogicalOr):
		then = parent.Parent.Args[1-slices.Index(parent.Parent.Args, parent)]
	}
	return then != nil && (then.Name != operators.LogicalNot || then.Args[0].Name != "has")
}

// constantRule finds a whole rule that no request breaks, or that none meets.
func (x *expression) constantRule(n *policy.Node) *diag.Diagnostic {
	if n.Parent != nil || !x.Is(policy.Validation, policy.Rule) || x.Varies(n) {
		return nil
	}
	outcome, isFixed := x.Info(n).Always()
	switch {
	case !isFixed || x.isSwitched(outcome) || x.forbidsField():
		return nil
	case !outcome:
		advice := "check it against what the schema requires or defaults"
		if strings.Contains(x.Text, "null") {
			advice = "an absent field is not null, so test for it with `has()`"
		}
		return x.constant(n, "this is never true, so every request that it runs on is refused; %s", advice)
	case x.OnSchema():
		return new(x.constant(n, "the schema lets no object break this rule; remove it, or check that it says what you mean").As(diag.Hint))
	case x.restatesMatch(n):
		d := x.constant(n, "this holds of all that the policy matches, and it sees nothing else; remove it, or match more")
		return new(d.As(diag.Hint))
	}
	return x.constant(n, "no request that the policy matches can break this; check that it names the kinds and operations that are matched")
}

// forbidsField recognises `self == null` on an optional field. The rule runs only if the field is set, and is meant to refuse that.
func (x *expression) forbidsField() bool {
	if !x.OnSchema() || x.Root.Name != operators.Equals || !x.Root.Args[0].IsRoot("self") || x.Root.Args[1].Value != types.NullValue {
		return false
	}
	holder := x.Owner.Parent
	return holder != nil && holder.Name == "properties" && x.Owner.Get("default") == nil &&
		!slices.Contains(holder.Parent.Get("required").Strings(), x.Owner.Name)
}

// isSwitched reports whether a rule may be constant on purpose: by a literal or a setting, or to forbid all the requests that it gets.
func (x *expression) isSwitched(outcome bool) bool {
	readsInput := false
	for n := range x.Root.All() {
		readsInput = readsInput || n.IsRoot(n.Name)
		isSwitch := n.Parent != nil && (n.Parent.IsLogical() || isOperandOf(n, operators.Conditional) && n == n.Parent.Args[0]) &&
			n.IsConstant()
		describesRequest := n.IsRoot("request") || n.Name == "kind" || n.Value == types.NullValue
		if isSwitch || n.IsRoot("params") || n.IsRoot("variables") || describesRequest && !outcome && !x.OnSchema() {
			return true
		}
	}
	return !readsInput || x.Node.Doc.Partial
}
