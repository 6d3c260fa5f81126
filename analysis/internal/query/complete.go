package query

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Complete lists what can be written at an offset, best first.
func (q *Query) Complete(ctx context.Context, offset int) []Completion {
	p := q.probe(offset)
	if p.expr == nil && source.IsForeign(q.File) {
		return q.completeArgument(offset)
	} else if p.expr == nil {
		return p.completeYAML()
	}
	c := &completer{probe: p, ctx: ctx, node: p.word()}
	if c.node == nil {
		return nil
	}
	c.tokens = policy.Tokens(p.expr.Text)
	c.index = slices.IndexFunc(c.tokens, func(token policy.Token) bool { return token.Span.End > p.at })
	c.replaced = c.token(0).Span
	c.complete()
	return c.items
}

// A completer gathers the completions inside an expression.
type completer struct {
	*probe
	ctx context.Context
	// node and the token at index hold the placeholder.
	node   *policy.Node
	tokens []policy.Token
	index  int
	// replaced is the part of Text that an item takes the place of.
	replaced source.Span
	items    []Completion
}

// token gives the token at a distance from the cursor's, or the zero Token.
func (c *completer) token(distance int) policy.Token {
	if i := c.index + distance; i >= 0 && i < len(c.tokens) {
		return c.tokens[i]
	}
	return policy.Token{}
}

// isFollowedBy reports whether the user has typed a token right after the word.
func (c *completer) isFollowedBy(text string) bool {
	return c.token(1).Text == text && c.expr.isWritten(c.token(1).Span)
}

func (c *completer) complete() {
	n := c.node
	if before := c.token(-1); before.Text == "&&" && !c.expr.isWritten(before.Span) {
		// An operator belongs here, and only one is a word.
		if n.Kind == policy.Ident && c.expr.isWritten(source.Span{Start: before.Span.End, End: c.replaced.Start}) {
			c.add(Completion{Label: "in", Kind: Keyword}, "in", "")
		}
		return
	}
	if c.isNewName() {
		return
	}
	c.expr.walk(c.ctx, c.variablesToType()...)
	switch {
	case n.Kind == policy.Literal:
		c.insideString()
	case n.Kind == policy.Entry:
		c.initializers(n.Parent)
	case n.Kind == policy.Struct && c.token(-1).Text == ".":
		c.typeNames(strings.TrimSuffix(c.expr.Text[n.NameSpan.Start:c.replaced.Start], "."))
	case n.Kind == policy.Struct:
		c.constructors()
	case n.Target != nil:
		c.members(n.Target)
	default:
		c.operands()
	}
}

// maxTyped bounds the variables that are walked just to show their types among all the other operands.
const maxTyped = 4

// variablesToType lists those that will be offered, and whose types take a walk to find.
func (c *completer) variablesToType() []*expression {
	variables := slices.DeleteFunc(c.expr.variables(), (*expression).isScalar)
	switch {
	case c.node.Target.IsRoot("variables"):
		return variables
	case c.node.Kind == policy.Ident:
		return variables[:min(len(variables), maxTyped)]
	}
	return nil
}

// isNewName reports whether the cursor is where a loop variable gets its name.
func (c *completer) isNewName() bool {
	call := c.node.Parent
	return call != nil && (slices.Contains(call.LoopVariables(), c.node) || isUnfinishedLoop(call) && slices.Index(call.Args, c.node) == 0)
}

// add offers an item that writes CEL text. A snippet holds nothing that quotes would escape.
func (c *completer) add(item Completion, text, snippet string) {
	scalar, span := c.expr.Node, c.expr.span(c.replaced)
	if !c.isEditable(span) || !scalar.Takes(text) {
		return
	}
	if snippet != "" && scalar.Takes(snippet) {
		item.Snippet = snippet
	}
	if item.Filter == "" {
		item.Filter = text
	}
	item.Label, item.Detail = oneLine(item.Label), oneLine(item.Detail)
	item.Filter, item.Edit = scalar.Escape(item.Filter), source.Edit{Span: span, Text: scalar.Escape(text)}
	c.items = append(c.items, item)
}

// operands offers what can start an expression.
func (c *completer) operands() {
	e := c.expr
	if c.node.Kind == policy.Ident {
		c.expectedValues()
		c.constructors()
		var inScope []string
		for _, variable := range c.node.Scope() {
			if !slices.Contains(inScope, variable.Name) && e.isWritten(variable.Span) {
				inScope = append(inScope, variable.Name)
				c.add(Completion{Label: variable.Name, Kind: Parameter, Detail: typeName(e.Info(variable))}, variable.Name, "")
			}
		}
		c.roots(inScope)
		if !slices.Contains(inScope, "variables") {
			c.variables("variables.")
		}
	}
	c.functions(e.formsIn(c.Version, func(string) bool { return true }), "", func(f form) bool { return f.receiver == nil })
	for _, keyword := range []string{"true", "false", "null"} {
		c.add(Completion{Label: keyword, Kind: Keyword}, keyword, "")
	}
	if other := comparedWith(c.node); other != nil && other.Kind == policy.Call && other.Name == "type" {
		for _, name := range []string{"list", "map", "null_type"} { // The other types are also functions.
			c.add(Completion{Label: name, Kind: Type}, name, "")
		}
	}
}

// roots offers the variables that the server provides.
func (c *completer) roots(shadowed []string) {
	var names []string
	for _, input := range c.expr.Inputs() {
		if !slices.Contains(shadowed, input.Name) && (input.Name != "variables" || len(c.expr.variables())+len(c.expr.Host.Presets) > 0) {
			names = append(names, input.Name)
		}
	}
	all := c.expr.ask(c.ctx, "["+strings.Join(names, ", ")+"]")
	for n := range all.Root.All() {
		if n.Kind == policy.Ident {
			item := Completion{Label: n.Name, Kind: Variable, Doc: c.expr.Input(n.Name).Doc}
			if n.Name != "variables" {
				item.Detail = typeName(all.Info(n))
			}
			c.add(item, n.Name, "")
		}
	}
}

// variables offers the policy's variables, each after a prefix.
func (c *completer) variables(prefix string) {
	for _, preset := range c.expr.Host.Presets {
		name, asked := prefix+preset.Name, c.expr.ask(c.ctx, "variables."+preset.Name)
		c.add(Completion{Label: name, Kind: Variable, Doc: preset.Doc, Detail: typeName(asked.Info(asked.Root))}, name, "")
	}
	for _, variable := range c.expr.variables() {
		if name := prefix + variable.Name; isName(variable.Name) && !source.IsPlaceholder(name) {
			item := Completion{Label: name, Kind: Variable, Doc: describeVariable(variable)}
			if info := variable.Info(variable.Root); len(info.Types) > 0 {
				item.Detail = typeName(info)
			} else if variable.isScalar() {
				item.Detail = declaredName(variable.Checked.OutputType())
			}
			c.add(item, name, "")
		}
	}
}

// functions offers each name among the forms that are wanted, less a prefix that is already written.
func (c *completer) functions(forms []form, prefix string, wanted func(form) bool) {
	forms = slices.DeleteFunc(forms, func(f form) bool { return !wanted(f) })
	for len(forms) > 0 {
		first, count := forms[0], 1
		for count < len(forms) && forms[count].name == first.name {
			count++
		}
		name := strings.TrimPrefix(first.name, prefix)
		item := Completion{Label: name, Kind: Function, Detail: first.signature().Label, Doc: first.doc, Filter: name}
		if count > 1 {
			item.Doc = paragraphs(signatures(forms[:count]), first.doc)
		}
		if first.isMacro() {
			item.Kind = Macro
		} else if first.receiver != nil {
			item.Kind = Method
		}
		switch {
		case c.isFollowedBy("("):
			c.add(item, name, "")
		case len(forms[count-1].parameters) == 0:
			c.add(item, name+"()", "")
		case first.isMacro() && first.receiver != nil:
			c.add(item, name, name+"("+c.loopHeader(first)+"$0)")
		default:
			c.add(item, name, name+"($0)")
		}
		forms = forms[count:]
	}
}

// loopHeader is a snippet with names for a macro's variables: `c` for a loop over containers.
func (c *completer) loopHeader(macro form) string {
	name := "x"
	if over := c.node.Target; over.Kind == policy.Select && isName(over.Name) {
		name = strings.ToLower(over.Name[:1])
	}
	for slices.ContainsFunc(c.node.Scope(), func(variable *policy.Node) bool { return variable.Name == name }) {
		name += name[:1]
	}
	if len(macro.parameters) > 2 {
		return "${1:key}, ${2:" + name + "}, "
	}
	return "${1:" + name + "}, "
}

// signatures shows the first few forms.
func signatures(forms []form) string {
	labels := make([]string, len(forms))
	for i, f := range forms {
		labels[i] = f.signature().Label
	}
	return codeBlock(some(labels, "\n", 8))
}
