package lsp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

const (
	policyFile  = "replicas.yaml"
	testsFile   = "replicas.test.yaml"
	fixtureFile = "web.yaml"

	// patience is how long a wrong answer may last. It is no measure of speed.
	patience = time.Minute
)

type object = map[string]any

// editor is a client that speaks JSON-RPC to a server, and keeps what an editor would.
type editor struct {
	t        testing.TB
	dir      string
	conn     jsonrpc2.Conn
	raw      io.WriteCloser
	exited   chan error
	encoding protocol.PositionEncodingKind
	texts    map[string]string
	version  int32

	mu        sync.Mutex
	published map[string]protocol.PublishDiagnosticsParams
	received  map[string][]string
	answers   object
}

// workspace returns a copy of testdata/workspace, under a name that a URI must escape.
func workspace(t testing.TB) string {
	dir := filepath.Join(t.TempDir(), "my café")
	check(t, os.CopyFS(dir, os.DirFS("testdata/workspace")))
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect starts a server in this process, and does not initialize it.
func connect(t testing.TB, dir string) *editor {
	return connectTo(t, dir, func(in io.Reader, out io.Writer) error {
		return Serve(context.Background(), in, out, "test")
	})
}

func connectTo(t testing.TB, dir string, serve func(io.Reader, io.Writer) error) *editor {
	serverIn, clientOut, err := os.Pipe()
	check(t, err)
	clientIn, serverOut, err := os.Pipe()
	check(t, err)
	e := &editor{
		t: t, dir: dir, raw: clientOut, exited: make(chan error, 1), texts: map[string]string{},
		published: map[string]protocol.PublishDiagnosticsParams{}, received: map[string][]string{}, answers: object{},
	}
	go func() {
		e.exited <- serve(serverIn, serverOut)
		close(e.exited)
		_, _ = serverIn.Close(), serverOut.Close()
	}()
	e.conn = jsonrpc2.NewConn(newStream(clientIn, clientOut, func(err error) { t.Error(err) }), jsonrpc2.WithCodec(codec{}))
	e.conn.Go(context.Background(), e.receive)
	t.Cleanup(func() {
		_ = clientOut.Close()
		<-e.exited
		<-e.conn.Done()
		_ = clientIn.Close()
		for _, line := range e.got(protocol.MethodWindowLogMessage) {
			if strings.Contains(line, "panic in") && !strings.Contains(line, "on purpose") {
				t.Error(line)
			}
		}
	})
	return e
}

// usualDocuments are the capabilities that nearly every editor has, and that a test has unless it names its own.
var usualDocuments = object{
	"codeAction":         object{"codeActionLiteralSupport": object{"codeActionKind": object{"valueSet": []string{}}}},
	"publishDiagnostics": object{"relatedInformation": true},
}

// start returns an editor with few capabilities, on a fresh workspace.
func start(t testing.TB) *editor {
	e := connect(t, workspace(t))
	e.initialize(nil)
	return e
}

// initialize opens the editor's folder, unless params say otherwise.
func (e *editor) initialize(params object) protocol.ServerCapabilities {
	all := object{
		"capabilities": object{"textDocument": usualDocuments}, "workspaceFolders": []object{{"uri": e.uri(""), "name": "w"}},
	}
	for key, value := range params {
		all[key] = value
	}
	var result protocol.InitializeResult
	e.call(protocol.MethodInitialize, all, &result)
	e.encoding = result.Capabilities.PositionEncoding
	e.notify(protocol.MethodInitialized, object{})
	return result.Capabilities
}

func (e *editor) receive(_ context.Context, request *jsonrpc2.Request) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	method := request.Method()
	if method != protocol.MethodTextDocumentPublishDiagnostics {
		e.received[method] = append(e.received[method], string(request.Params()))
		return e.answers[method], nil
	}
	var params protocol.PublishDiagnosticsParams
	err := protocol.Unmarshal(request.Params(), &params)
	e.published[params.URI.FsPath()] = params
	return nil, err
}

// got returns the params of each message of a method that the server has sent.
func (e *editor) got(method string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.received[method])
}

func (e *editor) answer(method string, result any) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answers[method] = result
}

func (e *editor) try(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := e.conn.Call(ctx, method, params, result)
	return err
}

func (e *editor) call(method string, params, result any) {
	e.t.Helper()
	if err := e.try(method, params, result); err != nil {
		e.t.Fatalf("%s: %v", method, err)
	}
}

func (e *editor) notify(method string, params any) {
	e.t.Helper()
	check(e.t, e.conn.Notify(context.Background(), method, params))
}

func (e *editor) configure(settings object) {
	e.notify(protocol.MethodWorkspaceDidChangeConfiguration, object{"settings": object{"preadmit": settings}})
}

func (e *editor) path(name string) string { return filepath.Join(e.dir, name) }
func (e *editor) uri(name string) uri.URI { return uri.File(e.path(name)) }
func (e *editor) doc(name string) object  { return object{"textDocument": object{"uri": e.uri(name)}} }

// text returns a file's buffer, or else what is on disk.
func (e *editor) text(name string) string {
	if text, open := e.texts[name]; open {
		return text
	}
	data, _ := os.ReadFile(e.path(name))
	return string(data)
}

func (e *editor) write(name, text string) {
	check(e.t, os.MkdirAll(filepath.Dir(e.path(name)), 0o755))
	check(e.t, os.WriteFile(e.path(name), []byte(text), 0o644))
}

func (e *editor) open(name string) {
	e.texts[name] = e.text(name)
	e.version++
	e.notify(protocol.MethodTextDocumentDidOpen, object{"textDocument": object{
		"uri": e.uri(name), "languageId": "yaml", "version": e.version, "text": e.texts[name],
	}})
}

func (e *editor) close(name string) {
	delete(e.texts, name)
	e.notify(protocol.MethodTextDocumentDidClose, e.doc(name))
}

func (e *editor) save(name string) {
	e.write(name, e.texts[name])
	e.notify(protocol.MethodTextDocumentDidSave, e.doc(name))
}

func (e *editor) splice(name string, start, end int, text string) {
	m := newMapper(e.texts[name], e.encoding)
	e.texts[name] = m.text[:start] + text + m.text[end:]
	e.version++
	e.notify(protocol.MethodTextDocumentDidChange, object{
		"textDocument":   object{"uri": e.uri(name), "version": e.version},
		"contentChanges": []object{{"range": protocol.Range{Start: m.position(start), End: m.position(end)}, "text": text}},
	})
}

func (e *editor) index(name, text string) int {
	e.t.Helper()
	offset := strings.Index(e.text(name), text)
	if offset < 0 {
		e.t.Fatalf("%s has no %q:\n%s", name, text, e.text(name))
	}
	return offset
}

func (e *editor) replace(name, old, text string) {
	e.t.Helper()
	start := e.index(name, old)
	e.splice(name, start, start+len(old), text)
}

// at returns the params of a request about the place where some text starts.
func (e *editor) at(name, text string) object {
	e.t.Helper()
	params, position := e.doc(name), newMapper(e.text(name), e.encoding).position(e.index(name, text))
	params["position"], params["range"] = position, protocol.Range{Start: position, End: position}
	return params
}

func (e *editor) apply(edit *protocol.WorkspaceEdit) {
	for target, edits := range edit.Changes {
		name := filepath.Base(target.FsPath())
		m := newMapper(e.texts[name], e.encoding)
		slices.SortStableFunc(edits, func(a, b protocol.TextEdit) int { return m.offset(a.Range.Start) - m.offset(b.Range.Start) })
		for _, edit := range slices.Backward(edits) {
			e.splice(name, m.offset(edit.Range.Start), m.offset(edit.Range.End), edit.NewText)
		}
	}
}

func (e *editor) textIn(name string, r protocol.Range) string {
	m := newMapper(e.text(name), e.encoding)
	return m.text[m.offset(r.Start):m.offset(r.End)]
}

func (e *editor) diagnostics(name string) []protocol.Diagnostic {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.published[e.path(name)].Diagnostics
}

// problems describes a file's errors and warnings by code and underlined text.
func (e *editor) problems(name string) (problems []string) {
	for _, d := range e.diagnostics(name) {
		if d.Severity <= protocol.DiagnosticSeverityWarning {
			problems = append(problems, fmt.Sprintf("%s: %s", d.Code, e.textIn(name, d.Range)))
		}
	}
	return problems
}

func (e *editor) lenses(name string) (lenses []protocol.CodeLens) {
	e.call(protocol.MethodTextDocumentCodeLens, e.doc(name), &lenses)
	return lenses
}

func (e *editor) lensTitles(name string) (titles []string) {
	for _, lens := range e.lenses(name) {
		titles = append(titles, lens.Command.Title)
	}
	return titles
}

// click runs the first lens whose title has the text.
func (e *editor) click(name, title string) {
	e.t.Helper()
	e.wantLens(name, title)
	for _, lens := range e.lenses(name) {
		if strings.Contains(lens.Command.Title, title) {
			e.call(protocol.MethodWorkspaceExecuteCommand,
				object{"command": lens.Command.Command, "arguments": lens.Command.Arguments}, nil)
			return
		}
	}
}

// await waits until get returns a list that is good, and fails with the last one otherwise.
func (e *editor) await(want any, get func() []string, good func([]string) bool) {
	e.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		got := get()
		if good(got) {
			return
		}
		if time.Now().After(deadline) {
			e.t.Fatalf("got %q, want %q; the log has %q", got, want, e.got(protocol.MethodWindowLogMessage))
		}
	}
}

func (e *editor) wantText(text string, get func() []string) {
	e.t.Helper()
	e.await(text, get, func(got []string) bool { return len(got) > 0 && strings.Contains(strings.Join(got, "\n"), text) })
}

// wantProblems waits for exactly these problems. One that ends in a colon matches any text.
func (e *editor) wantProblems(name string, want ...string) {
	e.t.Helper()
	e.await(want, func() []string { return e.problems(name) }, func(got []string) bool {
		return slices.EqualFunc(got, want, func(got, want string) bool {
			return got == want || strings.HasSuffix(want, ":") && strings.HasPrefix(got, want)
		})
	})
}

func (e *editor) wantLens(name, title string) {
	e.t.Helper()
	e.wantText(title, func() []string { return e.lensTitles(name) })
}

func (e *editor) wantMessage(method, text string) {
	e.t.Helper()
	e.wantText(text, func() []string { return e.got(method) })
}

// result returns the answer to a request as JSON.
func (e *editor) result(method string, params any) string {
	e.t.Helper()
	var result json.RawMessage
	e.call(method, params, &result)
	return string(result)
}
