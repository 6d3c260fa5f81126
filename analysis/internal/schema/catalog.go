package schema

import (
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Catalog is what one cluster serves: the built-in resources, and those of some
// CRDs and OpenAPI v3 documents. A nil Catalog has the built-in ones alone.
type Catalog struct {
	load   func(group string) []*source.Document
	groups sync.Map // of func() *customKinds
}

// NewCatalog makes a catalog of the documents that load returns. Where several
// define one resource, the first wins; documents of other kinds are passed over.
// load is called at most once, and only for a question that the built-in tables
// cannot answer.
func NewCatalog(load func() []*source.Document) *Catalog {
	all := sync.OnceValue(load)
	return NewCatalogByGroup(func(string) []*source.Document { return all() })
}

// NewCatalogByGroup is NewCatalog with a call of load for each group that is
// asked about, which may leave other groups out. The group is "" for all of them.
func NewCatalogByGroup(load func(group string) []*source.Document) *Catalog {
	return &Catalog{load: load}
}

// Resources lists the resources and subresources of a group in every served
// version, or those of all groups for "*". It is empty for an unknown group.
func (c *Catalog) Resources(group string) []*Resource {
	if group == "*" {
		return slices.Concat(builtinResources().all, c.customKinds("").resources)
	}
	resources := slices.Clip(builtinResources().byGroup[group])
	if len(resources) > 0 && !strings.Contains(group, ".") {
		return resources // A CRD's group needs a dot.
	}
	for _, r := range c.customKinds(group).resources {
		if r.Group == group {
			resources = append(resources, r)
		}
	}
	return resources
}

// Match lists what a resource rule's apiGroups, apiVersions and resources select.
func (c *Catalog) Match(groups, versions, resources []string) []*Resource {
	var matched []*Resource
	for _, group := range groups {
		for _, r := range c.Resources(group) {
			if listed(r.Version, versions) && slices.ContainsFunc(resources, r.Matches) && !slices.Contains(matched, r) {
				matched = append(matched, r)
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
	return resourceOf(c.Resources(kind.Group), kind)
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
	for _, sub := range c.Resources(r.Group) {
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
	if build := c.customKinds(kind.Group).types[kind]; build != nil {
		return build()
	}
	return nil
}

func (c *Catalog) customKinds(group string) *customKinds {
	if c == nil {
		return &customKinds{}
	}
	read, _ := c.groups.LoadOrStore(group, sync.OnceValue(func() *customKinds { return readCustomKinds(c.load(group)) }))
	return read.(func() *customKinds)()
}
