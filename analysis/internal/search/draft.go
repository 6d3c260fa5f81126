package search

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A place is a path whose first step names a root of a draft.
type place = fieldpath.Path

// The roots that are not params. Each param object is a root too, named after it.
const (
	objectRoot    = "object"
	oldRoot       = "oldObject"
	parentRoot    = "parent"
	namespaceRoot = "namespaceObject"
	requestRoot   = "request"
	scratchRoot   = "scratch" // holds a map's key while it is being chosen
)

// A draft is a request in the making. It never changes: an edit gives another, or nil if it is not possible.
type draft struct {
	*seed
	roots  map[string]*root
	grants []access // what the user may do

	// These are computed when they are first needed.
	recalled map[termKey]value
	earlier  *root // the object without its status
}

// A root is one object of a draft.
type root struct {
	written map[string]any

	// These are computed when they are first needed.
	hash              cache.Digest
	stored            map[string]any // what the server makes of it
	isHashed, isKnown bool
}

func newRoot(written map[string]any) *root { return &root{written: written} }

func (r *root) digest() cache.Digest {
	if !r.isHashed {
		r.hash, _ = cache.DigestOf(r.written) // A value with no JSON is refused when it is decoded.
		r.isHashed = true
	}
	return r.hash
}

func (d *draft) withRoot(name string, written map[string]any) *draft {
	next := &draft{seed: d.seed, roots: maps.Clone(d.roots), grants: d.grants}
	next.roots[name] = newRoot(written)
	return next
}

func (d *draft) digest() cache.Digest {
	parts := fmt.Append(nil, d.index, d.grants)
	for _, name := range slices.Sorted(maps.Keys(d.roots)) {
		digest := d.roots[name].digest()
		parts = append(append(parts, name...), digest[:]...)
	}
	return sha256.Sum256(parts)
}

// root gives nil for an object that the request lacks. Until an update's old object is edited, it follows the new one.
func (d *draft) root(name string) *root {
	if !d.followsObject() || name != oldRoot {
		return d.roots[name]
	}
	if d.addsStatus {
		if d.earlier == nil {
			d.earlier = newRoot(withoutStatus(d.roots[objectRoot].written))
		}
		return d.earlier
	}
	return d.roots[objectRoot]
}

func (d *draft) followsObject() bool { return d.operation == "UPDATE" && d.roots[oldRoot] == nil }

// forked lets the two objects of an update differ from now on.
func (d *draft) forked() *draft {
	if !d.followsObject() {
		return d
	}
	return d.withRoot(oldRoot, d.root(oldRoot).written)
}

func withoutStatus(object map[string]any) map[string]any {
	object = maps.Clone(object)
	delete(object, "status")
	return object
}

// seen gives a root as expressions see it, with its defaults. It is nil if there is none, or if the server cannot decode it.
func (d *draft) seen(name string) map[string]any {
	switch r := d.root(name); {
	case r == nil:
		return nil
	case name == scratchRoot:
		return r.written
	case name == requestRoot:
		return d.seenRequest()
	default:
		return d.generator.asStored(r)
	}
}

// decodes reports whether the server could read every object.
func (d *draft) decodes() bool {
	for name := range d.roots {
		if name != requestRoot && d.seen(name) == nil {
			return false
		}
	}
	return true
}

func (d *draft) get(at place) (any, bool) { return lookup(d.seen(at[0].(string)), at[1:]) }

func lookup(value any, steps []any) (any, bool) {
	for _, step := range steps {
		switch step := step.(type) {
		case string:
			fields, _ := value.(map[string]any)
			next, found := fields[step]
			if value = next; !found {
				return nil, false
			}
		case int:
			items, _ := value.([]any)
			if step < 0 || step >= len(items) {
				return nil, false
			}
			value = items[step]
		}
	}
	return value, true
}

func (d *draft) typeAt(at place) *schema.Type { return d.types[at[0].(string)].At(at[1:]...) }

// absent is the value with which set removes a field or an item.
type absent struct{}

// set writes a value, and adds what leads to it.
func (d *draft) set(at place, value any) *draft {
	if len(at) < 2 || d.isFixed(at) {
		return nil
	}
	if _, removes := value.(absent); removes {
		name, _ := at[len(at)-1].(string)
		if field := d.typeAt(at[:len(at)-1]).Property(name); field.Required() && field.Node() != nil && field.Default == nil {
			return nil
		}
	} else if !sample.Fits(d.typeAt(at), value) {
		return nil
	}
	names := d.sharing(at)
	if len(names) == 1 && (names[0] == oldRoot || names[0] == objectRoot && d.addsEphemeral()) {
		d = d.forked()
	}
	for _, name := range names {
		if d.roots[name] == nil {
			continue
		}
		written, ok := edit(d.roots[name].written, d.seen(name), d.types[name], at[1:], value)
		if !ok {
			return nil
		}
		d = d.withRoot(name, written.(map[string]any))
	}
	return d
}

func isIdentity(at place) bool {
	return len(at) == 3 && at[1] == "metadata" && (at[2] == "name" || at[2] == "namespace")
}

// isFixed reports whether a place is settled by the seed.
func (d *draft) isFixed(at place) bool {
	switch name := at[0].(string); {
	case d.root(name) == nil, at[1] == "apiVersion", at[1] == "kind":
		return true
	case at[1] == "status" && isSent(name) && d.hasStatus && d.operation == "CREATE":
		return true
	case isSent(name) && d.Source == nil && kube.Forbids(d.Kind.Kind, at[1:], d.operation != "CREATE"):
		return true
	case slices.ContainsFunc(d.generator.params, func(p *param) bool { return p.fixed && p.root == name }):
		return true
	case name == requestRoot:
		return at[1] != "userInfo" && at[1] != "dryRun"
	case len(at) == 2 && at[1] == "metadata":
		return true
	case isIdentity(at):
		return !isSent(name) || at[2] == "namespace" && !d.Namespaced || at[2] == "name" && d.name != ""
	}
	return false
}

// isSent reports whether a root is part of the request itself, and not of the cluster.
func isSent(name string) bool { return name == objectRoot || name == oldRoot || name == parentRoot }

// sharing lists the roots that must agree at a place: in their name, and in what an update cannot change.
func (d *draft) sharing(at place) []string {
	switch name := at[0].(string); {
	case !isSent(name):
	case isIdentity(at) && d.roots[objectRoot] != nil && d.roots[objectRoot].written["metadata"] == nil:
		return []string{parentRoot} // Options have no name.
	case isIdentity(at):
		return []string{objectRoot, oldRoot, parentRoot}
	case d.addsEphemeral() && !slices.Contains(at, any("ephemeralContainers")),
		d.operation == "UPDATE" && d.hasStatus && (at[1] == "status") != (d.Subresource == "status"):
		return []string{objectRoot, oldRoot}
	}
	return []string{at[0].(string)}
}

// edit gives a copy of a value with one part replaced. What leads there and is not written comes from the defaults, or else is made up.
func edit(written, seen any, typ *schema.Type, steps []any, value any) (any, bool) {
	if len(steps) == 0 {
		return value, true
	}
	_, removes := value.(absent)
	if written == nil && seen == nil && removes {
		return nil, false
	}
	seenPart, _ := lookup(seen, steps[:1])
	if written == nil {
		written = startingValue(seen, typ)
	}
	if key, isKey := steps[0].(string); isKey {
		fields, _ := written.(map[string]any)
		part, ok := edit(fields[key], seenPart, typ.At(key), steps[1:], value)
		edited := map[string]any{}
		maps.Copy(edited, fields)
		if edited[key] = part; removes && len(steps) == 1 {
			delete(edited, key)
		} else if fields[key] == nil {
			maps.DeleteFunc(edited, func(other string, _ any) bool { return other != key && excludes(typ, key, other) })
		}
		return edited, ok && (typ == nil || typ.Kind != schema.Object || typ.Open || typ.Property(key) != nil)
	}
	const mostPadding = 20
	items, _ := written.([]any)
	items, index := slices.Clone(items), steps[0].(int)
	if index < 0 || index >= len(items)+mostPadding || removes && index >= len(items) {
		return nil, false
	}
	for len(items) <= index {
		items = append(items, sample.Distinct(valueOf(typ.Elem()), typ, items))
	}
	part, ok := edit(items[index], seenPart, typ.Elem(), steps[1:], value)
	if items[index] = part; removes && len(steps) == 1 {
		items = slices.Delete(items, index, index+1)
	}
	return items, ok && sample.Fits(typ, items)
}

// excludes reports whether an object may have only one of two fields, by maxProperties or by the branches of oneOf.
func excludes(typ *schema.Type, key, other string) bool {
	if typ == nil || typ.Kind != schema.Object || typ.Property(other).Required() {
		return false
	}
	branchOf := func(name string) int {
		return slices.IndexFunc(typ.Node.Get("oneOf").Items(), func(branch *source.Node) bool {
			return slices.Equal(branch.Get("required").Strings(), []string{name})
		})
	}
	return typ.MaxSize == 1 || branchOf(key) >= 0 && branchOf(other) >= 0
}

// startingValue is a map or a list into which to write. A built-in map gets its defaults again, so they need not be spelt.
func startingValue(seen any, typ *schema.Type) any {
	if _, isMap := seen.(map[string]any); isMap && typ != nil && typ.Node == nil {
		return map[string]any{}
	} else if seen != nil || typ == nil {
		return seen
	}
	return sample.Value(typ)
}

// valueOf takes what has no schema for text.
func valueOf(typ *schema.Type) any {
	if typ == nil {
		return sample.Name
	}
	return sample.Value(typ)
}
