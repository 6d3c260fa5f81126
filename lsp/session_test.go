package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

// session plays a restless user.
type session struct {
	*editor
	random *rand.Rand
	// originals are the texts that the user goes back to now and then, so that the files stay mostly valid.
	originals map[string]string
	names     []string
	steps     int
}

var (
	keystrokes = []string{
		"", "", "a", "0", " ", ".", "(", ")", "'", `"`, "!", "#", ":", "- ", "\n", "\r\n", "---\n", "🚀", "é", "{{", "&& ", "object.",
	}
	queries = []string{
		protocol.MethodTextDocumentCompletion, protocol.MethodTextDocumentHover, protocol.MethodTextDocumentSignatureHelp,
		protocol.MethodTextDocumentDefinition, protocol.MethodTextDocumentReferences, protocol.MethodTextDocumentDocumentHighlight,
		protocol.MethodTextDocumentPrepareRename, protocol.MethodTextDocumentRename, protocol.MethodTextDocumentDocumentSymbol,
		protocol.MethodWorkspaceSymbol, protocol.MethodTextDocumentSemanticTokensFull, protocol.MethodTextDocumentInlayHint,
		protocol.MethodTextDocumentCodeAction, protocol.MethodTextDocumentCodeLens, methodTests, methodRunTests, methodStatus,
	}
)

func pick[T any](s *session, from []T) T { return from[s.random.IntN(len(from))] }

// place returns an offset that a client could name: between characters, and not inside a CRLF.
func (s *session) place(name string, near int) int {
	m := newMapper(s.texts[name], utf8Encoding)
	return m.offset(protocol.Position{Line: m.position(near).Line, Character: uint32(near - m.starts[m.position(near).Line])})
}

func (s *session) step() {
	s.steps++
	name := pick(s, s.names)
	if _, open := s.texts[name]; !open {
		if s.random.IntN(3) > 0 {
			s.open(name)
		} else if s.random.IntN(2) == 0 {
			s.write(name, s.variant(name))
		} else if err := os.Remove(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
			check(s.t, err)
		}
		return
	}
	start := s.place(name, s.random.IntN(len(s.texts[name])+1))
	switch roll := s.random.IntN(100); {
	case roll < 30:
		s.splice(name, start, max(start, s.place(name, start+s.random.IntN(3))), pick(s, keystrokes))
	case roll < 50:
		s.splice(name, 0, len(s.texts[name]), s.variant(name))
	case roll < 62:
		s.save(name)
	case roll < 65:
		s.close(name)
	case roll < 66:
		s.configure(object{"kubernetesVersion": pick(s, analysis.KubernetesVersions()), "testOnSave": s.random.IntN(4) > 0})
	default:
		s.query(name, start)
	}
}

// variant is a valid text that no cache has seen, and that may fail the tests.
func (s *session) variant(name string) string {
	return strings.Replace(s.originals[name], "<= 5", fmt.Sprintf("<= %d + %d * 0", 2+s.random.IntN(6), s.steps), 1)
}

func (s *session) query(name string, offset int) {
	position := newMapper(s.texts[name], s.encoding).position(offset)
	params := s.doc(name)
	maps.Copy(params, object{
		"position": position, "range": protocol.Range{End: position}, "newName": "renamed", "query": "e", "coverage": true,
	})
	method := pick(s, queries)
	var refusal *jsonrpc2.Error
	err := s.try(method, params, nil)
	if mayRefuse := strings.HasSuffix(method, "ename"); err != nil &&
		(!mayRefuse || !errors.As(err, &refusal) || refusal.Code == jsonrpc2.InternalError) {
		s.t.Fatalf("step %d: %s at %v: %v\n%s", s.steps, method, position, err, s.texts[name])
	}
}

// agreeWithLint saves everything, and waits for the server to show what a fresh lint finds.
func (s *session) agreeWithLint() {
	s.t.Helper()
	s.configure(object{})
	for _, name := range slices.Sorted(maps.Keys(s.texts)) {
		s.save(name)
	}
	s.wantLint(s.names)
}

// wantLint waits for some files to show all that a fresh lint of the folder finds.
func (e *editor) wantLint(names []string) {
	e.t.Helper()
	// The caches of the analysis belong to the process, so only another one can tell what they should hold.
	self, err := os.Executable()
	check(e.t, err)
	fresh := exec.Command(self, string(e.encoding))
	fresh.Env, fresh.Stderr = append(os.Environ(), lintFolderVariable+"="+e.dir), os.Stderr
	output, err := fresh.Output()
	check(e.t, err)
	var want []string
	check(e.t, json.Unmarshal(output, &want))
	e.await(want, func() (got []string) {
		for _, name := range names {
			for _, d := range e.diagnostics(name) {
				got = append(got, withoutBlame(e.path(name), d.Range, d.Severity, fmt.Sprint(d.Code), fmt.Sprint(d.Message))...)
			}
		}
		slices.Sort(got)
		return got
	}, func(got []string) bool { return slices.Equal(got, want) })
}

// withoutBlame spells a diagnostic, less the rule that a failure is blamed on. The editor knows how a case last passed, and lint does not.
func withoutBlame(path string, at protocol.Range, severity protocol.DiagnosticSeverity, code, message string) []string {
	if code == "test-failed" {
		if message, _, _ = strings.Cut(message, "\n"); !strings.HasSuffix(path, ".test.yaml") {
			return nil
		}
	}
	return []string{fmt.Sprintln(path, at, severity, code, message)}
}

// lintFolderVariable makes the test binary lint a folder, in place of running tests.
const lintFolderVariable = "PREADMIT_TEST_LINT_FOLDER"

func TestMain(m *testing.M) {
	dir := os.Getenv(lintFolderVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	if err := printLint(dir, protocol.PositionEncodingKind(os.Args[1])); err != nil {
		log.Fatal(err)
	}
}

func printLint(dir string, encoding protocol.PositionEncodingKind) error {
	report, err := analysis.Open(analysis.Options{Roots: []string{dir}}).
		LintPaths(context.Background(), []string{dir}, analysis.LintOptions{})
	if err != nil {
		return err
	}
	var lines []string
	for _, d := range report.Findings {
		m := newMapper(d.Location.File.Text, encoding)
		at := protocol.Range{Start: m.position(d.Location.Span.Start), End: m.position(d.Location.Span.End)}
		lines = append(lines, withoutBlame(d.Location.File.Path, at, severities[d.Severity], string(d.Code), d.Message)...)
	}
	slices.Sort(lines)
	return json.NewEncoder(os.Stdout).Encode(lines)
}

func liveMegabytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// rewind goes back to the first step, with the same server.
func (s *session) rewind() {
	for _, name := range s.names {
		s.write(name, s.originals[name])
		s.close(name)
	}
	s.random, s.steps = rand.New(rand.NewPCG(8, 5)), 0
}

// The session is played twice. The first time fills the caches, which are keyed by content and would need
// several times as many edits to reach their bounds. What the heap gains the second time is therefore a leak.
func TestARandomSession(t *testing.T) {
	rounds, stepsPerRound := testenv.Rounds(2, 10), testenv.Rounds(100, 500)
	s := &session{editor: start(t)}
	s.originals = map[string]string{
		policyFile: s.text(policyFile), testsFile: s.text(testsFile), fixtureFile: s.text(fixtureFile),
		"crds/widget.yaml": widgetCRD, "widgets.yaml": widgetPolicy, ".preadmit.yaml": "rules: {unbound-policy: warning}\n",
	}
	s.names = slices.Sorted(maps.Keys(s.originals))

	var heap []float64
	for range 2 {
		s.rewind()
		for range rounds {
			for range stepsPerRound {
				s.step()
			}
			s.agreeWithLint()
			heap = append(heap, liveMegabytes())
		}
	}
	t.Logf("live heap after each round, in MB: %.1f", heap)
	// The slack is for the texts that an edit cancelled the first time, and not the second.
	const slack = 1.5
	if first, second := heap[rounds-1], slices.Min(heap[len(heap)-2:]); second > first+slack {
		t.Errorf("the heap grew from %.1f to %.1f MB on texts that it had seen", first, second)
	}
}
