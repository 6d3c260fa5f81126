package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// unusableResult finds a result that compiles, as any would, and that the host cannot use when it runs.
func unusableResult(x *expression) {
	if x.Role.Usable == nil || x.Root == nil || len(x.Issues) > 0 {
		return
	}
	results := resultsOf(x.Root)
	// A default need not have the type of what it stands in for, as long as the host can use it.
	take(&x.findings, func(f *flow.Finding) bool { return f.Problem == flow.WrongDefault && slices.Contains(results, f.Node) })
	wrong := slices.DeleteFunc(slices.Clone(results), x.mayBeUsable)
	switch {
	case len(wrong) == len(results):
		x.add(x.unusable(wrong[0], "every "+x.subjectOf(wrong[0])))
	case x.Is(policy.Identity): // Giving no name is a way to turn a subject away.
	default:
		for _, n := range wrong {
			x.add(x.unusable(n, indefinite(x.subjectOf(n))+" that gets here").As(diag.Warning))
		}
	}
}

// resultsOf lists the nodes whose value can be that of an expression.
func resultsOf(n *policy.Node) []*policy.Node {
	if n.Name == operators.Conditional {
		return append(resultsOf(n.Args[1]), resultsOf(n.Args[2])...)
	}
	if n.Kind == policy.Call && n.Name == "orValue" && len(n.Args) == 1 {
		return append([]*policy.Node{n}, resultsOf(n.Args[0])...)
	}
	return []*policy.Node{n}
}

func (x *expression) mayBeUsable(n *policy.Node) bool {
	got := x.Info(n).Types
	return len(got) == 0 || !x.Info(n).Reached() || slices.ContainsFunc(got, func(t flow.Type) bool {
		return slices.ContainsFunc(x.Role.Usable, func(want *cel.Type) bool { return flow.Accepts(want, t.CEL) })
	})
}

func (x *expression) subjectOf(n *policy.Node) string { return x.Info(n).Kinds()[0] }

func (x *expression) unusable(n *policy.Node, affected string) diag.Diagnostic {
	var wanted []string
	for _, typ := range x.Role.Usable {
		wanted = append(wanted, flow.Type{CEL: typ}.String())
	}
	got := x.Info(n).Types[0].String()
	d := x.mistyped(n.Span, "%s must give %s, and this gives %s; %s starts with it, and then rejects %s",
		indefinite(x.Role.Name), strings.Join(wanted, " or "), got, x.Host.Runner, affected)
	switch {
	case strings.HasPrefix(got, "optional"):
		d.Message += "; take the optional's value with `orValue`"
		if zero := x.zeroInMapping(n); n.Kind != policy.Operator {
			return d.WithFix(x.fix("Use `"+zero+"` when it is empty", false, source.Insertion(n.Span.End, ".orValue("+zero+")")))
		}
	case got == "null":
		return x.rename(d, "''", false, n.Span)
	case slices.Contains([]string{"int", "double", "bool"}, got):
		d.Message += "; convert it with `string()`"
		return d.WithFix(x.fix("Convert it with string()", false, surround(n.Span, "string(", ")")...))
	default:
		d.Message += generalAdvice
	}
	return d
}

// zeroInMapping gives the empty value for a node of no known type in a mapping, by what is done with it. It is "" if that does not tell.
func (x *expression) zeroInMapping(n *policy.Node) string {
	if isOperandOf(n, "dyn") {
		n = n.Parent
	}
	takesList := slices.ContainsFunc(x.Role.Usable, func(t *cel.Type) bool { return t.Kind() == cel.ListKind })
	switch isResult := slices.Contains(resultsOf(x.Root), n); {
	case x.Role.Usable == nil:
	case isResult && takesList, !isResult && (n.Parent.Kind == policy.Macro || isOperandOf(n, "join")):
		return "[]"
	case isResult, isOperandOf(n, "split", "lowerAscii", "upperAscii", "replace", "trim", "string"):
		return "''"
	case isOperandOf(n, operators.Add):
		if other := x.Info(n.Parent.Args[1-slices.Index(n.Parent.Args, n)]).Types; len(other) == 1 && other[0].CEL.Kind() == cel.ListKind {
			return "[]"
		}
	}
	return ""
}
