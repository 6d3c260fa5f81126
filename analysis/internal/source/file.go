// Package source reads YAML the way kubectl does, and keeps the place of every
// value: down to each byte of a scalar, through quotes, escapes, folding and
// aliases. It knows nothing of CEL, and does no I/O.
package source

import (
	"cmp"
	"fmt"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// Span is a range of bytes in a file's text. End is exclusive.
type Span struct{ Start, End int }

// Contains reports whether a cursor at offset touches the span.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset <= s.End }

// Covers reports whether other lies wholly within the span.
func (s Span) Covers(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Location is a span in a file.
type Location struct {
	File *File
	Span Span
}

// String gives path:line:column.
func (l Location) String() string {
	if l.File == nil {
		return ""
	}
	at := l.File.Position(l.Span.Start)
	return fmt.Sprintf("%s:%d:%d", l.File.Path, at.Line, at.Column)
}

// Text is what the file holds at the location.
func (l Location) Text() string { return l.File.Text[l.Span.Start:l.Span.End] }

// Compare orders places by their files' paths, and then by where they start.
func (l Location) Compare(other Location) int {
	return cmp.Or(strings.Compare(l.File.Path, other.File.Path), l.Span.Start-other.Span.Start)
}

// Position counts lines and characters from 1.
type Position struct{ Line, Column int }

// File is one version of a file. It never changes, is parsed on first use, and
// is safe for concurrent use.
type File struct {
	Path string
	// Text is UTF-8 with no byte order mark, and keeps its line endings.
	Text string

	// before counts the lines that precede a part of a file, and the characters on its first line. list is set for an item.
	before Position
	list   *listHeader
	isPart bool
	// isVerbatim is set for a file that is known to be no Helm template, wherever it lies.
	isVerbatim bool

	lineStarts func() []int
	readings   func() []*reading
	// trees has those of each reading. Until the file is read they are an earlier version's, or nil.
	trees atomic.Pointer[[]trees]

	// These are nil for YAML.
	reader  func(*File) Foreign
	foreign func() Foreign
}

// NewFile wraps text that is already decoded.
func NewFile(path, text string) *File {
	f := &File{Path: path, Text: text}
	f.lineStarts = sync.OnceValue(func() []int { return lineStarts(text) })
	f.readings = sync.OnceValue(f.readAndKeep)
	return f
}

// Verbatim gives the file as a program reads it that renders no template.
func (f *File) Verbatim() *File {
	if !isChartTemplate(f) {
		return f
	}
	verbatim := NewFile(f.Path, f.Text)
	verbatim.isVerbatim = true
	return verbatim
}

// Documents lists the documents that hold something, with the items of a List
// in its place. A broken document has Err set, and hides no other.
func (f *File) Documents() []*Document { return f.readings()[0].docs }

// Alternatives lists the documents of a Helm template again, as they read in
// the else branches that Documents leaves out.
func (f *File) Alternatives() []*Document {
	var docs []*Document
	for _, reading := range f.readings()[1:] {
		docs = append(docs, reading.docs...)
	}
	return docs
}

// Gaps lists what neither Documents nor Alternatives has.
func (f *File) Gaps() []Gap { return f.readings()[0].blocks.gaps() }

// DocumentAt finds the document around an offset, or nil.
func (f *File) DocumentAt(offset int) *Document {
	var found *Document
	for _, doc := range f.Documents() {
		if doc.Span.Contains(offset) {
			found = doc
		}
	}
	return found
}

// Position converts an offset, which it first clamps to the text.
func (f *File) Position(offset int) Position {
	offset = min(max(offset, 0), len(f.Text))
	starts := f.lineStarts()
	line := sort.SearchInts(starts, offset+1)
	column := utf8.RuneCountInString(f.Text[starts[line-1]:offset]) + 1
	if line == 1 {
		column += f.before.Column
	}
	return Position{Line: f.before.Line + line, Column: column}
}

// IsPart reports whether the text is only a part of the file at Path.
func (f *File) IsPart() bool { return f.isPart }

// LineCount is one more than the number of line breaks.
func (f *File) LineCount() int { return f.before.Line + len(f.lineStarts()) }

// Line gives the span of a line, counted from 1, without its line break. A line
// past the end is the empty span there.
func (f *File) Line(number int) Span {
	starts := f.lineStarts()
	if number -= f.before.Line; number > len(starts) {
		return Span{len(f.Text), len(f.Text)}
	}
	return f.LineAround(starts[max(number, 1)-1])
}

// LineAround gives the span of the line that holds offset, without its line break.
func (f *File) LineAround(offset int) Span {
	return Span{lineStart(f.Text, offset), lineEnd(f.Text, offset)}
}

func lineStarts(text string) []int {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			starts = append(starts, i+1)
		}
	}
	return starts
}

func lineStart(text string, offset int) int {
	for offset > 0 && text[offset-1] != '\n' && text[offset-1] != '\r' {
		offset--
	}
	return offset
}

func lineEnd(text string, offset int) int {
	for offset < len(text) && text[offset] != '\n' && text[offset] != '\r' {
		offset++
	}
	return offset
}

// FirstLines keeps a location to three lines, which is enough to underline.
func (l Location) FirstLines() Location {
	l.Span.End = min(l.Span.End, l.File.Line(l.File.Position(l.Span.Start).Line+2).End)
	return l
}
