package source

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/internal/testenv"
)

const revisable = `# a comment
kind: A
spec:
  plain: a b
    c d   # trailing
  "quoted": 'it''s'

  list:
    - first: "x\ty"
      second: >-
        folded
          more

        text
      # between
    - - deep: |+
          kept

    - flow: [a, {b: c}]
      empty:
    -
  last: 1
---
kind: List
items:
- kind: B
  name: |2
     indented
---
anchored: &a {k: v}
again: *a
---
kind: C
{{- if .Values.a }}
value: {{ .Values.b }} x
{{- else }}
value: other
{{- end }}
end: é`

var keystrokes = []string{
	"a", "1", " ", "  ", "\n", "\n  ", "\n        ", "\r\n", "\r", "\t", ":", ": ", "#", " #", "'", `"`, `\`, "|", ">", "- ", "? ",
	"[", "]", "{", "}", "&a ", "*a", "!", "<<: ", "---", "\n---\n", "\n...\n", "%",
	"é", "\u0085", "\u2028", "{{", "}}", "${A}", "",
}

// dump spells all that reading a file gives.
func dump(f *File) string {
	var text strings.Builder
	var write func(n, parent *Node, doc *Document)
	write = func(n, parent *Node, doc *Document) {
		if n == nil {
			return
		}
		fmt.Fprintf(&text, "%d %d %v %q %q %d %v %v %t\n", n.Kind, n.Style, n.Span, n.Text, n.Name, n.Index, n.marks,
			n.SpanOf(0, len(n.Text)), n.Parent == parent && n.Doc == doc)
		write(n.Key, parent, doc)
		for _, child := range n.Children {
			write(child, n, doc)
		}
	}
	for _, r := range f.readings() {
		for _, doc := range r.docs {
			fmt.Fprintln(&text, "---", doc.Span, doc.Err, doc.Kind, doc.Name, doc.Partial, len(doc.Duplicates), doc.File == f)
			write(doc.Root, nil, doc)
		}
	}
	return text.String()
}

func readsAsAnew(t *testing.T, earlier *File, text string) *File {
	t.Helper()
	earlier.Documents()
	next := NewFile(earlier.Path, text).After(earlier)
	if want, got := dump(NewFile(earlier.Path, text)), dump(next); want != got {
		t.Fatalf("from %q to %q: (-anew +after)\n%s", earlier.Text, text, cmp.Diff(want, got))
	}
	return next
}

func TestAnEditedFileReadsAsItDoesAnew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	untemplated, _, _ := strings.Cut(revisable, "{{")
	starts := []*File{
		NewFile("p.yaml", untemplated), NewFile("p.yaml", strings.ReplaceAll(untemplated, "\n", "\r\n")),
		NewFile("templates/p.yaml", revisable),
	}
	for round := range testenv.Rounds(150, 3000) {
		file := starts[round%len(starts)]
		for range 3 {
			start := random.IntN(len(file.Text) + 1)
			end := min(start+random.IntN(2)*random.IntN(12), len(file.Text))
			file = readsAsAnew(t, file, strings.ToValidUTF8(file.Text[:start]+keystrokes[random.IntN(len(keystrokes))]+file.Text[end:], ""))
		}
	}
}

func TestOnlyTheEditedScalarIsParsedAgain(t *testing.T) {
	earlier := NewFile("templates/p.yaml", revisable)
	earlier.Documents()
	for _, word := range []string{"c d", "it'", "folded", "kept", "indented", "other"} {
		next := NewFile(earlier.Path, strings.Replace(revisable, word, "z"+word, 1))
		for i, r := range next.readings() {
			revised := revise((*earlier.trees.Load())[i], r.text)
			for span := range r.roots {
				if revised.treeOf(&Document{File: next, Span: span, reading: r}).root == nil {
					t.Errorf("after an edit at %q, the document at %d is parsed again", word, span.Start)
				}
			}
		}
	}
}

func FuzzEditedFile(f *testing.F) {
	f.Add(revisable, uint(30), uint(1), "x")
	f.Add("a: b\nc:\n  - d: |\n      e\n", uint(23), uint(0), "\n  ")
	f.Fuzz(func(t *testing.T, text string, start, length uint, typed string) {
		start %= uint(len(text) + 1)
		end := start + length%(uint(len(text)+1)-start)
		readsAsAnew(t, NewFile("p.yaml", strings.ToValidUTF8(text, "")), strings.ToValidUTF8(text[:start]+typed+text[end:], ""))
	})
}
