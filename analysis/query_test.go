package analysis_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

var updateQueries = flag.Bool("update-queries", false, "rewrite the answers in testdata/query")

const (
	cursorMark = "‸"
	slotMark   = "@@"
)

// A queryCase is one entry of a file `cases`. testdata/query/README.md has the format.
type queryCase struct {
	written string // all but the answer
	words   []string
	text    []string
	answer  string
}

func parseQueryCases(text string) []*queryCase {
	var cases []*queryCase
	comments := ""
	for line := range strings.Lines(text) {
		switch {
		case strings.HasPrefix(line, "# "):
			comments += line
		case strings.HasPrefix(line, "? "):
			cases, comments = append(cases, &queryCase{written: comments + line, words: strings.Fields(line)[1:]}), ""
		case strings.HasPrefix(line, ">"):
			last := cases[len(cases)-1]
			last.written += line
			last.text = append(last.text, strings.TrimPrefix(strings.TrimSuffix(line[1:], "\n"), " "))
		case len(cases) > 0:
			cases[len(cases)-1].answer += line
		}
	}
	return cases
}

// A queryArchive is the workspace of some cases.
type queryArchive struct {
	*txtar.Archive
	dir   string
	files map[string]string
	cases []*queryCase
}

func readQueryArchive(t testing.TB, path string) queryArchive {
	a := queryArchive{Archive: txtar.Parse([]byte(testenv.Read(t, path))), files: map[string]string{}}
	onDisk := map[string]string{}
	for _, file := range a.Files {
		if text := string(file.Data); file.Name == "cases" {
			a.cases = parseQueryCases(text)
		} else {
			a.files[file.Name], onDisk[file.Name] = text, strings.Replace(text, slotMark, "", 1)
		}
	}
	a.dir = testenv.Folder(t, onDisk)
	return a
}

func queryArchives(t testing.TB) []string {
	paths := testenv.Glob(t, filepath.Join("testdata", "query", "*.txtar"))
	return paths
}

// prepare gives the file as a case has it, with the line breaks of one's choice.
func (a queryArchive) prepare(t testing.TB, c *queryCase, newline string) asked {
	name := c.words[0]
	before, after, hasSlot := strings.Cut(a.files[name], slotMark)
	indent := strings.Repeat(" ", len(before)-strings.LastIndex(before, "\n")-1)
	marked := strings.Join(c.text, "\n"+indent)
	if !hasSlot {
		marked = strings.Join(c.text, "\n")
		var found bool
		if before, after, found = strings.Cut(a.files[name], strings.Replace(marked, cursorMark, "", 1)); !found {
			t.Fatalf("%s does not have %q", name, marked)
		}
	}
	for _, part := range []*string{&before, &marked, &after} {
		*part = strings.ReplaceAll(*part, "\n", newline)
	}
	text := before + strings.Replace(marked, cursorMark, "", 1) + after
	q := asked{t: t, dir: a.dir, path: filepath.Join(a.dir, name), text: text, offset: len(before) + strings.Index(marked, cursorMark)}
	if q.within = (analysis.Span{Start: len(before), End: len(text) - len(after)}); len(c.text) == 0 {
		q.within = analysis.Span{End: len(text)}
	}
	q.Snapshot = analysis.Open(analysis.Options{Roots: []string{a.dir}}).WithOverlay(q.path, text)
	return q
}

func TestQueries(t *testing.T) {
	for _, path := range queryArchives(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			a := readQueryArchive(t, path)
			var updated []string
			for _, c := range a.cases {
				got := strings.TrimSpace(a.prepare(t, c, "\n").answer(c.words[1], c.words[2:]))
				updated = append(updated, strings.TrimSpace(c.written+got)+"\n")
				if want := strings.TrimSpace(c.answer); got != want && !*updateQueries {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", c.written, got, want)
				}
				if onWindows := strings.TrimSpace(a.prepare(t, c, "\r\n").answer(c.words[1], c.words[2:])); onWindows != got {
					t.Errorf("%s\nwith CRLF:\n%s\nwith LF:\n%s", c.written, onWindows, got)
				}
			}
			if *updateQueries {
				i := slices.IndexFunc(a.Files, func(file txtar.File) bool { return file.Name == "cases" })
				a.Files[i].Data = []byte(strings.Join(updated, "\n"))
				testenv.Write(t, path, string(txtar.Format(a.Archive)))
			}
		})
	}
}

// asked is a cursor in a file.
type asked struct {
	*analysis.Snapshot
	t               testing.TB
	dir, path, text string
	offset          int
	within          analysis.Span
}

// orFail ends the test on an error.
func orFail[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (q asked) answer(question string, args []string) string {
	var lines []string
	ctx := q.t.Context()
	switch question {
	case "complete", "offers", "accept", "doc":
		lines = q.completions(question, args)
	case "hover":
		if hover := orFail(q.Hover(ctx, q.path, q.offset))(q.t); hover != nil {
			lines = []string{underline(q.text, hover.Span), hover.Markdown}
		}
	case "signature":
		lines = q.signatures()
	case "definition":
		for _, link := range orFail(q.Definition(ctx, q.path, q.offset))(q.t) {
			lines = append(lines, q.text[link.Origin.Start:link.Origin.End]+" → "+q.place(link.Target))
		}
	case "references":
		for _, reference := range orFail(q.References(ctx, q.path, q.offset))(q.t) {
			lines = append(lines, q.place(reference.Location)+flagged(reference.Declaration, " (declaration)"))
		}
	case "rename":
		lines = q.renamed(strings.Join(args, " "))
	case "symbols":
		lines = q.outline(orFail(q.Symbols(ctx, q.path))(q.t), "")
	case "search":
		lines = q.outline(orFail(q.WorkspaceSymbols(ctx, strings.Join(args, " ")))(q.t), "")
	case "tokens":
		lines = q.tokens()
	case "types":
		lines = q.hinted(orFail(q.TypeHints(ctx, q.path, q.within))(q.t))
	case "costs":
		lines = q.hinted(orFail(q.CostHints(ctx, q.path, q.within))(q.t))
	default:
		q.t.Fatalf("unknown question %q", question)
	}
	if len(lines) == 0 {
		return "(nothing)"
	}
	return strings.Join(lines, "\n")
}

func flagged(isSet bool, text string) string {
	if isSet {
		return text
	}
	return ""
}

// underline gives the lines of a span, with the span marked.
func underline(text string, span analysis.Span) string {
	start := strings.LastIndex(text[:span.Start], "\n") + 1
	rest, _, _ := strings.Cut(text[span.End:], "\n")
	return strings.TrimSpace(text[start:span.Start] + "«" + text[span.Start:span.End] + "»" + rest)
}

func (q asked) place(at analysis.Location) string {
	name := filepath.ToSlash(orFail(filepath.Rel(q.dir, at.File.Path))(q.t))
	return fmt.Sprintf("%s:%d: %s", name, at.File.Position(at.Span.Start).Line, underline(at.File.Text, at.Span))
}

// changed lists the lines that edits change.
func (q asked) changed(edits ...analysis.Edit) []string {
	var lines []string
	before := strings.Split(q.text, "\n")
	for i, line := range strings.Split(analysis.Apply(q.text, edits), "\n") {
		if i >= len(before) || line != before[i] {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func (q asked) completions(question string, args []string) []string {
	var labels []string
	for _, item := range orFail(q.Complete(q.t.Context(), q.path, q.offset))(q.t) {
		switch isAsked := slices.Contains(args, item.Label); {
		case question == "complete", question == "offers" && isAsked:
			labels = append(labels, item.Label)
		case question == "doc" && isAsked:
			return []string{item.Doc}
		case isAsked:
			heading := strings.TrimSpace(string(item.Kind)+" "+item.Detail) + flagged(item.Deprecated, " (deprecated)")
			written := analysis.Apply(q.text, []analysis.Edit{item.Edit})
			at := item.Edit.Span.Start
			lines := []string{heading + ": " + underline(written, analysis.Span{Start: at, End: at + len(item.Edit.Text)})}
			return append(lines, slices.DeleteFunc([]string{item.Snippet}, func(snippet string) bool { return snippet == "" })...)
		}
	}
	if question == "complete" && len(args) > 0 {
		labels = labels[:min(len(labels), orFail(strconv.Atoi(args[0]))(q.t))]
	}
	if len(labels) == 0 {
		return nil
	}
	return []string{strings.Join(labels, " ")}
}

func (q asked) signatures() []string {
	help := orFail(q.SignatureHelp(q.t.Context(), q.path, q.offset))(q.t)
	if help == nil {
		return nil
	}
	var lines []string
	for i, signature := range help.Signatures {
		if lines = append(lines, signature.Label); i == help.Active && help.Argument < len(signature.Parameters) {
			lines[i] = underline(signature.Label, signature.Parameters[help.Argument])
		}
	}
	return lines
}

func (q asked) renamed(name string) []string {
	span, err := q.PrepareRename(q.t.Context(), q.path, q.offset)
	if err != nil {
		return []string{"cannot: " + err.Error()}
	}
	edits, err := q.Rename(q.t.Context(), q.path, q.offset, name)
	if err != nil {
		return []string{"refused: " + err.Error()}
	}
	return append([]string{"from " + q.text[span.Start:span.End]}, q.changed(edits...)...)
}

func (q asked) outline(symbols []analysis.Symbol, indent string) []string {
	var lines []string
	for _, s := range symbols {
		file := s.Location.File
		lines = append(lines, fmt.Sprintf("%s%s %q (%s) %s:%d-%d", indent, s.Kind, s.Name, s.Detail,
			filepath.Base(file.Path), file.Position(s.Span.Start).Line, file.Position(s.Span.End).Line))
		lines = append(lines, q.outline(s.Children, indent+"  ")...)
	}
	return lines
}

// tokens writes each after its kind. An operator has no more than its marks.
func (q asked) tokens() []string {
	var edits []analysis.Edit
	for _, token := range orFail(q.Tokens(q.t.Context(), q.path))(q.t) {
		if q.within.Covers(token.Span) {
			kind := string(token.Kind) + flagged(token.Builtin, "*") + flagged(token.Declaration, "!") + " "
			text := "«" + flagged(token.Kind != analysis.KindOperator, kind) + q.text[token.Span.Start:token.Span.End] + "»"
			edits = append(edits, analysis.Edit{Span: token.Span, Text: text})
		}
	}
	return q.changed(edits...)
}

func (q asked) hinted(hints []analysis.InlayHint) []string {
	var edits []analysis.Edit
	for _, hint := range hints {
		edits = append(edits, analysis.Edit{Span: analysis.Span{Start: hint.Offset, End: hint.Offset}, Text: "«" + hint.Label + "»"})
	}
	return q.changed(edits...)
}
