package query

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Tokens lists the pieces of CEL in the file, in order and with no overlap.
func (q *Query) Tokens(ctx context.Context) []Token {
	d := q.draft()
	var tokens []Token
	for _, doc := range d.documents(d.whole()) {
		if ctx.Err() != nil {
			return nil
		}
		for _, e := range d.compile(d.sites(doc)) {
			tokens = append(tokens, e.tokens()...)
		}
	}
	slices.SortStableFunc(tokens, func(a, b Token) int { return a.Span.Start - b.Span.Start })
	// An alias, or another reading of a template, gives the same text again.
	end := 0
	return slices.DeleteFunc(tokens, func(token Token) bool {
		if token.Span.Start < end {
			return true
		}
		end = token.Span.End
		return false
	})
}

var tokenKinds = map[policy.TokenKind]Kind{
	// Brackets count as operators. Left alone, they would keep the colour of a YAML string.
	policy.Punctuation: Operator,
	policy.Keyword:     Keyword, policy.Number: Number, policy.String: String, policy.Comment: Comment,
}

func (e *expression) tokens() []Token {
	named := map[int]*policy.Node{}
	for n := range e.Root.All() {
		if isWord(n) {
			named[n.NameSpan.Start] = n
		}
	}
	var tokens []Token
	var word *policy.Node
	lexed := policy.Tokens(e.Text)
	for i, piece := range lexed {
		if n := named[piece.Span.Start]; n != nil || word != nil && !word.NameSpan.Covers(piece.Span) {
			word = n
		}
		token := Token{Kind: tokenKinds[piece.Kind]}
		switch {
		case !e.isWritten(piece.Span) || piece.Kind == policy.Identifier && source.IsPlaceholder(piece.Text):
			continue
		case piece.Kind == policy.Identifier && word != nil:
			token = e.classify(word, piece.Span.End == word.NameSpan.End)
		case piece.Kind == policy.Identifier:
			token.Kind = guessKind(lexed, i)
		}
		for _, token.Span = range lines(e.draft.File.Text, e.span(piece.Span)) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

// classify tells what a name is. A qualified name has several parts.
func (e *expression) classify(n *policy.Node, isLastPart bool) Token {
	switch {
	case n.Kind == policy.Struct:
		return Token{Kind: Type}
	case n.Kind == policy.Macro:
		return Token{Kind: Macro, Builtin: true}
	case n.Kind == policy.Call && !isLastPart:
		return Token{Kind: Namespace, Builtin: true}
	case n.Kind == policy.Call && n.Target != nil:
		return Token{Kind: Method, Builtin: true}
	case n.Kind == policy.Call:
		return Token{Kind: Function, Builtin: true}
	case n.IsVariable():
		return Token{Kind: Variable}
	case n.Kind != policy.Ident:
		return Token{Kind: Field}
	case n.Declaration() != nil:
		return Token{Kind: Parameter, Declaration: n.Declaration() == n}
	}
	if _, isType := e.Env.CELTypeProvider().FindIdent(n.Name); isType && !e.Declares(n.Name) {
		return Token{Kind: Type, Builtin: true}
	}
	return Token{Kind: Variable, Builtin: e.Declares(n.Name)}
}

// guessKind tells what a name is by its neighbours, where there is no tree.
func guessKind(tokens []policy.Token, i int) Kind {
	afterDot := i > 0 && tokens[i-1].Text == "." || i > 1 && tokens[i-2].Text+tokens[i-1].Text == ".?"
	isCalled := i+1 < len(tokens) && tokens[i+1].Text == "("
	switch {
	case isCalled && afterDot:
		return Method
	case isCalled:
		return Function
	case afterDot:
		return Field
	}
	return Variable
}

// lines splits a span of a text at its line breaks, and leaves out the indentation.
func lines(text string, span source.Span) []source.Span {
	var spans []source.Span
	for start := span.Start; start < span.End; {
		end := start + strings.IndexAny(text[start:span.End]+"\n", "\r\n")
		if end > start {
			spans = append(spans, source.Span{Start: start, End: end})
		}
		start = span.End - len(strings.TrimLeft(text[end:span.End], " \t\r\n"))
	}
	return spans
}
