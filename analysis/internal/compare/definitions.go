package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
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

// A schemaWalk goes through one version of a CRD on both sides.
type schemaWalk struct {
	*direction
	doc *source.Document
	// rules has the compiled rules of both sides, by their schema nodes.
	rules func() map[*source.Node][]policy.Expression
}

func (d *direction) compareVersions(kind schema.GVK, own, other *source.Node) {
	w := schemaWalk{d, other.Doc, sync.OnceValue(func() map[*source.Node][]policy.Expression {
		rules := map[*source.Node][]policy.Expression{}
		for _, e := range slices.Concat(coverage.Expressions(own.Doc), coverage.Expressions(other.Doc)) {
			rules[e.Owner] = append(rules[e.Owner], e)
		}
		return rules
	})}
	// The stock warning of a deprecated version names the newest one.
	warning := func(version *source.Node) any {
		if version.Get("deprecated").Value() != true {
			return nil
		}
		return cmp.Or(version.Get("deprecationWarning").Str(), servedVersions(version.Doc))
	}
	if warning(own) != warning(other) && d.own == d.old {
		w.add(&suspect{edit: cmp.Or(other.Get("deprecated"), other.Get("name"))}, "the version's deprecation")
	}
	w.walk(schemaOf(own), schemaOf(other), d.own.catalog.Type(kind), d.other.catalog.Type(kind))
}

func servedVersions(crd *source.Document) (names string) {
	for _, version := range crd.Root.At("spec", "versions").Items() {
		names += fmt.Sprint(version.Get("name").Str(), version.Get("served").Value(), version.Get("deprecated").Value())
	}
	return names
}

func (w schemaWalk) add(s *suspect, format string, args ...any) {
	s.doc, s.sorts, s.cause = w.doc, w.sorts, diag.Related{Location: s.edit.Head(), Message: fmt.Sprintf(format, args...)}
	w.suspects = append(w.suspects, s)
}

// walked are the keywords that have code of their own below, and those that have no part in an answer.
var walked = []string{"properties", "items", "x-kubernetes-validations", "required", "description", "title", "example", "externalDocs"}

func (w schemaWalk) walk(own, other *source.Node, ownType, otherType *schema.Type) {
	path := cmp.Or(strings.TrimPrefix(schema.PathTo(own), "."), "the object")
	var keywords []string
	for _, keyword := range slices.Concat(own.Fields(), other.Fields()) {
		ours, theirs := own.Get(keyword.Name), other.Get(keyword.Name)
		isSchema := keyword.Name == "additionalProperties" && len(ours.Fields()) > 0 && len(theirs.Fields()) > 0
		if !isSchema && !slices.Contains(walked, keyword.Name) && !slices.Contains(keywords, keyword.Name) && !meansTheSame(ours, theirs) {
			keywords = append(keywords, keyword.Name)
			w.add(&suspect{edit: cmp.Or(theirs, ours), twin: ours, at: own, refusing: refusingOf(keyword.Name, other),
				values: valuesFor(keyword.Name, theirs, ownType, otherType)},
				"%s of %s: %s", keyword.Name, path, w.inOrder(ours, theirs))
		}
	}
	for _, required := range other.Get("required").Items() {
		if name := required.Str(); !slices.Contains(own.Get("required").Strings(), name) {
			s := &suspect{edit: required, refusing: other.Get("required"), at: own.At("properties", name), values: []any{search.Absent}}
			if s.at == nil {
				s.at, s.values = own, []any{leastOf(own, ownType)}
			}
			w.add(s, "%s of %s is %s required", name, path, w.choose("now", "no longer"))
		}
	}
	if !objectdiff.Equal(own.Get("x-kubernetes-validations").Value(), other.Get("x-kubernetes-validations").Value()) {
		w.compareRules(own, w.rules()[own], w.rules()[other], path)
	}
	for _, property := range own.Get("properties").Fields() {
		if twin := other.At("properties", property.Name); twin != nil {
			w.walk(property, twin, ownType.Property(property.Name).Type(), otherType.Property(property.Name).Type())
			continue
		}
		w.add(&suspect{edit: property.Key, at: property, values: sample.Others(ownType.Property(property.Name).Type(), nil)},
			"%s is %s", strings.TrimPrefix(schema.PathTo(property), "."), w.choose("removed", "added"))
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if ours, theirs := own.Get(keyword), other.Get(keyword); len(ours.Fields()) > 0 && len(theirs.Fields()) > 0 {
			w.walk(ours, theirs, ownType.Elem(), otherType.Elem())
		} else if keyword == "items" && !meansTheSame(ours, theirs) {
			w.add(&suspect{edit: cmp.Or(theirs, ours), twin: ours, at: own, refusing: other, values: sample.Others(ownType, nil)},
				"the items of %s", path)
		}
	}
}

// refusingOf gives the part of a schema that refuses an object because of a keyword. It is nil where only the own side has that.
func refusingOf(keyword string, node *source.Node) *source.Node {
	switch keyword {
	case "default", "nullable": // These act through what is required, and through rules.
		return node.Doc.Root
	case "exclusiveMinimum", "exclusiveMaximum":
		return node.Get(strings.ToLower(strings.TrimPrefix(keyword, "exclusive")))
	}
	return node.Get(keyword)
}

// meansTheSame compares the values of a keyword. Either may be nil.
func meansTheSame(a, b *source.Node) bool {
	value := func(node *source.Node) any {
		switch {
		case node == nil || node.Name == "default":
		case node.Value() == false, node.Name == "x-kubernetes-list-type" && node.Str() == "atomic":
			return nil
		case node.Name == "enum":
			var choices []string
			for _, item := range node.Items() {
				choices = append(choices, digestOf(item.Value()))
			}
			return strings.Join(slices.Compact(slices.Sorted(slices.Values(choices))), " ")
		}
		return node.Value()
	}
	return objectdiff.Equal(value(a), value(b))
}

// choose gives the first word if the own side is the old one.
func (w schemaWalk) choose(forward, backward string) string {
	if w.own == w.old {
		return forward
	}
	return backward
}

// inOrder spells the old value of a keyword and its new one.
func (w schemaWalk) inOrder(own, other *source.Node) string {
	spell := func(node *source.Node) string {
		if node == nil {
			return "none"
		}
		return objectdiff.Brief(node.Value())
	}
	if w.own == w.next {
		own, other = other, own
	}
	return spell(own) + " -> " + spell(other)
}

// compareRules suspects those of the other side whose meaning no rule on the same field of the own side has.
func (w schemaWalk) compareRules(node *source.Node, own, other []policy.Expression, path string) {
	type sense struct {
		meaning.Truth
		readsOld, optionalOld bool
	}
	logic := meaning.New()
	senseOf := func(e policy.Expression) sense {
		return sense{logic.Truth(e, &meaning.Scope{}), e.Root.Mention("oldSelf") != nil, e.OptionalOldSelf}
	}
	for _, rule := range other {
		wanted := senseOf(rule)
		if slices.ContainsFunc(own, func(e policy.Expression) bool {
			return e.Text == rule.Text && e.OptionalOldSelf == rule.OptionalOldSelf || wanted.Decided() && senseOf(e) == wanted
		}) {
			continue
		}
		s := &suspect{edit: rule.Node, rule: &rule, isBystander: readsOtherFields(rule, node)}
		s.pairRule(own, other)
		w.add(s, "%s on %s", explain.Name(rule.Site), path)
	}
}

// readsOtherFields reports whether a rule is about a field that a schema node lacks, which is a suspect by itself.
func readsOtherFields(rule policy.Expression, node *source.Node) bool {
	for n := range rule.Root.All() {
		isField := n.Kind == policy.Select && n.Target.IsRoot("self")
		if isField && rule.Owner.At("properties", n.Name) != nil && node.At("properties", n.Name) == nil {
			return true
		}
	}
	return false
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
