package policy

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A treeBuilder turns cel-go's tree, which knows only one token of each node, into Nodes.
type treeBuilder struct {
	tokenList
	env     *cel.Env
	info    *ast.SourceInfo
	offsets []int
	byToken map[int]*Node
}

// buildTree must come before type checking, which rewrites the parsed tree.
// The map holds the node of every ID; what a macro expands to belongs to the macro.
func buildTree(text string, parsed *ast.AST, env *cel.Env) (*Node, map[int64]*Node) {
	b := treeBuilder{newTokenList(text), env, parsed.SourceInfo(), byteOffsets(text), map[int]*Node{}}
	root := b.build(parsed.Expr())
	byID := make(map[int64]*Node, len(b.info.OffsetRanges()))
	for id := range b.info.OffsetRanges() {
		byID[id] = b.byToken[b.tokenOf(id)]
	}
	return root, byID
}

func (b *treeBuilder) tokenOf(id int64) int {
	offsets, _ := b.info.GetOffsetRange(id)
	return b.indexAt(b.offsets[min(max(int(offsets.Start), 0), len(b.offsets)-1)])
}

func (b *treeBuilder) build(expr ast.Expr) *Node {
	token := b.tokenOf(expr.ID())
	n := &Node{ID: expr.ID()}
	first, last := token, token
	if call, ok := b.info.GetMacroCall(expr.ID()); ok {
		first, last = b.call(n, call.AsCall(), token)
		if !slices.Contains(plainMacros, n.Name) {
			n.Kind = Macro
		}
		return b.finish(n, token, first, last)
	}
	switch expr.Kind() {
	case ast.LiteralKind:
		n.Kind, n.Value = Literal, expr.AsLiteral()
		if b.at(token).Text == "-" {
			last++
		}
	case ast.IdentKind:
		n.Kind, n.Name = Ident, strings.TrimPrefix(expr.AsIdent(), ".")
	case ast.SelectKind:
		last++
		n.Kind, n.Name, n.NameSpan = Select, expr.AsSelect().FieldName(), b.at(last).Span
		n.Target = b.build(expr.AsSelect().Operand())
	case ast.CallKind:
		first, last = b.call(n, expr.AsCall(), token)
	case ast.ListKind:
		n.Kind, last = List, b.closers[token]
		for i, element := range expr.AsList().Elements() {
			value := b.build(element)
			value.Parent = &Node{Kind: Entry, Args: []*Node{value}, Span: value.Outer, Outer: value.Outer, NameSpan: value.Outer}
			value.Parent.Optional = slices.Contains(expr.AsList().OptionalIndices(), int32(i))
			n.Args = append(n.Args, value.Parent)
		}
	case ast.MapKind:
		n.Kind, last = Map, b.closers[token]
		n.Args = b.entries(expr.AsMap().Entries())
	case ast.StructKind:
		n.Kind, n.Name = Struct, strings.TrimPrefix(expr.AsStruct().TypeName(), ".")
		first, last = token-1-2*strings.Count(n.Name, "."), b.closers[token]
		n.NameSpan, n.Args = b.span(first, token-1), b.entries(expr.AsStruct().Fields())
	}
	return b.finish(n, token, first, last)
}

// call fills in a node from anything that cel-go calls a call, and gives its first and last own tokens.
func (b *treeBuilder) call(n *Node, call ast.CallExpr, token int) (first, last int) {
	n.Name = call.FunctionName()
	args := call.Args()
	if n.Name == operators.OptSelect {
		n.Kind, n.Optional, n.Target = Select, true, b.build(args[0])
		n.Name, _ = args[1].AsLiteral().Value().(string)
		n.NameSpan = b.at(token + 2).Span
		return token, token + 2
	}
	if call.IsMemberFunction() {
		n.Target = b.build(call.Target())
	}
	for _, arg := range args {
		n.Args = append(n.Args, b.build(arg))
	}
	switch {
	case n.Name == operators.Index || n.Name == operators.OptIndex:
		n.Kind, n.Optional, n.Target, n.Args = Index, n.Name == operators.OptIndex, n.Args[0], n.Args[1:]
		n.Name, n.NameSpan = "", n.Args[0].Span
		return token, b.closers[token]
	case b.at(token).Text != "(":
		n.Kind, n.NameSpan = Operator, b.at(token).Span
		return token, token
	}
	n.Kind, n.Name, first = Call, strings.TrimPrefix(n.Name, "."), token-1
	if n.Target != nil && n.Target.Kind == Ident && b.isQualified(n.Target.Name+"."+n.Name) {
		first = b.indexAt(n.Target.Outer.Start)
		n.Name, n.Target = n.Target.Name+"."+n.Name, nil
	}
	n.NameSpan = b.span(first, token-1)
	return first, b.closers[token]
}

// macroLibraries are cel-go's extensions that have macros, by the prefix of those.
var macroLibraries = map[string]string{"cel": "cel.lib.ext.cel.bindings", "math": "cel.lib.ext.math", "proto": "cel.lib.ext.protos"}

// plainMacros take their arguments as a function does, and declare no variable.
var plainMacros = []string{"orValue", "math.least", "math.greatest", "proto.getExt", "proto.hasExt"}

// isQualified reports whether what looks like a method has a dot in its name.
func (b *treeBuilder) isQualified(name string) bool {
	prefix, _, _ := strings.Cut(name, ".")
	isMacro := name == "cel.bind" || slices.Contains(plainMacros, name)
	return b.env.HasFunction(name) || isMacro && b.env.HasLibrary(macroLibraries[prefix])
}

func (b *treeBuilder) entries(entries []ast.EntryExpr) []*Node {
	var nodes []*Node
	for _, entry := range entries {
		colon := b.tokenOf(entry.ID())
		n := &Node{Kind: Entry, ID: entry.ID()}
		if entry.Kind() == ast.MapEntryKind {
			pair := entry.AsMapEntry()
			n.Target, n.Args, n.Optional = b.build(pair.Key()), []*Node{b.build(pair.Value())}, pair.IsOptional()
			n.NameSpan = n.Target.Span
		} else {
			field := entry.AsStructField()
			n.Name, n.Args, n.Optional = field.Name(), []*Node{b.build(field.Value())}, field.IsOptional()
			n.NameSpan = b.at(colon - 1).Span
		}
		nodes = append(nodes, b.finish(n, colon, colon-1, colon))
	}
	return nodes
}

// finish gives a node the span of its own tokens and its children's.
func (b *treeBuilder) finish(n *Node, token, first, last int) *Node {
	b.byToken[token] = n
	n.Span = b.span(first, last)
	for _, child := range append([]*Node{n.Target}, n.Args...) {
		if child != nil {
			child.Parent = n
			n.Span = source.Span{Start: min(n.Span.Start, child.Outer.Start), End: max(n.Span.End, child.Outer.End)}
		}
	}
	if n.NameSpan == (source.Span{}) {
		n.NameSpan = n.Span
	}
	first, last = b.indexAt(n.Span.Start), b.indexAt(n.Span.End-1)
	for {
		before, earlier := b.at(first-1), b.at(first-2)
		switch {
		case before.Text == "(" && b.closers[first-1] == last+1 && earlier.Kind != Identifier:
			first, last = first-1, last+1
		case b.cancelsOut(first, last):
			first -= 2
		default:
			n.Outer = b.span(first, last)
			return n
		}
	}
}

// cancelsOut reports whether the tokens are the operand of a !! or --, for which the parser makes no node.
func (b *treeBuilder) cancelsOut(first, last int) bool {
	sign, next := b.at(first-1).Text, b.at(last+1).Text
	if sign != "!" && sign != "-" || b.at(first-2).Text != sign || next == "." || next == "[" {
		return false
	}
	// After an operand, the first minus is a subtraction.
	before := b.at(first - 3)
	return sign == "!" || before.Text == "in" || before.Kind == Punctuation && !strings.ContainsAny(before.Text, ")]}")
}
