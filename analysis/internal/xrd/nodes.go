package xrd

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The functions here change a builder's own copy of the nodes. All pass over a node that is no mapping.

// keep removes a mapping's other fields, and returns them.
func keep(mapping *source.Node, names ...string) (removed []*source.Node) {
	if len(mapping.Fields()) == 0 {
		return nil
	}
	fields := mapping.Children
	mapping.Children = nil
	for _, field := range fields {
		if slices.Contains(names, field.Name) {
			field.Index, mapping.Children = len(mapping.Children), append(mapping.Children, field)
		} else {
			removed = append(removed, field)
		}
	}
	return removed
}

func namesOf(mapping *source.Node) (names []string) {
	for _, field := range mapping.Fields() {
		names = append(names, field.Name)
	}
	return names
}

// put makes a node, if there is one, a mapping's field, in the place of any of that name.
func put(mapping *source.Node, name string, field *source.Node) {
	if mapping == nil || mapping.Kind != source.Mapping || field == nil {
		return
	}
	mapping.Children = slices.DeleteFunc(mapping.Children, func(other *source.Node) bool { return other == field || other.Name == name })
	field.Parent, field.Name, mapping.Children = mapping, name, append(mapping.Children, field)
	for i, child := range mapping.Children {
		child.Index = i
	}
}

// set gives a mapping fields that are not written in the XRD.
func (b *builder) set(mapping *source.Node, fields object) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := b.added(fields[name])
		field.Key = b.added(name)
		put(mapping, name, field)
	}
}

// mapping gives a field, which it adds if there is none.
func (b *builder) mapping(parent *source.Node, name string) *source.Node {
	if parent.Get(name).IsNull() {
		b.set(parent, object{name: object{}})
	}
	return parent.Get(name)
}

// Anchor is the place of all that Crossplane adds to an XRD: the value of its `kind`.
func Anchor(doc *source.Document) source.Span { return doc.Root.Nearest("kind").Span }

// IsAdded reports whether a node of a CRD, which may be nil, is Crossplane's own and not written in the XRD.
func IsAdded(node *source.Node) bool {
	return node != nil && node.Doc.MadeOf != nil && node.Span == Anchor(node.Doc.MadeOf)
}

func (b *builder) added(value any) *source.Node {
	node := &source.Node{Kind: source.Scalar, Span: Anchor(b.xrd), Doc: b.crd}
	switch value := value.(type) {
	case object:
		node.Kind = source.Mapping
		b.set(node, value)
	case []string:
		node.Kind = source.Sequence
		for i, text := range value {
			item := b.added(text)
			item.Parent, item.Index, node.Children = node, i, append(node.Children, item)
		}
	case string:
		node.Style, node.Text = source.DoubleQuoted, value
	default:
		node.Text = fmt.Sprint(value)
	}
	return node
}

var keywords = strings.Fields(`additionalProperties allOf anyOf default description enum example exclusiveMaximum exclusiveMinimum format
	items maxItems maxLength maxProperties maximum minItems minLength minProperties minimum multipleOf not nullable oneOf pattern properties
	required title type uniqueItems`)

// respell corrects the capitals of a schema's keywords, since Crossplane reads `maxlength` as `maxLength`.
func respell(schema *source.Node) {
	for _, field := range schema.Fields() {
		i := slices.IndexFunc(keywords, func(keyword string) bool { return strings.EqualFold(keyword, field.Name) })
		if i >= 0 && schema.Get(keywords[i]) == nil {
			field.Name = keywords[i]
		}
		switch field.Name {
		case "properties", "allOf", "anyOf", "oneOf":
			for _, child := range field.Children {
				respell(child)
			}
		case "items", "additionalProperties", "not":
			respell(field)
		}
	}
}
