package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var tokens = []string{
	"object", ".", "spec", "(", ")", "==", "&&", "||", "!", "?", ":", "[", "]", "{", "}", ",", "-", "*", "#", "%",
	"'it'", `"say"`, `'a\\.b'`, `r'\d+'`, "'é'", "'😀'", "日本", "''", "1.5", "x",
}

// written is an expression in one YAML style, with the place of each token in the file.
type written struct {
	file   string
	tokens []string
	spans  []Span
}

// write spells random tokens by its own rules, so that it knows where each one went.
func write(r *rand.Rand) written {
	newline := []string{"\n", "\r\n"}[r.IntN(2)]
	style, inFlow := Style(r.IntN(5)), false
	if style < Literal {
		inFlow = r.IntN(3) == 0
	}
	var out strings.Builder
	out.WriteString("# 😀 é" + newline + "first: [a, '😀']" + newline + "---" + newline + "outer:" + newline + "  ")
	if inFlow {
		out.WriteString("{'😀': 1, ")
	}
	out.WriteString("e: " + []string{"", "&a ", "!!str ", "&a !!str "}[r.IntN(4)])
	chomp := []string{"", "-", "+", "2", "-2"}[r.IntN(5)] + []string{"", " # why"}[r.IntN(2)]
	out.WriteString([]string{"", "'", `"`, "|" + chomp + newline + "    ", ">" + chomp + newline + "    "}[style])
	var w written
	for i := range 1 + r.IntN(12) {
		token := tokens[r.IntN(len(tokens))]
		if style == Plain && (i == 0 || strings.ContainsAny(token, ":#") || inFlow && strings.ContainsAny(token, "?[]{},")) {
			token = "x"
		}
		if i > 0 {
			gaps := []string{"", " ", "  ", " \t", newline + "    ", "  " + newline + "       ", newline + newline + "    "}
			if style == DoubleQuoted {
				gaps = append(gaps, `\n`, ` \t `, `\`+newline+"    ", ` \`+newline+`    \ `, newline+`    \n`)
			}
			out.WriteString(gaps[r.IntN(len(gaps))])
		}
		start := out.Len()
		for _, char := range token {
			out.WriteString(spell(r, style, char))
		}
		w.tokens, w.spans = append(w.tokens, token), append(w.spans, Span{start, out.Len()})
	}
	out.WriteString([]string{"", "'", `"`, "", ""}[style])
	if inFlow {
		out.WriteString("}")
	}
	w.file = out.String() + newline + newline + "last: 1" + newline
	if strings.Contains(w.file, "&a") {
		w.file += "alias: *a" + newline
	}
	return w
}

func spell(r *rand.Rand, style Style, char rune) string {
	switch {
	case style == SingleQuoted && char == '\'':
		return "''"
	case style != DoubleQuoted:
	case r.IntN(6) == 0 && char < 0x100:
		return fmt.Sprintf(`\x%02x`, char)
	case r.IntN(6) == 0 && char < 0x10000:
		return fmt.Sprintf(`\u%04x`, char)
	case r.IntN(6) == 0:
		return fmt.Sprintf(`\U%08x`, char)
	case char == '"' || char == '\\':
		return `\` + string(char)
	}
	return string(char)
}

func TestEachTokenMapsToItsOwnText(t *testing.T) {
	for seed := range uint64(5000) {
		w := write(rand.New(rand.NewPCG(seed, 1)))
		doc := NewFile("p.yaml", w.file).Documents()[1]
		if doc.Err != nil {
			t.Fatalf("seed %d: %v in\n%s", seed, doc.Err, w.file)
		}
		for _, n := range []*Node{doc.Root.At("outer", "e"), doc.Root.Get("alias")} {
			if n != nil && n.Style >= Literal && n.Span.End != w.spans[len(w.spans)-1].End {
				t.Fatalf("seed %d: the block ends at %d, not with its last token, in %q", seed, n.Span.End, w.file)
			}
			at := 0
			for i := 0; n != nil && i < len(w.tokens); i++ {
				at += strings.Index(n.Text[at:], w.tokens[i])
				end := at + len(w.tokens[i])
				if got := n.SpanOf(at, end); got != w.spans[i] {
					t.Fatalf("seed %d: token %q is at %v, want %v, in %q", seed, w.tokens[i], got, w.spans[i], w.file)
				}
				for fileOffset, want := range map[int]int{w.spans[i].Start: at, w.spans[i].End: end} {
					if got, ok := n.OffsetOf(fileOffset); !ok || got != want {
						t.Fatalf("seed %d: offset %d is %d (%v), want %d, in %q", seed, fileOffset, got, ok, want, w.file)
					}
				}
				at = end
			}
		}
	}
}

func TestReplaceChangesOnlyTheToken(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 2))
		w := write(r)
		n := NewFile("p.yaml", w.file).Documents()[1].Root.At("outer", "e")
		last := w.tokens[len(w.tokens)-1]
		start, end := 0, len(w.tokens[0])
		if r.IntN(2) == 0 {
			start = strings.LastIndex(n.Text, last)
			end = start + len(last)
		}
		text := []string{"name", "!has(a) || b", `a ? 'b' : "c\\d"`, "x # y", "[1, {'k': 2}]"}[r.IntN(5)]
		edited := Apply(w.file, n.Replace(start, end, text))
		doc := NewFile("p.yaml", edited).Documents()[1]
		if got, want := doc.Root.At("outer", "e").Str(), n.Text[:start]+text+n.Text[end:]; got != want || doc.Root.Get("last") == nil {
			t.Fatalf("seed %d: got %q (%v), want %q, from %q", seed, got, doc.Err, want, edited)
		}
	}
}

// FuzzSourceMap holds for any text: every span lies in the file, and each visible character maps to itself or to its escape.
func FuzzSourceMap(f *testing.F) {
	for seed := range uint64(40) {
		f.Add(write(rand.New(rand.NewPCG(seed, 3))).file)
	}
	f.Add("a: &x {b: [1, c: d, ], ? e}\n<<: *x\n? f\n: !!str\n")
	f.Add("{\"a\": \"\\ud83d\\ude00 b\"}\n{\"c\": 1}")
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkMap(t, NewFile("p.yaml", text))
		}
	})
}

func checkMap(t *testing.T, file *File) {
	whole := Span{0, len(file.Text)}
	inFile := func(span Span) {
		if !whole.Covers(span) || span.Start > span.End {
			t.Fatalf("span %v is outside %q", span, file.Text)
		}
	}
	file.Ignores()
	for _, doc := range append(file.Alternatives(), file.Documents()...) {
		if doc.Err != nil {
			inFile(doc.Err.Location.Span)
		}
		doc.Value()
		doc.Root.Walk(func(n *Node) bool {
			inFile(n.Span)
			inFile(n.Head().Span)
			inFile(n.SpanOf(0, len(n.Text)))
			n.Templated()
			for at, char := range n.Text {
				span := n.SpanOf(at, at+utf8.RuneLen(char))
				inFile(span)
				if skipSpace(n.Text, at) != at {
					continue
				}
				got := doc.reading.text[span.Start:span.End]
				if got != string(char) && got != "''" && !strings.HasPrefix(got, `\`) {
					t.Fatalf("%q maps to %q in %q", char, got, file.Text)
				}
				if back, ok := n.OffsetOf(span.Start); !ok || back != at {
					t.Fatalf("%q at %d maps back to %d (%v) in %q", char, at, back, ok, file.Text)
				}
			}
			return true
		})
	}
}
