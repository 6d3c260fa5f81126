//go:build unix

package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

func wantInOutput(t *testing.T, command, want string) {
	t.Helper()
	if got := runScriptLine(t, strings.Fields(command)); !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q in it", command, got, want)
	}
}

func TestInitKnowsThatHelmFollowsLinks(t *testing.T) {
	t.Chdir(scriptFolder(t, txtar.File{Name: ".git/HEAD"}, txtar.File{Name: "chart/Chart.yaml"}, txtar.File{Name: "chart/templates/a.txt"}))
	mustDo(t, os.Mkdir("policies", 0o755), os.Rename("replicas.yaml", "policies/replicas.yaml"),
		os.Symlink("chart/templates", "in"), os.Symlink("../../policies", "chart/templates/out"))
	wantInOutput(t, "init sidecar.yaml -o in/new/a.yaml", "would be deployed with the chart")
	wantInOutput(t, "init policies/replicas.yaml", "wrote chart/tests/replicas.test.yaml")
}

func TestDriftReadsOnlyWhatFleetDoes(t *testing.T) {
	t.Chdir(scriptFolder(t, txtar.File{Name: "fixtures/.fleetignore", Data: []byte("ignored.yaml\n")}))
	mustDo(t, os.Mkdir("fixtures/overlays", 0o755))
	for _, name := range []string{"ignored.yaml", ".hidden.yaml", "overlays/a.yaml"} {
		mustDo(t, os.Symlink("nowhere", "fixtures/"+name))
	}
	wantInOutput(t, "drift fixtures", "[exit 0]")
	for _, name := range []string{"used.yaml", "fleet.yaml"} {
		mustDo(t, os.Symlink("nowhere", "fixtures/"+name))
		wantInOutput(t, "drift fixtures", name+":1:1: this is a link to `nowhere`")
	}
}
