//go:build programs

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheServerAgreesWithPrograms(t *testing.T) {
	testenv.Program(t, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-apiserver"))
	for name, path := range map[string]func(*testing.T) string{
		"examples":    func(*testing.T) string { return testenv.Root("examples") },
		"confirmed":   func(*testing.T) string { return confirmedCases() },
		"plugins":     func(t *testing.T) string { return testenv.Root("testdata", "conformance", "full") },
		"conformance": func(t *testing.T) string { return testenv.Root("testdata", "conformance", "admission") },
	} {
		t.Run(name, func(t *testing.T) {
			var output strings.Builder
			status := run(t.Context(), []string{"test", "--apiserver", path(t)}, nil, &output, &output)
			if status != exitClean || !regexp.MustCompile(`: [1-9]\d* the same, 0 different, 0 not sent`).MatchString(output.String()) {
				t.Errorf("ended with %d:\n%s", status, output.String())
			}
		})
	}
}
