package main

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestKyvernoCorpusPasses(t *testing.T) {
	wantPasses(t, testenv.Corpus(t, "kyverno"), 608)
}

// Every result of every suite is turned round. Only those that Kyverno does not check may go on passing, with a warning.
func TestFlippedKyvernoResultsFail(t *testing.T) {
	dir := testenv.Folder(t, nil)
	if err := os.CopyFS(dir, os.DirFS(testenv.Corpus(t, "kyverno"))); err != nil {
		t.Fatal(err)
	}
	for _, path := range testenv.Files(t, dir, "kyverno-test.yaml") {
		file := fileAt(t, path)
		var edits []analysis.Edit
		for _, result := range file.Documents()[0].Root.Get("results").Items() {
			flipped := "pass"
			if result.Get("result").Str() == flipped {
				flipped = "fail"
			}
			edits = append(edits, result.SetField("result", flipped)...)
		}
		testenv.Write(t, path, analysis.Apply(file.Text, edits))
	}
	got := testReport(t, exitFindings, dir)
	for _, c := range slices.Concat(got["pass"], got["invalid"]) {
		if len(c.Warnings) == 0 {
			t.Errorf("%s: %s: %s with no warning", c.File, c.Name, c.Status)
		}
	}
	t.Logf("%d fail, and %d pass with a warning", len(got["fail"]), len(got["pass"]))
}

func TestKyvernoCorpusHasOneError(t *testing.T) {
	testenv.Sweep(t)
	var out bytes.Buffer
	run(t.Context(), []string{"lint", "--no-tests", testenv.Corpus(t, "kyverno")}, nil, &out, &out)
	errors := slices.DeleteFunc(strings.Split(out.String(), "\n"), func(line string) bool { return !strings.Contains(line, ": error: ") })
	// Its message expression calls string() on a map.
	if len(errors) != 1 || !strings.Contains(errors[0], filepath.Join("require-labels", "require-labels.yaml:39:")) {
		t.Errorf("errors: %q", errors)
	}
}
