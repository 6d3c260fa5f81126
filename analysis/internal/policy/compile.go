package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types/ref"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An Expression is a site with its compiled text.
type Expression struct {
	*Site
	*Compiled
}

// Compiled is what the server makes of an expression. It is shared between sites, and never changes.
type Compiled struct {
	// Root is nil if the text is blank or does not parse.
	Root *Node
	// Checked is the server's typed tree, in which a policy's object is dyn. It is nil if there is no Root, if type
	// checking fails, or if a template's placeholder stands for a value.
	Checked *cel.Ast
	// Env is the environment of Checked: the target version's, unless the expression needs a later one.
	Env *cel.Env
	// Self is the server's type for a CRD rule's self, with the sizes that its cost estimate uses.
	Self *apiservercel.DeclType
	// Issues are the reasons for which the server refuses the expression.
	Issues []Issue
	// Later are those for which only a later version refuses it.
	Later []LaterIssue

	byID      map[int64]*Node
	functions func() map[string]*decls.FunctionDecl
	derived   *cache.Memo
}

// Derived computes something once for all the expressions that share a compilation. The key must hold all else that it depends on.
func Derived[T any](c *Compiled, key any, compute func() T) T {
	return cache.Once(c.derived, key, compute)
}

// VariablesRead names the fields of `variables` that the expression reads.
func (c *Compiled) VariablesRead() []string {
	type key struct{}
	return Derived(c, key{}, func() (names []string) {
		for n := range c.Root.All() {
			if n.IsVariable() && !slices.Contains(names, n.Name) {
				names = append(names, n.Name)
			}
		}
		return names
	})
}

// Function finds a function or an operator of Env, or returns nil.
func (c *Compiled) Function(name string) *decls.FunctionDecl { return c.functions()[name] }

// TypeOf gives the type with which a variable is declared, or nil.
func (c *Compiled) TypeOf(name string) *cel.Type {
	for _, variable := range c.Env.Variables() {
		if variable.Name() == name {
			return variable.Type()
		}
	}
	return nil
}

var overloads = cache.New[*decls.FunctionDecl, *functions.Overload](512)

// Overload finds the implementation of a function that takes any of its operands, or returns nil.
func (c *Compiled) Overload(name string) *functions.Overload {
	declared := c.Function(name)
	return overloads.GetOrCompute(declared, func() *functions.Overload {
		bindings, _ := declared.Bindings()
		if i := slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == name }); i >= 0 {
			return bindings[i]
		}
		return nil
	})
}

// Call runs a function that has an Overload on some values.
func (c *Compiled) Call(name string, args ...ref.Val) ref.Val {
	switch overload := c.Overload(name); {
	case len(args) == 1 && overload.Unary != nil:
		return overload.Unary(args[0])
	case len(args) == 2 && overload.Binary != nil:
		return overload.Binary(args[0], args[1])
	default:
		return overload.Function(args...)
	}
}

// NodeOf finds the node for an ID of Checked, or of any other tree that the server compiles from the same text.
// All that a macro expands to belongs to the macro. It gives nil for an unknown ID.
func (c *Compiled) NodeOf(id int64) *Node { return c.byID[id] }

// A Stage is the step of compilation at which an expression is refused.
type Stage int

// The stages.
const (
	Parsing   Stage = iota
	Checking        // names, types and literals
	Returning       // the result is not of the role's type
	Planning        // a constant cannot be computed
)

// An Issue is one reason to refuse an expression.
type Issue struct {
	Stage   Stage
	Message string      // cel-go's
	Node    *Node       // nil for most syntax errors
	Span    source.Span // in the expression
	Since   int         // if not 0, the first minor version that has no such issue
}

type compileKey struct {
	scopeKey
	text, insertions string
}

var compilations = cache.New[compileKey, *Compiled](2048)

// Compile compiles the sites of one document as a server of the given minor version does; 0 stands for the newest.
func Compile(sites []*Site, version int) []Expression {
	if version == 0 {
		version = Newest()
	}
	expressions := make([]Expression, len(sites))
	earlier := declarations{}
	for i, site := range sites {
		if i == 0 || site.Owner != sites[i-1].Owner {
			clear(earlier)
			for _, preset := range site.Host.Presets {
				earlier.add(declaration{preset.Name, cel.DynType})
			}
		}
		if site.Host.Bundled {
			version = Newest()
		}
		declared, inserted := earlier.namedIn(site.Text), site.insertions()
		key := compileKey{keyOf(site, declared, version), site.Text, inserted.key()}
		compiled := compilations.GetOrCompute(key, func() *Compiled {
			if len(inserted) > 0 {
				return compileFor(site.WithText(source.Apply(site.Text, inserted)), declared, key.scopeKey).without(inserted)
			}
			return compileFor(site, declared, key.scopeKey)
		})
		expressions[i] = Expression{site, compiled}
		if site.Is(Variable) {
			variable := declaration{site.Name, cel.DynType}
			if compiled.Checked != nil {
				variable.typ = erase(compiled.Checked.OutputType(), 0, site.Host.TypedVariables)
			}
			earlier.add(variable)
		}
	}
	return expressions
}

// A checker does what cel.Env.Check does.
type checker func(*cel.Env, *cel.Ast) (*cel.Ast, *cel.Issues)

func compile(site *Site, scope *scope, check checker) (c *Compiled) {
	c = &Compiled{Env: scope.env, Self: scope.self, functions: scope.functions, derived: &cache.Memo{}}
	if strings.TrimSpace(site.Text) == "" {
		return c
	}
	if scope.err != nil {
		c.Issues = []Issue{{Stage: Checking, Message: scope.err.Error(), Span: source.Span{End: len(site.Text)}}}
		return c
	}
	parsed, issues := c.Env.Parse(site.Text)
	if issues.Err() != nil {
		c.Issues = syntaxIssues(site.Text, c.Env, issues)
		return c
	}
	c.Root, c.byID = buildTree(site.Text, parsed.NativeRep(), c.Env)
	defer func() {
		// cel-go's check of literals crashes on [?x] where x is dyn, and takes the server's request with it.
		if cause := recover(); cause != nil {
			c.Checked, c.Issues = nil, []Issue{crashIssue(c.Root, cause)}
		}
	}()
	checked, issues := check(c.Env, parsed)
	if issues.Err() != nil {
		for _, err := range issues.Errors() {
			node := c.byID[err.ExprID]
			if node == nil {
				node = c.Root
			}
			if node.Kind == Macro && node.Name == "has" && strings.Contains(err.Message, " field") {
				node = node.Args[0]
			}
			// What has the error type has an issue of its own, or is a placeholder.
			follows := strings.Contains(err.Message, "!error!")
			if text, _ := node.StringValue(); !follows && !source.IsPlaceholder(node.Name) && !source.IsPlaceholder(text) {
				c.Issues = append(c.Issues, Issue{Stage: Checking, Message: err.Message, Node: node, Span: node.NameSpan})
			}
		}
		return c
	}
	c.Checked = checked
	if results := site.Role.Results; len(results) > 0 && !slices.ContainsFunc(results, checked.OutputType().IsExactType) {
		c.Issues = []Issue{{Stage: Returning, Message: "the result is " + checked.OutputType().String(), Node: c.Root, Span: c.Root.Span}}
		return c
	}
	c.plan()
	return c
}

func crashIssue(root *Node, cause any) Issue {
	for n := range root.All() {
		if n.Kind == Entry && n.Optional && n.Parent.Kind != Struct && !n.Args[0].Optional {
			return Issue{Stage: Checking, Message: "what follows `?` must be an optional, and not dyn", Node: n, Span: n.Args[0].Span}
		}
	}
	return Issue{Stage: Checking, Message: fmt.Sprint("the compiler crashes: ", cause), Node: root, Span: root.Span}
}

// plan finds what fails when the server builds the program: it computes conversions of constants and compiles
// constant patterns then. Building is slow and its errors have no place, so only such calls are built, one by one.
func (c *Compiled) plan() {
	checked := c.Checked.NativeRep()
	for _, expr := range ast.MatchDescendants(ast.NavigateAST(checked), ast.KindMatcher(ast.CallKind)) {
		node := c.byID[expr.ID()]
		if node == nil || node.Kind != Call || !slices.Contains(computedEarly, node.Name) {
			continue
		}
		constant := node.Args[0]
		if node.Name == "matches" { // The pattern of the method is checked with the other literals.
			constant = node.Args[len(node.Args)-1]
		}
		if text, _ := constant.StringValue(); source.IsPlaceholder(text) {
			continue
		}
		if node.Name == "find" || node.Name == "findAll" || node.Name == "matches" && node.Target == nil || node.IsConstant() {
			call := ast.NewCheckedAST(ast.NewAST(expr, checked.SourceInfo()), checked.TypeMap(), checked.ReferenceMap())
			if _, err := c.Env.PlanProgram(call); err != nil {
				c.Issues = append(c.Issues, Issue{Stage: Planning, Message: err.Error(), Node: node, Span: constant.Span})
				return
			}
		}
	}
}

var computedEarly = []string{"find", "findAll", "matches", "bool", "bytes", "double", "duration", "int", "string", "timestamp", "uint"}

// syntaxIssues keeps the first syntax error, since the rest follow from it, or else every misused macro.
func syntaxIssues(text string, env *cel.Env, issues *cel.Issues) []Issue {
	var root *Node
	if plain, err := env.Extend(cel.ClearMacros()); err == nil {
		if parsed, issues := plain.Parse(text); issues.Err() == nil {
			root, _ = buildTree(text, parsed.NativeRep(), plain)
		}
	}
	var found []Issue
	for _, err := range issues.Errors() {
		offset := offsetOf(text, err.Location.Line(), err.Location.Column())
		issue := Issue{Stage: Parsing, Message: err.Message, Span: source.Span{Start: offset, End: offset}}
		if root == nil {
			return []Issue{issue}
		}
		if issue.Node = root.At(offset + 1); issue.Node == nil {
			issue.Node = root
		}
		// The error is placed on one token of an argument; the issue is about the macro.
		for node := range root.All() {
			if node.Kind == Call && node.NameSpan.End <= offset && offset < node.Span.End && isMacro(env, node) {
				issue.Node = node
			}
		}
		issue.Span = source.Span{Start: issue.Node.NameSpan.Start, End: issue.Node.Span.End}
		found = append(found, issue)
	}
	return found
}

func isMacro(env *cel.Env, call *Node) bool {
	return slices.ContainsFunc(env.Macros(), func(macro cel.Macro) bool {
		return macro.Function() == call.Name && macro.ArgCount() == len(call.Args) && macro.IsReceiverStyle() == (call.Target != nil)
	})
}

// offsetOf turns cel-go's line, from 1, and column, in code points from 0, into a byte offset.
func offsetOf(text string, line, column int) int {
	for offset, char := range text {
		switch {
		case line <= 1 && column <= 0:
			return offset
		case line <= 1:
			column--
		case char == '\n':
			line--
		}
	}
	return len(text)
}
