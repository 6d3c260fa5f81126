package workspace

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// rewrite changes a word for another of its length, and puts the file's time back.
func rewrite(t *testing.T, path, old, word string) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(data), old, word, 1)), 0o644)
	}
	if err == nil {
		err = os.Chtimes(path, info.ModTime(), info.ModTime())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// blind makes the stamps that a workspace has of a file look settled and current, as on a file system with coarse times.
func blind(w *Workspace, path string) {
	now := stampOf(os.Stat(path))
	now.recent = nil
	if found, ok := w.disk.files.cells.Load(path); ok {
		found.(*cell[loaded]).value.version.stamp = now
	}
	if found, ok := w.disk.summaries.cells.Load(path); ok {
		found.(*cell[summary]).value.version.stamp = now
	}
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no time of the inode")
	}
	w, at := open(t, map[string]string{"a.yaml": configMap("old")})
	lastYear := time.Now().AddDate(-1, 0, 0)
	if err := os.Chtimes(at("a.yaml"), lastYear, lastYear); err != nil {
		t.Fatal(err)
	}
	mustRead(t, w, at("a.yaml"))
	rewrite(t, at("a.yaml"), "old", "new")
	if got := mustRead(t, w.Refresh(), at("a.yaml")).Text; got != configMap("new") {
		t.Errorf("got %q", got)
	}
}

func TestASuspectIsComparedByContent(t *testing.T) {
	const goCode = "package v1\n\n// +kubebuilder:validation:XValidation:rule=\"true\"\ntype A struct{}\n"
	for _, suspects := range [][]string{{"a/read.yaml", "a/indexed.yaml", "a/types.go"}, {"a"}} {
		w, at := open(t, map[string]string{
			"a/read.yaml": configMap("old"), "a/indexed.yaml": configMap("a"),
			"a/types.go": strings.ReplaceAll(goCode, "+kubebuilder:validation:XValidation", "a comment that is just as long, yes"),
		})
		mustRead(t, w, at("a/read.yaml"))
		w.Files(at(""))
		expectPaths(t, at(""), w.MarkedFiles(at("")), "")
		rewrite(t, at("a/read.yaml"), "old", "new")
		rewrite(t, at("a/indexed.yaml"), "ConfigMap", "Namespace")
		rewrite(t, at("a/types.go"), "a comment that is just as long, yes", "+kubebuilder:validation:XValidation")
		for _, name := range []string{"a/read.yaml", "a/indexed.yaml", "a/types.go"} {
			blind(w, at(name))
		}
		if w.Refresh(at("elsewhere")) != w {
			t.Fatal("the stamps show the change")
		}
		for i, name := range suspects {
			suspects[i] = at(name)
		}
		w = w.Refresh(suspects...)
		if mustRead(t, w, at("a/read.yaml")).Text != configMap("new") || !slices.Contains(w.Kinds(at("a/indexed.yaml")), "Namespace") {
			t.Errorf("%s: a change was missed", suspects)
		}
		expectPaths(t, at(""), w.MarkedFiles(at("")), "a/types.go")
	}
}

func TestAFreshStampSettlesOnlyWhenALaterReadingAgrees(t *testing.T) {
	fresh, late, rewritten := stamp{size: 1, recent: &atomic.Bool{}}, stamp{size: 1}, stamp{size: 2}
	fresh.recent.Store(true)
	for _, step := range []struct {
		name            string
		later           stamp
		isSame, settles bool
	}{
		{"a reading that is as fresh", fresh, true, false},
		{"other content", late, false, false},
		{"another version with the same content", rewritten, true, false},
		{"the same, later", late, true, true},
	} {
		if got := fresh.confirm(step.later, step.isSame); got != step.isSame || fresh.settled() != step.settles {
			t.Errorf("%s: confirmed %t, settled %t", step.name, got, fresh.settled())
		}
	}
}
