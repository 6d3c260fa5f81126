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
	custom func() *customKinds
}

// NewCatalog makes a catalog of the documents that load returns. Where several
// define one resource, the first wins; documents of other kinds are passed over.
// load is called at most once, and only for a question that the built-in tables
// cannot answer.
func NewCatalog(load func() []*source.Document) *Catalog {
	return &Catalog{custom: sync.OnceValue(func() *customKinds { return readCustomKinds(load()) })}
}

// Resources lists the resources and subresources of a group in every served
// version, or those of all groups for "*". It is empty for an unknown group.
func (c *Catalog) Resources(group string) []*Resource {
	if group == "*" {
		return slices.Concat(builtinResources().all, c.customKinds().resources)
	}
	resources := slices.Clip(builtinResources().byGroup[group])
	if len(resources) > 0 && !strings.Contains(group, ".") {
		return resources // A CRD's group needs a dot.
	}
	for _, r := range c.customKinds().resources {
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
	if build := c.customKinds().types[kind]; build != nil {
		return build()
	}
	return nil
}

func (c *Catalog) customKinds() *customKinds {
	if c == nil {
		return &customKinds{}
	}
	return c.custom()
}
