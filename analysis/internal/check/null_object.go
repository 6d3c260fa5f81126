package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func nullObjects(x *expression) {
	for findings := x.takeFindings(flow.Null); len(findings) > 0; {
		first := findings[0]
		mentions := take(&findings, func(other *flow.Finding) bool {
			return other.Path == first.Path && slices.Equal(loopVariablesIn(x.nullOperand(other)), loopVariablesIn(x.nullOperand(first)))
		})
		f := gravest(mentions)
		operand := x.nullOperand(f)
		var reads []*policy.Node
		for _, mention := range mentions {
			reads = append(reads, mention.Node)
		}
		if f.Path == "params" && f.Excuse == flow.NoExcuse {
			// What params may lack is beside the point while there are none.
			take(&x.findings, func(other *flow.Finding) bool {
				return other.Problem == flow.Absent && strings.HasPrefix(other.Path, "params.")
			})
			if slices.ContainsFunc(x.pass.input.Bindings, func(b *model.Binding) bool { return hasLost(b.Spec, "paramRef") }) {
				continue
			}
		}
		d, name := ranked(x.nullObject(f, operand), f), x.code(operand.Outer)
		onlyDeletes := f.Path == "object" && name == "object" && slices.Equal(f.Subjects[0].Operations, []string{"DELETE"})
		if f.Path != "namespaceObject" || !x.lacksNamespace() {
			state, test := "null", guard{name + " != null", name + " == null"}
			if x.isEmptyMap(f, operand) {
				state, test = "empty", guard{"has(" + name + ".metadata)", "!has(" + name + ".metadata)"}
				if len(f.Operations) == 1 {
					operation := celString(f.Operations[0])
					test = guard{"request.operation != " + operation, "request.operation == " + operation}
				}
			}
			if !onlyDeletes {
				d.Message += "; test `" + test.holds + "` first"
			}
			d = x.withGuards(d, "`"+name+"` is "+state, []guard{test}, reads...)
		}
		if onlyDeletes {
			d = x.rename(d, "oldObject", false, x.identSpans("object")...)
		}
		x.add(d)
	}
}

func (x *expression) lacksNamespace() bool {
	return x.Is(policy.MatchCondition) && !x.Host.EarlyNamespace
}

// isEmptyMap reports whether a finding is about an absent object that the host does not make null.
func (x *expression) isEmptyMap(f *flow.Finding, operand *policy.Node) bool {
	return x.Host.EmptyObjects && (f.Path == "object" || f.Path == "oldObject") && !operand.Target.IsRoot("request")
}

// nullOperand finds which operand of a finding's node is the one that may be null.
func (x *expression) nullOperand(f *flow.Finding) *policy.Node {
	if f.Node.Target != nil {
		return f.Node.Target
	}
	for _, arg := range f.Node.Args {
		if arg.Name == f.Path || slices.ContainsFunc(x.Info(arg).Types,
			func(t flow.Type) bool { return t.Schema != nil && t.Schema.Nullable }) {
			return arg
		}
	}
	return f.Node
}

func (x *expression) identSpans(name string) []source.Span {
	var spans []source.Span
	for n := range x.Root.All() {
		if n.Kind == policy.Ident && n.Name == name {
			spans = append(spans, n.Span)
		}
	}
	return spans
}

func (x *expression) nullObject(f *flow.Finding, operand *policy.Node) diag.Diagnostic {
	span, consequence := operand.Span, x.outcome(f, "no such key")
	if f.Node.Kind == policy.Select {
		span = f.Node.Span
	} else if f.Node.Kind == policy.Macro {
		consequence = x.outcome(f, "expected iterable type")
	} else if f.Node.Kind != policy.Index {
		consequence = x.outcome(f, "no such overload")
	}
	variable, path := splitPath(f.Path)
	switch {
	case path != "":
		return x.diagnose(diag.UnguardedField, operand.NameSpan, "`%s` is null when it is not set, though has() finds it: %s %s",
			path, x.lacking(f), consequence)
	case variable == "params" && x.pass.policy.BindingsAreParams():
		d := x.diagnose(diag.NullObject, span, "`variables.params` is null under a constraint with no `parameters`, so %s %s",
			x.affected(f), consequence)
		for _, binding := range x.pass.input.Bindings {
			if binding.Parameters().IsNull() {
				d = d.WithRelated(binding.Doc.Root.Nearest("metadata", "name").Head(), "this constraint has none")
			}
		}
		return d
	case variable == "params":
		d := x.diagnose(diag.NullObject, span, "`params` is null under a binding with no `paramRef`, so %s %s", x.affected(f), consequence)
		for _, binding := range x.pass.input.Bindings {
			if binding.ParamRef() == nil {
				d = d.WithRelated(binding.Doc.NameNode().Location(), "this binding has none")
			}
		}
		return d
	case variable == "namespaceObject" && x.lacksNamespace():
		return x.diagnose(diag.NullObject, span,
			"`namespaceObject` is always null in a match condition, so %s %s; use `request.namespace` or a `namespaceSelector`",
			x.affected(f), consequence)
	case variable == "namespaceObject":
		return x.diagnose(diag.NullObject, span, "`namespaceObject` is null for what is in no namespace, so %s %s",
			x.affected(f), consequence)
	}
	state, operations := "null", strings.Join(f.Operations, " or ")
	if x.isEmptyMap(f, operand) {
		state = "an empty map"
	}
	return x.diagnose(diag.NullObject, span, "`%s` is %s on %s, so the %s of %s %s",
		variable, state, operations, operations, x.affected(f), consequence)
}
