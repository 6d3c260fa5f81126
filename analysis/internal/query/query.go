// Package query answers an editor's questions about a place in a file:
// completion, hover, signatures, navigation, symbols, tokens and hints.
//
// It has no parser and no resolver of its own. Half-typed text is repaired, first
// as YAML and then as CEL, in a copy that the real parsers accept; what a name
// stands for is then asked of package flow. Every span in an answer is mapped
// back to the text that the user has.
package query

import (
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Query is a file, and what lies around it. The zero Query knows no file and must not be used.
type Query struct {
	File *source.File
	// World has the other documents, and Tests the files that a test can name.
	World *lookup.World
	Tests suite.Environment
	// Workspace has the Go code and the CRDs that give a marker its types.
	Workspace *workspace.View
	// Version is the minor version of the target cluster.
	Version int
	// Costs gives the estimates for the file's expressions. It is called only if they are shown.
	Costs func() []Cost
}

// Cost is the estimate for the expression at a path of the document around a span.
type Cost struct {
	Span            source.Span
	Path            string
	Estimate, Limit uint64
}
