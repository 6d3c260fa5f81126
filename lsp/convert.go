package lsp

import (
	"fmt"
	"path/filepath"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

const byteOrderMark = "\ufeff"

// pathOf gives a document's path, or "" if it is of a scheme that we leave alone.
func pathOf(document uri.URI) string {
	parsed, err := uri.Parse(string(document))
	if parts := parsed.Components(); err == nil && parsed.IsFile() && strings.EqualFold(parts.Authority, "localhost") {
		parts.Authority = "" // Any other host is a share on the network.
		parsed, err = uri.From(parts)
	}
	switch {
	case err != nil:
		return ""
	case parsed.Scheme() == "untitled":
		// It lives alone in a folder that does not exist.
		return filepath.Join(string(filepath.Separator), "(untitled)", parsed.Path())
	case parsed.IsFile() && filepath.IsAbs(parsed.FsPath()):
		return filepath.Clean(parsed.FsPath())
	}
	return ""
}

func isGo(path string) bool { return filepath.Ext(path) == ".go" }

// uriOf spells an open file's URI as the client did.
func (st *state) uriOf(path string) uri.URI {
	if open, ok := st.buffers[path]; ok {
		return open.uri
	}
	return uri.File(path)
}

// A converter turns the places of analysis into the protocol's, for one goroutine.
type converter struct {
	*state
	client  *client
	mappers map[*analysis.File]*mapper
	// staleFiles has the text of stale buffers, by path.
	staleFiles map[string]*analysis.File
}

func (s *server) converter(st *state) *converter {
	return &converter{state: st, client: &s.client, mappers: map[*analysis.File]*mapper{}, staleFiles: map[string]*analysis.File{}}
}

// mapper maps the client's text, which may have a byte order mark that analysis has dropped.
func (c *converter) mapper(file *analysis.File) (m *mapper, shift int) {
	if m = c.mappers[file]; m == nil {
		text := file.Text
		if strings.HasPrefix(c.buffers[file.Path].text, byteOrderMark) {
			text = byteOrderMark + text
		}
		m = newMapper(text, c.client.encoding)
		c.mappers[file] = m
	}
	return m, len(m.text) - len(file.Text)
}

func (c *converter) offset(file *analysis.File, position protocol.Position) int {
	m, shift := c.mapper(file)
	return max(m.offset(position)-shift, 0)
}

func (c *converter) span(file *analysis.File, r protocol.Range) analysis.Span {
	start, end := c.offset(file, r.Start), c.offset(file, r.End)
	return analysis.Span{Start: min(start, end), End: max(start, end)}
}

func (c *converter) position(file *analysis.File, offset int) protocol.Position {
	m, shift := c.mapper(file)
	return m.position(offset + shift)
}

func (c *converter) rangeIn(file *analysis.File, span analysis.Span) protocol.Range {
	return protocol.Range{Start: c.position(file, span.Start), End: c.position(file, span.End)}
}

func (c *converter) rangeOf(at analysis.Location) protocol.Range {
	at = c.inBuffer(at)
	return c.rangeIn(at.File, at.Span)
}

func (c *converter) location(at analysis.Location) protocol.Location {
	return protocol.Location{URI: c.uriOf(at.File.Path), Range: c.rangeOf(at)}
}

// related leaves out the places that no editor can open, such as a rendered chart.
func (c *converter) related(links []analysis.Related) (converted []protocol.DiagnosticRelatedInformation) {
	for _, link := range links {
		if c.canOpen(link.Location) {
			converted = append(converted,
				protocol.DiagnosticRelatedInformation{Location: c.location(link.Location), Message: withColon(link.Message)})
		}
	}
	return converted
}

// withColon keeps a heading apart from the lines under it in clients that draw them all as one.
func withColon(message string) string {
	if heading, rest, found := strings.Cut(message, "\n"); found {
		return strings.TrimSuffix(heading, ":") + ":\n" + rest
	}
	return message
}

func (c *converter) canOpen(at analysis.Location) bool {
	if at.File == nil {
		return false
	}
	_, err := c.snapshot.File(at.File.Path)
	return err == nil
}

func (c *converter) edit(file *analysis.File, edits []analysis.Edit) *protocol.WorkspaceEdit {
	return c.editFiles([]analysis.FileEdits{{File: file, Edits: edits}})
}

func (c *converter) editFiles(changes []analysis.FileEdits) *protocol.WorkspaceEdit {
	byFile := map[uri.URI][]protocol.TextEdit{}
	for _, change := range changes {
		converted := make([]protocol.TextEdit, len(change.Edits))
		for i, edit := range change.Edits {
			converted[i] = protocol.TextEdit{Range: c.rangeIn(change.File, edit.Span), NewText: edit.Text}
		}
		byFile[c.uriOf(change.File.Path)] = converted
	}
	return &protocol.WorkspaceEdit{Changes: byFile}
}

var severities = map[analysis.Severity]protocol.DiagnosticSeverity{
	analysis.Error:   protocol.DiagnosticSeverityError,
	analysis.Warning: protocol.DiagnosticSeverityWarning,
	analysis.Info:    protocol.DiagnosticSeverityInformation,
	analysis.Hint:    protocol.DiagnosticSeverityHint,
}

func (c *converter) diagnostic(d analysis.Diagnostic) protocol.Diagnostic {
	converted := protocol.Diagnostic{
		Range:    c.rangeOf(d.Location),
		Severity: severities[d.Severity],
		Code:     protocol.String(d.Code),
		Source:   protocol.NewOptional("preadmit"),
		Message:  protocol.String(d.Message),
	}
	if c.client.relatedPlaces {
		converted.RelatedInformation = c.related(d.Related)
	} else {
		converted.Message = protocol.String(withRelated(d))
	}
	if c.client.diagnosticLinks {
		converted.CodeDescription = protocol.CodeDescription{Href: uri.URI(report.PageURL(d.Code))}
	}
	if strings.HasPrefix(string(d.Code), "unused-") && c.client.unnecessaryTag {
		converted.Tags = protocol.NewDiagnosticTags(protocol.DiagnosticTagUnnecessary)
	}
	return converted
}

// withRelated is the message for a client that takes no related information, which often has the cause.
func withRelated(d analysis.Diagnostic) string {
	message := d.Message
	for _, related := range d.Related {
		if file := related.Location.File; file != nil {
			message += fmt.Sprintf("\n%s:%d: %s", filepath.Base(file.Path), report.Line(related.Location), withColon(related.Message))
		}
	}
	return message
}

// file gives the text of a document that holds something of ours, or nil.
func (st *state) file(document uri.URI) *analysis.File {
	path := pathOf(document)
	if path == "" || !st.snapshot.Concerns(path) {
		return nil
	}
	file, _ := st.snapshot.File(path) // why it cannot be read is in its diagnostics
	return file
}
