package query

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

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

// typeInTest gives the schema of a node in a test's inline object, or in a merge patch to a fixture. It may be nil.
func (d *draft) typeInTest(node *source.Node) *schema.Type {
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
	return d.typeIn(object, steps)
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

// testValues offers the values of a scalar in a test.
func (d *draft) testValues(node *source.Node) []Completion {
	if node.Name == "kind" && node.Parent == node.Doc.Root {
		return d.testKinds()
	}
	if _, steps := d.objectAround(node); isHeader(steps) {
		return d.kindValues(node)
	}
	if d.typeInTest(node) != nil {
		return d.schemaValues(node)
	}
	return slices.Concat(d.namesInTest(node), documentNames(d.namedBy(node)), valuesOfShape(d.shapeOf(node)))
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
