package source

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// placeholderMark starts the identifier that stands for an action's output.
const placeholderMark = "_T0_"

// IsPlaceholder reports whether a name or a string holds the output of a Helm
// action or a variable for envsubst, and so cannot be known.
func IsPlaceholder(text string) bool {
	return strings.Contains(text, placeholderMark) || len(Variables(text)) > 0
}

// Templated reports whether a Helm action may change the node: one stands inside
// it, or where it could continue. So may a variable that stands for a word.
func (n *Node) Templated() bool {
	if n == nil {
		return false
	}
	r := n.Doc.reading
	if n.substituted() || r.hasAction(n.Span, anyAction) {
		return true
	}
	if len(r.actions) == 0 {
		return false
	}
	after := Span{n.Span.End, skipTrivia(r.text, n.Span.End)}
	switch {
	case n.Kind == Scalar && n.Style == Plain && n.Text != "":
		after.End = lineEnd(n.Doc.File.Text, after.Start)
		return r.hasAction(after, anyAction) || r.hasAction(Span{n.Extent().Start, n.Span.Start}, anyAction)
	case n.Style == SingleQuoted || n.Style == DoubleQuoted || n.Style == Flow:
		return false
	}
	return r.hasAction(after, isOutput) || n.Key != nil && r.hasAction(Span{n.Key.Span.End, n.Span.Start}, isOutput)
}

type actionKind uint8

const (
	outputAction actionKind = iota // writes something
	silentAction                   // a comment or an assignment
	openAction                     // if, with, range, define, block
	elseAction
	endAction
)

// action is one {{ ... }} of a Go template.
type action struct {
	span    Span
	kind    actionKind
	keyword string
	body    string
	// depth counts the blocks that are open after the action.
	depth int
}

func anyAction(action) bool  { return true }
func isOutput(a action) bool { return a.kind == outputAction }

func (r *reading) hasAction(span Span, wanted func(action) bool) bool {
	first := sort.Search(len(r.actions), func(i int) bool { return r.actions[i].span.End > span.Start })
	for _, a := range r.actions[first:] {
		if a.span.Start >= span.End {
			break
		}
		if wanted(a) {
			return true
		}
	}
	return false
}

// insideBlock reports whether a block that opened earlier is still open at the span.
func (r *reading) insideBlock(span Span) bool {
	next := sort.Search(len(r.actions), func(i int) bool { return r.actions[i].span.End > span.Start })
	return next > 0 && r.actions[next-1].depth > 0
}

var (
	chartValue = pattern.Lazy(`\{\{[^{}]*\.(Values|Release|Chart)\.`)
	kindLine   = pattern.Lazy(`(?m)^kind: *"?(\w+)`)
	testHead   = pattern.Lazy(`(?m)^apiVersion: *["']?preadmit/`)
	assignment = pattern.Lazy(`^\$\w*\s*:?=`)
)

// isChartTemplate tells a template from YAML that only quotes one, as the
// description in a CRD or the data of a ConfigMap may.
func isChartTemplate(f *File) bool {
	mentions := func(word string) bool { return strings.Contains(f.Text, word) } // The patterns are slow on a large file.
	if f.isVerbatim || !mentions("{{") || mentions("preadmit/") && testHead().MatchString(f.Text) {
		return false
	}
	inTemplates := slices.Contains(strings.Split(filepath.ToSlash(filepath.Dir(f.Path)), "/"), "templates")
	return inTemplates || slices.ContainsFunc([]string{".Values.", ".Release.", ".Chart."}, mentions) && chartValue().MatchString(f.Text) &&
		slices.ContainsFunc(kindLine().FindAllStringSubmatch(f.Text, -1), func(match []string) bool {
			return kinds.Named(match[1]).IsNative()
		})
}

// findActions scans for actions itself: text/template gives no action's end,
// and nothing at all for a template that is half typed.
func findActions(text string) []action {
	var actions []action
	for at, depth := 0, 0; ; {
		start := strings.Index(text[at:], "{{")
		if start < 0 {
			return actions
		}
		// In `{{{ .Values.key }}: 1}` the first brace is YAML's or CEL's.
		for start += at; strings.HasPrefix(text[start+1:], "{{"); {
			start++
		}
		at = actionEnd(text, start+len("{{"))
		a := action{span: Span{start, at}, body: strings.Trim(text[start:at], "{}- \t\r\n")}
		a.keyword = a.body[:len(a.body)-len(strings.TrimLeft(a.body, "abcdefghijklmnopqrstuvwxyz"))]
		switch a.keyword {
		case "if", "with", "range", "define", "block":
			a.kind = openAction
			depth++
		case "else":
			a.kind = elseAction
		case "end":
			a.kind, depth = endAction, max(depth-1, 0)
		case "break", "continue", "fail":
			a.kind = silentAction
		default:
			if strings.HasPrefix(a.body, "/*") || assignment().MatchString(a.body) {
				a.kind = silentAction
			}
		}
		a.depth = depth
		actions = append(actions, a)
	}
}

// actionEnd passes the strings and comments in an action. One that is not closed ends with its line.
func actionEnd(text string, start int) int {
	for at := start; at < len(text); at++ {
		closer := ""
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, "}}"):
			return at + len("}}")
		case strings.HasPrefix(rest, "{{"):
			return min(lineEnd(text, start), at)
		case strings.HasPrefix(rest, "/*"):
			closer = "*/"
		case rest[0] == '`':
			closer = "`"
		case rest[0] == '"':
			for at++; at < len(text) && text[at] != '"' && text[at] != '\n'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		}
		if closer != "" {
			length := strings.Index(text[at+len(closer):], closer)
			if length < 0 {
				break
			}
			at += length + 2*len(closer) - 1
		}
	}
	return lineEnd(text, start)
}
