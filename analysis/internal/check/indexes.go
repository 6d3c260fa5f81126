package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Every lookup goes through an index, so that checking a document costs the same in a workspace of any size.

// Keys that no name can be.
const (
	templatedKey = "(templated)"
	strayKey     = "(no policy)"
)

func indexBy(keys func(*source.Document) []string) *workspace.Index {
	return &workspace.Index{Keys: func(doc *source.Document, _ workspace.Searcher) []string { return keys(doc) }}
}

func keysOf(name *source.Node) []string {
	if name.Templated() {
		return []string{name.Str(), templatedKey}
	}
	return []string{name.Str()}
}

var (
	byName        = indexBy(func(doc *source.Document) []string { return keysOf(nameNode(doc)) })
	byPolicyName  = indexBy(func(binding *source.Document) []string { return keysOf(policyNameOf(binding)) })
	byClusterName = &workspace.Index{Keys: func(doc *source.Document, in workspace.Searcher) []string { return in.Names(doc) }}
	byWholeName   = indexBy(func(doc *source.Document) []string {
		if doc.MissingParts() > 0 {
			return nil
		}
		return []string{doc.Name}
	})
	byBoundPolicy = &workspace.Index{Keys: func(binding *source.Document, in workspace.Searcher) []string {
		if bound := boundPolicy(in, binding); bound != nil {
			return []string{policyKey(bound.File.Path, bound.Name)}
		}
		return []string{policyKey("", policyNameOf(binding).Str()), strayKey}
	}}
	// The nearest of each sort of CRD is found apart, so that a broken copy hides no usable one.
	byDefinedName = []*workspace.Index{definedNames(true), definedNames(false)}
)

// policyKey has no path for a policy that is in no index, such as one in a template's `else`.
func policyKey(path, name string) string { return path + "\x00" + name }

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

func searcherOf(from *source.File, world World) workspace.Searcher {
	if indexed, ok := world.(workspace.Searcher); ok {
		return indexed
	}
	return workspace.NewSearcher(func(q workspace.Query) []*source.Document { return world.Find(from, q.Group, q.Kind) }, world.Names)
}

func catalogOf(from *source.File, in workspace.Searcher) *schema.Catalog {
	return schema.NewCatalogByName(func(group, name string) []*source.Document {
		var docs []*source.Document
		for _, index := range byDefinedName {
			q := workspace.Query{Group: crdGroup, Kind: crdKind, Defines: group, By: index, Key: group + "/" + name}
			q.Keep = workspace.NearestOfEachName
			docs = append(docs, in.Search(from, q)...)
		}
		return slices.Concat(docs, in.Search(from, workspace.Query{Kind: workspace.OpenAPI, Defines: group}))
	})
}

// nearestNamed prefers a document that has the name itself to one that Kustomize gives it to. It may return nil.
func nearestNamed(in workspace.Searcher, from *source.File, group, kind, name string) *source.Document {
	for _, index := range []*workspace.Index{byName, byClusterName} {
		q := workspace.Query{Group: group, Kind: kind, By: index, Key: name, Keep: workspace.Nearest}
		if found := in.Search(from, q); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

func boundPolicy(in workspace.Searcher, binding *source.Document) *source.Document {
	name := policyNameOf(binding).Str()
	if name == "" {
		return nil
	}
	return nearestNamed(in, binding.File, admissionGroup, strings.TrimSuffix(binding.Kind, "Binding"), name)
}
