// Package marker reads the types of one Go file, and the comments on them that controller-gen makes a CRD of.
// It needs no Go toolchain, and looks at no other file.
//
// Each type is also a source.Document, so that a rule in a marker has the same source map as one in YAML.
package marker

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A File is what a Go file declares.
type File struct {
	Source *source.File
	// Err is set if the file does not parse. Of the rest only Rules is then known.
	Err     *source.Error
	Package string
	// IsGenerated is set if a program wrote the file. Its markers are then most often copies, which nothing reads.
	IsGenerated bool
	Imports     []Import
	// Markers are those on the package.
	Markers []*Marker
	Types   []*Decl
	// Marshalers name the types that have their own MarshalJSON or MarshalText.
	Marshalers []string
	// Rules has every marker that is meant as a rule, in order, whether controller-gen takes it or not.
	Rules []*Marker

	attached []*Marker
	docs     []*source.Document
	ignores  []source.Ignore
}

// An Import has no Name unless the file gives it one.
type Import struct{ Name, Path string }

// A Decl is a type, or a field of a struct.
type Decl struct {
	File *File
	// Name is the Go name, and Node a map that stands at it.
	Name    string
	Node    *source.Node
	Type    *Expr
	Markers []*Marker
	// Doc is the comment above it, less the markers.
	Doc     string
	IsAlias bool
	// Gated is set for a field that only some variants of a CRD have, and Varies where their keywords differ.
	Gated, Varies bool

	// These come from a field's tag. JSON is "" for one that is inline.
	JSON                string
	OmitEmpty, OmitZero bool

	start int // of the declaration itself, after its comments
}

// Has reports whether some marker on the declaration sets a keyword.
func (d *Decl) Has(keyword string) bool { return d.Last(keyword) != nil }

// Last finds the marker on the declaration that has the last word on a keyword, or gives nil.
func (d *Decl) Last(keyword string) *Marker {
	for _, m := range slices.Backward(d.Markers) {
		if m.Keyword == keyword {
			return m
		}
	}
	return nil
}

// An Expr is a type as it is written, less its pointers.
type Expr struct {
	Form Form
	// Package is the name before the dot, if there is one.
	Package, Name string
	Elem          *Expr
	Fields        []*Decl
}

// IsBytes reports whether a type is the one slice that is a string in JSON.
func (e *Expr) IsBytes() bool {
	return e.Form == Slice && e.Elem.Package == "" && (e.Elem.Name == "byte" || e.Elem.Name == "uint8")
}

// A Form is a way to write a type.
type Form int

// The forms.
const (
	Unsupported Form = iota
	Named
	Slice
	Map
	Struct
)

// NewFile wraps the text of a Go file, which is parsed on first use.
func NewFile(path, text string) *source.File { return source.NewForeignFile(path, text, read) }

// Of gives what a file declares, or nil if it is not Go.
func Of(file *source.File) *File {
	read, _ := source.ForeignOf(file).(*File)
	return read
}

// Documents has one for each type.
func (f *File) Documents() []*source.Document { return f.docs }

// Ignores lists the ignore comments.
func (f *File) Ignores() []source.Ignore { return f.ignores }

// TypeAt finds the type that has an offset in it or in its comments, or gives nil.
func (f *File) TypeAt(offset int) *Decl {
	if i := slices.IndexFunc(f.docs, func(doc *source.Document) bool { return doc.Span.Contains(offset) }); i >= 0 {
		return f.Types[i]
	}
	return nil
}

// MarkerAt finds the marker of a type or a field that is at an offset, or gives nil.
func (f *File) MarkerAt(offset int) *Marker {
	if i := slices.IndexFunc(f.attached, func(m *Marker) bool { return m.Span.Contains(offset) }); i >= 0 {
		return f.attached[i]
	}
	return nil
}
