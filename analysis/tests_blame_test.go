package analysis_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Each archive has a test file, t.yaml, and in its comment some scenarios. One starts with a title, and with a run in which all pass.
//
//	edit "FILE" "OLD" "NEW"
//	save "MARK" "TEXT"  runs the tests as an editor does; the failure is marked on MARK, with a message that has TEXT
//	lint "MARK" "TEXT"  the same with no earlier run
//
// An empty MARK stands for none outside the test file.
func TestBlame(t *testing.T) {
	for _, path := range testenv.Glob(t, "testdata/blame/*.txtar") {
		archive := txtar.Parse([]byte(testenv.Read(t, path)))
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		dir := testenv.Folder(t, files)
		for scenario := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n\n") {
			steps := strings.Split(scenario, "\n")
			t.Run(filepath.Base(path)+"/"+steps[0], func(t *testing.T) { runBlameSteps(t, dir, steps[1:]) })
		}
	}
}

func runBlameSteps(t *testing.T, dir string, steps []string) {
	snapshot, tests := analysis.Open(analysis.Options{Roots: []string{dir}}), filepath.Join(dir, "t.yaml")
	run := func(earlier *analysis.TestRun) *analysis.TestRun {
		options := analysis.TestOptions{Coverage: true, Earlier: map[string]*analysis.TestRun{tests: earlier}}
		runs, err := snapshot.RunTests(t.Context(), []string{tests}, options)
		if err != nil || len(runs) != 1 {
			t.Fatalf("%d runs: %v", len(runs), err)
		}
		return runs[0]
	}
	last := run(nil)
	for _, result := range last.Results {
		if result.Status != analysis.TestPassed {
			t.Fatalf("%s does not pass at first: %v", result.Name, result.Failures)
		}
	}
	for _, step := range steps {
		var verb, first, second, third string
		if n, _ := fmt.Sscanf(step, "%s %q %q %q", &verb, &first, &second, &third); n < 3 {
			t.Fatalf("no step: %s", step)
		}
		switch verb {
		case "edit":
			file, err := snapshot.File(filepath.Join(dir, first))
			if err != nil || !strings.Contains(file.Text, second) {
				t.Fatalf("%s: nothing to edit (%v)", step, err)
			}
			snapshot = snapshot.WithOverlay(file.Path, strings.Replace(file.Text, second, third, 1))
		case "save":
			last = run(last)
			wantBlame(t, snapshot, last, first, second)
		default:
			wantBlame(t, snapshot, run(nil), first, second)
		}
	}
}

func wantBlame(t *testing.T, snapshot *analysis.Snapshot, run *analysis.TestRun, mark, text string) {
	t.Helper()
	found, err := snapshot.TestDiagnostics(t.Context(), []*analysis.TestRun{run})
	if err != nil {
		t.Fatal(err)
	}
	var marks []string
	for _, d := range found {
		if d.Code != "test-failed" {
			continue
		}
		if d.Location.File.Path != run.Path {
			marks = append(marks, d.Location.Text())
		}
		if !strings.Contains(d.Message, text) {
			t.Errorf("at %s there is no %q in: %s", d.Location, text, d.Message)
		}
	}
	if got := strings.Join(marks, ", "); got != mark {
		t.Errorf("the mark is on %q, want %q", got, mark)
	}
}
