package authconfig

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

const onlyDoubles = "a number in a token is a double"

// checkNumbers finds a claim of no known type that is taken for an int, which none can be.
func checkNumbers(r *policy.Review, e policy.Expression) {
	if e.Checked == nil {
		return
	}
	for n := range e.Root.All() {
		for i, operand := range n.Args {
			if n.Kind != policy.Operator || len(n.Args) != 2 {
				break
			}
			other := n.Args[1-i]
			switch {
			case isUntypedClaim(operand) && n.Name == operators.Modulo:
				d := diag.New(diag.TypeMismatch, e.Location(n.Span), "%s, so `%%` always fails; convert it with `int()`", onlyDoubles)
				r.Report(withInt(d, e, operand))
			case isUntypedClaim(operand) && isArithmetic(n) && e.Checked.NativeRep().GetType(other.ID).Kind() == types.IntKind:
				r.Report(mixedNumbers(e, operand, other))
			case operand.Name == "type" && operand.Kind == policy.Call && isInClaims(operand.Args[0]) && other.IsRoot("int"):
				d := diag.New(diag.TypeMismatch, e.Location(other.Span), "%s, and never an int; did you mean `double`?", onlyDoubles)
				r.Report(d.WithFix(diag.Fix{Title: "Change to double", Edits: e.Node.Replace(other.Span.Start, other.Span.End, "double")}))
			}
		}
	}
}

func isArithmetic(n *policy.Node) bool {
	return slices.Contains([]string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide}, n.Name)
}

// isUntypedClaim leaves the standard claims to the checks that know their types.
func isUntypedClaim(n *policy.Node) bool {
	in, key := lookupAt(n)
	if !isInClaims(in) || n.Kind == policy.Operator {
		return false
	}
	typ := claimsType().At(key)
	return in.Kind != policy.Ident || typ == nil || typ.Kind == schema.Any
}

func mixedNumbers(e policy.Expression, claim, integer *policy.Node) diag.Diagnostic {
	d := diag.New(diag.TypeMismatch, e.Location(claim.Parent.Span), "%s, so this always fails on the int beside it", onlyDoubles)
	if integer.Kind != policy.Literal {
		d.Message += "; convert it with `int()`"
		return withInt(d, e, claim)
	}
	double := fmt.Sprintf("%d.0", integer.Value.Value())
	d.Message += "; did you mean `" + double + "`?"
	return d.WithFix(diag.Fix{Title: "Change to " + double, Edits: e.Node.Replace(integer.Span.Start, integer.Span.End, double)})
}

func withInt(d diag.Diagnostic, e policy.Expression, claim *policy.Node) diag.Diagnostic {
	converted := "int(" + e.Text[claim.Span.Start:claim.Span.End] + ")"
	return d.WithFix(diag.Fix{Title: "Convert it with int()", Edits: e.Node.Replace(claim.Span.Start, claim.Span.End, converted)})
}
