//go:build unix

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/testenv"
)

func mustDo(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// modeAndOwner does not follow links.
func modeAndOwner(t *testing.T, path string) string {
	t.Helper()
	info, err := os.Lstat(path)
	mustDo(t, err)
	owner := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(info.Mode(), owner.Uid, owner.Gid)
}

func TestFixWritesOnlyWhatItMay(t *testing.T) {
	typo := strings.Replace(lintSample(t), "<= 5", "<= 5 && !request.dryrun", 1)
	long := strings.Repeat("a", 250) + ".yaml"
	t.Chdir(testenv.Folder(t, map[string]string{
		"repo/.git/HEAD": "", "repo/" + long: typo, "repo/hard.yaml": typo, "repo/owned.yaml": typo, "repo/locked.yaml": typo,
		"outside.yaml": typo, "other/.git/HEAD": "", "other/p.yaml": typo,
	}))
	mustDo(t, os.Symlink("../outside.yaml", "repo/link.yaml"), os.Symlink("../other", "repo/folder"),
		os.Link("repo/hard.yaml", "repo/hard2.yaml"), os.Chmod("repo/locked.yaml", 0o444), os.Chmod("repo/owned.yaml", 0o660))
	if os.Getuid() == 0 {
		mustDo(t, os.Chown("repo/owned.yaml", 1000, 1001))
	}
	before := modeAndOwner(t, "repo/owned.yaml")
	output := runScriptLine(t, []string{"lint", "--fix", "repo"})
	for path, wantFixed := range map[string]bool{
		"repo/" + long: true, "repo/hard.yaml": true, "repo/hard2.yaml": true, "repo/owned.yaml": true,
		"repo/locked.yaml": false, "outside.yaml": false, "other/p.yaml": false,
	} {
		if fixed := testenv.Read(t, path) != typo; fixed != wantFixed {
			t.Errorf("%s: fixed is %v", path, fixed)
		}
	}
	one, err := os.Stat("repo/hard.yaml")
	other, otherErr := os.Stat("repo/hard2.yaml")
	if mustDo(t, err, otherErr); !os.SameFile(one, other) {
		t.Error("the hard link is broken")
	}
	if after := modeAndOwner(t, "repo/owned.yaml"); after != before {
		t.Errorf("%s became %s", before, after)
	}
	if left, _ := filepath.Glob("repo/.preadmit*"); left != nil || !strings.HasSuffix(output, "could not write 3 files\n[exit 2]\n") {
		t.Errorf("left %v behind, and printed\n%s", left, output)
	}
}

func TestCoverProfileReplacesOnlyAProfile(t *testing.T) {
	t.Chdir(filepath.Join(testenv.Folder(t, map[string]string{
		"repo/.git/HEAD": "", "repo/old.info": "old", "repo/p.yaml": lintSample(t), "outside.info": "old",
		"repo/crd.yaml": testenv.Read(t, testenv.Root("analysis", "testdata", "ordinary", "crd.yaml")),
		"repo/p.test.yaml": "{apiVersion: preadmit/v1, kind: AdmissionTest, cases: [{name: a, expect: skip,\n" +
			"object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}]}\n",
	}), "repo"))
	mustDo(t, os.Symlink("old.info", "link.info"), os.Symlink("../outside.info", "out.info"), os.Symlink("p.yaml", "soft.info"),
		os.Link("p.yaml", "hard.info"), os.Symlink("nowhere", "dangling.info"), syscall.Mkfifo("pipe", 0o666))
	defer syscall.Umask(syscall.Umask(0o027))
	for _, path := range []string{"p.test.yaml", "crd.yaml", "soft.info", "hard.info", "out.info", "dangling.info", "pipe"} {
		before := modeAndOwner(t, path)
		output := runScriptLine(t, []string{"test", "--coverprofile", path})
		refused := strings.Contains(output, "--coverprofile: "+path) && strings.HasSuffix(output, "[exit 2]\n")
		if !refused || modeAndOwner(t, path) != before {
			t.Errorf("%s was not refused:\n%s", path, output)
		}
	}
	if testenv.Read(t, "p.yaml") != lintSample(t) || testenv.Read(t, "../outside.info") != "old" {
		t.Error("a refused file has changed")
	}
	for path, want := range map[string]fs.FileMode{"new.info": 0o640, "link.info": fs.ModeSymlink} {
		output := runScriptLine(t, []string{"test", "--coverprofile", path})
		info, err := os.Lstat(path)
		if mustDo(t, err); info.Mode() != want && info.Mode().Type() != want || !strings.HasPrefix(testenv.Read(t, path), "TN:") {
			t.Errorf("%s is %v after\n%s", path, info.Mode(), output)
		}
	}
}

// In package newfile, this test would cost one more link of Kubernetes.
func TestANewFileNeverReplacesAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a.yaml")
	mustDo(t, newfile.Write(path, "first"))
	if err := newfile.Write(path, "second"); !errors.Is(err, fs.ErrExist) || testenv.Read(t, path) != "first" {
		t.Errorf("got %v, and the file holds %q", err, testenv.Read(t, path))
	}
}
