package check

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// TestData runs each archive in testdata; testdata/README.md has the format.
func TestData(t *testing.T) {
	archives := testenv.Glob(t, "testdata/*.txtar")
	for _, path := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var fixtures []*fixture
			for _, file := range archive.Files {
				fixtures = append(fixtures, readFixture(t, file))
			}
			for _, f := range fixtures {
				t.Run(f.file.Path, func(t *testing.T) { f.run(t, fixtures) })
			}
		})
	}
}

type fixture struct {
	file    *source.File
	options Options
	shown   []string // the quiet codes that count
	wants   []*want
}

type want struct {
	line                    int
	kind, text, messagePart string
	fixes                   []string
}

var (
	wantLine   = regexp.MustCompile("^(\\w+ [\\w-]+) `(.*?)`(?: (.*))?$")
	quietCodes = []diag.Code{diag.UnboundPolicy, diag.ContainerBypass}
)

func readFixture(t *testing.T, file txtar.File) *fixture {
	f := &fixture{}
	var text strings.Builder
	for line := range strings.Lines(string(file.Data)) {
		content := strings.TrimSpace(line)
		directive, rest, _ := strings.Cut(content, " ")
		switch directive {
		case "#include":
			text.WriteString(include(t, strings.Fields(rest)))
		case "#kubernetes":
			var err error
			if f.options.Targets, err = release.Parse(rest); err != nil {
				t.Fatal(err)
			}
		case "#show":
			f.shown = append(f.shown, rest)
		case "#!":
			match := wantLine.FindStringSubmatch(rest)
			if match == nil {
				t.Fatalf("%s: malformed: %s", file.Name, content)
			}
			f.wants = append(f.wants,
				&want{line: strings.Count(text.String(), "\n"), kind: match[1], text: match[2], messagePart: match[3]})
		case "#fix":
			last := f.wants[len(f.wants)-1]
			last.fixes = append(last.fixes, rest)
		default:
			text.WriteString(line)
		}
	}
	f.file = source.NewFile(file.Name, text.String())
	return f
}

func include(t testing.TB, words []string) string {
	data, err := os.ReadFile(filepath.Join("testdata", "include", words[0]+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return os.Expand(string(data), func(name string) string {
		index, _ := strconv.Atoi(name)
		if index >= len(words) {
			t.Fatalf("#include %s needs argument %d", words[0], index)
		}
		return words[index]
	})
}

type files []*source.File

// around gives the world of a file among these.
func (all files) around(file *source.File) *lookup.World {
	var docs []*source.Document
	for _, other := range all {
		docs = append(docs, other.Documents()...)
	}
	return lookup.Among(file, docs)
}

// check checks a version of the fixture's file.
func (f *fixture) check(t *testing.T, file *source.File, all []*fixture) []diag.Diagnostic {
	world := files{file}
	for _, other := range all {
		if dir := filepath.Dir(other.file.Path); other != f && (dir == "shared" || dir != "." && dir == filepath.Dir(file.Path)) {
			world = append(world, other.file)
		}
	}
	var found []diag.Diagnostic
	for _, doc := range file.Documents() {
		diagnostics := Document(t.Context(), doc, world.around(doc.File), f.options).Diagnostics
		if doc.Err != nil && len(diagnostics) == 0 {
			diagnostics = append(diagnostics, diag.New(diag.YAMLSyntax, doc.Err.Location, "%s", doc.Err.Message))
		}
		found = append(found, diagnostics...)
	}
	return slices.DeleteFunc(found, func(d diag.Diagnostic) bool {
		return slices.Contains(quietCodes, d.Code) && !slices.Contains(f.shown, string(d.Code))
	})
}

func (f *fixture) run(t *testing.T, all []*fixture) {
	wants := slices.Clone(f.wants)
	for _, d := range f.check(t, f.file, all) {
		i := slices.IndexFunc(wants, func(w *want) bool { return w.matches(d) })
		if i < 0 {
			t.Errorf("surplus at line %d:\n#! %s", f.file.Position(d.Location.Span.End).Line, describe(d))
			continue
		}
		f.checkFixes(t, d, wants[i], all)
		wants = slices.Delete(wants, i, i+1)
	}
	for _, w := range wants {
		t.Errorf("missing at line %d: %s `%s` %s", w.line, w.kind, w.text, w.messagePart)
	}
}

func describe(d diag.Diagnostic) string {
	return fmt.Sprintf("%s %s `%s` %s", d.Severity, d.Code, oneLine(d.Location.Text()), d.Message)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (w *want) matches(d diag.Diagnostic) bool {
	file, span := d.Location.File, d.Location.Span
	return fmt.Sprint(d.Severity, " ", d.Code) == w.kind && oneLine(d.Location.Text()) == w.text &&
		strings.Contains(d.Message, w.messagePart) &&
		file.Position(span.Start).Line <= w.line && w.line <= file.Position(span.End).Line
}

// checkFixes applies each fix: the file must still be YAML, and the diagnostic gone.
func (f *fixture) checkFixes(t *testing.T, d diag.Diagnostic, w *want, all []*fixture) {
	var results []string
	count := func(found []diag.Diagnostic) int {
		return len(slices.DeleteFunc(found, func(other diag.Diagnostic) bool {
			return other.Code != diag.YAMLSyntax && other.Message != d.Message
		}))
	}
	for _, fix := range d.Fixes {
		fixed := source.NewFile(f.file.Path, source.Apply(f.file.Text, fix.Edits))
		results = append(results, oneLine(fixed.Text))
		if count(f.check(t, fixed, all)) >= count(f.check(t, f.file, all)) {
			t.Errorf("%q does not fix %s:\n%s", fix.Title, describe(d), fixed.Text)
		}
	}
	for _, text := range w.fixes {
		if !slices.ContainsFunc(results, func(result string) bool { return strings.Contains(result, text) }) {
			t.Errorf("no fix of %s gives %q; they give:\n%s", describe(d), text, strings.Join(results, "\n"))
		}
	}
}
