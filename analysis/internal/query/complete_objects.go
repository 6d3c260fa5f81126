package query

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// canConstruct reports whether the site has a type such as Object.
func (c *completer) canConstruct(name string) bool {
	_, ok := c.expr.Env.CELTypeProvider().FindStructType(name)
	return ok
}

// constructors offers the types that can be written out: first the one that the enclosing field takes.
func (c *completer) constructors() {
	if !c.canConstruct("Object") {
		return
	}
	entry := c.node.Parent
	for entry != nil && (entry.Kind != policy.Entry || entry.Parent.Kind != policy.Struct) {
		entry = entry.Parent
	}
	if entry == nil && !c.expr.Is(policy.ApplyConfiguration) {
		c.addType("JSONPatch", "", patchDoc)
	}
	if entry != nil {
		if fields := c.expr.Info(entry).Fields; len(fields) > 0 && objectIn(fields[0].Type()) != nil {
			c.addType(entry.Parent.Name+"."+entry.Name, objectIn(fields[0].Type()).String(), describeField(fields[0]))
		}
	}
	c.addType("Object", "", objectDoc)
}

// typeNames offers the next step of a name such as Object.spec.
func (c *completer) typeNames(prefix string) {
	for _, shared := range fieldsOf(c.schemasNamed(prefix)) {
		if field := shared.fields[0]; objectIn(field.Type()) != nil && isName(field.Name) {
			c.addType(field.Name, objectIn(field.Type()).String(), describeField(field))
		}
	}
}

func (c *completer) schemasNamed(name string) []*schema.Type {
	empty := c.expr.ask(c.ctx, name+"{}")
	return schemasOf(empty.Info(empty.Root))
}

func (c *completer) addType(name, detail, doc string) {
	snippet := name + `{$0\}`
	if c.isFollowedBy("{") || c.isFollowedBy(".") {
		snippet = ""
	}
	c.add(Completion{Label: name, Kind: Type, Detail: detail, Doc: doc}, name, snippet)
}

// objectIn gives the object that a type is, or that its lists and maps hold, or nil.
func objectIn(typ *schema.Type) *schema.Type {
	for typ.Elem() != nil {
		typ = typ.Elem()
	}
	if typ == nil || typ.Kind != schema.Object {
		return nil
	}
	return typ
}

// initializers offers the fields that an Object{...} or a JSONPatch{...} does not set yet.
func (c *completer) initializers(object *policy.Node) {
	offer := func(item Completion, value string) {
		name := item.Label
		item.Filter = name
		switch {
		case !isName(name) || slices.ContainsFunc(object.Args, func(entry *policy.Node) bool { return entry.Name == name }):
		case c.isFollowedBy(":") || !c.expr.Node.Takes(": "):
			c.add(item, name, "")
		case value == "":
			c.add(item, name+": ", "")
		default:
			c.add(item, name+": ", name+": "+value)
		}
	}
	if object.Name == "JSONPatch" {
		for _, field := range patchFields {
			offer(Completion{Label: field.name, Kind: Field, Detail: field.typ, Doc: field.doc}, "")
		}
	}
	for _, shared := range fieldsOf(schemasOf(c.expr.Info(object))) {
		item, typ := shared.completion(), shared.fields[0].Type()
		if typ.Atomic && c.expr.Is(policy.ApplyConfiguration) {
			item.Detail += " (atomic)"
			item.Doc = paragraphs("**An apply configuration cannot set this.** Use a JSON patch.", item.Doc)
		}
		offer(item, emptyValue(object.Name+"."+item.Label, typ))
	}
}

// emptyValue is a snippet for a value that has brackets, and "" for any other.
func emptyValue(name string, typ *schema.Type) string {
	switch {
	case typ == nil:
	case typ.Kind == schema.Object:
		return name + `{$0\}`
	case typ.Kind == schema.Map:
		return `{$0\}`
	case typ.Kind == schema.List && objectIn(typ) != nil:
		return "[" + emptyValue(name, typ.Elem()) + "]"
	case typ.Kind == schema.List:
		return "[$0]"
	}
	return ""
}

// pointerSteps lists what can follow the start of a JSON pointer into the object, which ends with a slash.
func (c *completer) pointerSteps(start string) []Completion {
	schemas := c.schemasNamed("Object")
	steps := strings.Split(start, "/")
	for _, step := range steps[1 : len(steps)-1] {
		for i, typ := range schemas {
			schemas[i] = typ.At(step)
		}
		schemas = slices.DeleteFunc(schemas, func(typ *schema.Type) bool { return typ == nil })
	}
	var items []Completion
	for _, field := range fieldsOf(schemas) {
		item := field.completion()
		item.Label = fieldpath.Escape(item.Label)
		items = append(items, item)
	}
	if slices.ContainsFunc(schemas, func(typ *schema.Type) bool { return typ.Kind == schema.List }) {
		items = append(items, Completion{Label: "-", Kind: Value, Detail: "after the last item"})
	}
	return items
}
