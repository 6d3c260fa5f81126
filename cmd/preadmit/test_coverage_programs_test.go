//go:build programs

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestLCOVWithPrograms(t *testing.T) {
	lcov, genhtml := testenv.Program(t, "lcov"), testenv.Program(t, "genhtml")
	folders := map[string]string{"examples": filepath.Join(t.TempDir(), "examples")}
	if err := os.CopyFS(folders["examples"], os.DirFS(testenv.Root("examples"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"lcov", "coverage", "markers", "conditions-init"} {
		archive := txtar.Parse([]byte(testenv.Read(t, testenv.Root("cmd", "preadmit", "testdata", "test", name+".txtar"))))
		folders[name] = scriptFolder(t, archive.Files...)
	}
	for name, dir := range folders {
		t.Run(name, func(t *testing.T) {
			t.Chdir(dir)
			if name == "markers" {
				runScriptLine(t, []string{"init", "op/api/v1/kiln_types.go"})
			}
			printed := runScriptLine(t, []string{"test", "--coverprofile", "lcov.info"})
			for _, command := range []*exec.Cmd{
				exec.Command(lcov, "--branch-coverage", "--summary", "lcov.info"),
				exec.Command(lcov, "--branch-coverage", "-a", "lcov.info", "-a", "lcov.info", "-o", "merged.info"),
				exec.Command(genhtml, "--branch-coverage", "-o", "html", "lcov.info"),
			} {
				output, err := command.CombinedOutput()
				if err != nil || regexp.MustCompile(`WARNING|ERROR`).Match(output) || !regexp.MustCompile(`of \d+ branches`).Match(output) {
					t.Errorf("%s: %v\n%s\nafter\n%s", command, err, output, printed)
				}
			}
		})
	}
}
