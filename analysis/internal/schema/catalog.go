package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Catalog is what one cluster serves: the built-in resources, and those of some
// CRDs and OpenAPI v3 documents. A nil Catalog has the built-in ones alone.
type Catalog struct {
	// ruleRoots has a func() *Type for each entry of a CRD's versions whose rules were asked about.
	ruleRoots sync.Map
	load      func(group, name string) []*source.Document
	// narrows is false where load gives the same documents whatever it is asked.
	narrows bool
	answers cache.Memo // by group and name
}

// Builtin is the catalog of a cluster with no CRDs.
var Builtin *Catalog

// NewCatalog makes a catalog of the documents that load returns. Where several
// define one resource, the first that has its schemas wins; documents of other kinds are passed over.
// load is called at most once, and only for a question that the built-in tables
// cannot answer.
func NewCatalog(load func() []*source.Document) *Catalog {
	return &Catalog{load: func(string, string) []*source.Document { return load() }}
}

// NewCatalogByName is NewCatalog with a call of load for each group, and each plural or kind in it, that is
// asked about. It may leave the others out. Either is "" for all.
func NewCatalogByName(load func(group, name string) []*source.Document) *Catalog {
	return &Catalog{load: load, narrows: true}
}

// Resources lists the resources and subresources of a group in every served
// version, or those of all groups for "*". It is empty for an unknown group.
func (c *Catalog) Resources(group string) []*Resource { return c.candidates(group, "") }

// candidates is Resources, and may leave out those that have none of some plurals or kinds.
func (c *Catalog) candidates(group string, names ...string) []*Resource {
	resources := slices.Clip(builtinResources().byGroup[group])
	all := group == "*"
	if all {
		resources, group = slices.Clip(builtinResources().all), ""
	} else if len(resources) > 0 && !strings.Contains(group, ".") {
		return resources // A CRD's group needs a dot.
	}
	for _, name := range names {
		for _, r := range c.customKinds(group, name).resources {
			if all || r.Group == group {
				resources = append(resources, r)
			}
		}
	}
	return resources
}

// Match lists what a resource rule's apiGroups, apiVersions and resources select.
func (c *Catalog) Match(groups, versions, resources []string) []*Resource {
	var names []string
	for _, entry := range resources {
		name, _, _ := strings.Cut(entry, "/")
		names = append(names, name)
	}
	if slices.Contains(names, "*") {
		names = []string{""}
	}
	var matched []*Resource
	seen := map[*Resource]bool{}
	for _, group := range groups {
		for _, r := range c.candidates(group, names...) {
			if listed(r.Version, versions) && slices.ContainsFunc(resources, r.Matches) && !seen[r] {
				matched, seen[r] = append(matched, r), true
			}
		}
	}
	return matched
}

// ResourceOf finds the resource, never a subresource, that stores a kind, or returns nil.
func (c *Catalog) ResourceOf(kind GVK) *Resource {
	if r := resourceOf(builtinResources().byGroup[kind.Group], kind); r != nil {
		return r
	}
	return resourceOf(c.candidates(kind.Group, kind.Kind), kind)
}

func resourceOf(resources []*Resource, kind GVK) *Resource {
	for _, r := range resources {
		if r.Kind == kind && r.Subresource == "" {
			return r
		}
	}
	return nil
}

// Subresource finds a subresource of r, or returns nil.
func (c *Catalog) Subresource(r *Resource, name string) *Resource {
	for _, sub := range c.candidates(r.Group, r.Name) {
		if sub.GVR() == r.GVR() && sub.Subresource == name {
			return sub
		}
	}
	return nil
}

// Type is a kind as a policy sees it in object, oldObject or params, and nil if it has no schema.
func (c *Catalog) Type(kind GVK) *Type {
	if t := builtinType(kind); t != nil {
		return t
	}
	if build := c.customKinds(kind.Group, kind.Kind).types[kind]; build != nil {
		return build()
	}
	return nil
}

func (c *Catalog) customKinds(group, name string) *customKinds {
	if c == nil {
		return &customKinds{}
	}
	if !c.narrows {
		group, name = "", ""
	}
	return cache.Once(&c.answers, [2]string{group, name}, func() *customKinds {
		kinds, docs := newCustomKinds(), c.load(group, name)
		for _, usable := range []bool{true, false} {
			for _, doc := range docs {
				if Usable(doc) == usable {
					// A document is read once, so that each answer has the same resources and types.
					kinds.merge(cache.Once(&doc.Derived, kindsKey{}, func() *customKinds { return readCustomKinds(doc) }), doc)
				}
			}
		}
		return kinds
	})
}

type kindsKey struct{}
