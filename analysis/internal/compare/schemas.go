package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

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
	ownStorage, otherStorage := versionWhere(own.Doc, "storage", true), versionWhere(other.Doc, "storage", true)
	if otherStorage != other && other.Doc.Root.At("spec", "conversion", "strategy").Str() != "Webhook" {
		w.walkStorage(schemaOf(own), schemaOf(ownStorage), schemaOf(otherStorage), d.own.catalog.Type(kind))
	}
}

// walkStorage finds the fields of a version that the own side's storage version has, and the other side's prunes.
func (w schemaWalk) walkStorage(own, ownStorage, otherStorage *source.Node, typ *schema.Type) {
	for _, property := range own.Get("properties").Fields() {
		ours, theirs := ownStorage.At("properties", property.Name), otherStorage.At("properties", property.Name)
		inner := typ.Property(property.Name).Type()
		if ours != nil && theirs != nil {
			w.walkStorage(property, ours, theirs, inner)
		} else if ours != nil && otherStorage.Get("x-kubernetes-preserve-unknown-fields") == nil && inner != nil && inner.Node != nil {
			w.add(&suspect{edit: property.Key, at: property, values: sample.Others(inner, nil)},
				"%s is %s the storage version", strings.TrimPrefix(schema.PathTo(property), "."), w.choose("no longer in", "now in"))
		}
	}
	if items := own.Get("items"); items != nil && ownStorage.Get("items") != nil && otherStorage.Get("items") != nil {
		w.walkStorage(items, ownStorage.Get("items"), otherStorage.Get("items"), typ.Elem())
	}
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

// walk compares the schemas of one field. The own side's is nil where that keeps the field without describing it.
func (w schemaWalk) walk(own, other *source.Node, ownType, otherType *schema.Type) {
	at := cmp.Or(own, other)
	path := cmp.Or(strings.TrimPrefix(schema.PathTo(at), "."), "the object")
	seen := slices.Clone(walked)
	if own == nil && ownType != nil {
		seen = append(seen, "type") // It is Kubernetes' own.
	}
	for _, keyword := range slices.Concat(own.Fields(), other.Fields()) {
		ours, theirs := own.Get(keyword.Name), other.Get(keyword.Name)
		isSchema := keyword.Name == "additionalProperties" && len(ours.Fields()) > 0 && len(theirs.Fields()) > 0
		if !isSchema && !slices.Contains(seen, keyword.Name) && !meansTheSame(ours, theirs) {
			seen = append(seen, keyword.Name)
			w.add(&suspect{
				edit: cmp.Or(theirs, ours), twin: ours, at: at, refusing: refusingOf(keyword.Name, other),
				values: valuesFor(ours, theirs, ownType, otherType),
			}, "%s of %s: %s", keyword.Name, path, w.inOrder(ours, theirs))
		}
	}
	for _, required := range other.Get("required").Items() {
		if name := required.Str(); !slices.Contains(own.Get("required").Strings(), name) {
			s := &suspect{edit: required, refusing: other.Get("required"), at: own.At("properties", name), values: []any{search.Absent}}
			if s.at == nil {
				s.at, s.values = at, []any{leastOf(at, ownType)}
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
		isKept := otherType == nil || otherType.Open || otherType.Property(property.Name) != nil
		w.add(&suspect{edit: property.Key, at: property, isBystander: isKept,
			values: sample.Others(ownType.Property(property.Name).Type(), nil)},
			"%s is %s", strings.TrimPrefix(schema.PathTo(property), "."), w.choose("removed", "added"))
	}
	for _, property := range other.Get("properties").Fields() {
		kept := ownType.Property(property.Name)
		if own.At("properties", property.Name) == nil && (kept != nil || ownType == nil || ownType.Open) {
			w.walk(nil, property, kept.Type(), otherType.Property(property.Name).Type())
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if ours, theirs := own.Get(keyword), other.Get(keyword); len(ours.Fields()) > 0 && len(theirs.Fields()) > 0 {
			w.walk(ours, theirs, ownType.Elem(), otherType.Elem())
		} else if keyword == "items" && !meansTheSame(ours, theirs) {
			w.add(&suspect{edit: cmp.Or(theirs, ours), twin: ours, at: at, refusing: other, values: sample.Others(ownType, nil)},
				"the items of %s", path)
		}
	}
}

// refusingOf gives the part of a schema that refuses an object because of a keyword. It is nil where only the own side has that.
func refusingOf(keyword string, node *source.Node) *source.Node {
	switch {
	case keyword == "default" || keyword == "nullable": // These act through what is required, and through rules and policies.
		return node.Doc.Root
	case node.Get(keyword) == nil:
	case slices.Contains([]string{"oneOf", "anyOf", "allOf", "not", "format"}, keyword): // The server names no field for these.
		return node.Doc.Root.Get("spec")
	case strings.HasPrefix(keyword, "exclusive") || strings.HasPrefix(keyword, "x-kubernetes-"):
		return node
	}
	return node.Get(keyword)
}

// meansTheSame compares the values of a keyword. Either may be nil.
func meansTheSame(a, b *source.Node) bool {
	value := func(node *source.Node) any {
		switch {
		case node == nil || node.Name == "default":
		case node.Value() == false, node.Name == "x-kubernetes-list-type" && node.Str() == "atomic",
			node.Name == "x-kubernetes-map-type" && node.Str() == "granular":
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
