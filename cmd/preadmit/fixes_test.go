package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
)

// fixedLines applies each fix under a path by itself, and gives the lines that it writes. It must take its finding away.
func fixedLines(t *testing.T, path string) string {
	path, _ = filepath.Abs(path)
	snapshot := analysis.Open(analysis.Options{Roots: []string{path}})
	count := func(s *analysis.Snapshot, code analysis.Code) (n int, all []analysis.Finding) {
		report, err := s.LintPaths(t.Context(), []string{path}, analysis.LintOptions{NoTests: true})
		if err != nil {
			t.Fatal(err)
		}
		isOther := func(f analysis.Finding) bool { return f.Code != code }
		return len(slices.DeleteFunc(slices.Clone(report.Findings), isOther)), report.Findings
	}
	var text strings.Builder
	_, findings := count(snapshot, "")
	for _, finding := range findings {
		for _, fix := range finding.Fixes {
			fmt.Fprintln(&text, fix.Title)
			fixed := snapshot
			for _, change := range finding.ChangesOf(fix) {
				after := analysis.Apply(change.File.Text, change.Edits)
				fixed = fixed.WithOverlay(change.File.Path, after)
				for i, line := range strings.Split(after, "\n") {
					if !slices.Contains(strings.Split(change.File.Text, "\n"), line) {
						fmt.Fprintf(&text, "  %s:%d: %s\n", filepath.Base(change.File.Path), i+1, line)
					}
				}
			}
			before, _ := count(snapshot, finding.Code)
			if after, _ := count(fixed, finding.Code); after >= before {
				t.Errorf("%q leaves its finding", fix.Title)
			}
		}
	}
	return text.String()
}
