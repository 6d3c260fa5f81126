package lsp

import (
	"context"
	"slices"
	"time"

	"go.lsp.dev/protocol"
)

const (
	pollInterval = time.Second
	// A client's watchers miss what is outside its folders, so polling only slows down.
	watchedPollInterval = 10 * time.Second
	// pollRest is the rest after each poll, as a multiple of the time that it took.
	pollRest = 50
)

func (s *server) watchDisk() {
	s.diskJob.restart(pollInterval)
	if !s.client.watchesFiles {
		return
	}
	watchers := &protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: []protocol.FileSystemWatcher{
		{GlobPattern: protocol.Pattern("**/*.{yaml,yml,json,tpl,go,mod}")},
		{GlobPattern: protocol.Pattern("**/.{gitignore,helmignore}")},
		// A folder that comes or goes is one event, under its own name.
		{GlobPattern: protocol.Pattern("**/*"), Kind: protocol.WatchKindCreate | protocol.WatchKindDelete},
	}}
	s.tell(protocol.MethodClientRegisterCapability, &protocol.RegistrationParams{Registrations: []protocol.Registration{
		{ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: rawJSON(watchers)},
	}})
}

func (s *server) didChangeWatchedFiles(params *protocol.DidChangeWatchedFilesParams) error {
	paths := make([]string, len(params.Changes))
	for i, change := range params.Changes {
		paths[i] = pathOf(change.URI)
	}
	s.reportChanges(paths...)
	return nil
}

// reportChanges has some paths read again, whatever their size and times say.
func (s *server) reportChanges(paths ...string) {
	for _, path := range paths {
		if path != "" {
			s.reported.Store(path, true)
		}
	}
	s.diskJob.restart(0)
}

func (s *server) takeReported() (paths []string) {
	for path := range s.reported.Range {
		s.reported.Delete(path)
		paths = append(paths, path.(string))
	}
	return paths
}

// pollDisk is the job that takes in changes on disk, and then asks for its own next run.
func (s *server) pollDisk(context.Context) error {
	interval, start := pollInterval, time.Now()
	if s.client.watchesFiles {
		interval = watchedPollInterval
	}
	defer func() { s.diskJob.again(max(interval, pollRest*time.Since(start))) }()
	s.refresh()
	return nil
}

// refresh takes in what has changed on disk. Edits go on meanwhile, and are laid over the result.
func (s *server) refresh() *state {
	s.refreshMu.Lock()
	defer s.refreshMu.Unlock()
	s.noticeReloads() // while the disk is still known as it was
	before := s.current()
	fresh := before.snapshot.Reread(s.takeReported()...)
	onDisk, isChanged := map[string]diskFile{}, fresh != before.snapshot
	for path, open := range before.buffers {
		onDisk[path] = readFromDisk(fresh, path)
		isChanged = isChanged || open.comparedWith(onDisk[path]) != open
	}
	if !isChanged {
		return s.current()
	}
	st := s.update(func(st *state) {
		for path := range before.buffers {
			if _, open := st.buffers[path]; !open {
				fresh = fresh.WithoutOverlay(path)
			}
		}
		if st.settings != before.settings || !slices.Equal(st.folders, before.folders) {
			fresh = fresh.WithOptions(st.options())
		}
		st.snapshot = fresh
		for path, open := range st.buffers {
			// One that was opened or saved meanwhile has asked for another refresh.
			if was, ok := before.buffers[path]; ok && was.saved == open.saved && was.disk == open.disk {
				open = open.comparedWith(onDisk[path])
			}
			st.setBuffer(path, open)
		}
	})
	s.workspaceJob.restart(0)
	s.testJob.again(0)
	s.probeJob.again(0)
	s.headJob.again(settleDelay)
	return st
}
