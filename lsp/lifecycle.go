package lsp

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

func (s *server) initialize(_ context.Context, _ *state, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.client = newClient(&params.Capabilities)
	first := &state{folders: initialFolders(params), settings: defaultSettings(), buffers: map[string]buffer{}, runs: testRuns{}}
	first.snapshot = analysis.Open(first.options())
	s.state.Store(first)

	s.firstSettings(params.InitializationOptions)
	// A client in a container names a process that cannot be seen from here.
	if pid := int(value(params.ProcessID)); pid > 0 && processExists(pid) {
		go s.exitWith(pid)
	}
	s.runJob(s.editedJob, "checking the edited files", s.diagnoseEdited)
	s.phase.Store(serving)
	return &protocol.InitializeResult{
		Capabilities: s.capabilities(),
		ServerInfo:   protocol.ServerInfo{Name: "preadmit", Version: protocol.NewOptional(s.version)},
	}, nil
}

//nolint:staticcheck // Clients with one folder still send only rootUri, and older ones rootPath.
func initialFolders(params *protocol.InitializeParams) []string {
	folders, _ := params.WorkspaceFolders.Get()
	rootPath, _ := params.RootPath.Get()
	switch rootURI := value(params.RootURI); {
	case len(folders) > 0:
	case rootURI != "":
		folders = []protocol.WorkspaceFolder{{URI: rootURI}}
	case filepath.IsAbs(rootPath):
		return []string{filepath.Clean(rootPath)}
	}
	return folderPaths(folders)
}

func folderPaths(folders []protocol.WorkspaceFolder) (paths []string) {
	for _, folder := range folders {
		if path := pathOf(folder.URI); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *server) capabilities() protocol.ServerCapabilities {
	yes := protocol.Boolean(true)
	// Only a client that knows of these options may be given them.
	var rename protocol.RenameProvider = yes
	if s.client.preparesRenames {
		rename = &protocol.RenameOptions{PrepareProvider: new(true)}
	}
	var actions protocol.CodeActionProvider = yes
	if s.client.actionLiterals {
		actions = &protocol.CodeActionOptions{
			CodeActionKinds: []protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindSource},
		}
	}
	return protocol.ServerCapabilities{
		PositionEncoding: s.client.encoding,
		TextDocumentSync: &protocol.TextDocumentSyncOptions{
			OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: yes,
		},
		CompletionProvider:        &protocol.CompletionOptions{TriggerCharacters: strings.Split(`.?{[/'"`, "")},
		HoverProvider:             yes,
		SignatureHelpProvider:     &protocol.SignatureHelpOptions{TriggerCharacters: []string{"(", ","}},
		DefinitionProvider:        yes,
		ReferencesProvider:        yes,
		DocumentHighlightProvider: yes,
		RenameProvider:            rename,
		DocumentSymbolProvider:    yes,
		WorkspaceSymbolProvider:   yes,
		SemanticTokensProvider:    &protocol.SemanticTokensOptions{Legend: tokenLegend(), Full: yes},
		InlayHintProvider:         yes,
		CodeActionProvider:        actions,
		CodeLensProvider:          &protocol.CodeLensOptions{},
		ExecuteCommandProvider:    protocol.ExecuteCommandOptions{Commands: commandNames()},
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: yes},
		},
		Experimental: rawJSON(map[string]customCapabilities{
			"preadmit": {Version: customVersion, Requests: []string{methodTests, methodRunTests, methodStatus}},
		}),
	}
}

// initialized starts the work that may send requests, which the client takes only from now on.
func (s *server) initialized(*protocol.InitializedParams) error {
	s.started.Do(func() {
		s.runJob(s.settingsJob, "reading the settings", s.pullSettings)
		s.runJob(s.workspaceJob, "checking the workspace", s.diagnoseWorkspace)
		s.runJob(s.testJob, "running the affected tests", s.runAffectedTests)
		s.runJob(s.probeJob, "probing the saved policies", s.probeSaved)
		s.runJob(s.headJob, "comparing with HEAD", s.compareWithHead)
		s.runJob(s.diskJob, "looking for changes on disk", s.pollDisk)
		s.watchSettings()
		s.watchDisk()
		s.workspaceJob.restart(settleDelay)
		s.testJob.restart(settleDelay)
		s.probeJob.restart(settleDelay)
	})
	return nil
}

func (s *server) didChangeWorkspaceFolders(params *protocol.DidChangeWorkspaceFoldersParams) error {
	removed := folderPaths(params.Event.Removed)
	s.changeOptions(func(st *state) {
		kept := slices.DeleteFunc(slices.Clone(st.folders), func(folder string) bool { return slices.Contains(removed, folder) })
		st.folders = append(kept, folderPaths(params.Event.Added)...)
	})
	return nil
}

func (s *server) shutdown(context.Context, *state, *struct{}) (any, error) {
	s.phase.Store(shutDown)
	s.stopJobs()
	return nil, nil
}

func (s *server) exit() { s.stop(errExit) }

// exitWith stops the server when its client dies but another process holds the pipe open.
func (s *server) exitWith(pid int) {
	for processExists(pid) {
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
	s.stop(io.EOF)
}
