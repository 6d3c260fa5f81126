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
		// A folder that goes is one event, under its own name.
		{GlobPattern: protocol.Pattern("**/*"), Kind: protocol.WatchKindDelete},
	}}
	s.tell(protocol.MethodClientRegisterCapability, &protocol.RegistrationParams{Registrations: []protocol.Registration{
		{ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: rawJSON(watchers)},
	}})
}

func (s *server) didChangeWatchedFiles(*protocol.DidChangeWatchedFilesParams) error {
	s.diskJob.restart(0)
	return nil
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
	before := s.current()
	fresh := before.snapshot.Refresh()
	if fresh == before.snapshot {
		return s.current()
	}
	st := s.update(func(st *state) {
		for path := range before.buffers {
			if _, open := st.buffers[path]; !open {
				fresh = fresh.WithoutOverlay(path)
			}
		}
		for path, open := range st.buffers {
			fresh = fresh.WithOverlay(path, open.text)
		}
		if st.settings != before.settings || !slices.Equal(st.folders, before.folders) {
			fresh = fresh.WithOptions(st.options())
		}
		st.snapshot = fresh
	})
	s.workspaceJob.restart(0)
	s.testJob.again(0)
	s.probeJob.again(0)
	s.headJob.again(settleDelay)
	return st
}
