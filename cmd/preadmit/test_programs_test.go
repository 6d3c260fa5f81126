//go:build programs

package main

import (
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestScriptsWithPrograms(t *testing.T) {
	testenv.Program(t, "helm")
	testenv.Program(t, "kustomize")
	runScripts(t, testenv.Root("cmd", "preadmit", "testdata", "test", "programs"))
}
