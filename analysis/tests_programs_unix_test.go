//go:build unix

package analysis

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestAProgramIsStoppedAtTheTimeLimitAndNamed(t *testing.T) {
	dir := testenv.Folder(t, map[string]string{
		"bin/helm":         "#!/bin/sh\nsleep 600\n",
		"chart/Chart.yaml": "name: chart",
		"a.test.yaml": `{apiVersion: preadmit/v1, kind: AdmissionTest, policies: [{chart: chart}],
  cases: [{name: a, object: {apiVersion: v1, kind: Pod, metadata: {name: a}}, expect: allow}]}`,
	})
	if err := os.Chmod(filepath.Join(dir, "bin", "helm"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
	snapshot := Open(Options{Roots: []string{dir}, AllowPrograms: true})
	runs, err := snapshot.RunTests(t.Context(), []string{filepath.Join(dir, "a.test.yaml")}, TestOptions{Timeout: 50 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if got := runs[0].Results[0]; got.Status != TestInvalid || !strings.HasPrefix(got.Failures[0].Message, "helm was stopped") {
		t.Errorf("%s: %v", got.Status, got.Failures)
	}
}
