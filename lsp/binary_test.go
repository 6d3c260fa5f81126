package lsp

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheBuiltBinary(t *testing.T) {
	testenv.Sweep(t)
	program := filepath.Join(t.TempDir(), "preadmit.exe")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, "../cmd/preadmit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it ships, also under the race detector
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	e := connectTo(t, workspace(t), func(in io.Reader, out io.Writer) error {
		server := exec.Command(program, "lsp", "--stdio")
		server.Stdin, server.Stdout, server.Stderr = in, out, os.Stderr
		return server.Run()
	})
	e.initialize(nil)
	e.open(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")

	e.replace(policyFile, "object.spec.replicas", "object.kind == '🚀' || object.spec.replcas")
	e.wantProblems(policyFile, typo)
	want := protocol.Range{Start: protocol.Position{Line: 16, Character: 43}, End: protocol.Position{Line: 16, Character: 50}}
	if got := e.diagnostics(policyFile)[0].Range; got != want {
		t.Errorf("the typo is underlined at %v, want %v", got, want)
	}
	e.replace(policyFile, "replcas", "replicas")
	e.wantProblems(policyFile)

	e.replace(policyFile, "<= 5", "<= 50")
	e.save(policyFile)
	e.wantProblems(testsFile, "test-failed:")
	e.wantProblems(policyFile, "test-failed:")
	e.wantLens(policyFile, "✗ 1 of 3 failed")

	e.replace(policyFile, "<= 50", "<= 5")
	e.save(policyFile)
	e.wantProblems(testsFile)
	e.wantProblems(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")

	e.call(protocol.MethodShutdown, nil, nil)
	e.notify(protocol.MethodExit, nil)
	check(t, <-e.exited)
}
