// Package testenv finds what tests need from outside their own package.
package testenv

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root is a path under the repository's top folder.
func Root(parts ...string) string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(self), "..", ".."}, parts...)...)
}

// Sweep skips a long test under -short, as in `make test`. `make test-sweeps` runs it.
func Sweep(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped: this is a long sweep")
	}
}

// Rounds gives how often a seeded test goes round: a few times under -short, and else many.
func Rounds(few, many int) int {
	if testing.Short() {
		return few
	}
	return many
}

// Glob lists the files that a pattern matches, and fails if there are none.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

// Corpus is a path under the public corpus, which sits beside the repository. A test that reads it is a Sweep.
// Where it is missing the test is skipped, or fails in CI.
func Corpus(t testing.TB, parts ...string) string {
	t.Helper()
	Sweep(t)
	dir, err := filepath.EvalSymlinks(Root("..", "shared", "corpus"))
	if err != nil {
		missing(t, "the public corpus in ../shared/corpus")
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

// Files lists the files at any depth under a folder whose names end in a suffix, and fails if there are none.
func Files(t testing.TB, dir, suffix string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file under %s ends in %q: %v", dir, suffix, err)
	}
	return paths
}

// Program finds a program on PATH. Where it is missing the test is skipped, or fails in CI.
// A test that calls it has the build tag programs and WithPrograms in its name, for `make test-programs`.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "the program "+name)
	}
	return path
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("skipped: this test needs %s", what)
}

// Folder writes files, given by slash-separated path, into a new temporary folder.
func Folder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		Write(t, filepath.Join(dir, filepath.FromSlash(name)), text)
	}
	return dir
}

// Write writes a file, and the folders above it.
func Write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Read gives a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Commit makes a folder a git repository, if it is none, and commits all that it has.
func Commit(t testing.TB, dir string) {
	t.Helper()
	git := Program(t, "git")
	for _, args := range [][]string{
		{"init", "--quiet"}, {"add", "--all"},
		{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false", "commit", "--quiet", "--message=test"},
	} {
		if output, err := exec.Command(git, append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, output)
		}
	}
}
