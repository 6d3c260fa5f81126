package lsp

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

func TestALensSaysThatItsTestCannotRun(t *testing.T) {
	t.Parallel()
	const header, cases = "apiVersion: preadmit/v1\nkind: AdmissionTest\n", "cases: [{name: a, object: web.yaml, expect: allow}]\n"
	for name, test := range map[string]struct{ file, text, said string }{
		"a stray brace":      {testsFile, header + cases + "}\n", testsFile + ":"},
		"a stray brace atop": {testsFile, "}\n" + header + cases, testsFile + ":1"},
		"a tab":              {testsFile, header + "cases:\n\t- name: a\n", testsFile + ":4"},
		"an unknown key":     {testsFile, header + "polices: []\n" + cases, "polices"},
		"a slip in the kind": {testsFile, strings.Replace(header, "Test", "Tset", 1) + cases, "AdmissionTset"},
		"no header":          {testsFile, cases, "apiVersion"},
		"a key twice":        {testsFile, header + cases + cases, "twice"},
		"a template":         {testsFile, header + "server: {{ .Values.server }}\n" + cases, "template"},
		"no cases":           {testsFile, header + "cases: []\n", "no cases"},
		"a wrong path":       {testsFile, header + "policies: [replcas.yaml]\n" + cases, "replcas.yaml is not found"},
		"a second document":  {testsFile, header + cases + "---\n" + header + "cases: [\n", testsFile + ":"},
		"not text":           {testsFile, header + "\xff\n", testsFile + ":3"},
		"encrypted":          {testsFile, "\x00GITCRYPT\x00", "git-crypt"},
		"empty":              {testsFile, "", "holds no test"},
		"only a comment":     {testsFile, "# to do\n", "holds no test"},
		"elsewhere":          {"tests/a.yaml", header + "policies: [../replicas.yaml]\n}\n", "tests/a.yaml:"},
		"by a folder":        {"tests/a.yaml", header + "policies:\n  - ..\n}\n", "tests/a.yaml:"},
		"by a glob":          {"tests/a.yaml", header + "policies: ['../rep*.yaml']\n}\n", "tests/a.yaml:"},
		"kaptest":            {"tests/a.yaml", "validatingAdmissionPolicies: [../replicas.yaml]\ntestSuites: [\n", "tests/a.yaml:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := connect(t, workspace(t))
			check(t, os.Remove(e.path(testsFile)))
			e.write(test.file, test.text)
			e.initialize(object{"capabilities": object{"window": object{"showDocument": object{"support": true}}}})
			e.click(policyFile, cannotRun)
			e.wantMessage(protocol.MethodWindowShowMessage, test.said)
			e.wantMessage(protocol.MethodWindowShowDocument, test.file)
			if titles := e.lensTitles(policyFile); titles[0] != "✗ "+cannotRun || slices.Contains(titles, "Add missing cases") {
				t.Errorf("after the run, the lenses are %q", titles)
			}
			if said := e.got(protocol.MethodWindowShowMessage); len(said) != 1 {
				t.Errorf("the messages are %q", said)
			}
		})
	}
}

func TestABrokenTestOfAnotherPolicyIsNotThisOnes(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("other/"+policyFile, e.text(policyFile))
	e.write("other/"+testsFile, "policies: ['"+policyFile+"']\n"+e.text(testsFile)+"}\n")
	e.wantLens("other/"+policyFile, cannotRun)
	e.wantLens(policyFile, "Run 3 tests")
}

func TestALensTellsOfFailuresBesideABrokenTest(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.rewrite(policyFile, "<= 5", "<= 9")
	e.write("more.test.yaml", "policies: [replicas.yaml]\n"+e.text(testsFile)+"}\n")
	e.initialize(nil)
	e.wantLens(policyFile, "✗ 1 of 3 failed, and a test file cannot run")
}

func TestAMarkersLensSaysThatItsCRDsTestCannotRun(t *testing.T) {
	t.Parallel()
	const goFile, beside = "api/v1/glaze_types.go", "api/v1/glaze_types.test.yaml"
	e := connect(t, t.TempDir())
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/operator")))
	e.write("api/v1/crd.test.yaml", e.text(beside)+"}\n")
	check(t, os.Remove(e.path(beside)))
	e.initialize(nil)
	e.wantLens(goFile, cannotRun)
}

func TestNoFirstTestIsOfferedWhereItsPlaceIsTaken(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.write("other.yaml", e.text(policyFile))
	e.rewrite(testsFile, "cases:", "policies: [other.yaml]\ncases:")
	e.initialize(nil)
	e.click(policyFile, "replicas.test.yaml tests something else")
	e.wantMessage(protocol.MethodWindowShowMessage, "does not name replicas.yaml")

	e.write(".preadmit.yaml", "exclude: [replicas.test.yaml]\n")
	e.click(policyFile, cannotRun)
	e.wantMessage(protocol.MethodWindowShowMessage, "excluded")
}

func TestACommandFailsInPlainWords(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	for _, name := range commandNames() {
		for _, file := range []string{"gone.yaml", fixtureFile} {
			argument := selection{URI: e.uri(file), Policy: "none", Cases: []string{"none"}}
			err := e.try(protocol.MethodWorkspaceExecuteCommand, object{"command": name, "arguments": []selection{argument}}, nil)
			for _, raw := range []string{"file://", e.dir, "stat ", "\n"} {
				if err != nil && strings.Contains(err.Error(), raw) {
					t.Errorf("%s on %s: %v", name, file, err)
				}
			}
		}
	}
}
