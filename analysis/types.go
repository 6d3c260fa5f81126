package analysis

import (
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// File is one version of a file's text. Its Path, Text, Position, Line and LineCount are
// part of this API; the methods that lead to its parsed documents are not.
type File = source.File

// Span is a range of bytes in a File's text.
type Span = source.Span

// Location is a Span in a File.
type Location = source.Location

// Position counts lines and characters from 1.
type Position = source.Position

// Edit replaces a Span.
type Edit = source.Edit

// FileEdits are some edits to one file.
type FileEdits = source.Change

// Diagnostic is one finding.
type Diagnostic = diag.Diagnostic

// Related is another place that explains a Diagnostic.
type Related = diag.Related

// Fix is a repair for a Diagnostic.
type Fix = diag.Fix

// Code names a kind of Diagnostic, such as "unknown-field".
type Code = diag.Code

// Severity is one of the four constants below.
type Severity = diag.Severity

// An error is certainly a mistake. A warning is what some real request will trip over.
const (
	Error   = diag.Error
	Warning = diag.Warning
	Info    = diag.Info
	Hint    = diag.Hint
)

// Apply gives the text after edits that do not overlap.
func Apply(text string, edits []Edit) string { return source.Apply(text, edits) }

// Decode turns bytes into text as a file's are: UTF-8, or what a byte order mark names.
func Decode(data []byte) (string, error) { return source.Decode(data) }

// Encode turns text back into bytes, in the encoding of the bytes that it came from.
func Encode(text string, original []byte) ([]byte, error) { return source.Encode(text, original) }

// WithoutSecrets gives a file's text with a `*` for each byte of a Secret's values, so that every Span still holds.
func WithoutSecrets(file *File) string { return source.WithoutSecrets(file) }
