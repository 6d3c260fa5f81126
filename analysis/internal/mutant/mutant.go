// Package mutant makes small faults in an expression: the slips that tests ought to notice.
package mutant

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Mutant is an expression with one fault, both as a tree and as text.
type Mutant struct {
	// Replacement stands in for Node. Its children are those of the original tree.
	Node, Replacement *policy.Node
	// Edit makes the same change to the expression's text. The result need not compile.
	Edit source.Edit
	// Change says it in words: "`<=` becomes `<`".
	Change string
}

// Text gives the whole faulty expression.
func (m *Mutant) Text(e policy.Expression) string { return source.Apply(e.Text, []source.Edit{m.Edit}) }

// Of lists the mutants of an expression, the outermost first.
func Of(e policy.Expression) []*Mutant {
	m := &mutator{Expression: e}
	if e.Is(policy.Validation, policy.Rule, policy.MatchCondition) && e.Root.Kind != policy.Literal {
		for _, outcome := range []bool{true, false} {
			m.add(e.Root, literal(types.Bool(outcome)), e.Root.Span, fmt.Sprint(outcome), "the %s is always %t", e.Role.Name, outcome)
		}
	}
	for n := range e.Root.All() {
		switch n.Kind {
		case policy.Operator:
			m.operator(n)
		case policy.Call, policy.Macro:
			m.call(n)
		case policy.Literal:
			m.literal(n)
		case policy.List, policy.Struct, policy.Map:
			m.entries(n)
		}
	}
	return m.mutants
}

type mutator struct {
	policy.Expression
	mutants []*Mutant
}

func (m *mutator) add(n, replacement *policy.Node, span source.Span, text, format string, args ...any) {
	m.mutants = append(m.mutants, &Mutant{n, replacement, source.Edit{Span: span, Text: text}, fmt.Sprintf(format, args...)})
}

func (m *mutator) text(span source.Span) string { return m.Text[span.Start:span.End] }

func (m *mutator) quote(n *policy.Node) string { return "`" + explain.Source(m.Expression, n) + "`" }

func literal(value ref.Val) *policy.Node { return &policy.Node{Kind: policy.Literal, Value: value} }

func (m *mutator) setConstant(n *policy.Node, value ref.Val) {
	text := fmt.Sprint(value.Value())
	if value.Type() == types.StringType {
		text = strconv.Quote(text)
	}
	m.add(n, literal(value), n.Span, text, "%s becomes `%s`", m.quote(n), text)
}

func (m *mutator) rename(n *policy.Node, name, spelling string) {
	renamed := *n
	renamed.Name = name
	m.add(n, &renamed, n.NameSpan, spelling, "`%s` becomes `%s`", m.text(n.NameSpan), spelling)
}

// keepOnly replaces a node by one of its operands.
func (m *mutator) keepOnly(n, operand *policy.Node, dropped string) {
	m.add(n, operand, n.Span, "("+m.text(operand.Outer)+")", "%s is left out", dropped)
}

// swaps has the operator that each is mistaken for.
var swaps = map[string]string{
	operators.Equals: operators.NotEquals, operators.NotEquals: operators.Equals,
	operators.Less: operators.LessEquals, operators.LessEquals: operators.Less,
	operators.Greater: operators.GreaterEquals, operators.GreaterEquals: operators.Greater,
	operators.Subtract: operators.Add,
}

func (m *mutator) operator(n *policy.Node) {
	if other, ok := swaps[n.Name]; ok {
		spelling, _ := operators.FindReverseBinaryOperator(other)
		m.rename(n, other, spelling)
	}
	switch {
	case n.Name == operators.LogicalNot:
		m.keepOnly(n, n.Args[0], "the `!` of "+m.quote(n))
	case n.IsLogical():
		for _, operand := range n.Args {
			if neutral := types.Bool(n.Name == operators.LogicalAnd); operand.Name != n.Name && operand.Kind != policy.Literal {
				m.add(operand, literal(neutral), operand.Span, fmt.Sprint(neutral), "%s is left out", m.quote(operand))
			}
		}
	case n.Name == operators.Conditional:
		m.setConstant(n.Args[0], types.True)
		m.setConstant(n.Args[0], types.False)
	case n.Name == operators.Add:
		for i, operand := range n.Args {
			if operand.Name != operators.Add {
				m.keepOnly(n, n.Args[1-i], m.quote(operand))
			}
		}
	}
}

var lookalikes = map[string]string{
	"all": "exists", "exists": "all", "exists_one": "exists", "existsOne": "exists",
	"startsWith": "contains", "endsWith": "contains", "contains": "startsWith",
}

// inclusive gives the comparison with 0 that also lets equal values pass.
var inclusive = map[string]string{"isLessThan": operators.LessEquals, "isGreaterThan": operators.GreaterEquals}

func (m *mutator) call(n *policy.Node) {
	switch {
	case n.Target == nil:
	case lookalikes[n.Name] != "":
		m.rename(n, lookalikes[n.Name], lookalikes[n.Name])
	case n.Name == "lowerAscii" || n.Name == "upperAscii" || n.Name == "trim":
		m.keepOnly(n, n.Target, "`"+n.Name+"()`")
	case inclusive[n.Name] != "" && len(n.Args) == 1:
		compared := *n
		compared.Name = "compareTo"
		replacement := &policy.Node{Kind: policy.Operator, Name: inclusive[n.Name], Args: []*policy.Node{&compared, literal(types.IntZero)}}
		spelling, _ := operators.FindReverseBinaryOperator(replacement.Name)
		text := fmt.Sprintf("(%s.compareTo(%s) %s 0)", m.text(n.Target.Outer), m.text(n.Args[0].Outer), spelling)
		m.add(n, replacement, n.Span, text, "`%s` also holds for equal values", n.Name)
	}
}

func (m *mutator) literal(n *policy.Node) {
	parent := n.Parent
	if parent == nil {
		return
	}
	isWritten := m.IsMutation() && parent.Kind == policy.Entry && parent.Args[0] == n && parent.Name != "op" && parent.Name != "path"
	switch value := n.Value.(type) {
	case types.Bool:
		if isWritten || parent.Name == "orValue" || parent.Name == operators.Conditional {
			m.setConstant(n, !value)
		}
	case types.Int:
		// The other side of the limit is tried by swapping the operator.
		downward := slices.Contains([]string{operators.Less, operators.GreaterEquals}, parent.Name)
		upward := slices.Contains([]string{operators.LessEquals, operators.Greater}, parent.Name)
		switch {
		case downward && parent.Args[1] == n, upward && parent.Args[0] == n:
			m.setConstant(n, value-1)
		case downward || upward || isWritten || parent.Name == operators.Multiply:
			m.setConstant(n, value+1)
		}
	case types.String:
		if isWritten {
			m.setConstant(n, value+"x")
		} else if parent.Name == "matches" && n == parent.Args[len(parent.Args)-1] {
			m.anchors(n, string(value))
		}
	}
}

func (m *mutator) anchors(n *policy.Node, pattern string) {
	if rest, found := strings.CutPrefix(pattern, "^"); found {
		m.add(n, literal(types.String(rest)), n.Span, strconv.Quote(rest), "the pattern loses its `^`")
	}
	if rest, found := strings.CutSuffix(pattern, "$"); found && !strings.HasSuffix(rest, `\`) {
		m.add(n, literal(types.String(rest)), n.Span, strconv.Quote(rest), "the pattern loses its `$`")
	}
}

// entries leaves out each item of a list, or each field of what a mutation writes.
func (m *mutator) entries(n *policy.Node) {
	if len(n.Args) < 2 || n.Kind != policy.List && (!m.IsMutation() || n.Name == "JSONPatch") {
		return
	}
	for i, entry := range n.Args {
		shorter := *n
		shorter.Args = slices.Delete(slices.Clone(n.Args), i, i+1)
		var span source.Span
		if i == 0 {
			span = source.Span{Start: m.startOf(entry), End: m.startOf(n.Args[1])}
		} else {
			span = source.Span{Start: n.Args[i-1].Span.End, End: entry.Span.End}
		}
		m.add(n, &shorter, span, "", "%s is left out", m.quote(entry))
	}
}

// startOf counts the `?` of an optional entry, which its span leaves out.
func (m *mutator) startOf(entry *policy.Node) int {
	if entry.Optional && m.Text[entry.Span.Start] != '?' {
		return strings.LastIndex(m.Text[:entry.Span.Start], "?")
	}
	return entry.Span.Start
}
