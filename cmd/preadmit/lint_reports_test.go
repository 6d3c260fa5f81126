package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestJSONReportsEscapeWhatALogWouldObey(t *testing.T) {
	const value = "\u009b2J\u202e###[group] ##vso[task.x] \\##[a] ##teamcity[b]\x7f"
	written, _ := json.Marshal(value)
	escaped := strings.NewReplacer("\u009b", `\u009b`, "\x7f", `\u007f`).Replace(string(written))
	t.Chdir(testenv.Folder(t, map[string]string{"p.yaml": strings.Replace(lintSample(t), "policyName: small", "policyName: "+escaped, 1)}))
	for _, format := range []string{"json", "sarif"} {
		output, _, _ := strings.Cut(runScriptLine(t, []string{"lint", "--format", format}), "[exit")
		if regexp.MustCompile(`##\w*\[|[\x{7f}\x{9b}\x{202e}]`).MatchString(output) {
			t.Errorf("%s: %q", format, output)
		}
		var decoded any
		if err := json.Unmarshal([]byte(output), &decoded); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(decoded); !strings.Contains(string(again), strings.Trim(string(written), `"`)) {
			t.Errorf("%s has lost the value: %s", format, again)
		}
	}
}

func TestFingerprintsSurviveAnEditAndANarrowerRun(t *testing.T) {
	policy := strings.Replace(lintSample(t), "<= 5", "<= 5 && request.nope && request.nope", 1)
	t.Chdir(testenv.Folder(t, map[string]string{".git/HEAD": "", "a/p.yaml": policy}))
	fingerprints := func(path string) []string {
		output := runScriptLine(t, []string{"lint", "--format", "sarif", path})
		return regexp.MustCompile(`"preadmit/v1": "\S+"`).FindAllString(output, -1)
	}
	before := fingerprints(".")
	testenv.Write(t, "a/p.yaml", "# moved\n"+strings.Replace(policy, "<= 5", "<= 50", 1))
	after := fingerprints("a/p.yaml")
	if len(before) < 2 || !slices.Equal(before, after) || len(slices.Compact(slices.Sorted(slices.Values(after)))) != len(after) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestANewFindingTakesNoOtherFingerprint(t *testing.T) {
	fingerprints := func(policy string) []string {
		t.Chdir(testenv.Folder(t, map[string]string{".git/HEAD": "", "p.yaml": policy}))
		return regexp.MustCompile(`"preadmit/v1": "\S+"`).FindAllString(runScriptLine(t, []string{"lint", "--format", "sarif"}), -1)
	}
	const head = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  validations:
`
	const old, added = "    - expression: request.nope == 1\n", "    - expression: request.nope == 2\n"
	before, after := fingerprints(head+old), fingerprints(head+added+old)
	if len(after) != len(before)+1 || slices.Contains(before, after[len(after)-2]) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestGitHubGetsPathsFromTheRepositorysRoot(t *testing.T) {
	for name, c := range map[string]struct{ mark, workspace, from, path string }{
		"from a subfolder":      {"repo/.git/HEAD", "", "repo/a", "."},
		"in a worktree":         {"repo/.git", "", "repo/a", "."},
		"from outside":          {"repo/.git/HEAD", ".", ".", "repo/a"},
		"checked out below":     {"repo/.git/HEAD", ".", "repo/a", "."},
		"checked out as a copy": {"repo/README", "repo", "repo/a", "."},
		"through a link":        {"repo/.git/HEAD", "", "repo", "link/p.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Folder(t, map[string]string{c.mark: "", "repo/a/p.yaml": strings.Replace(lintSample(t), "<= 5", "<= nope", 1)})
			if err := os.Symlink("a", filepath.Join(dir, "repo", "link")); err != nil {
				t.Skip(err)
			}
			if t.Setenv("GITHUB_WORKSPACE", ""); c.workspace != "" {
				t.Setenv("GITHUB_WORKSPACE", filepath.Join(dir, c.workspace))
			}
			t.Chdir(filepath.Join(dir, c.from))
			for format, want := range map[string]string{"github": "::error file=a/p.yaml,", "sarif": `"uri": "a/p.yaml"`} {
				if output := runScriptLine(t, []string{"lint", "--format", format, c.path}); !strings.Contains(output, want) {
					t.Errorf("want %s in\n%s", want, output)
				}
			}
		})
	}
}

func TestSARIFLinksToEachRelatedLocation(t *testing.T) {
	t.Chdir(testenv.Folder(t, map[string]string{"[a]/p.yaml": lintSample(t), "[a]/p.test.yaml": `apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - {name: a, object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}, expect: deny}
`}))
	output := runScriptLine(t, []string{"lint", "--format", "sarif"})
	if !regexp.MustCompile(`"text": "[^"]*expected deny.*\\n\[\\\\\[a\\\\\]/p.yaml:\d+:\d+\]\(0\): `).MatchString(output) {
		t.Errorf("got\n%s", output)
	}
}

func TestExcerptsHideASecret(t *testing.T) {
	t.Chdir(testenv.Folder(t, map[string]string{"p.yaml": lintSample(t), "p.test.yaml": `apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - {name: a, object: {stringData: {key: hunter2}, apiVersion: v1, kind: Secret, metadata: {name: a}}, expect: deny}
`}))
	for _, command := range []string{"lint", "test"} {
		if output := runScriptLine(t, []string{command}); strings.Contains(output, "hunter2") || !strings.Contains(output, "{key: ***") {
			t.Errorf("%s printed\n%s", command, output)
		}
	}
}

// Users have committed baselines like this one, so its files must never be edited.
func TestAStoredBaselineStillHolds(t *testing.T) {
	t.Chdir(testenv.Root("cmd", "preadmit", "testdata", "baseline-v1"))
	output := runScriptLine(t, []string{"lint", "--strict", "--format", "json"})
	if want := "{\n  \"diagnostics\": [],\n  \"baselined\": 3\n}\n[exit 0]\n"; output != want {
		t.Errorf("got\n%s", output)
	}
}
