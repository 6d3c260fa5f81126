package query

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// shapeOf gives what a test format says of a node, or nil.
func (d *draft) shapeOf(node *source.Node) *shape.Schema {
	if format := d.formatOf(node.Doc); format != nil {
		return shape.At(format.Schema(), node)
	}
	return nil
}

func allows(form *shape.Schema, jsonType string) bool {
	return form.Type == jsonType || slices.Contains(form.Types, jsonType)
}

// isText reports whether a test format calls for a string at a scalar. In a free-form map it calls for nothing.
func (d *draft) isText(node *source.Node) bool {
	return node.Kind == source.Scalar &&
		slices.ContainsFunc(shape.Forms(d.shapeOf(node)), func(form *shape.Schema) bool { return allows(form, "string") })
}

func (d *draft) isPath(node *source.Node) bool {
	key := node.Name
	if node.Parent != nil && node.Parent.Kind == source.Sequence {
		key = node.Parent.Name
	}
	// The `from` of a JSON patch is a pointer.
	return d.isText(node) && slices.Contains(d.formatOf(node.Doc).PathKeys, key) && node.Parent.Get("op") == nil
}

// documentsAt lists the documents that a path names, less those that a `kind` or a `name` beside it rules out.
func (d *draft) documentsAt(path *source.Node, picks ...string) []*source.Document {
	if path.Str() == "" {
		return nil
	}
	files, _ := d.Tests.World.Expand(filepath.Dir(d.File.Path), path.Str()) // What is wrong with a path is a diagnostic.
	var docs []*source.Document
	for _, file := range files {
		for _, doc := range file.Documents() {
			rulesOut := func(key string) bool {
				given := path.Parent.Get(key).Str()
				return given != "" && given != map[string]string{"kind": doc.Kind, "name": doc.Name}[key]
			}
			if path.Name != "from" || !slices.ContainsFunc(picks, rulesOut) {
				docs = append(docs, doc)
			}
		}
	}
	return docs
}

// suiteOf loads a test document. It runs nothing.
func (d *draft) suiteOf(doc *source.Document) *suite.Suite {
	for _, loaded := range d.Tests.Load(d.file) {
		if loaded.Doc == doc {
			return loaded
		}
	}
	return &suite.Suite{}
}

// namedBy lists the policies or the bindings that a `policy` or a `binding` in a test can name.
func (d *draft) namedBy(node *source.Node) []*source.Document {
	if node.Name != "policy" && node.Name != "binding" || !d.isText(node) {
		return nil
	}
	var docs []*source.Document
	for _, subject := range d.suiteOf(node.Doc).Subjects {
		tested := source.Embedded(subject)
		if node.Name == "policy" {
			docs = append(docs, tested)
		} else if name := node.Parent.Get("policy").Str(); name == "" || name == tested.Name {
			for _, binding := range model.PolicyOf(tested).BindingsByName(d.World) {
				docs = append(docs, binding.Doc)
			}
		}
	}
	return docs
}

// objectType gives the schema of a node in a custom resource, in a test's inline object, or in a merge patch to a fixture.
// It may be nil.
func (d *draft) objectType(node *source.Node) *schema.Type {
	if d.formatOf(node.Doc) == nil {
		return d.customType(node)
	}
	object, steps := d.objectAround(node)
	for patch := node; object == nil && patch.Parent != nil; patch = patch.Parent {
		if from := patch.Parent.Get("from"); patch.Name == "patch" && from != nil {
			if docs := d.documentsAt(from, "kind", "name"); len(docs) == 1 {
				object, steps = docs[0], node.Steps()[len(patch.Steps()):]
			}
		}
	}
	if object == nil {
		return nil
	}
	return d.World.Catalog.Type(kubeschema.FromAPIVersionAndKind(object.APIVersion, object.Kind)).At(steps...)
}

// testKeys offers the keys that a map in a test does not have yet.
func (d *draft) testKeys(mapping *source.Node) []Completion {
	var items []Completion
	for _, field := range fieldsOf(slices.DeleteFunc([]*schema.Type{d.objectType(mapping)},
		func(typ *schema.Type) bool { return typ == nil })) {
		items = append(items, field.completion())
	}
	for _, form := range formsFitting(mapping, d.shapeOf(mapping)) {
		for _, key := range distinct(slices.Concat(form.PropertyOrder, slices.Sorted(maps.Keys(form.Properties)))) {
			if !slices.ContainsFunc(items, func(item Completion) bool { return item.Label == key }) {
				items = append(items, Completion{Label: key, Kind: Field, Doc: prose(form.Properties[key].Description)})
			}
		}
	}
	if mapping.Name == "expect" && d.shapeOf(mapping) != nil {
		items = append(items, values(d.suiteOf(mapping.Doc).ExpectKeys...)...)
	}
	return slices.DeleteFunc(items, func(item Completion) bool { return mapping.Get(item.Label) != nil })
}

// testKinds offers the kind of each format of ours. A half-typed kind does not tell which is meant.
func (d *draft) testKinds() []Completion {
	var kinds []string
	for _, format := range d.Tests.Formats {
		if !format.IsForeign {
			kinds = append(kinds, format.Name)
		}
	}
	slices.Sort(kinds)
	return values(kinds...)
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

// testValues offers the values of a scalar in a test.
func (d *draft) testValues(node *source.Node) []Completion {
	if d.formatOf(node.Doc) == nil {
		return valuesOfType(d.customType(node))
	}
	if node.Name == "kind" && node.Parent == node.Doc.Root {
		return d.testKinds()
	}
	if _, steps := d.objectAround(node); slices.Equal(steps, []any{"apiVersion"}) || slices.Equal(steps, []any{"kind"}) {
		return d.kindValues(node)
	}
	if typ := d.objectType(node); typ != nil {
		return valuesOfType(typ)
	}
	items := slices.Concat(d.namesInTest(node), documentNames(d.namedBy(node)))
	for _, form := range shape.Forms(d.shapeOf(node)) {
		for _, value := range form.Enum {
			if text, ok := value.(string); ok {
				items = append(items, values(text)...)
			}
		}
		if allows(form, "boolean") {
			items = append(items, booleans()...)
		}
	}
	return items
}

// namesInTest offers the strings of a test that come from outside its format: files, and what is in them.
func (d *draft) namesInTest(node *source.Node) []Completion {
	var names []string
	switch from := node.Parent.Get("from"); {
	case d.isPath(node):
		return d.paths(node)
	case !d.isText(node):
	case node.Name == "subresource":
		for _, r := range d.World.Catalog.Resources("*") {
			if r.Subresource != "" && len(r.Operations) > 0 {
				names = append(names, r.Subresource)
			}
		}
		slices.Sort(names)
	case node.Name == "name" && from != nil:
		return documentNames(d.documentsAt(from, "kind"))
	case node.Name == "kind" && from != nil:
		for _, doc := range d.documentsAt(from, "name") {
			names = append(names, doc.Kind)
		}
	}
	return values(names...)
}

// paths offers what is in the folder that the text before the cursor names.
func (d *draft) paths(node *source.Node) []Completion {
	typed, _, _ := strings.Cut(node.Text, placeholder)
	folder, _ := path.Split(typed)
	dir := filepath.FromSlash(folder)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(filepath.Dir(d.File.Path), dir)
	}
	var items []Completion
	for _, name := range d.Tests.World.List(dir) {
		switch {
		case strings.HasPrefix(name, ".") || filepath.Join(dir, name) == d.File.Path:
		case strings.HasSuffix(name, "/"):
			items = append(items, Completion{Label: name, Kind: Folder, Filter: folder + name})
		case node.Name != "chart" && node.Name != "kustomize":
			items = append(items, Completion{Label: name, Kind: File, Filter: folder + name})
		}
	}
	return items
}

// describeTestKey explains a key of a test, or of an object in one. It gives "" for any other.
func (d *draft) describeTestKey(node *source.Node) string {
	if field := d.objectType(node.Parent).Field(node.Name); field != nil {
		return paragraphs(codeBlock(oneLine(node.Name)+": "+field.Type().String()), describeField(field))
	}
	if of := d.shapeOf(node); of != nil {
		return prose(of.Description)
	}
	return ""
}
