// Package lsp is the language server: the lifecycle, the capabilities, and the
// conversion between the protocol and package analysis. It knows no CEL and no
// Kubernetes. docs/protocol.md describes what it adds to LSP.
package lsp

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// clientTimeout bounds the wait for the client's answer to a request of ours.
const clientTimeout = 30 * time.Second

// The phases of a server's life.
const (
	starting int32 = iota
	serving
	shutDown
)

type server struct {
	version string
	conn    jsonrpc2.Conn
	// ctx ends when the server stops, and stop gives the reason.
	ctx     context.Context
	stop    context.CancelCauseFunc
	phase   atomic.Int32
	started sync.Once

	calls, notifications map[string]handler
	// cancels holds the context.CancelFunc of each request id and progress token.
	cancels       sync.Map
	progressCount atomic.Int64

	// client is set by initialize, before any other goroutine reads it.
	client client

	refreshMu, stateMu sync.Mutex
	state              atomic.Pointer[state]

	// reported has the paths that the client has said are changed, since the last refresh.
	reported  sync.Map
	given     givenSettings
	published publisher
	announced announcements
	// shownLenses holds the titles that the client last got for each open file.
	shownLenses sync.Map
	shownGap    gapCursor
	// listings holds the last answer of testListings, by path.
	listings atomic.Pointer[testRuns]

	editedJob, workspaceJob, testJob, probeJob, headJob, diskJob, settingsJob *job
	// scratchFolder makes one for the files that are only shown. It goes when the server stops.
	scratchFolder func() (string, error)

	// jobsCtx ends at shutdown, after which the client wants to hear nothing.
	jobsCtx  context.Context
	stopJobs context.CancelFunc
}

// ErrNoShutdown is what Serve returns when the client sends exit with no shutdown before it.
var ErrNoShutdown = errors.New("the client sent exit before shutdown")

var errExit = errors.New("the client asked the server to exit")

// Serve runs a language server until its client exits or closes the input.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string) error {
	return newServer(version).serve(ctx, in, out)
}

func newServer(version string) *server {
	return &server{
		version:   version,
		published: publisher{sent: map[string]publication{}},
		announced: announcements{seed: maphash.MakeSeed()},
		editedJob: newJob(), workspaceJob: newJob(), testJob: newJob(), probeJob: newJob(),
		headJob: newJob(), diskJob: newJob(), settingsJob: newJob(),
		notifications: map[string]handler{
			protocol.MethodInitialized:                        notification((*server).initialized),
			protocol.MethodCancelRequest:                      notification((*server).cancelRequest),
			protocol.MethodWindowWorkDoneProgressCancel:       notification((*server).cancelProgress),
			protocol.MethodTextDocumentDidOpen:                notification((*server).didOpen),
			protocol.MethodTextDocumentDidChange:              notification((*server).didChange),
			protocol.MethodTextDocumentDidSave:                notification((*server).didSave),
			protocol.MethodTextDocumentDidClose:               notification((*server).didClose),
			protocol.MethodWorkspaceDidChangeConfiguration:    notification((*server).didChangeConfiguration),
			protocol.MethodWorkspaceDidChangeWatchedFiles:     notification((*server).didChangeWatchedFiles),
			protocol.MethodWorkspaceDidChangeWorkspaceFolders: notification((*server).didChangeWorkspaceFolders),
		},
		calls: map[string]handler{
			protocol.MethodInitialize:                     call((*server).initialize),
			protocol.MethodShutdown:                       call((*server).shutdown),
			protocol.MethodTextDocumentCodeAction:         call((*server).codeActions),
			protocol.MethodTextDocumentCodeLens:           call((*server).codeLenses),
			protocol.MethodWorkspaceExecuteCommand:        call((*server).executeCommand),
			protocol.MethodTextDocumentCompletion:         call((*server).complete),
			protocol.MethodTextDocumentHover:              call((*server).hover),
			protocol.MethodTextDocumentSignatureHelp:      call((*server).signatureHelp),
			protocol.MethodTextDocumentDefinition:         call((*server).definition),
			protocol.MethodTextDocumentReferences:         call((*server).references),
			protocol.MethodTextDocumentDocumentHighlight:  call((*server).highlights),
			protocol.MethodTextDocumentPrepareRename:      call((*server).prepareRename),
			protocol.MethodTextDocumentRename:             call((*server).rename),
			protocol.MethodTextDocumentDocumentSymbol:     call((*server).documentSymbols),
			protocol.MethodWorkspaceSymbol:                call((*server).workspaceSymbols),
			protocol.MethodTextDocumentSemanticTokensFull: call((*server).semanticTokens),
			protocol.MethodTextDocumentInlayHint:          call((*server).inlayHints),
			methodTests:                                   call((*server).listTests),
			methodRunTests:                                call((*server).runTests),
			methodStatus:                                  call((*server).status),
		},
	}
}

func (s *server) serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.jobsCtx, s.stopJobs = context.WithCancel(s.ctx)
	defer s.stop(nil)
	var scratch atomic.Value
	s.scratchFolder = sync.OnceValues(func() (string, error) {
		folder, err := os.MkdirTemp("", "preadmit-")
		scratch.Store(folder)
		return folder, err
	})
	defer func() {
		if folder, made := scratch.Load().(string); made {
			_ = os.RemoveAll(folder) // The system clears what is left.
		}
	}()

	// The end of the input stops the server at once, where the connection would wait for requests in hand.
	s.conn = jsonrpc2.NewConn(stoppingStream{newStream(in, out, s.refusedFrame), s.stop}, jsonrpc2.WithCodec(codec{}))
	s.conn.Go(s.ctx, s.handle)
	<-s.ctx.Done()

	switch cause := context.Cause(s.ctx); {
	case errors.Is(cause, errExit) && s.phase.Load() != shutDown:
		return ErrNoShutdown
	case errors.Is(cause, errExit), errors.Is(cause, io.EOF), ctx.Err() != nil:
		return nil
	default:
		return cause
	}
}

func (s *server) refusedFrame(err error) {
	s.show(protocol.MessageTypeError, "preadmit ignored a message from the editor: %v", err)
}

// stoppingStream stops the server when it can read no further.
type stoppingStream struct {
	jsonrpc2.Stream
	stop context.CancelCauseFunc
}

func (s stoppingStream) Read(ctx context.Context) (jsonrpc2.Message, int64, error) {
	message, size, err := s.Stream.Read(ctx)
	if err != nil {
		s.stop(err)
	}
	return message, size, err
}

// runJob serves a job in the background. A failure is logged, and costs that run alone.
func (s *server) runJob(j *job, name string, work func(context.Context) error) {
	go j.serve(s.jobsCtx, func(ctx context.Context) {
		if err := s.guard(name, func() error { return work(ctx) }); err != nil && !errors.Is(err, context.Canceled) {
			s.log("%s: %v", name, err)
		}
	})
}
