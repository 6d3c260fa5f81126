package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A draft is the file, or a copy of it in which the YAML is repaired.
type draft struct {
	*Query
	file *source.File
	// typed is the text with the placeholder, if there is one, and repaired is what the parser saw.
	typed, repaired patched
}

// draft reads the file as it is.
func (q *Query) draft() *draft { return q.repair(q.File, patched{text: q.File.Text}, -1) }

func (q *Query) repair(file *source.File, typed patched, expression int) *draft {
	d := &draft{Query: q, file: file, typed: typed, repaired: patched{text: file.Text}}
	if source.IsForeign(file) {
		return d // The reader of markers goes on after a fault.
	}
	if d.repaired = repairYAML(file, expression); d.isRepaired() {
		d.file = source.WithText(file, d.repaired.text)
	}
	return d
}

func (d *draft) isRepaired() bool { return len(d.repaired.edits) > 0 }

// back gives the place in the user's text of a span of the draft.
func (d *draft) back(span source.Span) source.Span { return d.typed.back(d.repaired.back(span)) }

// locate is back for a location, which may as well be in another file.
func (d *draft) locate(at source.Location) source.Location {
	if at.File != d.file {
		return at
	}
	return source.Location{File: d.File, Span: d.back(at.Span)}
}

// documents lists all that may hold CEL within a span of the draft: each reading of a template, and the objects inside tests.
// For a Go file, they are CRDs that have its markers.
func (d *draft) documents(within source.Span) []*source.Document {
	if source.IsForeign(d.file) {
		isWithin := func(m *marker.Marker) bool { return touch(m.Span, within) }
		return slices.Collect(generated.In(d.Workspace, d.file).Drafts(d.file, isWithin))
	}
	var docs []*source.Document
	for _, doc := range slices.Concat(d.file.Documents(), d.file.Alternatives()) {
		if !touch(doc.Span, within) {
			continue
		}
		docs = append(docs, doc)
		if d.formatOf(doc) == nil {
			continue
		}
		doc.Root.Walk(func(node *source.Node) bool {
			isObject := node != doc.Root && node.Get("apiVersion") != nil
			if isObject && touch(node.Extent(), within) {
				docs = append(docs, source.Embedded(node))
			}
			return !isObject
		})
	}
	return docs
}

func touch(a, b source.Span) bool { return a.Start <= b.End && b.Start <= a.End }

// whole is the span of all the draft.
func (d *draft) whole() source.Span { return source.Span{End: len(d.file.Text)} }

func (d *draft) formatOf(doc *source.Document) *suite.Format {
	return suite.FormatOf(d.Tests.Formats, doc)
}

// sites lists the expressions of a document, each with the text that the user wrote.
func (d *draft) sites(doc *source.Document) []*policy.Site {
	sites := slices.DeleteFunc(hosts.All.Sites(doc), func(site *policy.Site) bool { return site.Node.Doc.File != d.file })
	for _, edit := range d.repaired.edits {
		if isEmpty(edit.Span) {
			continue
		}
		for _, site := range sites {
			if at, ok := site.Node.OffsetOf(d.repaired.forward(edit.Span.Start)); ok && at < len(site.Text) && site.Text[at:at+1] == mask {
				site.Text = site.Text[:at] + d.typed.text[edit.Span.Start:edit.Span.End] + site.Text[at+1:]
			}
		}
	}
	return sites
}

// siteWhere finds the first site around an offset that is wanted, and gives all of its document's too.
func (d *draft) siteWhere(offset int, wanted func(*policy.Site) bool) (site *policy.Site, all []*policy.Site) {
	for _, doc := range d.documents(source.Span{Start: offset, End: offset}) {
		all := d.sites(doc)
		if i := slices.IndexFunc(all, wanted); i >= 0 {
			return all[i], all
		}
	}
	return nil, nil
}

// siteAt finds the site whose text holds an offset of the draft.
func (d *draft) siteAt(offset int) (site *policy.Site, all []*policy.Site) {
	return d.siteWhere(offset, func(site *policy.Site) bool {
		_, ok := site.Node.OffsetOf(offset)
		return ok
	})
}

// nodeAt finds the innermost YAML value at an offset of the draft, and reports whether the offset is in its key.
func (d *draft) nodeAt(offset int) (node *source.Node, inKey bool) {
	if source.IsForeign(d.file) {
		return nil, false
	}
	if doc := d.file.DocumentAt(offset); doc != nil {
		node = doc.Root.Innermost(offset)
	}
	// The first reading of a template has a blank in place of an else branch.
	for _, doc := range d.file.Alternatives() {
		if !isWrittenAt(node, offset) && doc.Span.Contains(offset) && isWrittenAt(doc.Root.Innermost(offset), offset) {
			node = doc.Root.Innermost(offset)
		}
	}
	return node, node != nil && node.Key != nil && node.Key.Span.Contains(offset)
}

// isWrittenAt reports whether a node's key, or the node as a scalar, is at an offset.
func isWrittenAt(node *source.Node, offset int) bool {
	return node != nil && (node.Key != nil && node.Key.Span.Contains(offset) || node.Kind == source.Scalar && node.Span.Contains(offset))
}

// itemOf gives the item of a list that a node is, or is in.
func itemOf(node *source.Node) *source.Node {
	for node.Parent != nil && node.Parent.Kind != source.Sequence {
		node = node.Parent
	}
	return node
}

// nameOf gives the scalar that names a policy's variable.
func nameOf(variable *policy.Site) *source.Node { return itemOf(variable.Node).Get("name") }
