// Package baseline recognises a finding again after its file has changed, and keeps lists of findings.
package baseline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Key identifies a finding. It has no line, list index or message, since those change while the finding stays.
// Users' baselines and code-scanning services store it, so what goes into it must not change.
type Key struct {
	File     string `json:"file"`
	Document string `json:"document,omitempty"`
	Field    string `json:"field,omitempty"`
	Code     string `json:"code"`
	Text     string `json:"text,omitempty"`
}

// Entry is one finding.
type Entry struct {
	Key
	// Context is a digest of the whole value, and of the names of the list items above it.
	// It only tells which of several findings with one Key is the old one.
	Context string `json:"context,omitempty"`
}

// EntryOf describes a diagnostic, with its path relative to dir.
func EntryOf(d diag.Diagnostic, dir string) Entry {
	path, err := filepath.Rel(dir, d.Location.File.Path)
	if err != nil {
		path = d.Location.File.Path
	}
	entry := Entry{Key: Key{File: filepath.ToSlash(path), Code: string(d.Code)}}
	doc, node := source.Enclosing(d.Location)
	if node == nil {
		return entry
	}
	var fields []string
	context := []string{Value(node)}
	for n := node; n.Parent != nil; n = n.Parent {
		if n.Parent.Kind == source.Mapping {
			fields = append(fields, n.Name)
		} else {
			context = append(context, Value(n.Get("name")))
		}
	}
	slices.Reverse(fields)
	entry.Document, entry.Field = DocumentName(doc), strings.Join(fields, ".")
	// An embedded Secret's values stay out of a file that is committed, and of what is uploaded.
	if last := fields[max(len(fields)-2, 0):]; !slices.Contains(last, "data") && !slices.Contains(last, "stringData") {
		entry.Text, entry.Context = markedText(node, d.Location), digest(context...)[:8]
	}
	return entry
}

// DocumentName is a document's kind, namespace and name.
func DocumentName(doc *source.Document) string {
	name := Value(doc.NameNode())
	if namespace := Value(doc.Root.At("metadata", "namespace")); namespace != "" {
		name = namespace + "/" + name
	}
	return strings.TrimSpace(doc.Kind + " " + name)
}

// Value is a scalar's text, however it is quoted or folded.
func Value(node *source.Node) string {
	if node != nil && source.IsPlaceholder(node.Text) {
		return oneLine(node.Location().Text())
	}
	return oneLine(node.Str())
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// markedText takes in the selections before a marked field, so that `a.name` and `b.name` differ.
func markedText(node *source.Node, at source.Location) string {
	const longest = 120
	text := Value(node)
	start, startsInside := node.OffsetOf(at.Span.Start)
	if end, endsInside := node.OffsetOf(at.Span.End); startsInside && endsInside && start <= end {
		start = len(strings.TrimRightFunc(node.Text[:start], func(r rune) bool {
			return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_.?", r)
		}))
		if text = oneLine(node.Text[start:end]); source.IsPlaceholder(text) {
			text = oneLine(at.Text())
		}
	}
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// Digest is a short, fixed-length stand-in for the key.
func (k Key) Digest() string { return digest(k.File, k.Document, k.Field, k.Code, k.Text)[:32] }

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func compare(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Document, b.Document), cmp.Compare(a.Field, b.Field),
		cmp.Compare(a.Code, b.Code), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Context, b.Context))
}
