package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

func open(t *testing.T, files map[string]string) (*Workspace, func(string) string) {
	dir := testenv.Folder(t, files)
	return New(Options{Roots: []string{dir}}), func(name string) string { return filepath.Join(dir, filepath.FromSlash(name)) }
}

func expectPaths(t *testing.T, root string, paths []string, want string) {
	t.Helper()
	var got []string
	for _, path := range paths {
		relative, _ := filepath.Rel(root, path)
		got = append(got, filepath.ToSlash(relative))
	}
	if strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", strings.Join(got, "|"), want)
	}
}

func link(t *testing.T, target, path string) {
	t.Helper()
	if err := os.Symlink(target, path); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
}

func mustRead(t *testing.T, w *Workspace, path string) *source.File {
	t.Helper()
	file, err := w.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestFilesSkipWhatIsIgnoredUnlessNamed(t *testing.T) {
	w, at := open(t, map[string]string{
		".git/x.yaml": "", ".git/info/exclude": "mine.yaml\n", "node_modules/x.yaml": "", "notes.txt": "", "mine.yaml": "",
		".gitignore": "/build/\r\n*.gen.yaml\r\n!keep.gen.yaml\r\n", ".preadmit.yaml": "exclude: [vendor/**, ./old]",
		"build/out.yaml": "", "sub/a.gen.yaml": "", "sub/keep.gen.yaml": "", "sub/.gitignore": "local.yml", "sub/local.yml": "",
		"vendor/v.yaml": "", "old/o.yaml": "", "é t/B.YML": "", "c.json": "",
	})
	expectPaths(t, at(""), w.Files(at("")), ".preadmit.yaml|c.json|sub/keep.gen.yaml|é t/B.YML")
	expectPaths(t, at(""), w.Files(at("sub")), "sub/keep.gen.yaml")
	expectPaths(t, at(""), w.Files(at("build")), "build/out.yaml")
	expectPaths(t, at(""), w.Files(at("notes.txt")), "notes.txt")
}

func TestLinksAreFollowedOnce(t *testing.T) {
	outside := testenv.Folder(t, map[string]string{"far.yaml": ""})
	w, at := open(t, map[string]string{"z/real.yaml": ""})
	link(t, at("z/real.yaml"), at("a.yaml"))
	link(t, at(""), at("z/loop"))
	link(t, "self.yaml", at("self.yaml"))
	link(t, "nowhere", at("dangling.yaml"))
	link(t, "user@host.1", at("z/.#real.yaml"))
	link(t, outside, at("linked"))
	expectPaths(t, at(""), w.Files(at("")), "dangling.yaml|linked/far.yaml|self.yaml|z/real.yaml")
}

func TestFindGivesTheNearestFirst(t *testing.T) {
	w, at := open(t, map[string]string{
		"a/b/from.yaml": configMap("same-file"), "a/b/z.yaml": configMap("same-folder"), "a/up.yaml": configMap("above"),
		"c/far.json":   `{"apiVersion":"v1","kind":"List","items":[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"far"}}]}`,
		"a/other.yaml": "apiVersion: example.com/v1\nkind: ConfigMap\n", "a/patch.yaml": configMap("patch"),
		"a/kustomization.yaml": "patches: [{path: patch.yaml}]",
	})
	w = w.WithOverlay(at("a/b/c/unsaved.yaml"), configMap("unsaved"))
	var got []string
	for _, doc := range w.View(at("a/b/from.yaml")).Search(mustRead(t, w, at("a/b/from.yaml")), Query{Kind: configMapKind}) {
		got = append(got, doc.Name)
	}
	if want := "same-file same-folder unsaved above far"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestARecordHoldsUntilAnAnswerChanges(t *testing.T) {
	for name, outdates := range map[string]bool{
		"read.yaml": true, "missing.yaml": true, "folder/new.yaml": true, "new/map.yaml": true, ".preadmit.yaml": true, "other.txt": false,
	} {
		w, at := open(t, map[string]string{"from.yaml": "", "read.yaml": configMap("aaa"), "folder/old.yaml": ""})
		view := w.View(at("from.yaml"))
		_, _ = view.Read(at("read.yaml"))
		_, _ = view.Read(at("missing.yaml"))
		_, _ = view.Expand(at(""), "folder")
		view.Search(mustRead(t, w, at("from.yaml")), Query{Kind: configMapKind})
		view.Config()
		if w.Refresh() != w {
			t.Fatal("nothing changed, and Refresh gave a new workspace")
		}
		testenv.Write(t, at(name), configMap("bbb"))
		if !view.Current(w) || view.Current(w.Refresh()) == outdates {
			t.Errorf("writing %s: want outdated = %v, and only after Refresh", name, outdates)
		}
	}
}

func TestExpand(t *testing.T) {
	w, at := open(t, map[string]string{
		".git/HEAD": "", ".gitignore": "d/\n", "d/a.yaml": "", "d/e/b.yml": "", "d/notes.md": "", "odd[1].yaml": "",
	})
	view := w.View(at("t.yaml"))
	for entry, want := range map[string]string{
		"d": "d/a.yaml|d/e/b.yml", "d/*.yaml": "d/a.yaml", "**/b.*": "d/e/b.yml", "odd[1].yaml": "odd[1].yaml", "d/*.json": "",
	} {
		files, err := view.Expand(at(""), entry)
		if err != nil {
			t.Fatal(err)
		}
		var paths []string
		for _, file := range files {
			paths = append(paths, file.Path)
		}
		expectPaths(t, at(""), paths, want)
	}
	if _, err := view.Expand(at(""), "gone.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestConfinement(t *testing.T) {
	w, at := open(t, map[string]string{
		"repo/.preadmit.yaml": "schemas: [../crds]", "repo/in.yaml": "", "crds/c.yaml": "", "secret.yaml": "", "repo2/x.yaml": "",
		"repo/chart/Chart.yaml": "", "repo/k/kustomization.yaml": "resources: [example.com/remote//base]",
		"repo/inflating/kustomization.yaml": "helmCharts: [{name: a}]",
	})
	link(t, at("secret.yaml"), at("repo/link.yaml"))
	view := w.WithOptions(Options{Roots: []string{at("repo")}, Confine: true}).View(at("repo/t.yaml"))
	for entry, allowed := range map[string]bool{
		"in.yaml": true, "../crds": false, "../secret.yaml": false, "link.yaml": false,
		"../*.yaml": false, "../repo2": false, at("secret.yaml"): false,
	} {
		if _, err := view.Expand(at("repo"), entry); (err == nil) != allowed {
			t.Errorf("%s: got %v, want allowed = %v", entry, err, allowed)
		}
	}
	if _, err := view.Helm(t.Context(), at("repo/chart"), "", "", release.Newest); err == nil ||
		!strings.Contains(err.Error(), "allowPrograms") {
		t.Errorf("helm without leave: %v", err)
	}
	for _, dir := range []string{"repo/k", "repo/inflating"} {
		if _, err := view.Kustomize(t.Context(), at(dir), release.Newest); err == nil || !strings.Contains(err.Error(), "fetches nothing") {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	w, at := open(t, map[string]string{"chart/Chart.yaml": ""})
	t.Setenv("PATH", "")
	_, err := w.WithOptions(Options{AllowPrograms: true}).View(at("t.yaml")).Helm(t.Context(), at("chart"), "", "", release.Newest)
	if err == nil || !strings.Contains(err.Error(), "`helm` program, which is not on PATH") {
		t.Errorf("got %v", err)
	}
}

func TestKustomizeNames(t *testing.T) {
	w, at := open(t, map[string]string{
		"base/p.yaml": configMap("p"), "base/kustomization.yaml": "namePrefix: b-\nnameSuffix: -1\nresources: [p.yaml, ../prod]",
		"prod/kustomization.yml": "namePrefix: prod-\nnameSuffix: -2\nresources: [../base]",
	})
	got := w.View(at("x.yaml")).Names(mustRead(t, w, at("base/p.yaml")).Documents()[0])
	if want := "p b-p-1 prod-b-p-1-2"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// The file in testdata uses every setting as first released, and must never be edited.
func TestReleasedSettingsStillOpen(t *testing.T) {
	w, at := open(t, map[string]string{".preadmit.yaml": testenv.Read(t, "testdata/released.preadmit.yaml"), "crds/c.yaml": ""})
	c := w.Config(at("config/crd/a.yaml"))
	if len(c.Problems) > 0 || c.Targets != release.Only(30) || c.Assume != (Assume{4, 16, 128}) ||
		c.Schemas[0] != at("crds") || !w.Excluded(at("vendor/a/b.yaml")) {
		t.Errorf("got %+v", c)
	}
	got := []string{
		c.Level(diag.UnguardedField, at("config/crd/a.yaml")), c.Level(diag.UnguardedField, at("p.yaml")),
		c.Level(diag.UnboundPolicy, at("p.yaml")), c.Level(diag.NoSchema, at("p.yaml")),
	}
	if want := "info,error,off,"; strings.Join(got, ",") != want {
		t.Errorf("got levels %q, want %s", got, want)
	}
}

func TestWrongSettings(t *testing.T) {
	for text, want := range map[string]string{
		"exlude: [a]":                   "1:1 `exlude` is not known here; did you mean `exclude`?",
		"exclude: a":                    "1:10 `exclude` must be a list",
		"kubernetesVersion: 1.2":        "1:20 \"1.2\" is not a Kubernetes version",
		"rules: {unbound-polcy: off}":   "1:9 `unbound-polcy` is not known here; did you mean `unbound-policy`?",
		"rules: {unbound-policy: loud}": "1:25 the level must be one of",
		"schemas: [gone]":               "1:11 there is no file or folder `gone`",
		"assume: {items: many}":         "1:17 `items` must be a whole number",
		"overrides: [{rules: {}}]":      "1:13 an override needs `paths`",
		"exclude: ['[']":                "1:11 this is not a well-formed glob",
		"rules: {":                      "1:1 did not find expected",
	} {
		w, at := open(t, map[string]string{ConfigName: text})
		problems := w.Config(at("p.yaml")).Problems
		if len(problems) != 1 || !strings.Contains(problems[0].Location.String()+" "+problems[0].Message, want) {
			t.Errorf("%s: got %v, want %s", text, problems, want)
		}
	}
}
