package source

import (
	"cmp"
	"iter"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// Document is one YAML document, or one item of a List.
type Document struct {
	File *File
	Span Span
	// Root is nil if Err is set.
	Root *Node
	Err  *Error

	// APIVersion and Kind are known even for most broken documents.
	APIVersion, Kind string
	Name, Namespace  string

	// Partial marks a Helm template or a fragment: what is missing may exist.
	Partial bool
	// Duplicates holds each key whose value a later twin replaces.
	Duplicates []Duplicate
	// Previous is the document before this one in its file, or nil.
	Previous *Document
	// MadeOf is the document of which a controller makes this one, or nil.
	MadeOf *Document

	// Derived holds what other packages compute from the document alone.
	Derived cache.Memo

	reading *reading
	// whole is set for the view that a node from another file has of a composed document.
	whole *Document
	once  sync.Once
	value map[string]any
}

// Duplicate is a key that a map has twice. The second wins.
type Duplicate struct {
	First, Second *Node
	// Lost is the value of the first.
	Lost *Node
}

// Error says why a document cannot be read.
type Error struct {
	Location Location
	Message  string
	// OverLimit is set where the text may be sound, and is more than we take.
	OverLimit bool
}

func (e *Error) Error() string { return e.Location.String() + ": " + e.Message }

// Value is the document as kubectl would send it, or nil if it is no map. It is
// shared: callers must not change it.
func (d *Document) Value() map[string]any {
	if d.whole != nil {
		return d.whole.Value()
	}
	d.once.Do(func() { d.value, _ = d.Root.Value().(map[string]any) })
	return d.value
}

// Written is the document that the file has: this one, or the one that it is made of.
func (d *Document) Written() *Document { return cmp.Or(d.MadeOf, d) }

// Group is the API group in APIVersion.
func (d *Document) Group() string { return d.GroupKind().Group }

// NameNode is the scalar that gives Name, or nil.
func (d *Document) NameNode() *Node { return d.Root.At("metadata", "name") }

// GroupKind is the kind that the document's header names.
func (d *Document) GroupKind() kinds.Kind { return kinds.Of(d.APIVersion, d.Kind) }

// Templated reports whether the document holds a Helm action.
func (d *Document) Templated() bool {
	return d.reading.hasAction(d.Span, anyAction) || d.reading.insideBlock(d.Span)
}

// StandsAlone reports whether the text from the start of Root to the end of the document says all that it holds, wherever that stands.
func (d *Document) StandsAlone() bool {
	if d.Err != nil || d.Partial || d.reading.roots[d.Span].root != d.Root {
		return false
	}
	return d.Root.Style != Flow && lineStart(d.File.Text, d.Root.Span.Start) == d.Root.Span.Start
}

// Embedded presents a map inside another document as a document of its own,
// such as an inline object in a test file.
func Embedded(node *Node) *Document {
	doc := &Document{File: node.Doc.File, Span: node.Span, reading: node.Doc.reading}
	doc.Root = node.cloneInto(doc, nil)
	doc.Root.Key, doc.Root.Name, doc.Root.Index = nil, "", 0
	for _, twins := range node.Doc.Duplicates {
		if node.Span.Covers(twins.Second.Span) {
			doc.Duplicates = append(doc.Duplicates, twins)
		}
	}
	doc.identify()
	return doc
}

// AsPatch gives a copy of the document that is Partial.
func (d *Document) AsPatch() *Document {
	if d.Err != nil {
		return d
	}
	patch := Embedded(d.Root)
	patch.Span, patch.Partial = d.Span, true
	return patch
}

func (d *Document) identify() {
	d.APIVersion, d.Kind = d.Root.Get("apiVersion").Str(), d.Root.Get("kind").Str()
	d.Name, d.Namespace = d.Root.At("metadata", "name").Str(), d.Root.At("metadata", "namespace").Str()
	d.Partial = d.Templated() || d.readsAsFragment()
	if d.Root.Get("apiVersion").Templated() {
		d.APIVersion = likelyAPIVersion(d.Kind, d.APIVersion)
	}
}

// likelyAPIVersion stands in where a chart picks the version by the cluster's capabilities.
func likelyAPIVersion(kind, masked string) string {
	if group := kinds.Named(kind).Group; group != "" {
		return group + "/v1"
	}
	return masked
}

var headerLine = pattern.Lazy(`(?m)(?:^|[{,]\s*)["']?(apiVersion|kind)["']?\s*:[\s\xa0]*(?:[|>]-?\s+)?["']?([\w./-]+)`)

// identifyBroken finds out whose a document is without parsing it.
func (d *Document) identifyBroken() {
	text := d.reading.text[d.Span.Start:d.Span.End]
	for line := range lines(text) {
		if !isBlank(line) {
			text = strings.ReplaceAll("\n"+text, "\n"+line[:len(line)-len(strings.TrimLeft(line, " "))], "\n")
			break
		}
	}
	for _, match := range headerLine().FindAllStringSubmatch(text, -1) {
		field := &d.Kind
		if match[1] == "apiVersion" {
			field = &d.APIVersion
		}
		if *field == "" {
			*field = match[2]
		}
	}
	if IsPlaceholder(d.APIVersion) {
		d.APIVersion = likelyAPIVersion(d.Kind, d.APIVersion)
	}
	d.Partial = d.Templated()
}

// split finds the documents before any is parsed, since the parser gives up on
// the whole stream at its first error.
func split(text string) []Span {
	var spans []Span
	start, previous := 0, ""
	isJSON := strings.HasPrefix(text, "{")
	offset := 0
	for line := range lines(text) {
		if offset > start && startsDocument(line, isJSON && strings.HasSuffix(previous, "}")) {
			spans = append(spans, Span{start, offset})
			start = offset
		}
		if trimmed := strings.TrimSpace(line); isJSON && trimmed != "" {
			previous = trimmed
		}
		offset += len(line)
	}
	return append(spans, Span{start, len(text)})
}

// startsDocument reports whether a line is a separator, or opens the next object in a stream of JSON.
func startsDocument(line string, afterJSONObject bool) bool {
	return isSeparator(line) || afterJSONObject && line[0] == '{'
}

// lines is strings.Lines, with a lone carriage return as a line break too.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := lineEnd(text, 0)
			end += breakSize(text, end)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func isSeparator(line string) bool {
	return strings.HasPrefix(line, "---") && (len(line) == 3 || isSpace(line[3]))
}

// isBlank reports whether text has nothing but comments, directives and markers.
func isBlank(text string) bool {
	for line := range lines(text) {
		if isSeparator(line) {
			line = line[3:]
		}
		if line = strings.TrimSpace(line); line != "" && line != "..." && line[0] != '#' && line[0] != '%' {
			return false
		}
	}
	return true
}
