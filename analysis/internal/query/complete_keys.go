package query

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// keys offers the keys that a map does not have yet.
func (d *draft) keys(mapping *source.Node) []Completion {
	items := slices.Concat(d.keysOfType(mapping.Doc, d.objectType(mapping)), keysOfShape(mapping, d.shapeOf(mapping)))
	if mapping.Name == "expect" && d.shapeOf(mapping) != nil {
		items = append(items, values(d.suiteOf(mapping.Doc).ExpectKeys...)...)
	}
	if len(items) == 0 && mapping.Parent == nil && d.startsObject(mapping.Doc) {
		items = []Completion{{Label: "apiVersion", Kind: Field}, {Label: "kind", Kind: Field}}
	}
	return slices.DeleteFunc(distinctLabels(items), func(item Completion) bool { return mapping.Get(item.Label) != nil })
}

// itemKeys offers the keys of a list's first item, for a word that stands where the list must.
func (d *draft) itemKeys(list *source.Node) []Completion {
	if typ := d.objectType(list); typ != nil && typ.Kind == schema.List {
		return d.keysOfType(list.Doc, typ.Written(0))
	}
	var items []Completion
	for _, form := range shape.Forms(d.shapeOf(list)) {
		items = append(items, keysOfShape(nil, form.Items)...)
	}
	return distinctLabels(items)
}

// notWritten has, by type, the fields that the server sets for itself, and the keywords that it refuses in a CRD.
var notWritten = map[string][]string{
	"ObjectMeta": {
		"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "managedFields", "resourceVersion",
		"selfLink", "uid",
	},
	"JSONSchemaProps": {"$ref", "$schema", "additionalItems", "definitions", "dependencies", "id", "patternProperties"},
}

// keysOfType puts the required fields first in a host's document, and leaves out what its author does not write.
func (d *draft) keysOfType(doc *source.Document, typ *schema.Type) []Completion {
	var required, others []Completion
	isHosts := hosts.All.Reads(doc)
	for _, field := range typ.Fields() {
		item := sharedField{fields: []*schema.Field{field}}.completion()
		item.Detail = typ.Written(field.Name).String()
		switch {
		case isHosts && (slices.Contains(notWritten[typ.Name], field.Name) || field.Name == "status" && typ.Field("kind") != nil):
		case isHosts && field.Required():
			required = append(required, item)
		default:
			others = append(others, item)
		}
	}
	return append(required, others...)
}

func keysOfShape(mapping *source.Node, of *shape.Schema) []Completion {
	var items []Completion
	for _, form := range formsFitting(mapping, of) {
		for _, key := range distinct(slices.Concat(form.PropertyOrder, slices.Sorted(maps.Keys(form.Properties)))) {
			items = append(items, Completion{Label: key, Kind: Field, Doc: prose(form.Properties[key].Description)})
		}
		for _, name := range valuesOfShape(form.PropertyNames) {
			items = append(items, Completion{Label: name.Label, Kind: Field})
		}
	}
	return items
}

// formsFitting keeps the forms that know the most of a map's keys.
func formsFitting(mapping *source.Node, of *shape.Schema) []*shape.Schema {
	var fitting []*shape.Schema
	most := 0
	for _, form := range shape.Forms(of) {
		known := 0
		for _, field := range mapping.Fields() {
			if form.Properties[field.Name] != nil {
				known++
			}
		}
		if known > most {
			fitting, most = nil, known
		}
		if known == most {
			fitting = append(fitting, form)
		}
	}
	return fitting
}

// distinctLabels keeps the first item of each label.
func distinctLabels(items []Completion) []Completion {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item Completion) bool {
		repeated := seen[item.Label]
		seen[item.Label] = true
		return repeated
	})
}
