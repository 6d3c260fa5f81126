package lsp

import (
	"fmt"

	"go.lsp.dev/protocol"
)

func (st *state) setBuffer(path string, open buffer) {
	if st.buffers[path] = open; open.isStale() {
		st.snapshot = st.snapshot.WithoutOverlay(path)
	} else {
		st.snapshot = st.snapshot.WithOverlay(path, open.text)
	}
}

func (s *server) didOpen(params *protocol.DidOpenTextDocumentParams) error {
	document := params.TextDocument
	path := pathOf(document.URI)
	if path == "" {
		return nil
	}
	s.update(func(st *state) {
		st.setBuffer(path, buffer{uri: document.URI, version: document.Version, text: document.Text, saved: document.Text})
	})
	s.edited(path)
	s.diskJob.restart(0) // to learn whether the text is the disk's, before the file can go
	// A file outside the folders brings its tests along.
	s.testJob.again(settleDelay)
	s.probeJob.again(settleDelay)
	s.headJob.again(settleDelay)
	return nil
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) error {
	path := pathOf(params.TextDocument.URI)
	open, ok := s.current().buffers[path]
	if !ok {
		return fmt.Errorf("%s is not open", params.TextDocument.URI)
	}
	open.version = params.TextDocument.Version
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case *protocol.TextDocumentContentChangeWholeDocument:
			open.text = change.Text
		case *protocol.TextDocumentContentChangePartial:
			m := newMapper(open.text, s.client.encoding)
			start, end := m.offset(change.Range.Start), m.offset(change.Range.End)
			open.text = open.text[:min(start, end)] + change.Text + open.text[max(start, end):]
		}
	}
	st := s.update(func(st *state) {
		open.saved, open.disk = st.buffers[path].saved, st.buffers[path].disk // A job may have changed them meanwhile.
		st.setBuffer(path, open)
	})
	if s.edited(path); st.buffers[path].isStale() {
		s.afterSave() // The last edit was undone, so the disk counts again.
	}
	return nil
}

func (s *server) edited(path string) {
	s.published.expect(path)
	s.editedJob.restart(0)
	s.workspaceJob.restart(settleDelay)
}

func (s *server) didSave(params *protocol.DidSaveTextDocumentParams) error {
	path := pathOf(params.TextDocument.URI)
	s.update(func(st *state) {
		if open, ok := st.buffers[path]; ok {
			open.saved, open.disk = open.text, justSaved
			st.setBuffer(path, open)
		}
	})
	s.afterSave()
	s.reportChanges(path)
	return nil
}

func (s *server) afterSave() {
	s.testJob.restart(0)
	s.probeJob.restart(0)
	s.headJob.restart(settleDelay)
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) error {
	path := pathOf(params.TextDocument.URI)
	s.update(func(st *state) {
		delete(st.buffers, path)
		st.snapshot = st.snapshot.WithoutOverlay(path)
	})
	s.shownLenses.Delete(path)
	s.diskJob.restart(0)
	s.workspaceJob.restart(settleDelay)
	s.testJob.restart(settleDelay)
	s.probeJob.again(settleDelay)
	return nil
}
