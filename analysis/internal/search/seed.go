package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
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

// matches lists what a policy and its binding match. A CRD has none.
func (s *Subject) matches() []model.Match {
	if s.policy == nil {
		return nil
	}
	return s.policy.Matches(s.binding)
}

// find gives the cluster's object of a kind and name, or nil. The namespace may be "" for any.
func (g *Generator) find(kind schema.GVK, namespace, name string) *source.Document {
	for _, doc := range g.listed {
		if doc.Group() == kind.Group && doc.Kind == kind.Kind && doc.Name == name &&
			(namespace == "" || cmp.Or(doc.Namespace, g.namespace) == namespace) {
			return doc.Document
		}
	}
	return nil
}

// findEqual gives the cluster's document that is the same as an object, or nil.
func (g *Generator) findEqual(object map[string]any) *source.Document {
	existing := g.find(kube.KindOf(object), kube.NamespaceOf(object), kube.NameOf(object))
	if existing == nil || !objectdiff.Equal(existing.Value(), object) {
		return nil
	}
	return existing
}

// admitted gives the seed's baseline: the least request that the subject sees and nothing objects to, or else the nearest to that.
// It is nil if no request of the sort can be sent.
func (s *seed) admitted(ctx context.Context) *Example {
	if s.baseline != nil {
		return s.baseline
	}
	start := s.start()
	// Another request about the same object starts from what has been found for that.
	for _, earlier := range s.subject.seeds {
		if earlier.index < s.index && earlier.GVR() == s.GVR() {
			if example := earlier.admitted(ctx); example != nil {
				found := example.draft
				maps.Copy(start.roots, found.roots)
				maps.DeleteFunc(start.roots, func(name string, _ *root) bool { return isSent(name) })
				start.grants = found.grants
				start = start.about(found.roots[found.subjectRoot()].written)
			}
			break
		}
	}
	starts := []*draft{start}
	for _, known := range s.generator.known {
		object := known.Request.Object
		if object != nil && kube.KindOf(object) == s.owner && len(starts) <= breadth {
			starts = append(starts, start.about(object))
		}
	}
	run := s.generator.newSearch(ctx)
	found := run.anyOf(baselineEfforts, func(yield func(*draft, []condition) bool) {
		for _, start := range starts {
			if !yield(start, run.matching(s.subject, nil)) {
				return
			}
		}
	})
	s.invalidated = run.invalidated
	if s.baseline = s.generator.example(ctx, cmp.Or(found, start)); s.baseline != nil {
		s.baseline.Base = s.baseline
	}
	return s.baseline
}

// Baselines gives an admitted request for each kind that a policy matches, or for each version of a CRD.
// Where none is found it gives the nearest, which may be refused or passed over.
func (g *Generator) Baselines(ctx context.Context, subject *Subject) (examples []*Example) {
	for _, s := range g.seedsOf(subject) {
		if !s.typical {
			continue
		}
		if example := s.admitted(ctx); example != nil {
			examples = append(examples, example)
		}
	}
	return examples
}

// Refusal says why not even the least request for a subject can be sent, or gives nil.
func (g *Generator) Refusal(ctx context.Context, subject *Subject) (err error) {
	for _, s := range g.seedsOf(subject) {
		d := s.start()
		var cluster *admission.Cluster
		if cluster, err = withObjects(g.cluster, d.extraObjects()); err == nil {
			_, err = cluster.Admit(ctx, d.request())
		}
		if err != nil {
			break
		}
	}
	return err
}

func (d *draft) namespace() string {
	if !d.Namespaced {
		return ""
	}
	return cmp.Or(kube.NamespaceOf(d.roots[d.subjectRoot()].written), d.generator.namespace)
}

func (d *draft) request() admission.Request {
	written := func(name string) map[string]any {
		if r := d.root(name); r != nil {
			return r.written
		}
		return nil
	}
	request := admission.Request{
		Object: written(objectRoot), OldObject: written(oldRoot), Parent: written(parentRoot),
		Subresource: d.Subresource, User: d.user(), DryRun: written(requestRoot)["dryRun"] == true, Namespace: d.generator.namespace,
	}
	if d.Subresource != "" {
		request.Operation = admission.Operation(d.operation)
	}
	for _, p := range d.generator.params {
		if p.unbound && d.roots[p.root] != nil {
			request.Params = written(p.root)
		}
	}
	return request
}

// clusterObjects are the Namespace and the bound params, where the request looks for them, the RBAC objects, and what plugins need.
func (d *draft) clusterObjects() (objects []map[string]any) {
	if r := d.roots[namespaceRoot]; r != nil {
		namespace := maps.Clone(r.written)
		namespace["metadata"] = withName(metadata(r.written), d.namespace(), "")
		// One that has lost its labels must still take the place of the one that has them.
		hadLabels := d.baseline != nil && len(labelsOf(d.baseline.roots[namespaceRoot])) > 0 ||
			d.generator.find(kube.KindOf(namespace), "", d.namespace()) != nil
		if len(metadata(namespace)) > 1 || len(namespace) > 3 || hadLabels {
			objects = append(objects, namespace)
		}
	}
	for _, p := range d.generator.params {
		if r := d.roots[p.root]; r != nil && !p.unbound && !p.fixed {
			object := maps.Clone(r.written)
			if p.besideRequest && d.Namespaced && d.namespace() != cmp.Or(kube.NamespaceOf(object), d.generator.namespace) {
				object["metadata"] = withName(metadata(r.written), kube.NameOf(object), d.namespace())
			}
			objects = append(objects, object)
		}
	}
	objects = append(objects, d.roles()...)
	return append(objects, d.prerequisites(objects)...)
}

// extraObjects are those that the cluster lacks, or has otherwise.
func (d *draft) extraObjects() []map[string]any {
	return slices.DeleteFunc(d.clusterObjects(), func(object map[string]any) bool { return d.generator.findEqual(object) != nil })
}
