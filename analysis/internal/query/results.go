package query

import "github.com/preadmit/preadmit/analysis/internal/source"

// Kind says what a name stands for. Completions, symbols and tokens share it.
type Kind string

// The kinds of CEL source. A token has one of these.
const (
	Variable  Kind = "variable"  // object, request, variables.x
	Parameter Kind = "parameter" // a loop variable
	Field     Kind = "property"
	Function  Kind = "function"
	Method    Kind = "method"
	Macro     Kind = "macro"
	Namespace Kind = "namespace" // the `sets` of sets.contains
	Type      Kind = "type"
	Keyword   Kind = "keyword"
	String    Kind = "string"
	Number    Kind = "number"
	Operator  Kind = "operator"
	Comment   Kind = "comment"
)

// The kinds that only completions and symbols have.
const (
	Value    Kind = "value" // one of a fixed set: an enum value, a resource, an outcome
	File     Kind = "file"
	Folder   Kind = "folder"
	Document Kind = "document" // a policy, a binding, a CRD, a test file
	Rule     Kind = "rule"     // a validation, a mutation, a match condition
	Case     Kind = "case"     // a test case
)

// Completion is one thing that can be written at the cursor.
type Completion struct {
	Label string
	Kind  Kind
	// Detail is plain text of one line, such as a type. Doc is Markdown.
	Detail, Doc string
	// Edit writes the item, escaped for its YAML scalar. Its span is on one
	// line, holds the cursor, and covers the whole word that is there.
	Edit source.Edit
	// Snippet, if set, is Edit.Text with tab stops, in the TextMate syntax that editors share.
	Snippet string
	// Filter is what to match against the text from the start of Edit to the cursor.
	Filter     string
	Deprecated bool
}

// Hover describes what is at the cursor.
type Hover struct {
	Span     source.Span
	Markdown string
}

// SignatureHelp describes the call around the cursor.
type SignatureHelp struct {
	Signatures []Signature
	// Active indexes Signatures, and Argument that signature's Parameters.
	Active, Argument int
}

// Signature is one way to call a function or macro.
type Signature struct {
	// Label is plain text, and Doc is Markdown.
	Label, Doc string
	// Parameters are ranges of bytes in Label.
	Parameters []source.Span
}

// Link leads from a name to where it is defined.
type Link struct {
	Origin source.Span
	Target source.Location
}

// Reference is one mention of a name.
type Reference struct {
	Location    source.Location
	Declaration bool
}

// Symbol is an entry of a file's outline.
type Symbol struct {
	Name, Detail string
	Kind         Kind
	// Location is the name's, and lies within Span, the whole of what it names.
	Location source.Location
	Span     source.Span
	// Container is the name of the symbol that holds this one, if any.
	Container string
	Children  []Symbol
}

// Token is a piece of CEL to colour. It lies on one line.
type Token struct {
	Span source.Span
	Kind Kind
	// Declaration marks where a variable gets its name, and Builtin what the API server provides.
	Declaration, Builtin bool
}

// InlayHint is text to show at an offset, which is no part of the file.
type InlayHint struct {
	Offset int
	// Label is plain text, and Tooltip is Markdown.
	Label, Tooltip string
}
