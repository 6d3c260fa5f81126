package analysis

import "github.com/preadmit/preadmit/analysis/internal/query"

// Completion is one thing that can be written at the cursor.
type Completion = query.Completion

// Hover describes what is at the cursor.
type Hover = query.Hover

// SignatureHelp describes the call around the cursor.
type SignatureHelp = query.SignatureHelp

// Signature is one way to call a function or macro.
type Signature = query.Signature

// Link leads from a name to where it is defined.
type Link = query.Link

// Reference is one mention of a name.
type Reference = query.Reference

// Symbol is an entry of a file's outline.
type Symbol = query.Symbol

// Token is a piece of CEL to colour.
type Token = query.Token

// InlayHint is text to show at an offset, which is no part of the file.
type InlayHint = query.InlayHint

// NameKind says what a Completion, Symbol or Token stands for.
type NameKind = query.Kind

// The kinds that a Token can have.
const (
	KindVariable  = query.Variable
	KindParameter = query.Parameter
	KindField     = query.Field
	KindFunction  = query.Function
	KindMethod    = query.Method
	KindMacro     = query.Macro
	KindNamespace = query.Namespace
	KindType      = query.Type
	KindKeyword   = query.Keyword
	KindString    = query.String
	KindNumber    = query.Number
	KindOperator  = query.Operator
	KindComment   = query.Comment
)

// The kinds that only a Completion or a Symbol can have.
const (
	KindValue    = query.Value
	KindFile     = query.File
	KindFolder   = query.Folder
	KindDocument = query.Document
	KindRule     = query.Rule
	KindCase     = query.Case
)
