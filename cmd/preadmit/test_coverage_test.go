package main

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestCoverProfile(t *testing.T) {
	archive, err := txtar.ParseFile(testenv.Root("cmd", "preadmit", "testdata", "test", "coverage.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	dir := scriptFolder(t, archive.Files...)
	t.Chdir(dir)
	runScriptLine(t, []string{"test", "--coverprofile", "lcov.info", "--run", "five|six", "limits.test.yaml"})
	want := `TN:
SF:limits.yaml
BRDA:8,0,0,2
BRDA:8,0,1,0
BRDA:10,1,0,1
BRDA:10,1,1,1
BRDA:10,1,2,1
BRDA:10,1,3,1
BRDA:10,1,4,0
BRDA:10,1,5,1
BRF:8
BRH:6
DA:8,2
DA:10,2
LF:2
LH:2
end_of_record
`
	if diff := cmp.Diff(want, testenv.Read(t, filepath.Join(dir, "lcov.info"))); diff != "" {
		t.Error(diff)
	}
}
