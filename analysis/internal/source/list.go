package source

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
)

// A listHeader is the apiVersion and the kind of a document that has `items`.
type listHeader struct{ apiVersion, kind string }

func (l listHeader) isList() bool { return strings.HasSuffix(l.kind, "List") }

// flatten replaces a List by its items.
func (d *Document) flatten() []*Document {
	list, items := listHeader{d.APIVersion, d.Kind}, d.Root.Get("items")
	if !list.isList() || items == nil || items.Kind != Sequence {
		return []*Document{d}
	}
	docs := list.documents(items.Children)
	if twins, isRepeated := d.repeatedItems(d.Root); isRepeated && len(docs) > 0 {
		// Two Lists with no `---` between them read as the second. One of its items must carry the news.
		docs[0].Duplicates = append(docs[0].Duplicates, twins)
	}
	return docs
}

func (l listHeader) documents(items []*Node) []*Document {
	var docs []*Document
	for _, item := range items {
		doc := Embedded(item)
		if doc.Kind == "" && doc.APIVersion == "" && l.kind != "List" && item.Kind == Mapping {
			// The server leaves these out of a typed list's items.
			doc.APIVersion, doc.Kind = l.apiVersion, strings.TrimSuffix(l.kind, "List")
			doc.Value()["apiVersion"], doc.Value()["kind"] = doc.APIVersion, doc.Kind
		}
		docs = append(docs, doc.flatten()...)
	}
	return docs
}

// documentsOfPart is given the root of an item's text: the item in braces, or a list of it alone.
func (l listHeader) documentsOfPart(root *Node) []*Document {
	if root.Kind == Sequence {
		return l.documents(root.Children)
	}
	return l.documents([]*Node{root})
}

func (d *Document) repeatedItems(root *Node) (Duplicate, bool) {
	i := slices.IndexFunc(d.Duplicates, func(twins Duplicate) bool { return twins.Second.Parent == root && twins.Lost.Name == "items" })
	if i < 0 {
		return Duplicate{}, false
	}
	return d.Duplicates[i], true
}

const (
	cutOffBeforeKind = "the List ends here without its `kind`, which kubectl writes last, so the export is cut off: make it again"
	cutOffInBrackets = "the List ends here with its brackets still open, so the export is cut off: make it again"
)

// CutOff gives an error if the document is the beginning of a List as kubectl or the server writes it.
func (d *Document) CutOff() *Error {
	text := strings.TrimRight(d.File.Text[d.Span.Start:d.Span.End], " \t\r\n")
	var message, lastKey string
	for _, field := range d.Root.Fields() {
		lastKey = field.Name
	}
	switch {
	case d.APIVersion == "":
		return nil
	case d.Kind == "" && d.Root.Get("items") != nil && (lastKey == "items" || lastKey == "kind") && d.Root.Style != Flow:
		message = cutOffBeforeKind
	case d.Err != nil && strings.Contains(text, `"items"`) && isUnfinishedJSON(text):
		message = cutOffInBrackets
	default:
		return nil
	}
	return &Error{Location: Location{d.File, d.File.LineAround(d.Span.Start + len(text))}, Message: message}
}

func isUnfinishedJSON(text string) bool {
	return errors.Is(json.NewDecoder(strings.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}
