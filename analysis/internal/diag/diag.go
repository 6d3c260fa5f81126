// Package diag defines what a check reports, and the codes that it may use.
package diag

import (
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Severity says how sure and how grave a finding is.
type Severity string

// An error is certainly a mistake. A warning is what some real request will trip over.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
	Hint    Severity = "hint"
)

// Rank is higher for a graver severity.
func (s Severity) Rank() int { return slices.Index([]Severity{Hint, Info, Warning, Error}, s) }

// Diagnostic is one finding.
type Diagnostic struct {
	Code     Code
	Severity Severity
	Location source.Location
	Message  string
	Related  []Related
	Fixes    []Fix
}

// Related is another place that explains a diagnostic.
type Related struct {
	Location source.Location
	Message  string
}

// Fix is a repair, as edits to the diagnostic's file.
type Fix struct {
	Title string
	Edits []source.Edit
	// Safe marks a repair that needs no choice, which `lint --fix` applies.
	Safe bool
	// Elsewhere has the edits to other files: the marker that bounds a rule's cost may belong on a type in another.
	Elsewhere []source.Change
}

// New makes a diagnostic at its code's default severity.
func New(code Code, at source.Location, format string, args ...any) Diagnostic {
	return Diagnostic{Code: code, Severity: code.Default(), Location: at, Message: fmt.Sprintf(format, args...)}
}

// As gives the diagnostic at another severity.
func (d Diagnostic) As(severity Severity) Diagnostic {
	d.Severity = severity
	return d
}

// WithFix adds a repair, unless it has no edits.
func (d Diagnostic) WithFix(fix Fix) Diagnostic {
	if len(fix.Edits)+len(fix.Elsewhere) > 0 {
		d.Fixes = append(d.Fixes[:len(d.Fixes):len(d.Fixes)], fix)
	}
	return d
}

// WithChanges adds a repair that may touch several files. There is none if a part of it cannot be made, or if
// a finding in a Go file would be fixed in what is generated from that.
func (d Diagnostic) WithChanges(title string, changes ...source.Change) Diagnostic {
	fix := Fix{Title: title}
	for _, change := range changes {
		i := slices.IndexFunc(fix.Elsewhere, func(other source.Change) bool { return other.File == change.File })
		switch {
		case len(change.Edits) == 0 || source.IsForeign(change.File) != source.IsForeign(d.Location.File):
			return d
		case change.File.Path == d.Location.File.Path:
			fix.Edits = append(fix.Edits, change.Edits...)
		case i >= 0:
			fix.Elsewhere[i].Edits = slices.Concat(fix.Elsewhere[i].Edits, change.Edits)
		default:
			fix.Elsewhere = append(fix.Elsewhere, change)
		}
	}
	return d.WithFix(fix)
}

// ChangesOf lists the edits of one of the diagnostic's fixes by their files.
func (d Diagnostic) ChangesOf(fix Fix) []source.Change {
	if len(fix.Edits) == 0 {
		return fix.Elsewhere
	}
	return append([]source.Change{{File: d.Location.File, Edits: fix.Edits}}, fix.Elsewhere...)
}

// WithRelated adds a related place, if there is one.
func (d Diagnostic) WithRelated(at source.Location, format string, args ...any) Diagnostic {
	if at.File != nil {
		d.Related = append(d.Related[:len(d.Related):len(d.Related)], Related{at, fmt.Sprintf(format, args...)})
	}
	return d
}
