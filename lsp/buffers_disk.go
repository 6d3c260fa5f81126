package lsp

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// Editors keep a buffer open when its file is removed, and some do not reload one that has changed. LSP does not
// say whether a buffer is modified, so the server compares each with the disk.

// A diskStatus says how the saved text of a buffer compares with its file.
type diskStatus int

const (
	// neverOnDisk is for a new file, and for edits that the editor has restored.
	neverOnDisk diskStatus = iota
	// justSaved is what the client says. The disk may hold something else: the user can type during a save.
	justSaved
	sameOnDisk
	changedOnDisk
	goneFromDisk
)

// isStale reports whether the disk has moved on from a buffer with no edits. The workspace then has the disk's version.
func (b buffer) isStale() bool {
	return (b.disk == changedOnDisk || b.disk == goneFromDisk) && b.text == b.saved
}

// A diskFile is what came of reading the file of a buffer.
type diskFile struct {
	file *analysis.File
	err  error
}

func readFromDisk(snapshot *analysis.Snapshot, path string) diskFile {
	file, err := snapshot.WithoutOverlay(path).File(path)
	return diskFile{file, err}
}

// holds overlooks what editors change as they load a file: a byte order mark, and line ends.
func (f diskFile) holds(text string) bool {
	plain := func(text string) string {
		return strings.TrimSuffix(strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n"), "\n")
	}
	return f.err == nil && (f.file.Text == text || plain(f.file.Text) == plain(text))
}

// comparedWith needs a file that was read after the buffer's last save.
func (b buffer) comparedWith(f diskFile) buffer {
	switch {
	case f.holds(b.text):
		b.saved, b.disk = b.text, sameOnDisk
	case f.holds(b.saved):
		b.disk = sameOnDisk
	case b.disk != neverOnDisk && errors.Is(f.err, fs.ErrNotExist):
		b.disk = goneFromDisk
	case b.disk != neverOnDisk && b.disk != justSaved:
		b.disk = changedOnDisk
	}
	return b
}

// noticeReloads counts a buffer as saved once the disk has its text. After a
// `git checkout` a client reloads its buffers, and sends that as an edit.
func (s *server) noticeReloads() {
	st := s.current()
	for path, open := range st.buffers {
		if open.text == open.saved && open.disk != neverOnDisk || !readFromDisk(st.snapshot, path).holds(open.text) {
			continue
		}
		s.update(func(st *state) {
			if now, ok := st.buffers[path]; ok && now.saved == open.saved && now.disk == open.disk {
				now.saved, now.disk = open.text, sameOnDisk
				st.setBuffer(path, now)
			}
		})
		if open.text != open.saved {
			s.afterSave()
		}
	}
}

// onScreen is the state for a request that takes positions or makes edits, which must fit the text that the editor has.
// A buffer whose file is gone is there only for the requests about itself.
func (st *state) onScreen(params []byte) *state {
	for path, open := range st.buffers {
		if open.isStale() && (open.disk != goneFromDisk || path == documentOf(params)) {
			next := *st
			next.snapshot = st.snapshot.WithOverlay(path, open.text)
			st = &next
		}
	}
	return st
}

// needsScreen reports whether a request is answered from onScreen. Lenses tell of the workspace, as diagnostics do.
func needsScreen(method string) bool {
	return strings.HasPrefix(method, "textDocument/") && method != protocol.MethodTextDocumentCodeLens ||
		method == protocol.MethodWorkspaceExecuteCommand
}

func documentOf(params []byte) string {
	var about struct {
		TextDocument selection `json:"textDocument"`
	}
	_ = json.Unmarshal(params, &about) // The handler reports bad params.
	return pathOf(about.TextDocument.URI)
}

// inBuffer finds a place of the disk's version in a stale buffer. One that is not there stays as it is, for the reload.
func (c *converter) inBuffer(at analysis.Location) analysis.Location {
	path := at.File.Path
	open := c.buffers[path]
	if !open.isStale() {
		return at
	}
	if c.staleFiles[path] == nil {
		c.staleFiles[path], _ = c.snapshot.WithOverlay(path, open.text).File(path) // It was not too large to be read from the disk.
	}
	if file := c.staleFiles[path]; file != nil {
		if moved, ok := file.Relocate(at); ok {
			return moved
		}
	}
	return at
}
