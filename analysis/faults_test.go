package analysis

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// lintAlone lints files in a folder that has nothing else.
func lintAlone(t *testing.T, files map[string]string, version string) []Diagnostic {
	t.Helper()
	return lintFolder(t, testenv.Folder(t, files), version, LintOptions{})
}

func lintFolder(t *testing.T, folder, version string, options LintOptions) []Diagnostic {
	t.Helper()
	snapshot := Open(Options{Roots: []string{folder}, KubernetesVersion: version})
	paths, err := snapshot.Files(t.Context(), folder)
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d files in %s: %v", len(paths), folder, err)
	}
	found, err := snapshot.Lint(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func isGrave(d Diagnostic) bool { return d.Severity == Error || d.Severity == Warning }

func linesOf(d Diagnostic) (first, last int) {
	return d.Location.File.Position(d.Location.Span.Start).Line, d.Location.File.Position(d.Location.Span.End).Line
}

func reportLine(d Diagnostic) string {
	return d.Location.String() + ": " + string(d.Severity) + " " + string(d.Code) + ": " + d.Message
}

func TestFaults(t *testing.T) {
	header := regexp.MustCompile("(?m)^# want: (?:nothing|(\\w+) ([\\w-]+) at `(.*)`)$")
	flag := regexp.MustCompile(`(?m)^# flags: --kubernetes-version (\S+)$`)
	for _, path := range testenv.Files(t, testenv.Root("testdata", "faults"), ".yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, version := testenv.Read(t, path), ""
			if match := flag.FindStringSubmatch(text); match != nil {
				version = match[1]
			}
			want := header.FindStringSubmatch(text)
			body := strings.Index(text, "\napiVersion:")
			start := body + strings.Index(text[body:], want[3])
			seen := want[2] == ""
			for _, d := range lintAlone(t, map[string]string{"fault.yaml": text}, version) {
				first, last := linesOf(d)
				touches := d.Location.Span.Start < start+len(want[3]) && start < d.Location.Span.End
				if !seen && string(d.Severity) == want[1] && string(d.Code) == want[2] && touches && last-first < 3 {
					seen = true
				} else if isGrave(d) && string(d.Code) != want[2] && d.Code != "container-bypass" && d.Code != "lock-out" {
					// Some check only `containers`, and one forbids a deletion.
					t.Errorf("surplus: %s", reportLine(d))
				}
			}
			if !seen {
				t.Errorf("missing: %s", want[0])
			}
		})
	}
}

func TestLintAgreesWithTheServer(t *testing.T) {
	var recorded map[string]struct {
		Server, Message string
		Lines           [2]int
	}
	if err := json.Unmarshal([]byte(testenv.Read(t, testenv.Root("testdata", "conformance", "lint", "expected.json"))),
		&recorded); err != nil {
		t.Fatal(err)
	}
	for _, path := range testenv.Files(t, testenv.Root("testdata", "conformance", "lint"), ".yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want := recorded[filepath.Base(path)]
			found := lintAlone(t, map[string]string{"document.yaml": testenv.Read(t, path)}, "")
			answered := slices.ContainsFunc(found, func(d Diagnostic) bool {
				line, _ := linesOf(d)
				return want.Lines[0] <= line && line <= want.Lines[1] &&
					(d.Severity == Error || d.Severity == Warning && want.Server == "warned")
			})
			if want.Server == "accepted" {
				answered = !slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Severity == Error })
			}
			if !answered {
				t.Errorf("the server %s it, on lines %v: %s", want.Server, want.Lines, want.Message)
				for _, d := range found {
					t.Log(reportLine(d))
				}
			}
		})
	}
}

// An API server accepts all of these, so an error is a false alarm unless it is listed.
func TestCorporaHaveNoErrors(t *testing.T) {
	for _, folder := range []string{"kubescape", "openshift", "gateway-api", "helm", "capz", "olm"} {
		t.Run(folder, func(t *testing.T) {
			for _, d := range lintFolder(t, testenv.Corpus(t, folder), "", LintOptions{NoTests: true}) {
				if d.Severity == Error {
					t.Error(reportLine(d))
				}
			}
		})
	}
}
