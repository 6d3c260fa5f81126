package lsp

import (
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/preadmit/preadmit/analysis"
)

// publisher remembers what the client has been told, so that nothing stale or repeated is sent.
type publisher struct {
	mu   sync.Mutex
	sent map[string]publication
	// awaited lists the edited files whose diagnostics are still to come, the latest first.
	awaited []string
}

type publication struct {
	serial uint64
	uri    uri.URI
	params string
	empty  bool
	// closed has the diagnostics if none of their places was in an open file, so that they are all that params depends on.
	closed []analysis.Diagnostic
}

func (p *publisher) expect(path string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forget(path)
	p.awaited = slices.Insert(p.awaited, 0, path)
	// A client moves its marks with each edit, so even the same set must be sent again.
	if last, ok := p.sent[path]; ok {
		last.params = ""
		p.sent[path] = last
	}
}

func (p *publisher) forget(path string) {
	p.awaited = slices.DeleteFunc(p.awaited, func(other string) bool { return other == path })
}

func (p *publisher) awaitedPaths() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.awaited)
}

func (p *publisher) sentPaths() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.sent))
}

// publish sends a file's diagnostics as of a state, less those in the baseline, unless the client has newer text or a newer answer.
func (s *server) publish(st *state, path string, found []analysis.Diagnostic) {
	found, _ = st.snapshot.ApplyBaseline(found)
	isClosed := !slices.ContainsFunc(found, st.touchesOpenFile)
	if isClosed && s.published.confirm(path, st.serial, found) {
		return
	}
	c := s.converter(st)
	params := &protocol.PublishDiagnosticsParams{URI: st.uriOf(path), Diagnostics: make([]protocol.Diagnostic, len(found))}
	for i, d := range found {
		params.Diagnostics[i] = c.diagnostic(d)
	}
	open, isOpen := st.buffers[path]
	if isOpen {
		params.Version = protocol.NewOptional(open.version)
	}

	p := &s.published
	p.mu.Lock()
	defer p.mu.Unlock()
	last, known := p.sent[path]
	if now := s.current().buffers[path]; now.version != open.version || now.text != open.text || st.serial < last.serial {
		return
	}
	p.forget(path)
	if len(found) == 0 && !isOpen && (!known || last.empty) {
		delete(p.sent, path)
		return
	}
	if known && !isOpen {
		params.URI = last.uri // a closed untitled buffer has no other
	}
	encoded := rawJSON(params)
	if string(encoded) != last.params {
		s.notify(protocol.MethodTextDocumentPublishDiagnostics, encoded)
	}
	sent := publication{serial: st.serial, uri: params.URI, params: string(encoded), empty: len(found) == 0}
	if isClosed {
		sent.closed = found
	}
	p.sent[path] = sent
}

func (st *state) touchesOpenFile(d analysis.Diagnostic) bool {
	isOpen := func(at analysis.Location) bool {
		return at.File != nil && st.buffers[at.File.Path].uri != ""
	}
	return isOpen(d.Location) || slices.ContainsFunc(d.Related, func(r analysis.Related) bool { return isOpen(r.Location) })
}

// confirm reports whether some diagnostics are those that a closed file has been sent. After an edit, most files' are.
func (p *publisher) confirm(path string, serial uint64, found []analysis.Diagnostic) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.sent[path]
	if last.closed == nil || last.params == "" || !slices.EqualFunc(last.closed, found, func(a, b analysis.Diagnostic) bool {
		return a.Code == b.Code && a.Severity == b.Severity && a.Location == b.Location && a.Message == b.Message &&
			slices.Equal(a.Related, b.Related)
	}) {
		return false
	}
	last.serial = max(last.serial, serial)
	p.sent[path] = last
	return true
}
