package query

import (
	"context"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An expression is a site of a draft. Its Text is repaired if it did not parse.
type expression struct {
	*flow.Expression
	draft    *draft
	repaired patched
	// earlier are the expressions that were compiled before it, among them the variables that it can read.
	earlier []*expression
}

// compile gives each site a tree, if repairing can. The expressions know no types until they are walked.
func (d *draft) compile(sites []*policy.Site) []*expression {
	expressions, sites := make([]*expression, len(sites)), slices.Clone(sites)
	for i, compiled := range policy.Compile(sites, d.Version) {
		expressions[i] = &expression{draft: d, earlier: expressions[:i]}
		if compiled.Root == nil && strings.TrimSpace(compiled.Text) != "" {
			expressions[i].repaired = repairCEL(compiled.Text)
			sites[i] = sites[i].WithText(expressions[i].repaired.text)
		}
	}
	for i, compiled := range policy.Compile(sites, d.Version) {
		expressions[i].Expression = &flow.Expression{Expression: compiled}
	}
	return expressions
}

// compileOne compiles a site after those of its document that bear on it.
func (d *draft) compileOne(site *policy.Site, all []*policy.Site) *expression {
	expressions := d.compile(withContext(all, func(other *policy.Site) bool { return other == site }))
	return expressions[len(expressions)-1]
}

// withContext keeps the sites that are wanted, and the match conditions and variables before them.
func withContext(sites []*policy.Site, wanted func(*policy.Site) bool) []*policy.Site {
	var kept []*policy.Site
	var owner *source.Node
	for _, site := range slices.Backward(sites) {
		if wanted(site) {
			kept, owner = append(kept, site), site.Owner
		} else if site.Owner == owner && (site.Is(policy.MatchCondition, policy.Variable)) {
			kept = append(kept, site)
		}
	}
	slices.Reverse(kept)
	return kept
}

// walk finds the types in the expression, and in some earlier ones. Most of a query's time
// goes here, so a variable that none of those reads is left out.
func (e *expression) walk(ctx context.Context, others ...*expression) {
	var all []*expression
	read := map[string]bool{}
	for _, one := range slices.Backward(append(slices.Clone(e.earlier), e)) {
		if one != e && one.Is(policy.Variable) && !read[one.Name] && !slices.Contains(others, one) {
			continue
		}
		all = append(all, one)
		for _, name := range one.VariablesRead() {
			read[name] = true
		}
	}
	slices.Reverse(all)
	in := flow.InputFor(e.Node.Doc, e.draft.World)
	for _, one := range all {
		in.Expressions = append(in.Expressions, one.Expression.Expression)
	}
	for i, walked := range flow.Analyze(ctx, in).Expressions {
		all[i].Expression = walked
	}
}

// isScalar reports whether the compiler knows all about the type of the result, with no walk.
func (e *expression) isScalar() bool {
	return e.Checked != nil &&
		slices.ContainsFunc([]*cel.Type{cel.BoolType, cel.IntType, cel.StringType}, e.Checked.OutputType().IsExactType)
}

// ask walks other text in the expression's place, where no variable of the policy is known.
func (e *expression) ask(ctx context.Context, text string) *expression {
	other := e.draft.compile([]*policy.Site{e.WithText(text)})[0]
	other.walk(ctx)
	return other
}

// environment is the site's in a version. Env is a later version's if the text needs one.
func (e *expression) environment(version int) *cel.Env {
	return policy.Compile([]*policy.Site{e.Site.WithText("")}, version)[0].Env
}

// span gives the place in the user's text of a span of Text.
func (e *expression) span(span source.Span) source.Span {
	span = e.repaired.back(span)
	return e.draft.back(e.Node.SpanOf(span.Start, span.End))
}

func (e *expression) location(span source.Span) source.Location {
	return source.Location{File: e.draft.File, Span: e.span(span)}
}

// isWritten reports whether the user typed any of a span of Text.
func (e *expression) isWritten(span source.Span) bool {
	span = e.repaired.back(span)
	return !isEmpty(span) && e.Node.IsWritten(span)
}

// variables lists the policy's variables that the expression can read.
func (e *expression) variables() []*expression {
	if !e.Declares("variables") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.earlier), func(other *expression) bool { return !other.Is(policy.Variable) })
}

// variable finds the policy's variable that a node reads, or gives nil.
func (e *expression) variable(n *policy.Node) *expression {
	for _, variable := range e.variables() {
		if n.IsVariable() && n.Name == variable.Name {
			return variable
		}
	}
	return nil
}

// isWord reports whether a node's NameSpan is a name or a literal of its own.
func isWord(n *policy.Node) bool {
	switch n.Kind {
	case policy.Literal, policy.Ident, policy.Select, policy.Call, policy.Macro, policy.Struct:
		return true
	}
	return n.Kind == policy.Entry && n.Parent.Kind == policy.Struct
}

// wordAt finds the name or literal that touches an offset of the user's text, or gives nil.
func (e *expression) wordAt(offset int) *policy.Node {
	var found *policy.Node
	for n := range e.Root.All() {
		if !isWord(n) || !e.isWritten(n.NameSpan) || source.IsPlaceholder(n.Name) {
			continue
		}
		if span := e.span(n.NameSpan); span.Contains(offset) && (found == nil || offset < span.End) {
			found = n
		}
	}
	return found
}

// wordAt finds the name or literal of CEL at an offset of the user's text, or gives nil twice.
func (d *draft) wordAt(offset int) (*expression, *policy.Node) {
	// A cursor at the end of a word stands before what repairing has put there.
	for _, inDraft := range []int{d.repaired.forward(offset), d.repaired.forward(offset-1) + 1} {
		if site, all := d.siteAt(inDraft); site != nil {
			e := d.compileOne(site, all)
			if n := e.wordAt(offset); n != nil {
				return e, n
			}
			break
		}
	}
	return nil, nil
}

var namePattern = pattern.Lazy(`^[A-Za-z_]\w*$`)

// isName reports whether text can follow a dot.
func isName(text string) bool {
	return namePattern().MatchString(text) && !slices.Contains([]string{"in", "true", "false", "null"}, text)
}

// dotted spells a chain of names, such as Object.spec, and gives "" for any other node.
func dotted(n *policy.Node) string {
	switch {
	case n.IsRoot(n.Name):
		return n.Name
	case n.Kind == policy.Select && !n.Optional:
		if prefix := dotted(n.Target); prefix != "" {
			return prefix + "." + n.Name
		}
	}
	return ""
}
