package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// An unknownField is a place that a kind's schema does not have.
type unknownField struct {
	path  fieldpath.Path
	owner *schema.Type // of the place around it
}

// unknownFields lists the outermost places in a value that a type lacks.
func unknownFields(typ *schema.Type, value any, path fieldpath.Path) (found []unknownField) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			below := append(slices.Clip(path), key)
			if child, known := childType(typ, key); child != nil {
				found = append(found, unknownFields(child, value[key], below)...)
			} else if !known && typ.Kind == schema.Object { // a value of the wrong type is refused, not pruned
				found = append(found, unknownField{below, typ})
			}
		}
	case []any:
		for i, item := range value {
			if child, _ := childType(typ, strconv.Itoa(i)); child != nil && typ.Kind == schema.List {
				found = append(found, unknownFields(child, item, append(slices.Clip(path), i))...)
			}
		}
	}
	return found
}

// childType follows one step of a JSON pointer. The type is nil, though the step is possible, where anything may be there.
func childType(typ *schema.Type, step string) (child *schema.Type, possible bool) {
	if typ == nil || typ.Kind == schema.Any {
		return nil, true
	}
	switch typ.Kind {
	case schema.Object:
		child = typ.Field(step).Type()
		return child, child != nil || keepsUnknown(typ)
	case schema.Map:
		return typ.Elem(), true
	case schema.List:
		if index, err := strconv.Atoi(step); err == nil && index >= 0 {
			return typ.Elem(), true
		}
	}
	return nil, false
}

// keepsUnknown also holds for the items of a list that preserves unknown fields.
func keepsUnknown(typ *schema.Type) bool {
	return typ.Open || typ.Parent != nil && typ.Parent.Kind == schema.List && keepsUnknown(typ.Parent)
}

func (u unknownField) advice() string {
	var names []string
	for _, field := range u.owner.Fields() {
		names = append(names, field.JSONName)
	}
	switch {
	case u.owner.Kind == schema.List:
		return "; name an item of the list by its index"
	case u.owner.Kind != schema.Object && u.owner.Parent != nil && u.owner.Parent.Kind == schema.Map:
		return "; write ~1 for a slash inside a key"
	}
	return cmp.Or(diag.DidYouMean(fmt.Sprint(u.path[len(u.path)-1]), names), "; correct it or remove it")
}

// catalogOf has the schemas of the CRDs among some objects, of which the last wins. It reads them only when it is asked.
func catalogOf(lists ...[]admission.Object) *schema.Catalog {
	return schema.NewCatalog(func() (docs []*source.Document) {
		for _, object := range slices.Backward(slices.Concat(lists...)) {
			switch kind := kinds.OfObject(object.Value); {
			case kind.IsCRD():
				docs = append(docs, objectfile.DocumentOf(object.Origin))
			case kind.IsXRD():
				docs = append(docs, xrd.CRDs(objectfile.DocumentOf(object.Origin))...)
			}
		}
		return docs
	})
}

func isDefinition(object admission.Object) bool {
	return kinds.OfObject(object.Value).Defines()
}

func isCustom(kind schema.GVK) bool {
	return strings.Contains(kind.Group, ".") && !kube.HasGoType(kind)
}

// mayBeWritten reports whether a mutation spells a field's name, so that a case may be about its being pruned afterwards.
func mayBeWritten(path fieldpath.Path, objects []admission.Object) bool {
	return slices.ContainsFunc(objects, func(object admission.Object) bool {
		mutations, found := fieldpath.Pointer{"spec", "mutations"}.Lookup(object.Value)
		return found && slices.Contains(strings.FieldsFunc(fmt.Sprint(mutations), isSeparator), fmt.Sprint(path[len(path)-1]))
	})
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \n/.'\"{}[]:,", r) }

// prunedFields is empty for a built-in kind, whose unknown fields make a case invalid.
func prunedFields(catalog *schema.Catalog, object map[string]any) []unknownField {
	kind := kube.KindOf(object)
	if !isCustom(kind) {
		return nil
	}
	return unknownFields(catalog.Type(kind), object, nil)
}

func prunedAt(object Object, field unknownField, named *source.Node) Failure {
	at := cmp.Or(object.Locate(field.path...), named)
	return Elsewhere(cmp.Or(at.Key, at), named, fmt.Sprintf("%s has no field `%s`, so it is pruned and nothing tests it%s",
		object.Value["kind"], field.path, field.advice()))
}

// prunedInCluster finds the unknown fields of the params and other custom resources that `cluster` lists.
func prunedInCluster(catalog *schema.Catalog, objects []admission.Object, list *source.Node) (found []Failure) {
	for _, entry := range objects {
		if entry.UnderTest {
			continue
		}
		for _, field := range prunedFields(catalog, entry.Value) {
			found = append(found, prunedAt(Object{entry.Value, []*source.Node{entry.Origin}}, field, list))
		}
	}
	return found
}

// fileSchemas is what the cases of a file share of the search for unknown fields.
type fileSchemas struct {
	objects []admission.Object
	catalog *schema.Catalog
	doubts  []Failure
}

func (s *admissionSuite) schemas(objects []admission.Object) fileSchemas {
	catalog := catalogOf(objects)
	return fileSchemas{objects, catalog, prunedInCluster(catalog, objects, s.Doc.Root.Get("cluster"))}
}

// doubts finds the fields that a case names and their kind cannot have. extra is what the case adds to the cluster.
func (c *admissionCase) doubts(file fileSchemas, extra []admission.Object, objects map[string]Object) []Failure {
	catalog, found := file.catalog, slices.Clip(file.doubts)
	if slices.ContainsFunc(extra, isDefinition) {
		catalog = catalogOf(file.objects, extra)
	}
	var pruned []fieldpath.Path
	for _, key := range []string{"object", "oldObject", "parent", "params"} {
		for _, field := range prunedFields(catalog, objects[key].Value) {
			if pruned = append(pruned, field.path); key == "params" || !c.expected.isAboutPruning(field.path) {
				found = append(found, prunedAt(objects[key], field, c.field(key)))
			}
		}
	}
	e := c.expected
	for _, field := range prunedFields(catalog, e.object.Value) {
		found = append(found, prunedAt(e.object, field, e.node.Get("object")))
	}
	if sent := objects["object"].Value; sent != nil && len(e.Contains)+len(e.absent)+len(e.ignore)+len(e.changed) > 0 {
		kind := kube.KindOf(sent)
		found = append(found, e.impossibleFields(kind.Kind, catalog.Type(kind), func(path fieldpath.Path) bool {
			return slices.ContainsFunc(pruned, path.Pointer().Covers) || isCustom(kind) && mayBeWritten(path, file.objects)
		})...)
	}
	return append(found, prunedInCluster(catalog, extra, c.field("cluster"))...)
}

// isAboutPruning reports whether the case expects the server's warning about a field, or a result without it.
func (e expected) isAboutPruning(path fieldpath.Path) bool {
	warning := fmt.Sprintf("unknown field %q", path.AsServer())
	pointer := path.Pointer()
	contained, listed := pointer.Lookup(e.Contains)
	_, kept := pointer.Lookup(e.object.Value)
	return slices.ContainsFunc(e.Warnings, func(text string) bool { return strings.Contains(warning, text) }) ||
		slices.ContainsFunc(e.absent, func(absent fieldpath.Pointer) bool { return startsWith(absent, pointer) || absent.Covers(path) }) ||
		listed && contained == nil || e.object.Value != nil && !kept
}

func startsWith(pointer, prefix fieldpath.Pointer) bool {
	return len(pointer) >= len(prefix) && slices.Equal(pointer[:len(prefix)], prefix)
}

// impossibleFields finds what an expectation names and no object of the kind has, unless it is there to be pruned.
func (e expected) impossibleFields(kind string, typ *schema.Type, isPruned func(fieldpath.Path) bool) (found []Failure) {
	report := func(at *source.Node, key string, field unknownField) {
		if !isPruned(field.path) {
			found = append(found, Failf(at, "%s has no field `%s`, so `%s` names nothing there%s", kind, field.path, key, field.advice()))
		}
	}
	for _, field := range unknownFields(typ, e.Contains, nil) {
		at := e.node.Get("contains").Nearest(field.path...)
		report(cmp.Or(at.Key, at), "contains", field)
	}
	for _, key := range []string{"absent", "ignore", "changed"} {
		for _, item := range e.node.Get(key).Items() {
			pointer, _ := fieldpath.ParsePointer(item.Text) // a bad one is a problem of the case
			if field, impossible := impossibleStep(typ, pointer); impossible {
				report(item, key, field)
			}
		}
	}
	return found
}

func impossibleStep(typ *schema.Type, pointer fieldpath.Pointer) (field unknownField, impossible bool) {
	for _, step := range pointer {
		child, possible := childType(typ, step)
		if index, err := strconv.Atoi(step); err == nil && typ != nil && typ.Kind == schema.List {
			field.path = append(field.path, index)
		} else {
			field.path = append(field.path, step)
		}
		if !possible {
			field.owner = typ
			return field, true
		}
		typ = child
	}
	return field, false
}
