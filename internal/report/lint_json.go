package report

import (
	"io"

	"github.com/preadmit/preadmit/analysis"
)

type jsonRange struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
}

type jsonRelated struct {
	jsonRange
	Message string `json:"message"`
}

type jsonEdit struct {
	jsonRange
	Text string `json:"text"`
}

type jsonFix struct {
	Title string     `json:"title"`
	Safe  bool       `json:"safe"`
	Edits []jsonEdit `json:"edits"`
}

type jsonDiagnostic struct {
	jsonRange
	Severity analysis.Severity `json:"severity"`
	Code     analysis.Code     `json:"code"`
	Message  string            `json:"message"`
	Related  []jsonRelated     `json:"related,omitempty"`
	Fixes    []jsonFix         `json:"fixes,omitempty"`
	Example  map[string]any    `json:"example,omitempty"`
}

func rangeOf(at analysis.Location) jsonRange {
	start, end := at.File.Position(at.Span.Start), at.File.Position(at.Span.End)
	return jsonRange{Path(at.File.Path), start.Line, start.Column, end.Line, end.Column}
}

// LintJSON writes lint's JSON report.
func LintJSON(out io.Writer, result *analysis.LintReport) error {
	entries := make([]jsonDiagnostic, len(result.Findings))
	for i, d := range result.Findings {
		entry := jsonDiagnostic{jsonRange: rangeOf(d.Location), Severity: d.Severity, Code: d.Code, Message: d.Message}
		for _, related := range d.Related {
			entry.Related = append(entry.Related, jsonRelated{rangeOf(related.Location), related.Message})
		}
		for _, fix := range d.Fixes {
			written := jsonFix{Title: fix.Title, Safe: fix.Safe}
			for _, change := range d.ChangesOf(fix) {
				for _, edit := range change.Edits {
					at := analysis.Location{File: change.File, Span: edit.Span}
					written.Edits = append(written.Edits, jsonEdit{rangeOf(at), edit.Text})
				}
			}
			entry.Fixes = append(entry.Fixes, written)
		}
		if d.Example != nil {
			entry.Example = d.Example.Fields
		}
		entries[i] = entry
	}
	return JSON(out, struct {
		Diagnostics []jsonDiagnostic `json:"diagnostics"`
		Baselined   int              `json:"baselined,omitempty"`
	}{entries, result.Baselined})
}
