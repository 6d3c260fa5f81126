package lookup

import (
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// TemplatedKey is among the keys of a name that a template decides. No name can be it.
const TemplatedKey = "(templated)"

// IndexByName indexes documents by a name that they have or refer to.
func IndexByName(nameIn func(*source.Document) *source.Node) *workspace.Index {
	return indexBy(func(doc *source.Document) []string {
		name := nameIn(doc)
		if name.Templated() {
			return []string{name.Str(), TemplatedKey}
		}
		return []string{name.Str()}
	})
}

func indexBy(keys func(*source.Document) []string) *workspace.Index {
	return &workspace.Index{Keys: func(doc *source.Document, _ workspace.Searcher) []string { return keys(doc) }}
}

var (
	byName        = IndexByName((*source.Document).NameNode)
	byClusterName = &workspace.Index{Keys: func(doc *source.Document, in workspace.Searcher) []string { return in.Names(doc) }}
	byWholeName   = indexBy(func(doc *source.Document) []string {
		if doc.MissingParts() > 0 {
			return nil
		}
		return []string{doc.Name}
	})
	// The nearest of each sort of CRD is found apart, so that a broken copy hides no usable one.
	byDefinedName = []*workspace.Index{definedNames(true), definedNames(false)}
)

func definedNames(usable bool) *workspace.Index {
	return indexBy(func(crd *source.Document) []string {
		if schema.Usable(crd) != usable {
			return nil
		}
		spec := crd.Root.Get("spec")
		var keys []string
		for _, name := range []string{"", spec.At("names", "plural").Str(), spec.At("names", "kind").Str()} {
			keys = append(keys, "/"+name, spec.Get("group").Str()+"/"+name)
		}
		return keys
	})
}
