// Package diag defines what a check reports, and the codes that it may use.
package diag

import (
	"fmt"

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
	if len(fix.Edits) > 0 {
		d.Fixes = append(d.Fixes[:len(d.Fixes):len(d.Fixes)], fix)
	}
	return d
}

// WithRelated adds a related place, if there is one.
func (d Diagnostic) WithRelated(at source.Location, format string, args ...any) Diagnostic {
	if at.File != nil {
		d.Related = append(d.Related[:len(d.Related):len(d.Related)], Related{at, fmt.Sprintf(format, args...)})
	}
	return d
}
