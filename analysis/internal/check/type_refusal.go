package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var (
	quotedInIssue = pattern.Lazy(`'([^']*)'`)
	selfTypeName  = pattern.Lazy(`selfType\w*(\.[\w@]+)*`)
)

// refusedType words an issue of the server's checker.
func (x *expression) refusedType(issue policy.Issue) diag.Diagnostic {
	n := issue.Node
	message := selfTypeName().ReplaceAllString(issue.Message, "object")
	message = strings.NewReplacer("optional_type", "optional", "null_type", "null",
		"kubernetes.Quantity", "Quantity", "kubernetes.Semver", "Semver").Replace(message)
	var quoted []string
	for _, match := range quotedInIssue().FindAllStringSubmatch(message, -1) {
		quoted = append(quoted, match[1])
	}
	switch starts := func(prefix string) bool { return strings.HasPrefix(message, prefix) }; {
	case n == nil:
	case issue.Stage == policy.Returning:
		return x.wrongResult()
	case issue.Stage == policy.Planning:
		return x.mistyped(issue.Span, "%s computes this when it compiles the expression, and fails: %s; correct the literal",
			x.Host.Runner, message)
	case starts("found no matching overload") && len(quoted) == 2:
		return x.noOverload(n, splitTypes(quoted[1]))
	case starts("type ") && len(quoted) == 1 && n.Target != nil && n.Kind == policy.Select:
		return x.noFields(n, quoted[0])
	case starts("unexpected failed resolution") && n.Kind == policy.Select && len(x.Info(n.Target).Types) == 1:
		return x.noFields(n, x.Info(n.Target).Types[0].String())
	case starts("expression of type") && len(quoted) == 1 && isAny(quoted[0]):
		d := x.mistyped(n.Span, "%s refuses a loop over a value of the type `any`; wrap it in `dyn()`", x.Host.Runner)
		return d.WithFix(x.fix("Wrap it in dyn()", true, surround(n.Span, "dyn(", ")")...))
	case starts("expression of type") && len(quoted) == 1:
		return x.mistyped(n.Span, "only a list or a map can be looped over, and this is %s"+generalAdvice, indefinite(quoted[0]))
	case starts("expected type of field") && len(quoted) == 3:
		return x.mistyped(n.Span, "`%s` takes %s, and this is %s"+generalAdvice, quoted[0], indefinite(quoted[1]), indefinite(quoted[2]))
	case starts("expected type 'bool'") && len(quoted) == 2 && (n.Parent == nil || n.Parent.Kind != policy.Entry):
		return x.mistyped(n.Span, notACondition, indefinite(quoted[1]))
	case starts("expected type") && len(quoted) == 2 && n.Parent != nil && n.Parent.Kind == policy.Entry && !n.Parent.Optional:
		return x.mixedLiteral(n, quoted[0], quoted[1])
	case starts("invalid ") && n.Kind == policy.Literal && x.Host.Standalone:
		return x.mistyped(n.Span, "this fails whenever it runs: %s; correct the literal", literalFault(n, message))
	case starts("invalid ") && n.Kind == policy.Literal:
		return x.mistyped(n.Span, "%s refuses this: %s; correct the literal", x.Host.Runner, literalFault(n, message))
	}
	return x.mistyped(issue.Span, "%s refuses this: %s"+generalAdvice, x.Host.Runner, message)
}

func isAny(typ string) bool { return typ == "any" || typ == "google.protobuf.Any" }

// splitTypes takes apart the checker's "(int, map(string, int))" or "string.(int)".
func splitTypes(text string) []string {
	var names []string
	if receiver, arguments, isMethod := strings.Cut(text, ".("); isMethod {
		names, text = []string{receiver}, "("+arguments
	}
	depth, start := 0, 1
	for i, char := range text {
		switch char {
		case '(':
			depth++
		case ')':
			depth--
		}
		if (char == ',' && depth == 1 || char == ')' && depth == 0) && i > start {
			names, start = append(names, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return names
}

func literalFault(n *policy.Node, message string) string {
	text, _ := n.StringValue()
	var err error
	switch n.Parent.Name {
	case "matches":
		_, err = regexp.Compile(text)
	case "duration":
		_, err = time.ParseDuration(text)
	case "timestamp":
		return "a timestamp is written as in RFC 3339, such as 2026-01-31T12:00:00Z"
	}
	if err == nil {
		return message
	}
	return err.Error()
}

func (x *expression) mixedLiteral(n *policy.Node, first, this string) diag.Diagnostic {
	d := x.mistyped(n.Span, "all that is in a list or map literal must have one type, and this is %s after %s",
		indefinite(this), indefinite(first))
	if first == "dyn" || this == "dyn" {
		d.Message += "; to the server, every field of an object is dyn"
	}
	d.Message += "; wrap each in `dyn()`"
	var edits []source.Edit
	for _, entry := range n.Parent.Parent.Args {
		item := entry.Args[0]
		if n == n.Parent.Target {
			item = entry.Target
		}
		if item.Name != "dyn" {
			edits = append(edits, surround(item.Span, "dyn(", ")")...)
		}
	}
	return d.WithFix(x.fix("Wrap each in dyn()", false, edits...))
}

func (x *expression) wrongResult() diag.Diagnostic {
	root, got := x.Root, flow.Type{CEL: x.Checked.OutputType()}.String()
	got = selfTypeName().ReplaceAllString(got, "object")
	var wanted []string
	for _, typ := range x.Role.Results {
		if name := (flow.Type{CEL: typ}).String(); name != "dyn" {
			wanted = append(wanted, name)
		}
	}
	d := x.mistyped(root.Span, "%s must give %s, and this gives %s", indefinite(x.Role.Name), strings.Join(wanted, " or "), got)
	types := x.Info(root).Types
	isRight := len(types) > 0 && !slices.ContainsFunc(types, func(t flow.Type) bool { return t.String() != wanted[0] })
	if got == "dyn" {
		d.Message += fmt.Sprintf(": %s does not know the types of an object's fields when it compiles", x.Host.Runner)
	}
	advise := func(advice, title string, safe bool, edits ...source.Edit) diag.Diagnostic {
		d.Message += "; " + advice
		return d.WithFix(x.fix(title, safe, edits...))
	}
	switch {
	case wanted[0] == "bool" && got == "dyn" && root.Kind == policy.Operator:
		return advise("add `== true`", "Compare it with true", isRight, surround(root.Span, "(", ") == true")...)
	case wanted[0] == "bool" && got == "dyn":
		return advise("add `== true`", "Compare it with true", isRight, source.Insertion(root.Span.End, " == true"))
	case wanted[0] == "bool":
		return advise("compare it with a value", "", false)
	case wanted[0] == "string" && slices.Contains([]string{"dyn", "int", "double", "bool"}, got):
		return advise("convert it with `string()`", "Convert it with string()", isRight, surround(root.Span, "string(", ")")...)
	case x.Is(policy.JSONPatch) && got == "JSONPatch":
		return advise("put it in a list", "Put it in a list", true, surround(root.Span, "[", "]")...)
	}
	d.Message += generalAdvice
	return d
}
