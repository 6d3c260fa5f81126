package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// A reader reads one run of an expression, from within one frame of it.
type reader struct {
	admission.Evaluation
	frame     *interpret.Frame
	variables []admission.Evaluation // all of the same visit
	mask      secret.Mask
	// explained has the variables that an explanation has gone into. Once each keeps a chain of them from doubling it at every link.
	explained map[*policy.Site]bool
}

func newReader(e admission.Evaluation, mask secret.Mask) reader {
	return reader{Evaluation: e, frame: e.Steps, mask: mask, explained: map[*policy.Site]bool{}}
}

// once gives a variable's reasons the first time that they are asked for.
func (r reader) once(reasons func(*policy.Node) []string) []string {
	if r.explained[r.Site] {
		return nil
	}
	r.explained[r.Site] = true
	return reasons(r.Root)
}

func (r reader) in(frame *interpret.Frame) reader {
	r.frame = frame
	return r
}

// variable finds the run of the policy's variable that a node reads.
func (r reader) variable(n *policy.Node) (reader, bool) {
	if n.Kind != policy.Select || n.Target.Kind != policy.Ident || n.Target.Name != "variables" || r.frame.RoundOf("variables") != nil {
		return reader{}, false
	}
	for i, e := range r.variables {
		if e.Is(policy.Variable) && e.Name == n.Name {
			// A variable reads only those that ran before it, which ends any recursion.
			r.Evaluation, r.frame, r.variables = e, e.Steps, r.variables[:i]
			return r, e.Steps != nil
		}
	}
	return reader{}, false
}

// because gives the facts that made a boolean node what it is, and leaves out those that did not matter.
func (r reader) because(n *policy.Node) []string {
	value, ok := r.frame.Value(n).(types.Bool)
	if !ok || n.Kind == policy.Literal && n != r.Root {
		return nil
	}
	if variable, ok := r.variable(n); ok {
		return heading(fmt.Sprintf("%s is %t", r.text(n), value), variable.once(variable.because))
	}
	switch {
	case n.Kind == policy.Literal:
		return []string{"it is always " + r.text(n)}
	case n.Name == operators.LogicalNot:
		return r.because(n.Args[0])
	case n.IsLogical():
		// One operand decides a false && or a true ||. Otherwise it takes them all.
		var lines []string
		for _, operand := range n.Args {
			if r.frame.Computed(operand) == value && bool(value) == (n.Name == operators.LogicalOr) {
				return r.because(operand)
			}
			if r.frame.Computed(operand) == value {
				lines = append(lines, r.because(operand)...)
			}
		}
		return lines
	case n.Name == operators.Conditional:
		return append(r.because(n.Args[0]), r.because(r.branch(n))...)
	case isQuantifier(n):
		return r.quantifier(n, value)
	}
	return append([]string{fmt.Sprintf("%s is %t", r.annotated(n), value)}, indent(r.details(n))...)
}

func (r reader) branch(conditional *policy.Node) *policy.Node {
	if r.frame.Value(conditional.Args[0]) == types.True {
		return conditional.Args[1]
	}
	return conditional.Args[2]
}

func isQuantifier(n *policy.Node) bool {
	return n.Kind == policy.Macro && slices.Contains([]string{"all", "exists", "exists_one", "existsOne"}, n.Name)
}

func (r reader) quantifier(n *policy.Node, value types.Bool) []string {
	predicate, rounds := n.Args[len(n.Args)-1], r.frame.Rounds(n)
	where := func(wanted types.Bool) []*interpret.Frame {
		return slices.DeleteFunc(slices.Clone(rounds), func(round *interpret.Frame) bool { return round.Value(predicate) != wanted })
	}
	switch {
	case len(rounds) == 0:
		return heading(fmt.Sprintf("%s is empty, so %s() is %t", r.text(n.Target), n.Name, value), r.details(n.Target))
	case n.Name == "all" && value == types.False || n.Name == "exists" && value == types.True:
		return r.rounds(n, where(value), predicate)
	case len(rounds) == 1:
		return r.rounds(n, rounds, predicate)
	case n.Name == "all":
		return heading(fmt.Sprintf("all %d items of %s pass", len(rounds), r.text(n.Target)), r.rounds(n, rounds, predicate))
	case len(where(true)) == 0:
		return heading(fmt.Sprintf("none of the %d items of %s matches", len(rounds), r.text(n.Target)), r.rounds(n, rounds, predicate))
	}
	return heading(fmt.Sprintf("of the %d items of %s, %d match", len(rounds), r.text(n.Target), len(where(true))),
		r.rounds(n, where(true), predicate))
}

func (r reader) rounds(loop *policy.Node, rounds []*interpret.Frame, predicate *policy.Node) []string {
	var lines []string
	for _, round := range rounds[:min(len(rounds), maxListed)] {
		lines = append(lines, heading(r.item(loop, round), r.in(round).because(predicate))...)
	}
	if len(rounds) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(rounds)-maxListed))
	}
	return lines
}

// item says which item a round of a loop is about.
func (r reader) item(loop *policy.Node, round *interpret.Frame) string {
	collection := r.text(loop.Target)
	if loop.Target.Outer != loop.Target.Span {
		collection = "(" + collection + ")"
	}
	name := loop.Args[0].Name
	twoVariables := len(loop.Args) > 2 && loop.Name != "map"
	if _, isMap := r.frame.Value(loop.Target).(traits.Mapper); isMap && !twoVariables {
		return fmt.Sprintf("for %s = the key %s of %s", name, r.key(loop, round), collection)
	}
	if twoVariables {
		name = loop.Args[1].Name
	}
	line := fmt.Sprintf("for %s = %s[%s]", name, collection, r.key(loop, round))
	if fields, ok := round.Item.(traits.Mapper); ok && r.Secrets[loop.Target] == secret.Public {
		if itemName, found := fields.Find(types.String("name")); found && itemName.Type() == types.StringType {
			line += ", named " + r.brief(nil, itemName)
		}
	}
	return line
}

// key is the index or the key of a round, unless it was made of a secret value.
func (r reader) key(loop *policy.Node, round *interpret.Frame) string {
	_, isMap := r.frame.Value(loop.Target).(traits.Mapper)
	if isMap && (r.Secrets[loop.Target] == secret.Hidden || r.mask.Key(fmt.Sprint(round.Key)) == secret.Placeholder) {
		return secret.Placeholder
	}
	return briefWithin(round.Key, maxWidth, secret.Public, secret.Mask{})
}

// details explains the choices that went into a value: which branch was taken, and which items a filter kept.
func (r reader) details(n *policy.Node) []string {
	if n == nil || r.frame == nil {
		return nil
	}
	if variable, ok := r.variable(n); ok {
		if lines := variable.once(variable.details); len(lines) > 0 {
			return heading("in "+Name(variable.Site), lines)
		}
		return nil
	}
	if n.Name == operators.Conditional && r.frame.Computed(n.Args[0]) != nil {
		return append(r.because(n.Args[0]), r.details(r.branch(n))...)
	}
	lines := r.details(n.Target)
	if n.Kind != policy.Macro {
		for _, arg := range n.Args {
			if isQuantifier(arg) {
				lines = append(lines, r.because(arg)...)
			} else {
				lines = append(lines, r.details(arg)...)
			}
		}
	} else if n.Name == "filter" || n.Name == "map" && len(n.Args) == 3 {
		rounds := r.frame.Rounds(n)
		kept := slices.DeleteFunc(slices.Clone(rounds), func(round *interpret.Frame) bool { return round.Value(n.Args[1]) != types.True })
		if len(kept) > 0 {
			lines = append(lines, heading(fmt.Sprintf("%s() keeps %d of %d", n.Name, len(kept), len(rounds)),
				r.rounds(n, kept, n.Args[1]))...)
		} else if len(rounds) > 0 {
			lines = append(lines, heading(fmt.Sprintf("%s() keeps none of %d", n.Name, len(rounds)), r.rounds(n, rounds, n.Args[1]))...)
		}
	}
	return lines
}

// annotated is a node's text with the value of each operand after it, and of what is computed from several:
// object.spec.replicas (171) * 3 (= 513) <= params.max (500).
func (r reader) annotated(n *policy.Node) string {
	var text strings.Builder
	end := n.Span.Start
	for _, operand := range r.operands(n) {
		value := r.brief(operand, r.frame.Value(operand))
		if slices.ContainsFunc(n.Args, func(arg *policy.Node) bool { return arg.Value == types.NullValue }) && value != "null" {
			value = "not null"
		}
		if isFormula(operand) {
			value = "= " + value
		}
		start := max(end, operand.Outer.Start)
		text.WriteString(r.between(end, start) + shorten(r.between(start, operand.Outer.End)) + " (" + value + ")")
		end = operand.Outer.End
	}
	return text.String() + shorten(r.between(end, n.Span.End))
}

// operands are the parts of a comparison or a call whose values tell something, by where they end.
// A formula is taken apart. Of its results only the last is kept, and not even that of lists, which would repeat their items.
func (r reader) operands(n *policy.Node) []*policy.Node {
	if n.Kind != policy.Operator && n.Kind != policy.Call {
		return nil
	}
	var operands []*policy.Node
	for _, operand := range append([]*policy.Node{n.Target}, n.Args...) {
		value := r.frame.Value(operand)
		switch {
		case value == nil:
		case isFormula(operand):
			operands = append(operands, r.operands(operand)...)
			isStep := isFormula(n) && n.Name != "compareTo" && !types.IsError(r.frame.Value(n))
			if _, isList := value.(traits.Lister); !isList && !isStep {
				operands = append(operands, operand)
			}
		case operand.IsConstant():
		case r.brief(operand, value) == value.Type().TypeName():
			operands = append(operands, r.operands(operand)...) // a check or a library has nothing to show but its arguments
		default:
			operands = append(operands, operand)
		}
	}
	return operands
}

var arithmetic = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate}

// isFormula reports whether a node's result says little without its operands: arithmetic, also that of quantities, and compareTo.
func isFormula(n *policy.Node) bool {
	return n.Kind == policy.Operator && slices.Contains(arithmetic, n.Name) ||
		n.Kind == policy.Call && n.Target != nil && slices.Contains([]string{"add", "sub", "compareTo"}, n.Name)
}

func heading(line string, below []string) []string {
	if len(below) == 0 {
		return []string{line}
	}
	// What lies past the bound is never shown, and would be indented again at every level.
	return append([]string{line + ":"}, indent(below[:min(len(below), maxLines)])...)
}
