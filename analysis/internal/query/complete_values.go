package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// expectedValues offers the strings that make sense where an operand is to start.
func (c *completer) expectedValues() {
	if c.expr.Node.Style == source.Plain && c.replaced.Start == 0 {
		return // YAML would take the quote for its own.
	}
	for _, item := range c.strings() {
		text := c.quote(item.Label)
		item.Filter, item.Label = item.Label, text
		c.add(item, text, "")
	}
}

// insideString offers the contents of a string literal.
func (c *completer) insideString() {
	token, text := c.token(0), c.expr.Text
	quote := token.Text[:1]
	if token.Kind != policy.String || quote != "'" && quote != `"` || strings.HasPrefix(token.Text, quote+quote) {
		return
	}
	c.replaced = source.Span{Start: token.Span.Start + 1, End: token.Span.End - 1}
	// With no closing quote, the string has swallowed the code after it.
	closer, rest := "", text[c.at:c.replaced.End]
	if strings.ContainsAny(rest, "&|=?,)]}") || !c.expr.isWritten(source.Span{Start: c.replaced.End, End: token.Span.End}) {
		closer, c.replaced.End = quote, c.at+strings.IndexAny(rest+" ", " &|=?,)]}")
	}
	items := c.strings()
	if start := text[c.replaced.Start:c.at]; c.isPatchField("path", "from") && strings.HasPrefix(start, "/") {
		start = start[:strings.LastIndex(start, "/")+1]
		items, closer = c.pointerSteps(start), ""
		c.replaced.Start += len(start)
		c.replaced.End = c.at + strings.Index(text[c.at:c.replaced.End]+"/", "/")
	}
	for _, item := range items {
		item.Filter = escapeCEL(item.Label, quote)
		if item.Label == "" {
			item.Label = quote + quote
		}
		c.add(item, item.Filter+closer, "")
	}
}

// quote writes a string of CEL in the quotes that the scalar need not escape.
func (c *completer) quote(text string) string {
	quote := "'"
	if c.expr.Node.Style == source.SingleQuoted {
		quote = `"`
	}
	return quote + escapeCEL(text, quote) + quote
}

func escapeCEL(text, quote string) string {
	quoted := strconv.Quote(text)
	if quoted = quoted[1 : len(quoted)-1]; quote == "'" {
		return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "'", `\'`).Replace(quoted)
	}
	return quoted
}

// strings lists the values that the place of the word calls for, with each value as its Label.
func (c *completer) strings() []Completion {
	e, n := c.expr, c.node
	parent := n.Parent
	switch {
	case parent == nil:
	case comparedWith(n) != nil && comparedWith(n).Kind != policy.Literal:
		return c.withoutSiblings(valuesOf(e.Info(comparedWith(n))))
	case parent.Kind == policy.Index && parent.Target != n:
		return membersOf(e.Info(parent.Target))
	case parent.Kind == policy.Operator && parent.Name == operators.In && parent.Args[0] == n:
		container := e.Info(parent.Args[1])
		return append(membersOf(container), enumsOf(itemsOf(schemasOf(container)))...)
	case parent.Kind == policy.Call && parent.Name == "orValue" && parent.Target != n && parent.Target != nil:
		return enumsOf(schemasOf(e.Info(parent.Target)))
	case c.isPatchField("op"):
		return values("add", "remove", "replace", "move", "copy", "test")
	case parent.Kind == policy.Entry && parent.Parent.Kind == policy.Struct:
		return enumsOf(schemasOf(e.Info(parent)))
	case parent.Kind == policy.Entry && parent.Parent.Kind == policy.List &&
		parent.Parent.Parent != nil && parent.Parent.Parent.Kind == policy.Entry:
		return c.withoutSiblings(enumsOf(itemsOf(schemasOf(e.Info(parent.Parent.Parent)))))
	}
	return nil
}

// comparedWith gives the other side of the `==`, `!=` or `in [...]` that a node is in, or nil.
func comparedWith(n *policy.Node) *policy.Node {
	parent := n.Parent
	switch {
	case parent == nil:
	case parent.Kind == policy.Operator && (parent.Name == operators.Equals || parent.Name == operators.NotEquals):
		return parent.Args[1-slices.Index(parent.Args, n)]
	case parent.Kind == policy.Entry && parent.Parent.Kind == policy.List:
		if test := parent.Parent.Parent; test != nil && test.Kind == policy.Operator &&
			test.Name == operators.In && test.Args[1] == parent.Parent {
			return test.Args[0]
		}
	}
	return nil
}

// withoutSiblings drops the values that the list around the word has already.
func (c *completer) withoutSiblings(items []Completion) []Completion {
	if entry := c.node.Parent; entry.Kind == policy.Entry {
		for _, sibling := range entry.Parent.Args {
			if text, ok := sibling.Args[0].StringValue(); ok {
				items = slices.DeleteFunc(items, func(item Completion) bool { return item.Label == text })
			}
		}
	}
	return items
}

func (c *completer) isPatchField(names ...string) bool {
	entry := c.node.Parent
	return entry != nil && entry.Kind == policy.Entry && entry.Parent.Name == "JSONPatch" && slices.Contains(names, entry.Name)
}

// valuesOf lists the strings that a node can be: those of its enum, and those that the matched requests give it.
func valuesOf(info *flow.Info) []Completion {
	items := enumsOf(schemasOf(info))
	for _, text := range info.Constants {
		if !source.IsPlaceholder(text) && !slices.ContainsFunc(items, func(item Completion) bool { return item.Label == text }) {
			items = append(items, values(text)...)
		}
	}
	return items
}

func itemsOf(schemas []*schema.Type) []*schema.Type {
	var items []*schema.Type
	for _, typ := range schemas {
		if typ.Kind == schema.List && typ.Elem() != nil {
			items = append(items, typ.Elem())
		}
	}
	return items
}

func enumsOf(schemas []*schema.Type) []Completion {
	var names []string
	for _, typ := range schemas {
		names = append(names, flow.EnumOf(typ)...)
	}
	items := values(names...)
	for i, item := range items {
		// A built-in field explains each value on a line of its own.
		if _, rest, ok := strings.Cut(schemas[0].Doc(), "- `"+strconv.Quote(item.Label)+"`"); ok {
			meaning, _, _ := strings.Cut(rest, "\n")
			items[i].Doc = schemaProse(meaning, schemas[0].Node)
		}
	}
	return items
}

func values(names ...string) []Completion {
	var items []Completion
	for _, name := range distinct(names) {
		items = append(items, Completion{Label: name, Kind: Value})
	}
	return items
}
