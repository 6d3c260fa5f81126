package analysis

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/internal/testenv"
)

// Each recorded version is a target alone, and each two are the ends of a range.
func TestLintAgreesWithTheServerOfEachVersion(t *testing.T) {
	dir := testenv.Root("testdata", "conformance", "versions")
	var recorded map[string]map[string]string
	if err := json.Unmarshal([]byte(testenv.Read(t, filepath.Join(dir, "expected.json"))), &recorded); err != nil {
		t.Fatal(err)
	}
	versions := []string{"1.30", "1.31", "1.32", "1.33", "1.34", "1.37"}
	for _, path := range testenv.Files(t, dir, ".yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			verdicts, files := recorded[filepath.Base(path)], map[string]string{"document.yaml": testenv.Read(t, path)}
			if len(verdicts) != len(versions) {
				t.Fatalf("the verdicts are %v", verdicts)
			}
			refuses := func(version string) bool { return verdicts[version] == "refused" }
			for first := range versions {
				for last := first; last < len(versions) && (last == first || !testing.Short()); last++ {
					target := versions[first] + "-" + versions[last]
					found := lintAlone(t, files, target)
					isRefused := slices.ContainsFunc(versions[first:last+1], refuses)
					isRefusedLater := slices.ContainsFunc(versions[last+1:], refuses)
					hasError := slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Severity == Error })
					if hasError != isRefused {
						t.Errorf("on %s, an error is %t and a refusal is %t", target, hasError, isRefused)
					}
					warns := slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Code == diag.BreaksOnUpgrade })
					if !isRefused && warns != isRefusedLater {
						t.Errorf("on %s, breaks-on-upgrade is %t and a later refusal is %t", target, warns, isRefusedLater)
					}
				}
			}
		})
	}
}

var (
	acceptedFrom = regexp.MustCompile(`^# A server accepts this from (1\.\d+)\.`)
	differsFrom  = regexp.MustCompile(`^1\.\d+`)
)

func TestACaseThatRestsOnADifferenceGetsANote(t *testing.T) {
	dir := testenv.Root("analysis", "testdata", "skew")
	for _, target := range append(KubernetesVersions(), "1.31-1.37") {
		oldest := differsFrom.FindString(target)
		paths := slices.DeleteFunc(testenv.Files(t, dir, ".test.yaml"), func(path string) bool {
			from := acceptedFrom.FindStringSubmatch(testenv.Read(t, path))
			return from != nil && oldest < from[1]
		})
		runs, err := Open(Options{Roots: []string{dir}, KubernetesVersion: target}).RunTests(t.Context(), paths, TestOptions{})
		if err != nil || len(runs) != len(paths) {
			t.Fatalf("%d runs: %v", len(runs), err)
		}
		for _, run := range runs {
			for _, result := range run.Results {
				notes := slices.DeleteFunc(slices.Clone(result.Notes), func(note string) bool {
					return !strings.HasPrefix(note, "on Kubernetes ")
				})
				since := differsFrom.FindString(result.Name)
				isRight := len(notes) == 0
				if oldest < since {
					isRight = len(notes) == 1 && strings.Contains(notes[0], ": before "+since+", ")
				}
				if !isRight || result.Status != TestPassed {
					t.Errorf("on %s, %q is a %s with the notes %q: %v", target, result.Name, result.Status, notes, result.Failures)
				}
			}
		}
	}
}

func TestAManifestIsRefusedOnlyForAFormatThatATargetEnforces(t *testing.T) {
	files := map[string]string{
		".preadmit.yaml": "manifests: [{paths: [widget.yaml]}]",
		"crd.yaml": strings.Replace(testenv.Read(t, testenv.Root("testdata", "conformance", "versions", "default-out-of-format.yaml")),
			"default:", "example:", 1),
		"widget.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {maxBytes: 3000000000}}",
	}
	for target, want := range map[string]diag.Code{
		"1.35": diag.BreaksOnUpgrade, "1.33-1.36": diag.ManifestRefused, "1.37": diag.ManifestRefused,
	} {
		if found := lintAlone(t, files, target); len(found) != 1 || found[0].Code != want || found[0].Severity != want.Default() {
			t.Errorf("on %s, got %v", target, found)
		}
	}
}

func TestACaseDoesNotRunWhereTheTargetAndTheEvaluatorDisagreeOnItsCRD(t *testing.T) {
	for name, want := range map[string]string{
		"int-or-string-pattern.yaml":         "on Kubernetes 1.30 to 1.33, this rule costs",
		"default-fails-rule-last-index.yaml": "on Kubernetes 1.30 to 1.33, the server refuses this default",
		"matches-as-function.yaml":           "the target accepts this, but it cannot be run",
	} {
		found := lintAlone(t, map[string]string{
			"crd.yaml": testenv.Read(t, testenv.Root("testdata", "conformance", "versions", name)),
			"crd.test.yaml": "apiVersion: preadmit/v1\nkind: AdmissionTest\n" +
				"cases: [{name: a, object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}, expect: allow}]",
		}, "1.33")
		if !slices.ContainsFunc(found, func(d Diagnostic) bool { return d.Code == diag.InvalidTest && strings.Contains(d.Message, want) }) {
			t.Errorf("%s: no invalid test says %q: %v", name, want, found)
		}
	}
}
