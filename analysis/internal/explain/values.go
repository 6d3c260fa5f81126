package explain

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Value is what a piece of an expression came to.
type Value struct {
	Location source.Location // of the piece
	Text     string          // the value, cut short if it is long
	// Outcome marks the result of a test or of a whole expression, as against something that was read.
	Outcome bool
	// Verdict marks the Outcome that is the whole expression's, or the error that it ended in.
	Verdict bool
	// Computed marks an operand that is worked out from what was read, as a sum or a size is.
	Computed bool
}

// Values gives what the expressions came to in one request, inner pieces first. Of an expression that ran several
// times it takes the first run that was false or failed, and of a loop the round that decided, or else the last.
func Values(trace *admission.Trace) []Value {
	evaluations := slices.Clone(trace.Rules)
	for _, visit := range trace.Visits {
		evaluations = append(evaluations, visit.Evaluations...)
	}
	var chosen []admission.Evaluation
	for _, e := range evaluations {
		switch i := slices.IndexFunc(chosen, func(other admission.Evaluation) bool { return other.Node == e.Node }); {
		case i < 0:
			chosen = append(chosen, e)
		case e.Broken() && !chosen[i].Broken():
			chosen[i] = e
		}
	}
	var mask secret.Mask
	if trace.Result != nil {
		mask = trace.Result.Secrets
	}
	var values []Value
	for _, e := range chosen {
		own := newReader(e, mask).appendValues(nil, e.Root)
		verdict := len(own) - 1
		if e.Err != nil {
			verdict = slices.IndexFunc(own, Value.isError)
		}
		if verdict >= 0 {
			own[verdict].Verdict = own[verdict].Outcome
		}
		values = append(values, own...)
	}
	return values
}

func (v Value) isError() bool { return strings.HasPrefix(v.Text, errorPrefix) }

func (r reader) appendValues(values []Value, n *policy.Node) []Value {
	if n == nil || r.frame == nil || n.IsConstant() {
		return values
	}
	inner, start := r, len(values)
	if rounds := r.frame.Rounds(n); len(rounds) > 0 {
		failed := slices.IndexFunc(rounds, func(round *interpret.Frame) bool {
			return types.IsError(round.Computed(n.Args[len(n.Args)-1]))
		})
		if failed < 0 || !types.IsError(r.frame.Computed(n)) {
			failed = len(rounds) - 1
		}
		inner = r.in(rounds[failed])
	}
	values = r.appendValues(values, n.Target)
	for i, arg := range n.Args {
		if n.Kind == policy.Macro && n.Target != nil && i == 0 && inner.frame != r.frame {
			values = append(values, Value{Location: r.Location(arg.Span), Text: r.briefWithin(arg, inner.frame.Value(arg), 1)})
		} else if n.Name != "has" {
			values = inner.appendValues(values, arg)
		}
	}
	value := r.frame.Computed(n)
	// An error is shown once, where it starts.
	passedOn := types.IsError(value) && slices.ContainsFunc(values[start:], Value.isError)
	if value == nil || passedOn {
		return values
	}
	isOutcome := n == r.Root && !r.IsMutation() || types.IsError(value) || isTest(n)
	if !isOutcome && !isRead(n) && !r.isCompared(n) {
		return values
	}
	next := Value{Location: r.Location(n.Span), Text: r.briefWithin(n, value, maxWidth/2), Outcome: isOutcome}
	next.Computed = !isOutcome && !isRead(n)
	if last := len(values) - 1; last >= start {
		if next.Computed && n.Kind == policy.Call && strings.Trim(values[last].Text, `"`) == strings.Trim(next.Text, `"`) {
			return values // a conversion or a default has changed nothing that shows
		}
		if values[last].Location.Span.End == next.Location.Span.End && values[last].Text == next.Text {
			values = values[:last] // the last operand is the result
		}
	}
	return append(values, next)
}

// isCompared reports whether a node is an operand of a test, with a value that an explanation would show and that is short.
func (r reader) isCompared(n *policy.Node) bool {
	if n.Parent == nil || n.Kind != policy.Operator && n.Kind != policy.Call ||
		n.Parent.IsLogical() || n.Parent.Name == operators.Conditional {
		return false
	}
	switch r.frame.Computed(n).(type) {
	case traits.Lister, traits.Mapper, *types.Optional:
		return false
	}
	_, isTested := r.frame.Computed(n.Parent).(types.Bool)
	return isTested && slices.Contains(r.operands(n.Parent), n)
}

// isRead reports whether a node is the end of a path such as object.spec.replicas, and no loop walks it.
func isRead(n *policy.Node) bool {
	isPath := func(n *policy.Node) bool { return n.Kind == policy.Select || n.Kind == policy.Index }
	continued := n.Parent != nil && n.Parent.Target == n && (isPath(n.Parent) || n.Parent.Kind == policy.Macro)
	return (isPath(n) || n.Kind == policy.Ident && n.Name != "authorizer") && !continued
}

// isTest reports whether a node is one of the conditions that logical operators join.
func isTest(n *policy.Node) bool {
	if n.Parent == nil || n.IsLogical() {
		return false
	}
	return n.Parent.IsLogical() || n.Parent.Name == operators.Conditional && n.Parent.Args[0] == n
}
