package main

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestWatchRerunsWhatAChangeAffects(t *testing.T) {
	t.Chdir(scriptFolder(t))
	const header = "apiVersion: preadmit/v1\nkind: AdmissionTest\n"
	testenv.Write(t, "replicas.test.yaml", header+"cases: [{name: six, object: fixtures/web.yaml, expect: deny}]")

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	reader, writer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"test", "--watch"}, nil, writer, writer)
		writer.CloseWithError(io.EOF)
	}()
	lines := bufio.NewScanner(reader)
	// await reads rounds until one ends with the totals, and gives them all. A half-written file may cause an extra one.
	await := func(totals string) string {
		t.Helper()
		var text string
		for lines.Scan() {
			if text += lines.Text() + "\n"; strings.HasPrefix(lines.Text(), totals+" in all") {
				return text
			}
		}
		t.Fatalf("no round ended with %q:\n%s", totals, text)
		return ""
	}

	await("1 passed")
	testenv.Write(t, "sidecar.test.yaml", header+"cases: [{name: pod, object: fixtures/pod.yaml, expect: allow}]")
	if round := await("2 passed"); strings.Contains(round, "replicas.test.yaml") {
		t.Errorf("a new file ran another:\n%s", round)
	}
	testenv.Write(t, "replicas.yaml", strings.Replace(testenv.Read(t, "replicas.yaml"), "<= 5", "<= 50", 1))
	if round := await("1 passed, 1 failed"); strings.Contains(round, "sidecar.test.yaml") {
		t.Errorf("a policy ran a test that does not read it:\n%s", round)
	}
	stop()
	if _, err := io.Copy(io.Discard, reader); err != nil || <-status != exitClean {
		t.Errorf("it did not stop cleanly: %v", err)
	}
}
