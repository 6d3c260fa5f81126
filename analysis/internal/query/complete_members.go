package query

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// members offers what can follow a dot.
func (c *completer) members(receiver *policy.Node) {
	e, path := c.expr, dotted(receiver)
	first, _, _ := strings.Cut(path, ".")
	switch {
	case path == "variables" && e.Declares(path):
		c.variables("")
		return
	case first == "Object" && c.canConstruct(first):
		c.typeNames(path)
		return
	case path != "" && !e.Declares(first) && !source.IsPlaceholder(first):
		inNamespace := func(name string) bool { return strings.HasPrefix(name, path+".") }
		c.functions(e.formsIn(c.Version, inNamespace), path+".", func(form) bool { return true })
		return
	case path == "authorizer":
		c.add(Completion{Label: "requestResource", Kind: Field, Detail: "ResourceCheck", Doc: requestResourceDoc}, "requestResource", "")
	}
	info := e.Info(receiver)
	if c.node.Kind == policy.Select {
		for _, member := range append(membersOf(info), c.libraryFields(info)...) {
			c.addMember(member)
		}
	}
	if !c.node.Optional && (!c.isTested() || len(c.items) == 0) {
		methodsOf := withoutObjects(info)
		c.functions(e.formsIn(c.Version, isName), "", func(f form) bool {
			return f.receiver != nil && methodsOf != nil && accepts(f.receiver, methodsOf)
		})
	}
}

// libraryFields are those of a struct that no schema describes, such as the result of Kyverno's parseServiceAccount.
func (c *completer) libraryFields(info *flow.Info) (items []Completion) {
	for _, typ := range info.Types {
		if typ.Schema != nil || typ.CEL.Kind() != types.StructKind {
			continue
		}
		provider := c.expr.Host.Libraries(c.Version).CELTypeProvider()
		names, _ := provider.FindStructFieldNames(typ.CEL.TypeName())
		for _, name := range names {
			field, _ := provider.FindStructFieldType(typ.CEL.TypeName(), name)
			items = append(items, Completion{Label: name, Kind: Field, Detail: flow.Type{CEL: field.Type}.String()})
		}
	}
	return items
}

// withoutObjects leaves out the objects, which CEL also takes for maps but nobody means as such.
// It gives nil if there is nothing else.
func withoutObjects(info *flow.Info) *flow.Info {
	isObject := func(typ flow.Type) bool {
		return typ.Schema != nil && typ.Schema.Kind == schema.Object && typ.CEL.Kind() == types.MapKind
	}
	if !slices.ContainsFunc(info.Types, isObject) {
		return info
	}
	others := slices.DeleteFunc(slices.Clone(info.Types), func(typ flow.Type) bool {
		return isObject(typ) || typ.CEL.Kind() != types.ListKind && typ.CEL.Kind() != types.StringKind
	})
	if len(others) == 0 {
		return nil
	}
	return &flow.Info{Types: others}
}

// isTested reports whether the word is the field of a has().
func (c *completer) isTested() bool {
	return c.node.Parent != nil && c.node.Parent.Kind == policy.Macro && c.node.Parent.Name == "has"
}

// addMember offers a field or a key. One that is no name turns the dot into brackets.
func (c *completer) addMember(item Completion) {
	if isName(item.Label) {
		c.add(item, item.Label, "")
		return
	}
	if c.isTested() {
		return
	}
	word, dot, opener := c.replaced, c.token(-1), "["
	if c.node.Optional {
		dot, opener = c.token(-2), "[?"
	}
	c.replaced.Start, item.Filter = dot.Span.Start, c.expr.Text[dot.Span.Start:word.Start]+item.Label
	c.add(item, opener+c.quote(item.Label)+"]", "")
	c.replaced = word
}

// membersOf describes the fields and the known keys of a value.
func membersOf(info *flow.Info) []Completion {
	var items []Completion
	for _, field := range fieldsOf(schemasOf(info)) {
		items = append(items, field.completion())
	}
	for _, key := range info.Keys {
		if source.IsPlaceholder(key) || slices.ContainsFunc(items, func(item Completion) bool { return item.Label == key }) {
			continue
		}
		item := Completion{Label: key, Kind: Field}
		if schemas := schemasOf(info); len(schemas) > 0 && schemas[0].Kind == schema.Map {
			item.Detail = schemas[0].Elem().String()
		}
		var values []*source.Node
		for _, sample := range info.Samples {
			if value := sample.Get(key); value != nil {
				values = append(values, value)
			}
		}
		item.Doc = describeSamples(values)
		items = append(items, item)
	}
	return items
}

// A sharedField is the fields of one name in several objects.
type sharedField struct {
	fields []*schema.Field
	// isPartial is set if some of the objects lack it.
	isPartial bool
}

// fieldsOf lists the fields of some types by name, first those that all have.
func fieldsOf(schemas []*schema.Type) []sharedField {
	var shared []sharedField
	index, objects := map[string]int{}, 0
	for _, typ := range schemas {
		if typ.Kind == schema.Object {
			objects++
		}
		for _, field := range typ.Fields() {
			if _, ok := index[field.Name]; !ok {
				index[field.Name], shared = len(shared), append(shared, sharedField{})
			}
			shared[index[field.Name]].fields = append(shared[index[field.Name]].fields, field)
		}
	}
	for i := range shared {
		shared[i].isPartial = len(shared[i].fields) < objects
	}
	slices.SortFunc(shared, func(a, b sharedField) int {
		switch {
		case a.isPartial == b.isPartial:
			return strings.Compare(a.fields[0].JSONName, b.fields[0].JSONName)
		case a.isPartial:
			return 1
		}
		return -1
	})
	return shared
}

func (s sharedField) completion() Completion {
	var names, kinds []string
	for _, field := range s.fields {
		names, kinds = append(names, field.Type().String()), append(kinds, kindOf(field.Type()))
	}
	first := s.fields[0]
	item := Completion{
		Label: first.Name, Kind: Field, Detail: some(names, " | ", 3), Doc: describeField(first), Deprecated: isDeprecated(first),
	}
	if s.isPartial {
		item.Detail += " (only in " + some(kinds, ", ", 3) + ")"
	}
	return item
}
