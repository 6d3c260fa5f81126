//go:build programs

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func runIn(dir string, command ...string) (string, error) {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = dir
	output, err := process.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func mustRunIn(t *testing.T, dir string, command ...string) string {
	t.Helper()
	output, err := runIn(dir, command...)
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return output
}

// recipes lists the YAML blocks of the page on CI that start in some way.
func recipes(t *testing.T, start string) (blocks []string) {
	t.Helper()
	page := testenv.Read(t, testenv.Root("docs", "ci.md"))
	for _, match := range regexp.MustCompile("(?s)```yaml\n("+start+".*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("docs/ci.md has no block that starts with %q", start)
	}
	return blocks
}

func TestActionsRecipesWithPrograms(t *testing.T) {
	actionlint, workflow := testenv.Program(t, "actionlint"), recipes(t, "name: ")[0]
	for _, steps := range append(recipes(t, "      - "), "") {
		mustRunIn(t, testenv.Folder(t, map[string]string{"workflow.yaml": workflow + steps}), actionlint, "workflow.yaml")
	}
}

// pre-commit builds the hook from the last commit, and not from the work tree.
func TestTheHookWithPrograms(t *testing.T) {
	preCommit, root := testenv.Program(t, "pre-commit"), testenv.Root()
	t.Setenv("PRE_COMMIT_HOME", t.TempDir())
	t.Setenv("GOMODCACHE", mustRunIn(t, root, "go", "env", "GOMODCACHE")) // or all is downloaded and compiled again
	config := strings.NewReplacer("URL-OF-YOUR-CLONE", root, "COMMIT-OR-TAG", mustRunIn(t, root, "git", "rev-parse", "HEAD"))
	const types = "// +groupName=example.com\npackage v1\n\ntype Spec struct {\n" +
		"\t// +kubebuilder:validation:XValidation:rule=%q\n\tName string `json:\"name\"`\n}\n"
	dir := testenv.Folder(t, map[string]string{
		".pre-commit-config.yaml": config.Replace(recipes(t, "repos:")[0]),
		"go.mod":                  "module example.com/m\n",
		"api/v1/types.go":         fmt.Sprintf(types, "self.size() > 1"),
		"policy.yaml": `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}]},
  validations: [{expression: "object.spec.replicas < 5"}]}}`,
		"binding.yaml": `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: p},
  spec: {policyName: p, validationActions: [Deny]}}`,
	})
	testenv.Commit(t, dir)
	mustRunIn(t, dir, preCommit, "run", "--all-files")

	for culprit, change := range map[string]func(){
		"binding.yaml:": func() { mustRunIn(t, dir, "git", "rm", "policy.yaml") },
		"types.go:": func() {
			testenv.Write(t, filepath.Join(dir, "api", "v1", "types.go"), fmt.Sprintf(types, "self.size( > 1"))
		},
	} {
		change()
		mustRunIn(t, dir, "git", "add", "--all")
		if output, err := runIn(dir, preCommit, "run"); err == nil || !strings.Contains(output, culprit) {
			t.Errorf("want a finding at %s, got %v:\n%s", culprit, err, output)
		}
		mustRunIn(t, dir, "git", "reset", "--hard")
	}
}
