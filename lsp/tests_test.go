package lsp

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/internal/testenv"
)

const sixReplicas = "six replicas are too many"

func (e *editor) runTests(params object) (result testsResult) {
	e.t.Helper()
	e.call(methodRunTests, params, &result)
	return result
}

// statuses lists the status of each case, with "-" for one that did not run.
func statuses(result testsResult) string {
	var all []string
	for _, file := range result.Files {
		for _, c := range file.Cases {
			all = append(all, value(c.Result).Status)
			if c.Result == nil {
				all[len(all)-1] = "-"
			}
		}
	}
	return strings.Join(all, " ")
}

func (e *editor) hints(name string) (labels []string) {
	params := e.doc(name)
	params["range"] = protocol.Range{End: protocol.Position{Line: 1000}}
	var hints []protocol.InlayHint
	e.call(protocol.MethodTextDocumentInlayHint, params, &hints)
	for _, hint := range hints {
		labels = append(labels, string(hint.Label.(protocol.String)))
	}
	return labels
}

func TestAFailureLinksToItsRuleAndFollowsEdits(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.open(policyFile)
	e.open(testsFile)
	e.replace(policyFile, "<= 5", "<= 2")
	e.save(policyFile)
	e.wantProblems(testsFile, "test-failed: three replicas are fine")
	rule := e.diagnostics(testsFile)[0].RelatedInformation[0].Location
	if rule.URI != e.uri(policyFile) || e.textIn(policyFile, rule.Range) != "expression" || rule.Range.Start.Line != 15 {
		t.Errorf("the failure links to %v", rule)
	}

	e.replace(testsFile, "cases:\n", "# one\n# two\ncases:\n")
	e.wantProblems(testsFile, "test-failed: three replicas are fine")
	e.wantLens(testsFile, "✗ 1 of 3 failed (edited since)")
	e.replace(testsFile, "  - name: three replicas are fine\n    object: web.yaml\n    expect: allow\n", "")
	e.wantProblems(testsFile)
}

func TestSavingAFixtureRunsOnlyTheTestsThatReadIt(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	check(t, os.CopyFS(e.path("other"), os.DirFS("testdata/workspace")))
	e.initialize(object{"capabilities": object{"experimental": object{"preadmit": object{"notifications": true}}}})
	e.wantMessage(methodDidRunTests, "other/"+testsFile)
	e.wantMessage(methodDidAnalyze, `"testsChanged":true`)

	// The other policy is half typed, and must not be run for that.
	e.open("other/" + policyFile)
	e.replace("other/"+policyFile, "<= 5", "<=")
	e.open(fixtureFile)
	e.replace(fixtureFile, "replicas: 3", "replicas: 30")
	e.save(fixtureFile)
	e.wantMessage(methodDidRunTests, `"status":"fail"`)
	for _, run := range e.got(methodDidRunTests)[1:] {
		if strings.Contains(run, "other/") {
			t.Errorf("the save ran %s", run)
		}
	}
}

func TestABufferThatIsReloadedCountsAsSaved(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.initialize(object{"capabilities": object{"workspace": object{"codeLens": object{"refreshSupport": true}}}})
	e.open(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")
	before := len(e.got(protocol.MethodWorkspaceCodeLensRefresh))

	e.write(policyFile, strings.Replace(e.text(policyFile), "<= 5", "<= 50", 1))
	e.replace(policyFile, "<= 5", "<= 50")
	e.wantProblems(testsFile, "test-failed:")
	e.await("a refresh", func() []string {
		return e.got(protocol.MethodWorkspaceCodeLensRefresh)
	}, func(got []string) bool { return len(got) > before })
}

func TestADeletedTestFileTakesItsFailuresAlong(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.write(policyFile, strings.Replace(e.text(policyFile), "<= 5", "<= 50", 1))
	e.wantProblems(policyFile, "test-failed:")
	check(t, os.Remove(e.path(testsFile)))
	e.wantProblems(policyFile)
	e.wantProblems(testsFile)
}

func TestLensesRunTestsInAPlainClient(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.open(testsFile)
	want := []string{"Run 3 tests", "Run", "Show values", "Run", "Show values", "Run", "Show values"}
	if got := e.lensTitles(testsFile); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	e.runAction(testsFile, sixReplicas, "Run this case")
	e.wantMessage(protocol.MethodWindowShowMessage, "1 passed")
	e.wantLens(testsFile, "✓ passed: deny")
	e.click(policyFile, "1 passed, 2 not run")
	e.wantLens(policyFile, "✓ 3 passed")

	e.click(policyFile, "cost ")
	e.wantMessage(protocol.MethodWindowShowMessage, "the costliest expression is on line")
}

func TestCustomRequests(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	var listed testsResult
	e.call(methodTests, nil, &listed)
	if got := statuses(listed); got != "- - -" || !strings.HasSuffix(e.textIn(testsFile, listed.Files[0].Cases[1].Range), "expect: deny") {
		t.Errorf("listed %s", rawJSON(listed))
	}

	e.open(policyFile)
	e.replace(policyFile, "<= 5", "<= 50")
	for _, c := range []struct {
		tests []selection
		want  string
	}{
		{nil, "pass fail pass"},
		{[]selection{{URI: e.uri("")}}, "pass fail pass"},
		{[]selection{{URI: e.uri(fixtureFile)}}, "pass fail pass"},
		{[]selection{{URI: e.uri(policyFile), Policy: "safe-deployments"}}, "pass fail pass"},
		{[]selection{{URI: e.uri(testsFile), Cases: []string{sixReplicas}}}, "- fail -"},
		{[]selection{{URI: e.uri(policyFile), Policy: "another"}}, ""},
		{[]selection{{URI: e.uri("elsewhere")}}, ""},
	} {
		params := object{}
		if c.tests != nil {
			params["tests"] = c.tests
		}
		if got := statuses(e.runTests(params)); got != c.want {
			t.Errorf("running %v gave %q, want %q", c.tests, got, c.want)
		}
	}

	failure := e.runTests(object{"workDoneToken": "mine"}).Files[0].Cases[1].Result.Failures[0]
	if !strings.Contains(failure.Expected, "deny") || !strings.Contains(failure.Actual, "allow") ||
		!strings.Contains(string(rawJSON(failure.Related)), "(6)") {
		t.Errorf("the failure is %s", rawJSON(failure))
	}
	e.wantMessage(protocol.MethodProgress, `{"token":"mine","value":{"kind":"end"}}`)
}

func TestCoverage(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.wantLens(policyFile, "coverage 100%")
	e.wantText(", measured ", func() []string { return e.hints(policyFile) })

	e.open(testsFile)
	e.replace(testsFile, "{replicas: 6}}\n    expect: deny", "{replicas: 4}}\n    expect: allow")
	e.save(testsFile)
	e.click(policyFile, "coverage 75%")
	e.wantMessage(protocol.MethodWindowShowMessage, "the rule on line 17 was never false")
	e.wantText("untested-rule", func() []string { return []string{string(rawJSON(e.diagnostics(policyFile)))} })

	var missed []string
	for _, rule := range e.runTests(object{"coverage": true}).Coverage[0].Rules {
		for _, branch := range rule.Branches {
			if branch.Count == 0 {
				missed = append(missed, e.textIn(policyFile, branch.Range)+": "+branch.Label)
			}
		}
	}
	if want := []string{"object.spec.replicas <= 5: false"}; !slices.Equal(missed, want) {
		t.Errorf("missed %q, want %q", missed, want)
	}
}

func TestACasesValuesShowBesideTheExpressions(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, object{"capabilities": object{
		"textDocument": usualDocuments,
		"window":       object{"showDocument": object{"support": true}}, "workspace": object{"inlayHint": object{"refreshSupport": true}},
	}})
	e.runAction(testsFile, sixReplicas, "values")
	e.wantMessage(protocol.MethodWindowShowDocument, "/"+policyFile)
	e.wantMessage(protocol.MethodWorkspaceInlayHintRefresh, "")
	if got := strings.Join(e.hints(policyFile), " "); !strings.Contains(got, "(6) → false") {
		t.Errorf("the hints are %s", got)
	}
	e.click(policyFile, "Hide the values")
	if got := e.hints(policyFile); slices.Contains(got, "(6)") {
		t.Errorf("the hints are still %q", got)
	}
}

func TestAConditionTestHasValuesToo(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("work.yaml", `apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
spec:
  manifestConfigs:
    - resourceIdentifier: {resource: pods, name: a}
      conditionRules: [{condition: Ready, type: CEL, celExpressions: [object.status.phase == 'Running']}]
`)
	e.write("work.test.yaml", `apiVersion: preadmit/v1
kind: ConditionTest
cases:
  - {name: new, object: {apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Pending}}, expect: {Ready: false}}
`)
	e.open("work.yaml")
	e.open("work.test.yaml")
	e.click("work.test.yaml", "Show values")
	if got := strings.Join(e.hints("work.yaml"), " "); got != `("Pending") → false` {
		t.Errorf("the hints are %s", got)
	}
}

func TestAnActionAcceptsTheActualResult(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.open(testsFile)
	e.replace(testsFile, "expect: allow", "expect: deny # keep me")
	e.save(testsFile)
	e.wantProblems(testsFile, "test-failed:")
	e.runAction(testsFile, "# keep me", "Expect the actual result")
	e.index(testsFile, "expect: allow # keep me")
}

func TestALensWritesAFirstTest(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	check(t, os.Remove(e.path(testsFile)))
	e.initialize(nil)
	e.click(policyFile, "Write a first test")
	e.wantLens(policyFile, "passed")

	e.write(testsFile, "mine")
	err := e.try(protocol.MethodWorkspaceExecuteCommand,
		object{"command": commandWriteTests, "arguments": []selection{{URI: e.uri(policyFile)}}}, nil)
	if err == nil || !strings.Contains(err.Error(), "exists already") || e.text(testsFile) != "mine" {
		t.Errorf("got %v, and the file holds %q", err, e.text(testsFile))
	}
}

// acceptEdit applies the one edit that the server has asked for, and saves the file.
func (e *editor) acceptEdit(name string) {
	e.t.Helper()
	asked := e.got(protocol.MethodWorkspaceApplyEdit)
	if len(asked) != 1 {
		e.t.Fatalf("the server asked for %d edits", len(asked))
	}
	var params protocol.ApplyWorkspaceEditParams
	check(e.t, protocol.Unmarshal([]byte(asked[0]), &params))
	e.apply(&params.Edit)
	e.save(name)
}

func startWithEdits(t *testing.T) *editor {
	e := connect(t, workspace(t))
	e.answer(protocol.MethodWorkspaceApplyEdit, object{"applied": true})
	e.initialize(object{"capabilities": object{"workspace": object{"applyEdit": true}, "textDocument": usualDocuments}})
	e.open(policyFile)
	e.open(testsFile)
	return e
}

func TestALensAddsTheCasesThatAreMissing(t *testing.T) {
	t.Parallel()
	e := startWithEdits(t)
	e.replace(policyFile, "  validations:\n", "  validations:\n    - expression: object.metadata.name != 'reserved'\n")
	e.save(policyFile)
	e.replace(testsFile, "cases:\n", "cases: # not saved yet\n")
	e.click(policyFile, "Add missing cases")
	e.acceptEdit(testsFile)
	e.index(testsFile, "# not saved yet")
	e.index(testsFile, "with metadata.name reserved")
	e.wantLens(policyFile, "coverage 100%")
}

func TestAnActionAddsAnExampleOfAWarning(t *testing.T) {
	t.Parallel()
	e := startWithEdits(t)
	e.replace(policyFile, "  validations:\n", "  validations:\n    - expression: object.spec.template.spec.hostname != 'root'\n")
	e.save(policyFile)
	e.runAction(policyFile, "hostname", "Add as a test case")
	e.acceptEdit(testsFile)
	e.index(testsFile, "# Shows unguarded-field.")
	e.wantLens(testsFile, "✓ passed: error by")
}

func TestTestsReadNothingOutsideTheWorkspace(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	check(t, os.Rename(e.path(fixtureFile), e.path("../"+fixtureFile)))
	e.write(testsFile, strings.ReplaceAll(e.text(testsFile), fixtureFile, "../"+fixtureFile))
	e.initialize(nil)
	e.wantLens(testsFile, "✗ 3 of 3 failed")
	e.wantText("outside the workspace", func() []string { return []string{string(rawJSON(e.diagnostics(testsFile)))} })
}

func TestNoProgramStartsUnlessTheSettingsAllowIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for kustomize is a shell script")
	}
	bin := t.TempDir()
	script := "#!/bin/sh\n: > \"$0.started\"\ncat \"$POLICY\"\n"
	check(t, os.WriteFile(filepath.Join(bin, "kustomize"), []byte(script), 0o755))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	e := connect(t, workspace(t))
	t.Setenv("POLICY", e.path(policyFile))
	e.write("kustomization.yaml", "resources: ["+policyFile+"]\n")
	e.write(testsFile, strings.Replace(e.text(testsFile), "cases:", "policies: [{kustomize: .}]\ncases:", 1))

	e.initialize(nil)
	e.open(testsFile)
	e.save(testsFile)
	e.click(testsFile, "✗ 3 of 3 failed")
	if _, err := os.Stat(filepath.Join(bin, "kustomize.started")); err == nil {
		t.Fatal("kustomize was started")
	}
	e.configure(object{"allowPrograms": true})
	e.wantLens(testsFile, "✓ 3 passed")
}

func TestALensComparesWithHeadOnlyIfProgramsAreAllowed(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	testenv.Commit(t, e.dir)
	e.initialize(object{"capabilities": object{"window": object{"showDocument": object{"support": true}}}})
	e.open(policyFile)
	e.replace(policyFile, "<= 5", "<= 3")
	e.save(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")
	time.Sleep(2 * settleDelay)
	if titles := strings.Join(e.lensTitles(policyFile), ", "); strings.Contains(titles, "HEAD") {
		t.Fatalf("git was started: %s", titles)
	}

	e.configure(object{"allowPrograms": true})
	e.click(policyFile, "stricter than HEAD")
	e.wantMessage(protocol.MethodWindowShowDocument, "HEAD")
	var shown protocol.ShowDocumentParams
	check(t, protocol.Unmarshal([]byte(e.got(protocol.MethodWindowShowDocument)[0]), &shown))
	if text := testenv.Read(t, pathOf(shown.URI)); !strings.Contains(text, "replicas: 4") || !strings.Contains(text, "# HEAD: admitted") {
		t.Errorf("it shows:\n%s", text)
	}

	e.replace(policyFile, "<= 3", "<= 8")
	e.wantLens(policyFile, "stricter than HEAD (edited since)")
	e.save(policyFile)
	e.wantLens(policyFile, "looser than HEAD")
}

func TestAnEndlessExpressionLeavesTheServerAnswering(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.open(policyFile)
	endless := "object.spec.replicas > 0"
	for range 12 {
		endless = "[1, 2, 3, 4, 5, 6, 7, 8, 9].all(n, " + endless + ")"
	}
	e.replace(policyFile, "object.spec.replicas <= 5", endless)
	e.save(policyFile)
	e.wantText("cost-limit", func() []string { return e.problems(policyFile) })
	e.replace(policyFile, endless, "object.spec.replicas <= 5")
	e.save(policyFile)
	e.wantProblems(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")
}
