package marker

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// arguments reads what follows a marker's name, as controller-gen does. It goes on after a fault, so that a
// half-typed rule can be completed.
type arguments struct {
	*Marker
	doc   *source.Document
	at    int
	fault *Fault // the first
}

func (a *arguments) readAll() {
	if a.Keyword != Validations || a.on == onType {
		a.skipPast("=") // The value has no name.
	}
	value := a.read(a)
	if a.skipBlanks(); a.at < a.Span.End {
		a.refuse(source.Span{Start: a.at, End: a.Span.End}, "nothing may follow its arguments")
	}
	if a.IsRule() {
		a.Value, a.Fault = value, a.fault
	} else if a.fault == nil {
		a.Value = value
		value.Key = a.doc.NewText(a.Keyword, a.Head)
	}
}

func (a *arguments) refuse(span source.Span, format string, args ...any) {
	if a.fault == nil {
		a.fault = refusal(span, fmt.Sprintf(format, args...))
	}
}

func (a *arguments) rest() string { return a.File.Text[a.at:a.Span.End] }

func (a *arguments) from(start int) source.Span { return source.Span{Start: start, End: a.at} }

func (a *arguments) skipBlanks() { a.at = a.Span.End - len(strings.TrimLeft(a.rest(), " \t")) }

func (a *arguments) skipPast(text string) {
	_, after, _ := strings.Cut(a.rest(), text)
	a.at = a.Span.End - len(after)
}

// take passes some text, if that is next.
func (a *arguments) take(text string) bool {
	a.skipBlanks()
	found := strings.HasPrefix(a.rest(), text)
	if found {
		a.at += len(text)
	}
	return found
}

// match passes what a pattern finds next, which may be nothing.
func (a *arguments) match(wanted *regexp.Regexp) (string, source.Span) {
	a.skipBlanks()
	start, text := a.at, wanted.FindString(a.rest())
	a.at += len(text)
	return text, a.from(start)
}

var (
	wordPattern   = pattern.Lazy(`^[\pL_][\pL\d_]*`)
	scopePattern  = pattern.Lazy(`[:,]\s*scope\s*=\W*(\w+)`)
	numberPattern = pattern.Lazy(`^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
)

func (a *arguments) flag() *source.Node {
	a.at = a.Span.End
	return a.doc.NewPlain("true", a.Head)
}

func (a *arguments) boolean() *source.Node {
	text, span := a.match(wordPattern())
	if text != "true" && text != "false" {
		a.refuse(source.Span{Start: span.Start, End: a.Span.End}, "this must be `true` or `false`, with no quotes")
	}
	return a.doc.NewPlain(strconv.FormatBool(text == "true"), span)
}

func (a *arguments) number() *source.Node {
	text, span := a.match(numberPattern())
	value, err := strconv.ParseFloat(text, 64)
	if whole, notWhole := strconv.ParseInt(text, 10, 64); notWhole == nil {
		text = strconv.FormatInt(whole, 10)
	} else if text = strconv.FormatFloat(value, 'f', -1, 64); err != nil {
		a.refuse(span, "this must be a number")
	}
	return a.doc.NewPlain(text, span)
}

// remarkedNumber may have a # comment after it.
func (a *arguments) remarkedNumber() *source.Node {
	number := a.number()
	if a.take("#") {
		a.at = a.Span.End
	}
	return number
}

// scope passes over the other arguments of a resource.
func (a *arguments) scope() *source.Node {
	a.at = a.Span.End
	if match := scopePattern().FindStringSubmatch(a.Text()); match != nil {
		return a.doc.NewText(match[1], a.Span)
	}
	return a.doc.NewText(DefaultScope, a.Span)
}

func (a *arguments) string() *source.Node { return a.stringBefore(",;}") }

// stringBefore reads a string in either of Go's quotes, or else bare text up to a delimiter.
func (a *arguments) stringBefore(delimiters string) *source.Node {
	a.skipBlanks()
	start := a.at
	switch {
	case a.take(`"`):
		return a.interpreted(start)
	case a.take("`"):
		text, _, isClosed := strings.Cut(a.rest(), "`")
		a.at += len(text)
		piece := source.Piece{Text: text, Span: a.from(start + 1)}
		if a.take("`"); !isClosed {
			a.refuse(a.from(start), "the string is not closed, and a marker cannot go on in the next line")
		}
		return a.doc.NewString(a.from(start), []source.Piece{piece}, raw)
	}
	for a.at < a.Span.End && !strings.ContainsRune(delimiters, rune(a.rest()[0])) {
		if quote := a.rest()[0]; quote == '"' || quote == '`' {
			a.string()
		} else {
			a.at++
		}
	}
	text := strings.TrimRight(a.File.Text[start:a.at], " \t")
	span := source.Span{Start: start, End: start + len(text)}
	return a.doc.NewString(span, []source.Piece{{Text: text, Span: span}}, bare)
}

// interpreted reads on from an opening double quote.
func (a *arguments) interpreted(start int) *source.Node {
	pieces := []source.Piece{{Span: a.from(a.at)}}
	for a.at < a.Span.End && a.rest()[0] != '"' {
		from, text := a.at, a.rest()
		if plain := strings.IndexAny(text+`"`, `"\`); plain > 0 {
			text, a.at = text[:plain], a.at+plain
		} else if char, multibyte, tail, err := strconv.UnquoteChar(text, '"'); err != nil {
			_, size := utf8.DecodeRuneInString(text[1:])
			text, a.at = text[:1+size], a.at+1+size
			a.refuse(a.from(from), "Go knows no escape `%s`: write the backslash twice, or put the text between backticks", text)
		} else if text, a.at = string(char), a.Span.End-len(tail); !multibyte {
			text = string([]byte{byte(char)})
		}
		pieces = append(pieces, source.Piece{Text: text, Span: a.from(from)})
	}
	if !a.take(`"`) {
		a.refuse(a.from(start), "the string is not closed, and a marker cannot go on in the next line")
	}
	return a.doc.NewString(a.from(start), pieces, interpreted)
}

// list reads {a, b}, or a;b.
func (a *arguments) list(item func() *source.Node) *source.Node {
	list, separator := a.doc.NewNode(source.Sequence, a.from(a.at)), ";"
	if a.take("{") {
		separator = ","
	}
	for more := true; more && a.at < a.Span.End && !strings.HasPrefix(strings.TrimSpace(a.rest()), "}"); more = a.take(separator) {
		list.Add("", source.Span{}, item())
	}
	if separator == "," && !a.take("}") {
		a.refuse(a.from(list.Span.Start), "the list is not closed")
	}
	list.Span.End = a.at
	return list
}

func (a *arguments) values() *source.Node { return a.list(a.single) }

// anything reads a value of whatever type it looks like.
func (a *arguments) anything() *source.Node {
	start := a.at
	if value := a.single(); !a.take(";") {
		return value
	}
	a.at = start
	return a.values()
}

func (a *arguments) single() *source.Node {
	a.skipBlanks()
	start, fault := a.at, a.fault
	if a.take("{") {
		a.stringBefore(",;}:")
		isMap := a.take(":") || strings.TrimSpace(a.File.Text[start+1:a.at]) == ""
		if a.at, a.fault = start, fault; isMap {
			return a.fields()
		}
		return a.values()
	}
	text := a.string()
	switch written := text.Location().Text(); {
	case written == "true" || written == "false":
		return a.doc.NewPlain(written, text.Span)
	case written != "" && numberPattern().FindString(written) == written:
		a.at = start
		return a.number()
	}
	return text
}

func (a *arguments) fields() *source.Node {
	fields := a.doc.NewNode(source.Mapping, a.from(a.at))
	a.list(func() *source.Node {
		key := a.stringBefore(",;}:")
		if !a.take(":") {
			a.refuse(key.Span, "a colon must follow this")
		}
		fields.Add(key.Text, key.Span, a.anything())
		return key
	})
	fields.Span.End = a.at
	return fields
}

func (a *arguments) json() *source.Node {
	span, text := source.Span{Start: a.at, End: a.Span.End}, a.rest()
	a.at = span.End
	var convert func(*source.Node) *source.Node
	convert = func(n *source.Node) *source.Node {
		converted := a.doc.NewNode(n.Kind, span)
		for _, child := range n.Children {
			converted.Add(child.Name, span, convert(child))
		}
		if n.Kind == source.Scalar && n.Style == source.Plain {
			return a.doc.NewPlain(n.Text, span)
		} else if n.Kind == source.Scalar {
			return a.doc.NewText(n.Text, span)
		}
		return converted
	}
	if docs := source.NewFile("", "["+text+"]").Documents(); json.Valid([]byte(text)) && docs[0].Err == nil {
		return convert(docs[0].Root.At(0))
	}
	a.refuse(span, "this must be JSON")
	return nil
}
