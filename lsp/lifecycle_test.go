package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

func wantCode(t *testing.T, err error, want jsonrpc2.Code) {
	t.Helper()
	var coded *jsonrpc2.Error
	if !errors.As(err, &coded) || coded.Code != want {
		t.Fatalf("got the error %v, want code %d", err, want)
	}
}

// connectWith starts a server that has one more request, "extra".
func connectWith(t *testing.T, extra func(*server, context.Context, *state, *object) (any, error)) *editor {
	s := newServer("test")
	s.calls["extra"] = call(extra)
	return connectToServer(t, s)
}

func connectToServer(t *testing.T, s *server) *editor {
	return connectTo(t, workspace(t), func(in io.Reader, out io.Writer) error { return s.serve(context.Background(), in, out) })
}

func TestPhases(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.open(policyFile)
	wantCode(t, e.try(protocol.MethodTextDocumentCodeLens, e.doc(policyFile), nil), jsonrpc2.ServerNotInitialized)

	capabilities := e.initialize(nil)
	if !strings.Contains(string(capabilities.Experimental), methodRunTests) {
		t.Errorf("the custom requests are not announced: %s", capabilities.Experimental)
	}
	wantCode(t, e.try(protocol.MethodInitialize, object{"capabilities": object{}}, nil), jsonrpc2.InvalidRequest)
	wantCode(t, e.try(protocol.MethodTextDocumentFormatting, e.doc(policyFile), nil), jsonrpc2.MethodNotFound)

	e.call(protocol.MethodShutdown, nil, nil)
	wantCode(t, e.try(protocol.MethodTextDocumentCodeLens, e.doc(policyFile), nil), jsonrpc2.InvalidRequest)
	e.notify(protocol.MethodExit, nil)
	check(t, <-e.exited)
}

func TestExitBeforeShutdownFails(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.notify(protocol.MethodExit, nil)
	if err := <-e.exited; err == nil {
		t.Error("the server exited cleanly")
	}
}

func TestEndOfInputStopsAServerThatIsBusy(t *testing.T) {
	t.Parallel()
	busy, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	e := connectWith(t, func(*server, context.Context, *state, *object) (any, error) {
		close(busy)
		<-release
		return nil, nil
	})
	e.initialize(nil)
	go func() { _ = e.try("extra", nil, nil) }()
	<-busy
	check(t, e.raw.Close())
	check(t, <-e.exited)
}

func TestServerExitsWithItsClientProcess(t *testing.T) {
	t.Parallel()
	// This test's own binary stands in for the editor, and lives until its input ends.
	if os.Getenv("PREADMIT_TEST_AS_EDITOR") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	process := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	process.Env = append(os.Environ(), "PREADMIT_TEST_AS_EDITOR=1")
	input, err := process.StdinPipe()
	check(t, err)
	check(t, process.Start())

	e := connect(t, workspace(t))
	e.initialize(object{"processId": process.Process.Pid})
	check(t, input.Close())
	check(t, process.Wait())
	check(t, <-e.exited)
}

func TestAPanicCostsOneRequest(t *testing.T) {
	t.Parallel()
	e := connectWith(t, func(*server, context.Context, *state, *object) (any, error) { panic("on purpose") })
	e.initialize(nil)
	wantCode(t, e.try("extra", nil, nil), jsonrpc2.InternalError)
	e.wantMessage(protocol.MethodWindowLogMessage, "panic in extra: on purpose")
	e.wantLens(policyFile, "3 passed")
}

func TestARequestCanBeCancelledWhileOthersAreAnswered(t *testing.T) {
	t.Parallel()
	busy := make(chan struct{})
	e := connectWith(t, func(_ *server, ctx context.Context, _ *state, _ *object) (any, error) {
		close(busy)
		<-ctx.Done()
		return nil, ctx.Err()
	})
	e.initialize(nil)
	answered := make(chan error)
	go func() { answered <- e.try("extra", nil, nil) }()
	<-busy
	e.wantLens(policyFile, "3 passed")
	e.notify(protocol.MethodCancelRequest, object{"id": 2})
	wantCode(t, <-answered, protocol.CodeRequestCancelled)
}

func TestLongWorkShowsProgressThatCanBeCancelled(t *testing.T) {
	t.Parallel()
	e := connectWith(t, func(s *server, ctx context.Context, _ *state, _ *object) (any, error) {
		return nil, s.withProgress(ctx, nil, "Waiting", func(ctx context.Context, p *progress) error {
			p.set(1, 4)
			<-ctx.Done()
			return ctx.Err()
		})
	})
	e.initialize(object{"capabilities": object{"window": object{"workDoneProgress": true}}})
	answered := make(chan error)
	go func() { answered <- e.try("extra", nil, nil) }()
	e.wantMessage(protocol.MethodProgress, `"percentage":25`)
	for _, created := range e.got(protocol.MethodWindowWorkDoneProgressCreate) {
		e.notify(protocol.MethodWindowWorkDoneProgressCancel, protocol.LSPAny(created))
	}
	wantCode(t, <-answered, protocol.CodeRequestCancelled)
	e.wantMessage(protocol.MethodProgress, `"kind":"end"`)
}

func TestBadFramesAreSkipped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ body, want string }{
		"not JSON":  {"{oops", "not JSON-RPC"},
		"empty":     {"", "not JSON-RPC"},
		"a batch":   {"[]", "not JSON-RPC"},
		"too large": {strings.Repeat(" ", maxFrameBytes+1), "over the limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			e := start(t)
			_, err := fmt.Fprintf(e.raw, "Content-Length: %d\r\n\r\n%s", len(c.body), c.body)
			check(t, err)
			e.wantMessage(protocol.MethodWindowShowMessage, c.want)
			e.wantLens(policyFile, "cost")
		})
	}
}

func TestABadHeaderEndsTheServerWithItsCause(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"hello\n":                     `expected a Content-Length header, got "hello"`,
		"Content-Length: -1\r\n\r\n":  "gives no length",
		"Content-Length: 9\r\n\r\n{}": "unexpected EOF",
		strings.Repeat("x", 1<<20):    "a header line is longer than",
	} {
		err := Serve(context.Background(), strings.NewReader(input), io.Discard, "test")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadParamsLeaveTheServerAnswering(t *testing.T) {
	t.Parallel()
	e := start(t)
	e.open(policyFile)
	s := newServer("test")
	farAway := object{"line": 1 << 30, "character": 1 << 30}
	odd := []any{
		nil, object{}, []any{1}, object{"textDocument": 7}, object{"command": commandShowValues, "arguments": []any{7}},
		object{"textDocument": object{"uri": "https://example.com/a.yaml"}}, e.doc("missing.yaml"), e.doc(""),
		object{
			"textDocument": object{"uri": e.uri(policyFile)}, "position": farAway,
			"range": object{"start": farAway, "end": object{"line": 0, "character": 0}},
		},
	}
	for _, params := range odd {
		for method := range s.calls {
			if method != protocol.MethodShutdown {
				_ = e.try(method, params, nil)
			}
		}
	}
	for _, params := range odd {
		for method := range s.notifications {
			e.notify(method, params)
		}
	}
	wantCode(t, e.try(protocol.MethodTextDocumentCodeLens, object{"textDocument": 7}, nil), jsonrpc2.InvalidParams)
	wantCode(t, e.try(protocol.MethodWorkspaceExecuteCommand, object{"command": "other"}, nil), jsonrpc2.InvalidParams)
	e.open(policyFile)
	e.replace(policyFile, "spec.replicas", "spec.replcas")
	e.wantText("unknown-field: replcas", func() []string { return e.problems(policyFile) })
}
