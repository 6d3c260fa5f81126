package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// definitionOf gives the CRD that serves a kind, or nil.
func (s *side) definitionOf(kind schema.GVK) *source.Document {
	if r := s.catalog.ResourceOf(kind); r != nil {
		return r.Source
	}
	return nil
}

func versionWhere(crd *source.Document, key string, value any) *source.Node {
	versions := crd.Root.At("spec", "versions").Items()
	return versions[slices.IndexFunc(versions, func(version *source.Node) bool { return version.Get(key).Value() == value })]
}

func schemaOf(version *source.Node) *source.Node { return version.At("schema", "openAPIV3Schema") }

// compareDefinitions lists the suspects among the schemas and the rules of a kind's CRD.
func (c *comparison) compareDefinitions(p *Pair, r *schema.Resource) {
	old, next := p.old.definitionOf(r.Kind), p.next.definitionOf(r.Kind)
	evident := func(change Change, crd *source.Document, at *source.Node, format string, args ...any) {
		cause := diag.Related{Location: at.Head(), Message: fmt.Sprintf(format, args...)}
		c.evident = append(c.evident, &Difference{Change: change, Cause: cause, Policy: crd.Name})
	}
	switch {
	case old == nil && next == nil:
		return
	case old == nil:
		evident(NewlyAdmitted, next, versionWhere(next, "name", r.Version).Get("name"), "%s is newly served", r.Version)
		return
	case next == nil:
		evident(NewlyRefused, old, versionWhere(old, "name", r.Version).Get("name"), "%s is no longer served", r.Version)
		return
	case objectdiff.Equal(old.Root.Get("spec").Value(), next.Root.Get("spec").Value()):
		return
	}
	before, after := versionWhere(old, "name", r.Version), versionWhere(next, "name", r.Version)
	for _, name := range []string{"status", "scale"} {
		if was, is := before.At("subresources", name), after.At("subresources", name); was != nil && is == nil {
			evident(NewlyRefused, old, was.Key, "the %s subresource is no longer served", name)
		} else if was == nil && is != nil {
			evident(NewlyAdmitted, next, is.Key, "the %s subresource is newly served", name)
		}
	}
	if was, is := old.Root.At("spec", "scope"), next.Root.At("spec", "scope"); was.Str() != is.Str() {
		evident(NewlyRefused, next, is, "the scope is now %s", is.Str())
	}
	c.directions[0].compareVersions(r.Kind, before, after)
	c.directions[1].compareVersions(r.Kind, after, before)
	// An object passes through the storage version, and a policy may see it in any other.
	for _, part := range []func(*source.Document) any{
		func(crd *source.Document) any { return shapeOf(schemaOf(versionWhere(crd, "storage", true))) },
		func(crd *source.Document) any {
			return crd.Root.At("spec", "conversion", "strategy").Str() == "Webhook"
		},
		func(crd *source.Document) any { return crd.Root.At("spec", "names", "plural").Value() },
		func(crd *source.Document) any {
			return versionWhere(crd, "name", r.Version).At("subresources", "scale").Value()
		},
		func(crd *source.Document) any { return p.shapesForPolicies(crd) },
	} {
		c.unproved = c.unproved || !objectdiff.Equal(part(old), part(next))
	}
}

// shapesForPolicies has those of all versions, if there is a policy to see them.
func (p *Pair) shapesForPolicies(crd *source.Document) map[string]any {
	shapes := map[string]any{}
	for _, version := range crd.Root.At("spec", "versions").Items() {
		if len(p.old.units)+len(p.next.units) > 0 {
			shapes[version.Get("name").Str()] = []any{version.Get("served").Value(), shapeOf(schemaOf(version))}
		}
	}
	return shapes
}

// shapeOf keeps what decides how an object is pruned and defaulted.
func shapeOf(node *source.Node) any {
	if node == nil || node.Kind != source.Mapping {
		return node.Value()
	}
	shape := map[string]any{"items": shapeOf(node.Get("items")), "values": shapeOf(node.Get("additionalProperties"))}
	for _, keyword := range []string{"default", "nullable", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"} {
		shape[keyword] = node.Get(keyword).Value()
	}
	for _, property := range node.Get("properties").Fields() {
		shape["."+property.Name] = shapeOf(property)
	}
	return shape
}

// RefusedUpdates lists why the server would not let the new side's CRDs replace the old side's.
func (p *Pair) RefusedUpdates(ctx context.Context) (refusals []diag.Related) {
	for _, next := range p.next.docs {
		i := slices.IndexFunc(p.old.docs, func(old *source.Document) bool { return old.GroupKind().IsCRD() && old.Name == next.Name })
		if !next.GroupKind().IsCRD() || i < 0 {
			continue
		}
		for _, err := range kube.ValidateDefinitionUpdate(ctx, p.old.docs[i].Value(), next.Value()) {
			at := next.Root.Nearest(fieldpath.Parse(next.Value(), err.Field)...)
			if strings.HasPrefix(err.Field, "status.") {
				at = next.Root.At("spec", "versions")
			}
			message := fmt.Sprintf("the API server refuses this update of %s: %v", next.Name, err)
			refusals = append(refusals, diag.Related{Location: at.Head(), Message: message})
		}
	}
	return refusals
}
