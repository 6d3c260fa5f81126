// Package xrd makes of a CompositeResourceDefinition the CRDs that Crossplane would. What they take from it keeps its
// place in the file, so all that reads a CRD reads these too. docs/crossplane.md lists what is added and what is dropped.
package xrd

import (
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The scopes of a composite resource.
const (
	namespaced    = "Namespaced"
	legacyCluster = "LegacyCluster"
)

// A Dropped is a part of an XRD's schema that a CRD does not get.
type Dropped struct {
	Node *source.Node
	// Replaced is set if Crossplane has a field of its own of that name.
	Replaced bool
}

// CRDs gives the CRD of an XRD's composite resource, and then that of its claim if it offers one. Any other document has none.
func CRDs(doc *source.Document) []*source.Document {
	crds, _ := Derive(doc)
	return crds
}

// Derive is CRDs, and also lists what is left out of each.
func Derive(doc *source.Document) (crds []*source.Document, dropped []Dropped) {
	if doc.Err != nil || !doc.GroupKind().IsXRD() {
		return nil, nil
	}
	for _, isClaim := range []bool{false, true} {
		if isClaim && (doc.Root.At("spec", "claimNames").IsNull() || !MayOfferClaims(doc)) {
			break
		}
		b := newBuilder(doc, isClaim)
		b.build()
		crds, dropped = append(crds, b.crd), append(dropped, b.dropped...)
	}
	return crds, dropped
}

// MayOfferClaims reports whether the XRD is of the one scope that has them, which is also the one with Crossplane's
// fields directly under `spec`.
func MayOfferClaims(doc *source.Document) bool { return scopeOf(doc) == legacyCluster }

func scopeOf(doc *source.Document) string {
	scope, isKnown := doc.Root.At("spec", "scope").Known()
	switch {
	case isKnown:
		return scope
	case isVersion1(doc):
		return legacyCluster
	}
	return namespaced
}

func isVersion1(doc *source.Document) bool {
	return strings.HasPrefix(doc.APIVersion, doc.Group()+"/v1")
}

// A builder reshapes a copy of an XRD into one CRD.
type builder struct {
	xrd, crd *source.Document
	isClaim  bool
	dropped  []Dropped
}

func newBuilder(doc *source.Document, isClaim bool) *builder {
	crd := source.Embedded(doc.Root)
	crd.APIVersion, crd.Kind = kinds.CRD.Group+"/v1", kinds.CRD.Kind
	crd.Span, crd.Partial, crd.MadeOf = doc.Span, doc.Partial, doc
	return &builder{xrd: doc, crd: crd, isClaim: isClaim}
}

func (b *builder) build() {
	root := b.crd.Root
	spec, metadata := root.Get("spec"), root.Get("metadata")
	keep(root, "metadata", "spec")
	b.set(root, object{"apiVersion": b.crd.APIVersion, "kind": b.crd.Kind})
	keep(metadata, "name")
	put(metadata, "annotations", spec.At("metadata", "annotations"))
	scope := "Cluster"
	if b.isClaim || scopeOf(b.xrd) == namespaced {
		scope = namespaced
	}
	if b.isClaim {
		put(spec, "names", spec.Get("claimNames"))
		b.crd.Name = spec.At("names", "plural").Str() + "." + spec.Get("group").Str()
		b.set(metadata, object{"name": b.crd.Name})
	}
	keep(spec, "group", "names", "versions", "conversion")
	b.set(spec, object{"scope": scope})
	versions := spec.Get("versions").Items()
	// The host reports an XRD in which not exactly one is referenceable.
	stored := max(0, slices.IndexFunc(versions, func(version *source.Node) bool { return version.Get("referenceable").Value() == true }))
	for i, version := range versions {
		scale := version.At("subresources", "scale")
		keep(version, "name", "served", "deprecated", "deprecationWarning", "additionalPrinterColumns", "schema")
		b.set(version, object{"storage": i == stored, "subresources": object{"status": object{}}})
		put(version.Get("subresources"), "scale", scale)
		// The host reports a version that has no schema.
		if schema := b.mapping(b.mapping(version, "schema"), "openAPIV3Schema"); schema != nil && schema.Kind == source.Mapping {
			b.buildSchema(schema)
		}
	}
}

const (
	rulesKey = "x-kubernetes-validations"
	// longestName is that of a label's value, as which Crossplane uses the name.
	longestName = 63
)

func (b *builder) buildSchema(root *source.Node) {
	respell(root)
	b.drop(keep(root, "description", rulesKey, "properties")...)
	b.set(root, object{"type": "object", "required": []string{"spec"}})
	properties := b.mapping(root, "properties")

	nameLimit := properties.At("metadata", "properties", "name", "maxLength")
	b.drop(keep(properties, "spec", "status")...)
	name := object{"type": "string", "maxLength": longestName}
	b.set(properties, object{"apiVersion": text, "kind": text, "metadata": record(object{"name": name})})
	if limit, ok := nameLimit.Value().(int64); ok && limit < longestName {
		keep(nameLimit.Parent, slices.DeleteFunc(namesOf(nameLimit.Parent), func(key string) bool { return key == "maxLength" })...)
		put(properties.At("metadata", "properties", "name"), "maxLength", nameLimit)
	}

	spec := b.mapping(properties, "spec")
	b.buildPart(spec, b.specFields(), "x-kubernetes-preserve-unknown-fields")
	former := b.formerSpecFields()
	maps.DeleteFunc(former, func(name string, _ any) bool { return spec.At("properties", name) != nil })
	b.set(spec.Get("properties"), former)
	b.buildPart(b.mapping(properties, "status"), b.statusFields())
}

// buildPart reshapes the schema of spec or of status.
func (b *builder) buildPart(part *source.Node, own object, alsoKept ...string) {
	b.drop(keep(part, append(alsoKept, "description", rulesKey, "properties", "required", "oneOf")...)...)
	b.set(part, object{"type": "object"})
	properties := b.mapping(part, "properties")
	for _, field := range properties.Fields() {
		if own[field.Name] != nil {
			b.dropped = append(b.dropped, Dropped{field, true})
		}
	}
	b.set(properties, own)
}

func (b *builder) drop(nodes ...*source.Node) {
	for _, node := range nodes {
		b.dropped = append(b.dropped, Dropped{Node: node})
	}
}

// setting gives a field of the XRD's spec, or else its default.
func (b *builder) setting(name, fallback string) string {
	if value, isKnown := b.xrd.Root.At("spec", name).Known(); isKnown {
		return value
	}
	return fallback
}
