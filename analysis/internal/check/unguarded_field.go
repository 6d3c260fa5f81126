package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A chain is the steps of one path, such as c.securityContext.runAsUser, that may be absent, outermost first.
type chain []*flow.Finding

func unguardedFields(x *expression) {
	chains := chainsOf(x.takeFindings(flow.Absent))
	for len(chains) > 0 {
		first := chains[0]
		x.add(x.unguarded(first, take(&chains, func(other chain) bool { return x.guards(first, other) })))
	}
	for _, f := range x.takeFindings(flow.EmptyOptional) {
		optional := x.code(f.Node.Target.Outer)
		d := ranked(x.diagnose(diag.UnguardedField, f.Node.NameSpan,
			"`%s` may be empty, and then %s %s; test `hasValue()` first, or use `orValue`",
			optional, x.affected(f), x.outcome(f, "optional.none() dereference")), f)
		x.add(x.withGuards(d, "it is empty", []guard{{optional + ".hasValue()", "!" + optional + ".hasValue()"}}, f.Node))
	}
}

func chainsOf(findings []*flow.Finding) []chain {
	var chains []chain
	for _, f := range findings {
		if i := slices.IndexFunc(chains, func(c chain) bool { return endOfPath(c[0].Node) == endOfPath(f.Node) }); i >= 0 {
			chains[i] = append(chains[i], f)
		} else {
			chains = append(chains, chain{f})
		}
	}
	return chains
}

// endOfPath finds the last of the fields and keys that are read in a row from a node.
func endOfPath(n *policy.Node) *policy.Node {
	for n.Parent != nil && n.Parent.Target == n && (n.Parent.Kind == policy.Select || n.Parent.Kind == policy.Index) {
		n = n.Parent
	}
	return n
}

// guards reports whether the guard for one chain also does for another, since that reads nothing else.
func (x *expression) guards(c, other chain) bool {
	return !slices.ContainsFunc(other, func(step *flow.Finding) bool {
		return !slices.ContainsFunc(c, func(f *flow.Finding) bool {
			return x.code(f.Node.Span) == x.code(step.Node.Span) && slices.Equal(loopVariablesIn(f.Node), loopVariablesIn(step.Node))
		})
	})
}

func loopVariablesIn(n *policy.Node) []*policy.Node {
	return slices.DeleteFunc(n.Scope(), func(variable *policy.Node) bool { return !mentions(n, variable) })
}

func (x *expression) unguarded(c chain, mentions []chain) diag.Diagnostic {
	first, last := c[0], c[len(c)-1]
	var steps, reads []*policy.Node
	var names []string
	for _, f := range c {
		name := f.Name
		if name == "" {
			name = x.code(f.Node.NameSpan)
		}
		steps, names = append(steps, f.Node), append(names, name)
	}
	span := source.Span{Start: first.Node.NameSpan.Start, End: last.Node.Span.End}
	if len(c) == 1 || first.Node.Kind == policy.Index {
		span.Start = nameSpan(first.Node).Start
	}
	if len(c) == 1 {
		span.End = nameSpan(last.Node).End
	}
	worst := gravest(slices.Concat(mentions...))
	d := ranked(x.diagnose(diag.UnguardedField, span, "%s may be absent: %s %s; %s",
		listing(names, "and"), x.lacking(worst), x.outcome(worst, "no such key"), x.guardAdvice(steps, worst)), worst)
	for i, mention := range mentions {
		reads = append(reads, mention[len(mention)-1].Node)
		if i > 0 {
			d = d.WithRelated(x.Location(mention[0].Node.NameSpan), "also read here")
		}
	}
	d = x.withGuards(d, listing(names, "or")+" is absent", x.presenceTests(steps...), reads...)
	if len(d.Fixes) == 0 {
		d = d.WithFix(x.defaultFix(mentions))
	}
	return d
}

// guardAdvice says how to make the steps of a path safe to read.
func (x *expression) guardAdvice(steps []*policy.Node, f *flow.Finding) string {
	var tests []string
	for _, g := range x.presenceTests(steps...) {
		tests = append(tests, g.holds)
	}
	advice := "test `" + strings.Join(tests, " && ") + "` first"
	if len(advice) > 80 || source.IsPlaceholder(advice) {
		advice = "test each step with `has()` or `in` first"
	}
	if x.OnSchema() && len(x.Info(steps[len(steps)-1]).Fields) > 0 {
		return advice + ", or give the field a default or make it required"
	}
	if len(f.Subjects) > 0 && f.Subjects[0].Advice != "" {
		return advice + ", or " + f.Subjects[0].Advice
	}
	return advice + ", or read it with `?` and `orValue`"
}

// lacking describes the input that lacks a place: "a Deployment with no `spec.paused`".
func (x *expression) lacking(f *flow.Finding) string {
	if f.Absence.Who != "" {
		return f.Absence.Who
	}
	variable, path := splitPath(f.Path)
	lacks := "no `" + path + "`"
	if holder, ok := strings.CutSuffix(path, "[]"); ok {
		lacks = "no such key in `" + holder + "`"
	}
	switch variable {
	case "oldObject", "oldSelf":
		if slices.Equal(f.Operations, []string{"DELETE"}) {
			return fmt.Sprintf("the DELETE of %s with %s", x.affected(f), lacks)
		}
		return fmt.Sprintf("a change to %s that had %s", x.affected(f), lacks)
	case "namespaceObject":
		return fmt.Sprintf("%s in a namespace with %s", x.affected(f), lacks)
	case "params":
		return fmt.Sprintf("under params with %s, %s", lacks, x.affected(f))
	case "request":
		return fmt.Sprintf("a request for %s that has %s", x.affected(f), lacks)
	}
	if path == "metadata.name" {
		return x.affected(f) + " that has only a `generateName` so far"
	}
	return x.affected(f) + " with " + lacks + circumstance(f)
}

// circumstance names a value that the request must have as well, if there is one.
func circumstance(f *flow.Finding) string {
	for _, fact := range f.Example {
		name, named := fact.Steps[len(fact.Steps)-1].(string)
		if text, ok := fact.Value.(string); ok && named && !fact.Differs && fact.Steps[0] != "request" {
			return fmt.Sprintf(", where `%s` is `%s`,", name, cmp.Or(text, "''"))
		}
	}
	return ""
}

var zeroValues = map[types.Kind]string{
	types.StringKind: "''", types.IntKind: "0", types.DoubleKind: "0.0", types.BoolKind: "false", types.ListKind: "[]", types.MapKind: "{}",
}

// defaultFix reads each path as an optional with a default, for where there is no condition to guard.
func (x *expression) defaultFix(mentions []chain) diag.Fix {
	var edits []source.Edit
	zero := ""
	for _, c := range mentions {
		first, end := c[0].Node, endOfPath(c[0].Node)
		types := x.Info(end).Types
		if len(types) == 0 || end.Parent != nil && end.Parent.Name == "has" || x.Host.Typed && types[0].String() == "object" {
			return diag.Fix{}
		}
		if zero = cmp.Or(zeroValues[types[0].CEL.Kind()], x.zeroInMapping(end)); zero == "" {
			return diag.Fix{}
		}
		mark := first.NameSpan.Start
		if first.Kind == policy.Index {
			mark = first.Args[0].Outer.Start
		}
		edits = append(edits, source.Insertion(mark, "?"), source.Insertion(end.Span.End, ".orValue("+zero+")"))
	}
	return x.fix("Use `"+zero+"` when it is absent", false, edits...)
}
