package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// azureMachineOnRealCRD copies the example, with Cluster API's own CRD in place of the stand-in.
func azureMachineOnRealCRD(t *testing.T) string {
	t.Helper()
	crd := testenv.Read(t, testenv.Corpus(t, "capz", "infrastructure.cluster.x-k8s.io_azuremachines.yaml"))
	dir := testenv.Folder(t, nil)
	if err := os.CopyFS(dir, os.DirFS(testenv.Root("examples", "azuremachine"))); err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, filepath.Join(dir, "crd.yaml"), crd)
	return dir
}

func TestAzureMachineIsCleanAndFullyCovered(t *testing.T) {
	testenv.Sweep(t)
	check := func(t *testing.T, dir string) {
		for _, args := range [][]string{{"test", "--min-coverage", "100"}, {"lint", "--strict", "--no-tests"}} {
			var out bytes.Buffer
			if status := run(t.Context(), append(args, dir), nil, &out, &out); status != exitClean {
				t.Errorf("%v: exit status %d:\n%s", args, status, &out)
			}
		}
	}
	t.Run("on its own CRD", func(t *testing.T) { check(t, testenv.Root("examples", "azuremachine")) })
	t.Run("on the real CRD", func(t *testing.T) { check(t, azureMachineOnRealCRD(t)) })
}
