package policy

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// A LaterIssue is one that the releases before a difference do not have.
type LaterIssue struct {
	Issue
	Difference release.Difference
}

// compileLeniently hides from the linked compiler what an older one does not refuse, and keeps that in Later.
func compileLeniently(site *Site, scope *scope, minor int) *Compiled {
	if !site.Host.FollowsCluster() {
		return compile(site, scope, (*cel.Env).Check)
	}
	var later []LaterIssue
	if minor < release.Surrogates.Since() {
		site, later = withoutSurrogates(site)
	}
	c := compile(site, scope, (*cel.Env).Check)
	if minor < release.FormatArguments.Since() && c.Root != nil && len(c.Issues) > 0 && strings.Contains(site.Text, "format") {
		strict := c
		c = compile(site, scope, checkWithoutFormats)
		for _, issue := range slices.DeleteFunc(strict.Issues, c.has) {
			later = append(later, LaterIssue{issue, release.FormatArguments})
		}
	}
	c.Later = later
	return c
}

var escapeInString = pattern.Lazy(`\\(?:(?:u|U0000)([dD][89a-fA-F][0-9a-fA-F]{2})|.)`)

// withoutSurrogates puts U+FFFD for the escape of each, as the older parsers do.
func withoutSurrogates(site *Site) (*Site, []LaterIssue) {
	if !strings.Contains(site.Text, `\u`) && !strings.Contains(site.Text, `\U`) {
		return site, nil
	}
	text := []byte(site.Text)
	var later []LaterIssue
	for _, token := range Tokens(site.Text) {
		if token.Kind != String || !strings.ContainsAny(token.Text[:1], `'"`) { // Raw strings and bytes have no such escape.
			continue
		}
		for _, match := range escapeInString().FindAllStringSubmatchIndex(token.Text, -1) {
			if match[2] >= 0 {
				copy(text[token.Span.Start+match[2]:], "fffd")
				issue := Issue{Stage: Parsing, Message: "invalid unicode code point", Span: token.Span}
				later = append(later, LaterIssue{issue, release.Surrogates})
			}
		}
	}
	return site.WithText(string(text)), slices.Compact(later)
}

// checkWithoutFormats wraps each literal format string in string() while the tree is checked. The validator that holds
// it against its arguments cannot be taken out of an environment, but looks only at literals.
func checkWithoutFormats(env *cel.Env, parsed *cel.Ast) (*cel.Ast, *cel.Issues) {
	factory, hidden, nextID := ast.NewExprFactory(), map[int64]ref.Val{}, ast.MaxID(parsed.NativeRep())
	for _, call := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.FunctionMatcher("format")) {
		if target := call.AsCall().Target(); call.AsCall().IsMemberFunction() && target.Kind() == ast.LiteralKind {
			if text, isText := target.AsLiteral().(types.String); isText {
				hidden[target.ID()], nextID = text, nextID+1
				target.SetKindCase(factory.NewCall(target.ID(), "string", factory.NewLiteral(nextID, text)))
			}
		}
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, issues
	}
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(expr ast.Expr) {
		if text, ok := hidden[expr.ID()]; ok {
			expr.SetKindCase(factory.NewLiteral(expr.ID(), text))
			delete(checked.NativeRep().ReferenceMap(), expr.ID())
		}
	}))
	return checked, nil
}
