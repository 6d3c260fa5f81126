package main

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestAPIServerSaysHowToGetThePrograms(t *testing.T) {
	for assets, want := range map[string]string{"": "set KUBEBUILDER_ASSETS", t.TempDir(): "has no program etcd"} {
		t.Setenv("KUBEBUILDER_ASSETS", assets)
		var output strings.Builder
		status := run(t.Context(), []string{"test", "--apiserver", testenv.Root("examples", "replica-limit")}, nil, &output, &output)
		if status != exitCannotRun || !strings.Contains(output.String(), want) || !strings.Contains(output.String(), "setup-envtest") {
			t.Errorf("ended with %d:\n%s", status, output.String())
		}
	}
}

func confirmedCases() string {
	return testenv.Root("analysis", "internal", "apiserver", "testdata", "confirmed")
}

func TestCasesThatAServerConfirmed(t *testing.T) {
	testenv.Sweep(t)
	var output strings.Builder
	if status := run(t.Context(), []string{"test", confirmedCases()}, nil, &output, &output); status != exitClean {
		t.Errorf("ended with %d:\n%s", status, output.String())
	}
}
