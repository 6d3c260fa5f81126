package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// holdsHostDocument reports whether the file, as the user has it, has a document that is meant for a host.
func (d *draft) holdsHostDocument() bool {
	return slices.ContainsFunc(d.File.Documents(), func(doc *source.Document) bool { return header.MeantFor(hosts.All, doc) })
}

// startsObject reports whether a document that lacks part of its header stands among a host's, and so is likely one more.
func (d *draft) startsObject(doc *source.Document) bool {
	return (doc.APIVersion == "" || doc.Kind == "") && d.holdsHostDocument()
}

// headerValues offers the values of a document's `apiVersion` or `kind` that go with the other, among the kinds of the hosts.
func (d *draft) headerValues(node *source.Node) []Completion {
	if !d.holdsHostDocument() {
		return nil
	}
	var names []string
	for _, kind := range hosts.All.Kinds() {
		switch doc := node.Doc; {
		case kind.AnyName:
		case node.Name == "kind" && (doc.APIVersion == "" || doc.Group() == kind.Group):
			names = append(names, kind.Kind.Kind)
		case node.Name == "apiVersion" && (doc.Kind == "" || doc.Kind == kind.Kind.Kind):
			names = append(names, kind.Group+"/"+kind.Version)
		}
	}
	return values(names...)
}
