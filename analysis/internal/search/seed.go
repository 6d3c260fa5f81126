package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A seed is a sort of request. No edit changes what it says.
type seed struct {
	*schema.Resource
	operation string
	name      string // from resourceNames
	guessed   bool   // no CRD defines the resource
	// addsStatus is set for an update of the status of an object that had none.
	addsStatus bool
	// typical is set for the seeds that a test file starts with.
	typical bool

	generator *Generator
	subject   *Subject
	index     int
	owner     schema.GVK // the kind that is stored
	hasStatus bool       // as a subresource
	types     map[string]*schema.Type

	baseline *Example
	// invalidated is the first draft on the way there that was valid until it was mutated. It is usually nil.
	invalidated *draft
	// withSelf has, for the schema node of a rule, the baseline with a value for the rule to run on.
	withSelf map[*source.Node]*draft
}

func (g *Generator) seedsOf(subject *Subject) []*seed {
	if subject.seeds != nil {
		return subject.seeds
	}
	if subject.policy != nil {
		subject.seeds = policySeeds(g.catalog, subject.compiled())
	} else {
		subject.seeds = g.definitionSeeds(subject.Doc)
	}
	for _, s := range subject.seeds {
		g.adopt(s, subject)
	}
	return subject.seeds
}

func (g *Generator) adopt(s *seed, subject *Subject) *seed {
	g.seeds++
	s.generator, s.subject, s.index, s.owner, s.withSelf = g, subject, g.seeds, s.Kind, map[*source.Node]*draft{}
	if owners := g.catalog.Match([]string{s.Group}, []string{s.Version}, []string{s.Name}); len(owners) > 0 {
		s.owner = owners[0].Kind
	}
	s.hasStatus = g.catalog.Subresource(s.Resource, "status") != nil
	s.types = map[string]*schema.Type{
		objectRoot: g.catalog.Type(s.Kind), oldRoot: g.catalog.Type(s.Kind), parentRoot: g.catalog.Type(s.owner),
		requestRoot: schema.Request(s.Resource), namespaceRoot: schema.NamespaceObject(),
	}
	for _, p := range g.params {
		s.types[p.root] = g.catalog.Type(p.kind)
	}
	return s
}

func (g *Generator) definitionSeeds(doc *source.Document) (seeds []*seed) {
	for _, r := range g.catalog.Resources(doc.Root.At("spec", "group").Str()) {
		switch {
		case r.Source != doc:
		case r.Subresource == "":
			seeds = append(seeds, &seed{Resource: r, operation: "CREATE", typical: true}, &seed{Resource: r, operation: "UPDATE"})
		case r.Subresource == "status":
			seeds = append(seeds, &seed{Resource: r, operation: "UPDATE", addsStatus: true}, &seed{Resource: r, operation: "UPDATE"})
		}
	}
	return seeds
}

// runs reports whether a request of this sort can run a CRD's rule.
func (s *seed) runs(rule policy.Expression) bool {
	switch {
	case rule.Version.Get("name").Str() != s.Version || !s.writes(rule.Owner):
		return false
	case rule.Root.Mention("oldSelf") != nil:
		return s.operation == "UPDATE" && (!s.addsStatus || len(schema.StepsTo(rule.Owner)) == 0) || rule.OptionalOldSelf
	}
	return s.isFirstWrite()
}

// writes reports whether a request of this sort can set the values of a schema node.
func (s *seed) writes(node *source.Node) bool {
	steps := schema.StepsTo(node)
	return len(steps) == 0 || (s.hasStatus && steps[0].Name == "status") == (s.Subresource == "status")
}

func (s *seed) isFirstWrite() bool { return s.operation == "CREATE" || s.addsStatus }

// subjectRoot names the stored or sent object that the request is about.
func (s *seed) subjectRoot() string {
	switch {
	case s.Kind != s.owner:
		return parentRoot
	case s.operation == "DELETE":
		return oldRoot
	}
	return objectRoot
}

func (s *seed) addsEphemeral() bool { return s.Subresource == ephemeral }

func (s *seed) isNamespace() bool { return s.Group == "" && s.Name == "namespaces" }

// start makes the first draft: a least object that the selectors match, with its Namespace and params.
func (s *seed) start() *draft {
	g, d := s.generator, &draft{seed: s, roots: map[string]*root{requestRoot: newRoot(map[string]any{})}}
	var objectSelectors, namespaceSelectors []*source.Node
	for _, match := range s.subject.matches() {
		objectSelectors = append(objectSelectors, match.ObjectSelector())
		namespaceSelectors = append(namespaceSelectors, match.NamespaceSelector())
	}
	object, namespace := sample.Object(g.catalog, s.owner), g.namespaceFor(s.subject, namespaceSelectors)
	if name := cmp.Or(s.name, s.fittingName()); name != "" {
		metadata(object)["name"] = name
	}
	if label(object, objectSelectors...); s.isNamespace() {
		label(object, namespaceSelectors...)
	}
	if s.Namespaced {
		if name := kube.NameOf(namespace); name != g.namespace || s.guessed {
			metadata(object)["namespace"] = name
		}
		d.roots[namespaceRoot] = newRoot(namespace)
	}
	for _, p := range g.paramsFor(s.subject) {
		d.roots[p.root] = newRoot(p.value)
	}
	return d.about(object)
}

// about gives the draft the object that the request is about, and what is sent to its subresource.
func (d *draft) about(object map[string]any) *draft {
	d = d.withRoot(d.subjectRoot(), object)
	if d.Kind == d.owner {
		return d.withAccount()
	}
	sent := sample.Object(d.generator.catalog, d.Kind)
	if sent["metadata"] != nil {
		sent["metadata"] = withName(nil, kube.NameOf(object), kube.NamespaceOf(object))
	}
	if d.operation == "UPDATE" {
		d = d.withRoot(oldRoot, sent)
	}
	return d.withRoot(objectRoot, sent)
}

// namespaceFor gives a Namespace that the selectors match.
func (g *Generator) namespaceFor(subject *Subject, selectors []*source.Node) map[string]any {
	object := map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind}
	label(object, selectors...)
	name, _ := child(metadata(object), "labels")["kubernetes.io/metadata.name"].(string)
	delete(child(metadata(object), "labels"), "kubernetes.io/metadata.name")
	switch own := cmp.Or(subject.policy.Namespace(g.namespace), subject.fittingNamespace(g.namespace)); {
	case own != "":
		name = own
	case name != "":
	case len(child(metadata(object), "labels")) > 0 || excludesByName(g.namespace, selectors):
		name = sample.Name
		if i := slices.Index(g.subjects, subject); slices.ContainsFunc(g.subjects[:i], (*Subject).selectsNamespaces) {
			name = fmt.Sprint(name, "-", i+1)
		}
	case subject.param != nil && subject.param.besideRequest:
		name = cmp.Or(kube.NamespaceOf(subject.param.value), g.namespace)
	default:
		name = g.namespace
	}
	if metadata(object)["name"] = name; len(child(metadata(object), "labels")) == 0 {
		delete(metadata(object), "labels")
	}
	if existing := g.find(kube.KindOf(object), "", name); existing != nil {
		complete(object, existing.Value())
	}
	return object
}

func (s *Subject) selectsNamespaces() bool {
	return slices.ContainsFunc(s.matches(), func(match model.Match) bool { return match.NamespaceSelector() != nil })
}

func excludesByName(name string, selectors []*source.Node) bool {
	return slices.ContainsFunc(selectors, func(selector *source.Node) bool {
		return slices.ContainsFunc(selector.Get("matchExpressions").Items(), func(term *source.Node) bool {
			return term.Get("operator").Str() == "NotIn" && slices.Contains(term.Get("values").Strings(), name)
		})
	})
}
