package analysis

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/internal/testenv"
)

// openOperator copies testdata/markers, with two copies of its newest CRDs.
func openOperator(t *testing.T) (*Snapshot, []string) {
	dir := testenv.Folder(t, map[string]string{"go.mod": testenv.Read(t, testenv.Root("testdata", "markers", "go.mod"))})
	for to, from := range map[string]string{"api": "api", "config": "crds/v0.23", "chart": "crds/v0.23"} {
		if err := os.CopyFS(filepath.Join(dir, to), os.DirFS(testenv.Root("testdata", "markers", from))); err != nil {
			t.Fatal(err)
		}
	}
	s := Open(Options{Roots: []string{dir}})
	files, err := s.Files(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s, files
}

func TestANameMisspeltInAnyMarkerIsFoundExactlyThere(t *testing.T) {
	s, files := openOperator(t)
	name, planted := regexp.MustCompile(`\b(?:self|oldSelf|shelf)(?:\.(\w+)\b[^(])?`), 0
	for _, path := range slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !marker.IsGo(path) }) {
		file, _ := s.File(path)
		for _, m := range marker.Of(file).Rules {
			rule := m.Value.Get("rule")
			for _, at := range name.FindAllStringSubmatchIndex(rule.Text+" ", -1) {
				word := Span{Start: at[0], End: at[1]}
				if at[2] >= 0 {
					word = Span{Start: at[2], End: at[3]}
				}
				if !rule.IsWritten(word) || strings.HasSuffix(rule.Text[:word.Start], "exists(") {
					continue
				}
				planted++
				want := rule.SpanOf(word.Start, word.End)
				text := file.Text[:want.End] + "qz" + file.Text[want.End:]
				found, err := s.WithOverlay(path, text).Lint(t.Context(), files, LintOptions{})
				found = slices.DeleteFunc(found, func(d Diagnostic) bool { return !isGrave(d) })
				if want.End += 2; err != nil || len(found) != 1 || found[0].Location.File.Path != path || found[0].Location.Span != want {
					t.Errorf("%s in %s gives %d findings, %v", text[want.Start:want.End], m.Location, len(found), err)
				}
			}
		}
	}
	if planted < 30 {
		t.Errorf("only %d names were misspelt", planted)
	}
}

// A snapshot that has seen other text must answer as a new one does.
func TestEditsOfOneGoFileReachTheOthers(t *testing.T) {
	s, files := openOperator(t)
	dir := s.options.Roots[0]
	shared, parts := filepath.Join(dir, "api", "shared", "shared.go"), filepath.Join(dir, "api", "v1", "parts.go")
	for _, step := range []struct{ path, old, new, want string }{
		{shared, `json:"high"`, `json:"top"`, "kiln_types.go:39:52: error unknown-field"},
		{shared, `json:"top"`, `json:"high"`, ""},
		{parts, "type Shelf struct {", "type Shelf struct {{", "parts.go:7:5: warning not-checked"},
		{parts, "struct {{", "struct {", ""},
		{parts, "Level int32 ", "Level string", "error type-mismatch"},
	} {
		file, _ := s.File(step.path)
		s = s.WithOverlay(step.path, strings.Replace(file.Text, step.old, step.new, 1))
		found, err := s.Lint(t.Context(), files, LintOptions{})
		var report string
		for _, d := range found {
			report += reportLine(d) + "\n"
		}
		if err != nil || !strings.Contains(report, step.want) || step.want == "" && report != "" {
			t.Errorf("with %s: %v\n%s", step.new, err, report)
		}
	}
}
