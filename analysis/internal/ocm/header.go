package ocm

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// header names a work in a new test, with the CRDs of the manifests that have rules.
func header(doc *source.Document, catalog *schema.Catalog, relative func(path string) string) source.Ordered {
	var named any = relative(doc.File.Path)
	if slices.ContainsFunc(doc.File.Documents(), func(other *source.Document) bool { return other != doc && Host.KindOf(other) != nil }) {
		named = source.Ordered{{Key: "from", Value: named}, {Key: "name", Value: doc.Name}}
	}
	fields, work := source.Ordered{{Key: "work", Value: named}}, workOf(doc)
	var crds []any
	for _, m := range work.In(catalog).Manifests() {
		hasRules := slices.ContainsFunc(work.Entries(), func(entry Entry) bool { return entry.Matches(m) })
		if !hasRules || m.Resource == nil || m.Resource.Source == nil {
			continue
		}
		crd := m.Resource.Source.Written()
		isDelivered := crd.File == doc.File && doc.Span.Covers(crd.Span)
		if path := any(relative(crd.File.Path)); !isDelivered && !crd.Partial && !slices.Contains(crds, path) {
			crds = append(crds, path)
		}
	}
	if crds != nil {
		fields = append(fields, source.Field{Key: "cluster", Value: crds})
	}
	return fields
}
