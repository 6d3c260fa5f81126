package lsp

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.lsp.dev/protocol"
)

// report tells the server of changes on disk, as a client's watcher does.
func (e *editor) report(names ...string) {
	var changes []object
	for _, name := range names {
		changes = append(changes, object{"uri": e.uri(name), "type": protocol.FileChangeTypeChanged})
	}
	e.notify(protocol.MethodWorkspaceDidChangeWatchedFiles, object{"changes": changes})
}

func (e *editor) move(from, to string) {
	check(e.t, os.Rename(e.path(from), e.path(to)))
	e.report(from, to)
}

func (e *editor) remove(name string) {
	check(e.t, os.RemoveAll(e.path(name)))
	e.report(name)
}

// rewrite changes a file behind the editor's back, and keeps its time.
func (e *editor) rewrite(name, old, text string) {
	info, err := os.Stat(e.path(name))
	check(e.t, err)
	data, err := os.ReadFile(e.path(name))
	check(e.t, err)
	e.write(name, strings.Replace(string(data), old, text, 1))
	check(e.t, os.Chtimes(e.path(name), info.ModTime(), info.ModTime()))
}

// openSaved opens files, and returns once the server has looked at the disk.
func (e *editor) openSaved(names ...string) {
	for _, name := range names {
		e.open(name)
	}
	e.runTests(object{"tests": []selection{}})
}

func (e *editor) wantListed(want ...string) {
	e.t.Helper()
	e.await(want, func() (names []string) {
		var listed testsResult
		e.call(methodTests, nil, &listed)
		for _, file := range listed.Files {
			names = append(names, strings.TrimPrefix(file.URI.FsPath(), e.path("")+string(os.PathSeparator)))
		}
		return names
	}, func(got []string) bool { return slices.Equal(got, want) })
}

func TestAnOpenFileThatGoesAndComesBackGivesWhatLintSays(t *testing.T) {
	t.Parallel()
	const bindingFile, crdFile = "binding.yaml", "crds/widget.yaml"
	names := []string{policyFile, bindingFile, testsFile, fixtureFile, crdFile, "widgets.yaml", ".preadmit.yaml"}
	e := connect(t, workspace(t))
	policy, binding, _ := strings.Cut(e.text(policyFile), "---\n")
	e.write(policyFile, policy)
	e.write(bindingFile, binding)
	e.write(crdFile, widgetCRD)
	e.write("widgets.yaml", widgetPolicy)
	e.write(".preadmit.yaml", "rules: {unbound-policy: warning}\nschemas: [crds]\n")
	e.initialize(nil)
	e.openSaved(names...)
	for _, name := range append(names, "crds") {
		e.move(name, "../away")
		e.wantLint(names)
		e.move("../away", name)
		e.wantLint(names)
		e.wantLens(policyFile, "✓ 3 passed")
	}
}

func TestEachOpenFileOfAnOperatorMayGo(t *testing.T) {
	t.Parallel()
	e := connect(t, filepath.Join(t.TempDir(), "operator"))
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/operator")))
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/manifests")))
	e.write(".preadmit.yaml", "manifests: [{paths: [studio.yaml]}]\n")
	e.rewrite("studio.yaml", "cone: 6", "cone: 99")
	e.rewrite("api/v1/glaze_types.go", "self.coats <= 3", "self.coats <= 9")
	var names []string
	check(t, fs.WalkDir(os.DirFS(e.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	e.initialize(nil)
	e.openSaved(names...)
	for _, name := range append(names, "api") {
		e.wantLint(names)
		e.move(name, "../away")
		e.wantLint(names)
		e.move("../away", name)
	}
}

func TestTestsDoNotSeeAnOpenFixtureThatIsGone(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.openSaved(policyFile, fixtureFile)
	check(t, os.Remove(e.path(fixtureFile)))
	if got := statuses(e.runTests(nil)); got != "invalid invalid invalid" {
		t.Errorf("a run on request gave %s", got)
	}
	e.wantLens(policyFile, "✗ 3 of 3 failed")

	e.replace(fixtureFile, "replicas: 3", "replicas: 4")
	if got := statuses(e.runTests(nil)); got != "pass pass pass" {
		t.Errorf("with an unsaved edit, a run gave %s", got)
	}
	e.replace(fixtureFile, "replicas: 4", "replicas: 3")
	e.wantText("invalid-test", func() []string { return e.problems(testsFile) })
}

func TestUnsavedTextCountsThoughNoFileHasIt(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.openSaved(policyFile)
	e.replace(policyFile, "<= 5", "<= 50")
	e.remove(policyFile)
	// One that was never saved, and one whose edits the editor has restored.
	for name, text := range map[string]string{
		"new.test.yaml": strings.Replace(e.text(testsFile), "cases:", "policies: [replicas.yaml]\ncases:", 1),
		fixtureFile:     e.text(fixtureFile) + "# edited\n",
	} {
		e.texts[name] = text
		e.openSaved(name)
	}
	e.remove(fixtureFile)
	if got := statuses(e.runTests(nil)); got != "pass fail pass pass fail pass" {
		t.Errorf("got %s", got)
	}
}

func TestAFileThatGoesRightAfterItsSaveIsGone(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.texts["new.test.yaml"] = e.text(testsFile)
	e.open("new.test.yaml")
	e.wantListed("new.test.yaml", testsFile)
	e.notify(protocol.MethodTextDocumentDidSave, e.doc("new.test.yaml"))
	e.wantListed(testsFile)
}

func TestAMovedTestIsListedOnceAndItsFailureMovesWithIt(t *testing.T) {
	t.Parallel()
	const moved = "moved.test.yaml"
	e := connect(t, workspace(t))
	e.rewrite(policyFile, "<= 5", "<= 9")
	e.rewrite(testsFile, "cases:", "policies: [replicas.yaml]\ncases:")
	e.initialize(nil)
	e.openSaved(policyFile, testsFile)
	e.wantProblems(testsFile, "test-failed:")

	e.move(testsFile, moved)
	e.wantListed(moved)
	e.wantLint([]string{policyFile, testsFile, moved})
	e.wantLens(policyFile, "✗ 1 of 3 failed")
	if titles := e.lensTitles(testsFile); len(titles) > 0 {
		t.Errorf("the buffer that is left behind has the lenses %q", titles)
	}
	e.remove(moved)
	e.wantProblems(policyFile)
	e.wantLens(policyFile, "Write a first test")
}

func TestABufferThatIsNotReloadedGivesWayToTheDisk(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.openSaved(policyFile)
	e.rewrite(policyFile, "<= 5", "<= 50")
	e.rewrite(policyFile, "apiVersion", "# three\n# more\n# lines\napiVersion")
	e.rewrite(policyFile, "spec.template", "spec.template.?nothing.orValue(object.spec.template)")
	e.report(policyFile)
	// What is drawn and what is edited goes by the text on the screen.
	e.wantText("unknown-field: object.spec.template.spec.containers", func() []string { return e.problems(policyFile) })
	e.wantLens(policyFile, "✗")
	if at := e.textIn(policyFile, e.lenses(policyFile)[0].Range); at != "name: safe-deployments" {
		t.Errorf("the lens is on %q", at)
	}
	var edit protocol.WorkspaceEdit
	rename := e.at(policyFile, "containers.all")
	rename["newName"] = "all"
	e.call(protocol.MethodTextDocumentRename, rename, &edit)
	e.apply(&edit)
	e.index(policyFile, "- name: all\n")
	e.index(policyFile, "variables.all.all(c,")
	e.save(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")
}

func TestABufferIsUnmodifiedWhateverItsLineEnds(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.texts[testsFile] = e.text(testsFile)
	e.write(testsFile, byteOrderMark+strings.Replace(strings.TrimSuffix(e.text(testsFile), "\n"), "\n", "\r\n", 2))
	e.openSaved(testsFile)
	e.remove(testsFile)
	e.wantListed()
}

func TestAReportedChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	const goFile = "api/v1/glaze_types.go"
	e := connect(t, workspace(t))
	check(t, os.CopyFS(e.dir, os.DirFS("testdata/operator")))
	e.write("crd.yaml", strings.ReplaceAll(widgetCRD, "example.com", "example.org"))
	e.write("widgets.yaml", widgetPolicy)
	lastYear := time.Now().AddDate(-1, 0, 0)
	for _, name := range []string{fixtureFile, "crd.yaml", goFile} {
		check(t, os.Chtimes(e.path(name), lastYear, lastYear))
	}
	e.initialize(object{"capabilities": object{"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}}}})
	e.wantLens(policyFile, "✓ 3 passed")
	e.wantDiagnostic("widgets.yaml", "no-schema")

	e.rewrite(fixtureFile, "replicas: 3", "replicas: 9")
	e.rewrite("crd.yaml", "group: example.org", "group: example.com")
	e.rewrite(goFile, "self.coats", "self.caots")
	e.report(fixtureFile, "crd.yaml", goFile)
	e.wantLens(policyFile, "✗ 1 of 3 failed")
	e.wantProblems("widgets.yaml", "unknown-field: weight")
	e.wantText("unknown-field: caots", func() []string { return e.problems(goFile) })
}
