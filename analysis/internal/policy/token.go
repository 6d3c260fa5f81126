package policy

import (
	"sort"

	"github.com/antlr4-go/antlr/v4"
	"github.com/google/cel-go/parser/gen"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A TokenKind is a class of token.
type TokenKind int

// The classes of tokens.
const (
	Punctuation TokenKind = iota // operators and brackets
	Identifier
	Keyword // true, false, null, in
	Number
	String
	Comment
)

// A Token is one word of an expression, as cel-go's lexer reads it.
type Token struct {
	Kind TokenKind
	Text string
	Span source.Span
}

// Tokens splits an expression, even a broken one. What no token covers is white space or not CEL.
func Tokens(text string) []Token {
	offsets := byteOffsets(text)
	lexer := gen.NewCELLexer(antlr.NewInputStream(text))
	lexer.RemoveErrorListeners()
	var tokens []Token
	for token := lexer.NextToken(); token.GetTokenType() != antlr.TokenEOF; token = lexer.NextToken() {
		kind := Punctuation
		switch token.GetTokenType() {
		case gen.CELLexerWHITESPACE:
			continue
		case gen.CELLexerIDENTIFIER, gen.CELLexerESC_IDENTIFIER:
			kind = Identifier
		case gen.CELLexerCEL_TRUE, gen.CELLexerCEL_FALSE, gen.CELLexerNUL, gen.CELLexerIN:
			kind = Keyword
		case gen.CELLexerNUM_INT, gen.CELLexerNUM_UINT, gen.CELLexerNUM_FLOAT:
			kind = Number
		case gen.CELLexerSTRING, gen.CELLexerBYTES:
			kind = String
		case gen.CELLexerCOMMENT:
			kind = Comment
		}
		span := source.Span{Start: offsets[token.GetStart()], End: offsets[token.GetStop()+1]}
		tokens = append(tokens, Token{kind, text[span.Start:span.End], span})
	}
	return tokens
}

// byteOffsets maps the code points that cel-go counts, and the end of the text, to bytes.
func byteOffsets(text string) []int {
	offsets := make([]int, 0, len(text)+1)
	for offset := range text {
		offsets = append(offsets, offset)
	}
	return append(offsets, len(text))
}

// A tokenList is the tokens of an expression without its comments.
type tokenList struct {
	tokens  []Token
	closers map[int]int // by the index of the opening bracket
}

func newTokenList(text string) tokenList {
	list := tokenList{closers: map[int]int{}}
	var open []int
	for _, token := range Tokens(text) {
		switch {
		case token.Kind == Comment:
			continue
		case token.Text == "(" || token.Text == "[" || token.Text == "{":
			open = append(open, len(list.tokens))
		case (token.Text == ")" || token.Text == "]" || token.Text == "}") && len(open) > 0:
			list.closers[open[len(open)-1]] = len(list.tokens)
			open = open[:len(open)-1]
		}
		list.tokens = append(list.tokens, token)
	}
	return list
}

// at gives the zero Token for an index out of range.
func (l tokenList) at(index int) Token {
	if index < 0 || index >= len(l.tokens) {
		return Token{}
	}
	return l.tokens[index]
}

// indexAt finds the first token that ends after an offset.
func (l tokenList) indexAt(offset int) int {
	return sort.Search(len(l.tokens), func(i int) bool { return l.tokens[i].Span.End > offset })
}

func (l tokenList) span(first, last int) source.Span {
	return source.Span{Start: l.at(first).Span.Start, End: l.at(last).Span.End}
}
