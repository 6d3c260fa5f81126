package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	undeclaredIssue = "undeclared reference"
	undefinedIssue  = "undefined field"
)

func undeclared(x *expression) {
	var nodes []*policy.Node
	for _, issue := range x.takeIssues(undeclaredIssue) {
		nodes = append(nodes, issue.Node)
	}
	mentions := map[string][]source.Span{}
	for _, node := range nodes {
		mentions[node.Name] = append(mentions[node.Name], node.NameSpan)
	}
	for _, node := range nodes {
		switch spans := mentions[node.Name]; {
		case node.NameSpan != spans[0]:
		case node.Kind == policy.Call:
			x.add(x.undeclaredFunction(node, slices.Contains(nodes, node.Target) && node.Target.Kind == policy.Ident, spans))
		case node.Kind == policy.Struct:
			x.add(x.undeclaredType(node, spans))
		case !belongsToCall(node, nodes):
			x.add(x.undeclaredVariable(node, spans))
		}
	}
	for _, issue := range take(&x.issues, func(issue policy.Issue) bool {
		return strings.HasPrefix(issue.Message, undefinedIssue) && issue.Node.IsVariable()
	}) {
		if !x.Node.Doc.IsFragment() && !x.Owner.Get("variables").Templated() || diag.Suggest(issue.Node.Name, x.earlierVariables()) != "" {
			x.add(x.undefinedVariable(issue.Node))
		}
	}
	x.unboundAuthorizer()
}

// belongsToCall reports whether a name is undeclared only because a function is: its prefix, or a macro's loop variable.
func belongsToCall(ident *policy.Node, undeclared []*policy.Node) bool {
	for call := ident.Parent; call != nil; call = call.Parent {
		if call.Kind != policy.Call || !slices.Contains(undeclared, call) {
			continue
		}
		if call.Target == ident || call.Target != nil && ident.Span.Start > call.NameSpan.Start {
			return true
		}
	}
	return false
}

func (x *expression) earlierVariables() []string {
	var names []string
	for _, preset := range x.Host.Presets {
		names = append(names, preset.Name)
	}
	for _, e := range x.pass.Expressions {
		if e.Site == x.Site {
			break
		}
		if e.Is(policy.Variable) {
			names = append(names, e.Name)
		}
	}
	return names
}

func (x *expression) undefinedVariable(n *policy.Node) diag.Diagnostic {
	for _, e := range x.pass.Expressions {
		if !e.Is(policy.Variable) || e.Name != n.Name {
			continue
		}
		if e.Site == x.Site {
			return x.diagnose(diag.Undeclared, n.NameSpan, "variable `%s` cannot read itself; split it in two", n.Name)
		}
		return x.diagnose(diag.Undeclared, n.NameSpan,
			"variable `%s` is defined further down, and a variable sees only those above it; move it up", n.Name).
			WithRelated(e.Node.Parent.Get("name").Location(), "defined here")
	}
	best, certain := diag.Nearest(n.Name, x.earlierVariables())
	d := x.diagnose(diag.Undeclared, n.NameSpan, "the policy has no variable `%s`", n.Name)
	if best == "" {
		d.Message += "; define it under `" + x.Owner.Name + ".variables`"
	}
	return x.rename(d, best, certain, n.NameSpan)
}

// counterparts are the variables of other kinds of document, and other languages' constants.
var counterparts = map[string]string{
	"self": "object", "oldSelf": "oldObject", "object": "self", "oldObject": "oldSelf",
	"True": "true", "False": "false", "nil": "null", "None": "null",
}

func (x *expression) undeclaredVariable(n *policy.Node, spans []source.Span) diag.Diagnostic {
	span := n.Span
	if n.Parent != nil && n.Parent.IsVariable() {
		span = n.Parent.Span
	}
	say := func(format string, args ...any) diag.Diagnostic {
		return x.diagnose(diag.Undeclared, span, format, args...)
	}
	names := []string{"true", "false", "null"}
	for _, input := range x.Inputs() {
		names = append(names, input.Name)
	}
	switch isPolicy := x.pass.policy != nil; {
	case x.Host.Lacks[n.Name] != "":
		return say("%s has no `%s` in %s; %s", x.Host.Runner, n.Name, indefinite(x.Role.Name), x.Host.Lacks[n.Name])
	case (n.Name == "params" || n.Name == "authorizer") && isPolicy && !x.pass.policy.NeedsBinding():
		return say("%s has no `%s`; read other objects with `resource`", x.Host.Runner, n.Name)
	case n.Name == "params" && isPolicy:
		return say("`params` exists only in a policy that has a `paramKind`; add one")
	case n.Name == "variables" && isPolicy && x.Is(policy.MatchCondition):
		return say("a match condition cannot read `variables`: it runs before them, so write the expression out here")
	case n.Name == "variables" && isPolicy:
		return say("this policy defines no `variables`; add them under `spec.variables`")
	case n.Name == "authorizer" && x.Is(policy.Message):
		return say("a message expression cannot use `authorizer`; ask it in the validation")
	case slices.Contains(names, counterparts[n.Name]):
		// A rule's self is seldom the whole object, so only a constant is certain.
		isConstant := slices.Contains(names[:3], counterparts[n.Name])
		return x.rename(say("there is no `%s` in %s", n.Name, indefinite(x.Role.Name)), counterparts[n.Name], isConstant, spans...)
	}
	d := say("there is no variable `%s` here", n.Name)
	for _, variable := range n.Scope() {
		names = append(names, variable.Name)
	}
	for node := range x.Root.All() {
		if slices.ContainsFunc(node.LoopVariables(), func(variable *policy.Node) bool { return variable.Name == n.Name }) {
			return say("`%s` exists only inside the brackets of its `%s`; move this in there", n.Name, node.Name).
				WithRelated(x.Location(node.NameSpan), "the loop")
		}
	}
	if call := n.Parent; n.Name == "sets" && call != nil && call.Target == n && !x.Env.HasFunction("sets.contains") {
		return say("%s has no function `sets.%s`; use `all` or `exists` with `in`", x.Host.Runner, call.Name)
	}
	if owner := x.ownerOfName(n.Name); owner != "" {
		return x.rename(d, owner+"."+n.Name, owner == "variables", spans...)
	}
	candidates := slices.Clone(names)
	for function := range x.Env.Functions() {
		if prefix, name, _ := strings.Cut(function, "."); n.Parent != nil && n.Parent.Kind == policy.Call && n.Parent.Name == name {
			candidates = append(candidates, prefix)
		}
	}
	slices.Sort(candidates)
	if best, certain := diag.Nearest(n.Name, candidates); best != "" {
		return x.rename(d, best, certain, spans...)
	}
	if n == x.Root && x.Node.Style == source.SingleQuoted {
		d.Message += "; YAML has taken the quotes, so a CEL string needs a second pair"
		return d.WithFix(x.fix("Make it a string", false, source.Edit{Span: n.Span, Text: celString(n.Name)}))
	}
	d.Message += someOf("; there are ", names[3:])
	return d
}

// ownerOfName finds the variable whose field was meant by a bare name, or gives "".
func (x *expression) ownerOfName(name string) string {
	if x.Declares("variables") && slices.Contains(x.earlierVariables(), name) {
		return "variables"
	}
	if x.OnSchema() && x.pass.catalog.RuleType(x.Owner).Field(name) != nil {
		return "self"
	}
	for _, subject := range x.pass.Flow.Subjects {
		if subject.Type.Field(name) != nil {
			return x.Role.Inputs[0].Name
		}
	}
	return ""
}

// foreignFunctions are what other languages call CEL's functions and macros.
var foreignFunctions = map[string]string{
	"toLowerCase": "lowerAscii", "toLower": "lowerAscii", "lower": "lowerAscii", "toUpperCase": "upperAscii", "toUpper": "upperAscii",
	"upper": "upperAscii", "len": "size", "length": "size", "count": "size", "any": "exists", "some": "exists", "every": "all",
	"forall": "all", "hasPrefix": "startsWith", "hasSuffix": "endsWith", "match": "matches", "str": "string", "strip": "trim",
	"orElse": "orValue", "isPresent": "hasValue", "unique": "distinct", "float": "double", "parseInt": "int", "replaceAll": "replace",
}

func (x *expression) undeclaredFunction(n *policy.Node, prefixed bool, spans []source.Span) diag.Diagnostic {
	name := n.Name
	if prefixed {
		name, spans = n.Target.Name+"."+name, []source.Span{{Start: n.Span.Start, End: n.NameSpan.End}}
	}
	names := slices.Sorted(maps.Keys(x.Env.Functions()))
	for _, macro := range x.Env.Macros() {
		names = append(names, macro.Function())
	}
	switch {
	case name == "has":
		return x.diagnose(diag.Undeclared, spans[0],
			"has() is no method and takes one field, as in `has(a.b)`; to test for a key or an item, use `in`")
	case len(n.Args) == 3 && slices.Contains(names, name) && !slices.Contains(names, "transformList"):
		return x.diagnose(diag.Undeclared, spans[0], "%s has no loops with two variables; loop over the keys, and index with them",
			x.Host.Runner)
	case slices.Contains(names, name):
		return x.diagnose(diag.Undeclared, spans[0], "`%s` follows a list or map and takes a loop variable first, as in `items.%s(x, ...)`",
			name, name)
	case name == "jsonpatch.escapeKey":
		return x.diagnose(diag.Undeclared, spans[0], "`%s` exists only in the expression of a mutation; call it there", name)
	}
	d := x.diagnose(diag.Undeclared, spans[0], "%s has no function `%s`", x.Host.Runner, name)
	if proper := foreignFunctions[name]; slices.Contains(names, proper) {
		return x.rename(d, proper, false, spans...)
	}
	best, certain := diag.Nearest(name, slices.Compact(names))
	if best == "" {
		d.Message += "; completion lists those that it has"
	}
	return x.rename(d, best, certain, spans...)
}

func (x *expression) undeclaredType(n *policy.Node, spans []source.Span) diag.Diagnostic {
	first, rest, dotted := strings.Cut(n.Name, ".")
	if first == "Object" || n.Name == "JSONPatch" {
		return x.diagnose(diag.Undeclared, n.NameSpan, "`%s` exists only in the expression of a mutation; here a map can stand in for it",
			first)
	}
	d := x.diagnose(diag.Undeclared, n.NameSpan, "there is no type `%s`", n.Name)
	best := diag.Suggest(first, []string{"Object", "JSONPatch"})
	if best == "" || !x.IsMutation() {
		return d
	}
	if dotted {
		best += "." + rest
	}
	return x.rename(d, best, true, spans...)
}

// unboundAuthorizer finds the one place where the server declares a variable and then gives it no value.
func (x *expression) unboundAuthorizer() {
	if !x.Is(policy.AuditAnnotation) {
		return
	}
	if n := x.Root.Mention("authorizer"); n != nil {
		x.add(x.diagnose(diag.Undeclared, n.Span,
			"the server accepts `authorizer` in an audit annotation but gives it no value, so this fails whenever it runs; "+
				"ask it in a validation"))
	}
}
