package lsp

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

const (
	kilnCRDFile  = "kiln-crd.yaml"
	kilnFile     = "studio.yaml"
	settingsFile = ".preadmit.yaml"
)

// startWithKilns adds a CRD and one of its objects to the usual workspace.
func startWithKilns(t *testing.T) *editor {
	dir := workspace(t)
	check(t, os.CopyFS(dir, os.DirFS("testdata/manifests")))
	e := connect(t, dir)
	e.initialize(nil)
	return e
}

func (e *editor) wantOnlyLenses(name string, want ...string) {
	e.t.Helper()
	e.await(want, func() []string { return e.lensTitles(name) }, func(got []string) bool { return slices.Equal(got, want) })
}

func TestACustomResourceGetsItsVerdictWithNoSetting(t *testing.T) {
	t.Parallel()
	e := startWithKilns(t)
	e.open(kilnFile)
	e.wantOnlyLenses(kilnFile, "✓ admitted by its CRD")
	e.replace(kilnFile, "cone: 6", "cone: 99")
	e.wantOnlyLenses(kilnFile, "✗ refused: spec.cone: Invalid value: 99: too hot")
	e.click(kilnFile, "refused")
	e.wantMessage(protocol.MethodWindowShowMessage, "kiln-crd.yaml:19: its CRD refuses this Kiln")
	e.wantProblems(kilnFile)

	e.open(kilnCRDFile)
	e.replace(kilnCRDFile, "<= 12", "<= 100")
	e.wantOnlyLenses(kilnFile, "✓ admitted by its CRD")
	e.replace(kilnFile, "cone", "cnoe")
	e.wantOnlyLenses(kilnFile, "⚠ pruned: unknown field spec.cnoe")
	if got := e.result(protocol.MethodTextDocumentCompletion, e.at(kilnFile, "cnoe")); !strings.Contains(got, `"fuel"`) {
		t.Errorf("completion gave %s", got)
	}
}

func TestAnObjectGetsTheVerdictOfThePoliciesThatMatchIt(t *testing.T) {
	t.Parallel()
	e := startWithKilns(t)
	e.open(fixtureFile)
	e.wantOnlyLenses(fixtureFile, "✓ admitted by safe-deployments")
	e.replace(fixtureFile, "replicas: 3", "replicas: 9")
	e.wantOnlyLenses(fixtureFile, "✗ refused: safe-deployments: at most 5 replicas")

	e.open(policyFile)
	e.replace(policyFile, "[Deny]", "[Warn]")
	e.wantOnlyLenses(fixtureFile, "⚠ admitted with a warning: safe-deployments: at most 5 replicas")
	e.replace(policyFile, "spec:\n  matchConstraints", "spec:\n  paramKind: {apiVersion: v1, kind: ConfigMap}\n  matchConstraints")
	e.replace(policyFile, "[Warn]", "[Deny]\n  paramRef: {name: limits, parameterNotFoundAction: Deny}")
	e.wantLens(fixtureFile, "? not checked: the policy safe-deployments needs more than the workspace")
	e.replace(policyFile, "object.spec.replicas", "objet.spec.replicas")
	e.wantLens(fixtureFile, "? not checked: what it needs does not load")
	e.replace(policyFile, "[deployments]", "[statefulsets]")
	e.wantOnlyLenses(fixtureFile)
}

func TestYAMLThatNothingMatchesGetsNoLens(t *testing.T) {
	t.Parallel()
	e := startWithKilns(t)
	for name, text := range map[string]string{
		"map.yaml":     "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
		"foreign.yaml": "{apiVersion: example.org/v1, kind: Kiln, metadata: {name: a}}",
		"values.yaml":  "cone: 99",
	} {
		e.write(name, text)
		e.open(name)
		e.wantOnlyLenses(name)
	}
}

func TestANamedManifestFollowsItsTextItsRulesAndTheSettings(t *testing.T) {
	t.Parallel()
	e := startWithKilns(t)
	e.write(settingsFile, "manifests: [{paths: [studio.yaml]}]")
	e.open(kilnFile)
	e.replace(kilnFile, "cone: 6", "cone: 99")
	e.wantProblems(kilnFile, "manifest-refused: 99")
	if rule := e.diagnostics(kilnFile)[0].RelatedInformation[0].Location; e.textIn(kilnCRDFile, rule.Range) != "self <= 12" {
		t.Errorf("the related place is %v", rule)
	}
	e.write(kilnCRDFile, strings.Replace(e.text(kilnCRDFile), "<= 12", "<= 100", 1))
	e.wantProblems(kilnFile)

	// A file that is not open, under a policy that is not saved.
	e.open(policyFile)
	e.replace(policyFile, "<= 5", "<= 2")
	e.write(settingsFile, "manifests: [{paths: [web.yaml], cluster: [replicas.yaml]}]")
	e.wantProblems(fixtureFile, "manifest-refused: 3")
	e.replace(policyFile, "<= 2", "<= 4")
	e.wantProblems(fixtureFile)
	e.replace(policyFile, "<= 4", "<= 1")
	e.wantProblems(fixtureFile, "manifest-refused: 3")
	e.write(settingsFile, "manifests: []")
	e.wantProblems(fixtureFile)
}

func TestAFaultInTheSettingGoesWhenItsFileAppears(t *testing.T) {
	t.Parallel()
	e := startWithKilns(t)
	e.write(settingsFile, "manifests: [{paths: [apps], cluster: [shop.yaml, replicas.yaml]}]")
	e.wantProblems(settingsFile, "invalid-settings: apps", "invalid-settings: shop.yaml")
	e.write("apps/web.yaml", strings.Replace(e.text(fixtureFile), "replicas: 3", "replicas: 9", 1))
	e.wantProblems(settingsFile, "invalid-settings: shop.yaml")
	e.open("apps/web.yaml")
	e.wantLens("apps/web.yaml", "? not checked: the `cluster` in .preadmit.yaml does not load")
	e.write("shop.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
	e.wantProblems(settingsFile)
	e.wantProblems("apps/web.yaml", "manifest-refused: 9")
}
