package check

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func syntaxErrors(x *expression) {
	for _, issue := range take(&x.issues, func(issue policy.Issue) bool { return issue.Stage == policy.Parsing }) {
		switch {
		case issue.Node != nil:
			x.add(x.misusedMacro(issue))
		case !x.Node.Templated(): // What a template puts there may well complete it.
			x.add(x.syntaxError(issue))
		}
	}
}

func (x *expression) misusedMacro(issue policy.Issue) diag.Diagnostic {
	call := issue.Node
	if call.Name != "has" || len(call.Args) != 1 {
		return x.diagnose(diag.CELSyntax, issue.Span, "`%s` takes the name of a loop variable first, as in `%s(x, ...)`: %s",
			call.Name, call.Name, issue.Message)
	}
	d := x.diagnose(diag.CELSyntax, issue.Span, "has() takes a field, as in `has(a.b)`")
	if split, ok := x.splitNameInHas(call); ok {
		return split
	}
	var test string
	safe := !x.Host.Typed // Where objects have types `in` is for maps alone, and this may be an object.
	switch arg := call.Args[0]; {
	case arg.Kind == policy.Index && !arg.Optional:
		d.Message += "; to test for a key, use `in`"
		test = x.code(arg.Args[0].Outer) + " in " + x.code(arg.Target.Outer)
		_, isKey := arg.Args[0].StringValue()
		safe = safe && isKey // In a list, `in` would look for an item and not for an index.
	case arg.Optional || arg.Name == "oldSelf" && x.OptionalOldSelf:
		d.Message += "; to test an optional, use hasValue()"
		return d.WithFix(x.fix("Use hasValue()", true, source.Edit{Span: call.Span, Text: x.code(arg.Outer) + ".hasValue()"}))
	case arg.Kind == policy.Ident && !x.Host.Typed:
		d.Message += "; to test a variable, compare it with null"
		test = arg.Name + " != null"
	default:
		return d
	}
	return d.WithFix(x.replaceTest(call, test, safe))
}

// replaceTest puts a comparison in the place of a call of has().
func (x *expression) replaceTest(call *policy.Node, test string, safe bool) diag.Fix {
	title := "Change to `" + test + "`"
	if parent := call.Parent; call.Outer == call.Span && parent != nil &&
		(parent.Target == call || parent.Kind == policy.Operator && !parent.IsLogical()) {
		test = "(" + test + ")"
	}
	return x.fix(title, safe, source.Edit{Span: call.Span, Text: test})
}

// syntaxError looks for the usual typos, since the parser tells only where it gave up.
func (x *expression) syntaxError(issue policy.Issue) diag.Diagnostic {
	tokens := policy.Tokens(x.Text)
	stray := strayText(x.Text, tokens)
	if d, ok := x.typographicQuotes(tokens, stray); ok {
		return d
	}
	tokens = slices.DeleteFunc(tokens, func(t policy.Token) bool { return t.Kind == policy.Comment })
	if stray >= 0 {
		return x.strayCharacter(stray)
	}
	// Written without a space, ?. is another language's optional field, and not the start of a choice.
	for i := 2; i < len(tokens); i++ {
		if span := (source.Span{Start: tokens[i-1].Span.Start, End: tokens[i].Span.End}); x.Text[span.Start:span.End] == "?." {
			return x.foreign(span, ".?", false)
		}
	}
	at := slices.IndexFunc(tokens, func(t policy.Token) bool { return t.Span.End > issue.Span.Start })
	switch {
	case len(tokens) == 0:
		return x.diagnose(diag.CELSyntax, source.Span{End: len(strings.TrimSpace(x.Text))},
			"there is nothing here but a comment; write an expression, or remove the entry")
	case at < 0:
		return x.earlyEnd(tokens)
	case strings.HasPrefix(issue.Message, "reserved identifier"):
		d := x.diagnose(diag.CELSyntax, tokens[at].Span, "`%s` is a reserved word in CEL", tokens[at].Text)
		if tokens[at].Text == "namespace" && x.Declares("namespaceObject") && at+1 < len(tokens) && tokens[at+1].Text == "." {
			return x.rename(d, "namespaceObject", false, tokens[at].Span)
		}
		d.Message += "; choose another name"
		return d
	case !strings.HasPrefix(issue.Message, "Syntax error"):
		return x.diagnose(diag.CELSyntax, tokens[at].Span, "%s cannot parse this: %s", x.Host.Runner, issue.Message)
	}
	return x.unexpectedToken(tokens, at)
}

// strayText finds the first thing that is neither a token nor white space, or gives -1.
func strayText(text string, tokens []policy.Token) int {
	from := 0
	for _, token := range append(slices.Clip(tokens), policy.Token{Span: source.Span{Start: len(text)}}) {
		if rest := strings.TrimLeft(text[from:token.Span.Start], " \t\r\n\f"); rest != "" {
			return token.Span.Start - len(rest)
		}
		from = token.Span.End
	}
	return -1
}

// repair adds a fix, which needs no choice if it is obvious and the expression then parses.
func (x *expression) repair(d diag.Diagnostic, title string, obvious bool, edits ...source.Edit) diag.Diagnostic {
	return d.WithFix(x.fix(title, obvious && parsesAsCEL(source.Apply(x.Text, edits)), edits...))
}

// quotedWhole is for typographic quotes around a condition. They are meant for YAML or the marker, and not as a string of CEL.
func (x *expression) quotedWhole() (diag.Diagnostic, bool) {
	for _, quotes := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		rest, opens := strings.CutPrefix(x.Text, quotes[0])
		inner, closes := strings.CutSuffix(rest, quotes[1])
		if opens && closes && slices.Contains(x.Role.Results, cel.BoolType) && parsesAsCEL(inner) {
			d := x.diagnose(diag.CELSyntax, source.Span{End: len(quotes[0])},
				"`%s` is a typographic quote, so it has become part of the expression; write straight ones", quotes[0])
			return x.repair(d, "Fix the quotes", true, source.Edit{Span: source.Span{End: len(x.Text)}, Text: inner}), true
		}
	}
	return diag.Diagnostic{}, false
}

func (x *expression) typographicQuotes(tokens []policy.Token, stray int) (diag.Diagnostic, bool) {
	if d, isWhole := x.quotedWhole(); isWhole {
		return d, true
	}
	var outside, all []source.Edit
	for offset, char := range x.Text {
		if !strings.ContainsRune("‘’“”„´", char) {
			continue
		}
		edit := source.Edit{Span: source.Span{Start: offset, End: offset + utf8.RuneLen(char)}, Text: `"`}
		if strings.ContainsRune("‘’´", char) {
			edit.Text = "'"
		}
		all = append(all, edit)
		if !slices.ContainsFunc(tokens, func(t policy.Token) bool { return t.Span.Covers(edit.Span) }) {
			outside = append(outside, edit)
		}
	}
	// gofmt makes one ” of the two quotes of an empty string.
	emptied := slices.Clone(outside)
	for i := range emptied {
		if emptied[i].Text = "''"; x.Node.Style == source.Other {
			emptied[i].Text = `""` // or it would do so again
		}
	}
	attempts := [][]source.Edit{outside, emptied, all}
	if !strings.ContainsAny(x.Text, "‘’“„´") {
		attempts[0], attempts[1] = emptied, outside
	}
	i := slices.IndexFunc(attempts, func(edits []source.Edit) bool { return len(edits) > 0 && parsesAsCEL(source.Apply(x.Text, edits)) })
	if i < 0 && (len(outside) == 0 || outside[0].Span.Start != stray) {
		return diag.Diagnostic{}, false
	}
	edits := attempts[max(i, 0)]
	first := edits[0].Span
	d := x.diagnose(diag.CELSyntax, first, "`%s` is a typographic quote, which CEL does not read; write `%s`",
		x.Text[first.Start:first.End], edits[0].Text)
	// A quote that ends up inside a string, as in “it’s”, changes its value.
	var delimiters int
	for _, token := range policy.Tokens(source.Apply(x.Text, edits)) {
		if token.Kind == policy.String && !strings.ContainsAny(token.Text[1:len(token.Text)-1], `'"`) {
			delimiters += 2
		}
	}
	return x.repair(d, "Use straight quotes", len(edits) <= delimiters, edits...), true
}

// foreignSigns are other languages' operators, longest first, and lookalikes of CEL's.
var foreignSigns = [][2]string{
	{"===", "=="}, {"!==", "!="}, {"=>", ">="}, {"=<", "<="}, {"=!", "!="}, {"=", "=="}, {"&", "&&"}, {"|", "||"},
	{"–", "-"}, {"−", "-"}, {"≤", "<="}, {"≥", ">="}, {"≠", "!="},
}

func (x *expression) strayCharacter(offset int) diag.Diagnostic {
	char, size := utf8.DecodeRuneInString(x.Text[offset:])
	span := source.Span{Start: offset, End: offset + size}
	switch {
	case char == '\'' || char == '"':
		return x.brokenString(offset)
	case char == '#':
		return x.repair(x.diagnose(diag.CELSyntax, span, "a comment in CEL starts with `//`"),
			"Change to `//`", false, source.Edit{Span: span, Text: "//"})
	case unicode.IsSpace(char) || unicode.Is(unicode.Cf, char):
		d := x.diagnose(diag.CELSyntax, span, "this is %U, which looks like a space or like nothing, and is not CEL; remove it", char)
		return x.repair(d, "Change to a space", true, source.Edit{Span: span, Text: " "})
	case strings.HasPrefix(x.Text[offset:], "=~"):
		return x.diagnose(diag.CELSyntax, source.Span{Start: offset, End: offset + 2}, "CEL has no `=~`; use `text.matches(pattern)`")
	}
	for _, sign := range foreignSigns {
		for _, start := range []int{offset - 2, offset} {
			if start >= 0 && start+len(sign[0]) > offset && strings.HasPrefix(x.Text[start:], sign[0]) {
				return x.foreign(source.Span{Start: start, End: start + len(sign[0])}, sign[1], sign[0] != "=>" && sign[0] != "=!")
			}
		}
	}
	return x.diagnose(diag.CELSyntax, span, "`%c` has no meaning in CEL; remove it, or put it in a string", char)
}

func (x *expression) foreign(span source.Span, proper string, obvious bool) diag.Diagnostic {
	d := x.diagnose(diag.CELSyntax, span, "CEL has no `%s`; did you mean `%s`?", strings.TrimSpace(x.Text[span.Start:span.End]), proper)
	return x.repair(d, "Change to `"+proper+"`", obvious, source.Edit{Span: span, Text: proper})
}

// celEscapes are the characters that may follow a backslash. The first three mean the same to every author.
const celEscapes = "\\\"'" + "abfnrtv?`xXuU0123"

// hasAmbiguousEscape reports whether text has an escape that CEL takes, and that may have been meant as a backslash and a letter.
func hasAmbiguousEscape(text string) bool {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '\\' {
			if i++; strings.IndexByte(celEscapes, text[i]) >= 3 {
				return true
			}
		}
	}
	return false
}

// brokenString explains a string that the lexer gave up on: it has a bad escape, or no end.
func (x *expression) brokenString(start int) diag.Diagnostic {
	line, _, _ := strings.Cut(x.Text[start:], "\n")
	// Anywhere else the backslash may be the mistake, and doubling it would make a text that nothing equals.
	call := strings.TrimSpace(x.Text[:start])
	isPattern := slices.ContainsFunc([]string{".matches(", ".find(", ".findAll("}, func(name string) bool {
		return strings.HasSuffix(call, name)
	})
	var doubled []source.Edit
	at := 0
	for i := 1; i < len(line); i++ {
		switch {
		case line[i] == '\\' && i+1 < len(line):
			isEscape := strings.IndexByte(celEscapes, line[i+1]) >= 0
			// Whoever writes \d means a regular expression, in which \b and \? are not CEL's either.
			if i++; !isEscape || line[i] == 'b' || line[i] == '?' {
				doubled = append(doubled, source.Insertion(start+i, `\`))
			}
			if !isEscape && at == 0 {
				at = start + i
			}
		case line[i] == line[0] && at > 0:
			_, size := utf8.DecodeRuneInString(x.Text[at:])
			d := x.diagnose(diag.CELSyntax, source.Span{Start: at - 1, End: at + size},
				"`%s` is no escape in a CEL string; double the backslash, or write a raw string, `r'...'`", x.Text[at-1:at+size])
			return x.repair(d, "Double the backslashes", isPattern && !hasAmbiguousEscape(x.Text), doubled...)
		case line[i] == line[0]:
			return x.diagnose(diag.CELSyntax, source.Span{Start: start, End: start + i + 1},
				"this string has an escape that is not complete; double the backslash if it is meant as one")
		}
	}
	return x.diagnose(diag.CELSyntax, source.Span{Start: start, End: start + len(strings.TrimRight(line, " \r"))},
		"this string is not closed on its line; add the closing quote")
}

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

// unclosed lists the brackets that are open after some tokens, innermost last.
func unclosed(tokens []policy.Token) []policy.Token {
	var open []policy.Token
	for _, token := range tokens {
		if closers[token.Text] != "" {
			open = append(open, token)
		} else if len(open) > 0 && closers[open[len(open)-1].Text] == token.Text {
			open = open[:len(open)-1]
		}
	}
	return open
}

func (x *expression) earlyEnd(tokens []policy.Token) diag.Diagnostic {
	last, open := tokens[len(tokens)-1], unclosed(tokens)
	closing := ""
	for _, bracket := range slices.Backward(open) {
		closing += closers[bracket.Text]
	}
	switch edit := source.Insertion(last.Span.End, closing); {
	case len(open) > 0 && parsesAsCEL(source.Apply(x.Text, []source.Edit{edit})):
		bracket := open[len(open)-1]
		return x.repair(x.diagnose(diag.CELSyntax, bracket.Span, "this `%s` is never closed; add `%s`",
			bracket.Text, closers[bracket.Text]), "Add `"+closing+"` at the end", false, edit)
	case last.Kind == policy.Punctuation && !strings.ContainsAny(last.Text, ")]}"):
		return x.diagnose(diag.CELSyntax, last.Span, "the expression ends too soon: something must follow `%s`", last.Text)
	}
	for _, token := range slices.Backward(tokens) {
		if token.Text == "?" {
			return x.diagnose(diag.CELSyntax, token.Span, "this `?` has no `:` and value for the other case")
		}
	}
	return x.diagnose(diag.CELSyntax, last.Span, "the expression ends too soon")
}

var foreignWords = map[string]string{"and": "&&", "or": "||"}

func (x *expression) unexpectedToken(tokens []policy.Token, at int) diag.Diagnostic {
	token, before := tokens[at], tokens[max(at-1, 0)]
	both := source.Span{Start: before.Span.Start, End: token.Span.End}
	switch word := strings.ToLower(token.Text); {
	case foreignWords[word] != "":
		return x.foreign(token.Span, foreignWords[word], true)
	case word == "not":
		return x.diagnose(diag.CELSyntax, token.Span, "CEL has no `not in`; write `!(a in b)`")
	case before.Text == "not":
		return x.foreign(source.Span{Start: before.Span.Start, End: token.Span.Start}, "!", false)
	case before.Text+token.Text == "<>":
		return x.foreign(both, "!=", true)
	case strings.ContainsAny(token.Text, ")]}") && token.Kind == policy.Punctuation && len(unclosed(tokens[:at])) == 0:
		d := x.diagnose(diag.CELSyntax, token.Span, "this `%s` closes nothing; remove it", token.Text)
		return x.repair(d, "Remove it", false, source.Edit{Span: token.Span})
	case at > 0 && token.Kind != policy.Punctuation && (before.Kind != policy.Punctuation || strings.ContainsAny(before.Text, ")]}")):
		return x.diagnose(diag.CELSyntax, token.Span, "an operator or a comma is missing between `%s` and `%s`", before.Text, token.Text)
	case at > 0:
		return x.diagnose(diag.CELSyntax, token.Span, "`%s` cannot follow `%s` here", token.Text, before.Text)
	}
	return x.diagnose(diag.CELSyntax, token.Span, "an expression cannot start with `%s`", token.Text)
}
