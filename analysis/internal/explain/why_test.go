package explain_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the expected explanations")

// Each archive has a test file, and what is said of its cases under "why" or "values".
func TestGolden(t *testing.T) {
	paths := testenv.Glob(t, "testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			file, golden := source.NewFile(archive.Files[0].Name, string(archive.Files[0].Data)), &archive.Files[1]
			loaded := suite.Environment{Formats: []suite.Format{suite.AdmissionFormat()}}.Load(file)[0]
			results, err := loaded.Run(t.Context(), loaded.Cases, suite.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got strings.Builder
			for _, result := range results {
				if result.Exchange == nil {
					t.Fatalf("%s did not run: %v", result.Case.Name, result.Failures)
				}
				trace, err := result.Exchange.Cluster.Trace(t.Context(), result.Exchange.Request)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(result.Exchange.Result.Answer, trace.Result.Answer); diff != "" {
					t.Errorf("tracing changed the answer to %s:\n%s", result.Case.Name, diff)
				}
				fmt.Fprintf(&got, "# %s\n", result.Case.Name)
				if golden.Name == "values" {
					got.WriteString(withValues(file, trace))
					continue
				}
				for _, failure := range result.Failures {
					fmt.Fprintln(&got, failure.Message)
					got.WriteString(entries(failure.Related))
				}
				got.WriteString(entries(explain.Why(trace, result.Case.Node.At("expect", "message").Strings()...)))
			}
			if *update {
				golden.Data = []byte(got.String())
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(golden.Data), got.String()); diff != "" {
				t.Errorf("(-want +got), or run with -update:\n%s", diff)
			}
		})
	}
}

func entries(related []diag.Related) string {
	var text strings.Builder
	for _, entry := range related {
		at := entry.Location.File.Position(entry.Location.Span.Start)
		fmt.Fprintf(&text, "%d:%d: %s\n", at.Line, at.Column, entry.Message)
	}
	return text.String()
}

// withValues gives the lines that have values, as an editor would show them.
func withValues(file *source.File, trace *admission.Trace) string {
	values := explain.Values(trace)
	slices.SortStableFunc(values, func(a, b explain.Value) int { return a.Location.Span.End - b.Location.Span.End })
	text := file.Text
	for _, value := range slices.Backward(values) {
		hint := "«= " + value.Text + "»"
		if value.Computed {
			hint = "«computed " + value.Text + "»"
		} else if value.Outcome {
			hint = "«→ " + value.Text + "»"
		}
		text = text[:value.Location.Span.End] + hint + text[value.Location.Span.End:]
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "«") {
			lines.WriteString(strings.TrimLeft(line, " "))
		}
	}
	return lines.String()
}
