// Package search generates requests: given policies or a CRD and an aim, it finds a small, valid request that meets it.
//
// It starts from a least object of a kind, and edits that until the rule in question goes the wanted way and no other
// rule objects. The edits come from the expressions themselves: `x <= 5` suggests 5, 6 and 4 for x. The search only
// proposes. A request counts once the evaluator has run it, and the kind's own validation has passed it.
// It is bounded by steps and uses no clock, so its results repeat. docs/search.md follows one rule through it.
package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Generator finds requests to one cluster. It is not safe for concurrent use.
type Generator struct {
	cluster   *admission.Cluster
	namespace string
	known     []Known

	listed      []listed
	definitions []*source.Node
	catalog     *schema.Catalog
	subjects    []*Subject
	byKey       map[subjectKey]*Subject
	params      []*param
	bindings    model.BindingIndex
	seeds       int
	prover      coverage.Prover

	// contrast is set if the aims are at another cluster's rules.
	contrast *Contrast

	stored cache.Cache[cache.Digest, map[string]any]
	traces cache.Cache[cache.Digest, *admission.Trace]
	// evaluations counts nodes, up to a limit that each search sets. An expression can take exponential time.
	evaluations, mostEvaluations int
	// onRead is told of each place that is read. It is usually nil.
	onRead func(place)
}

// Known is a request of the user's own tests, and the cluster that it was put to.
type Known struct {
	Cluster *admission.Cluster
	Request admission.Request
}

// listed is an object of the cluster.
type listed struct {
	*source.Document
	underTest bool
}

// New makes a generator. Objects that name no namespace go in the given one, or in "default".
// Where it can make no request that is admitted, it starts from those that are known.
func New(cluster *admission.Cluster, namespace string, known ...Known) *Generator {
	return newGenerator(cluster, namespace, known, nil)
}

func newGenerator(cluster *admission.Cluster, namespace string, known []Known, contrast *Contrast) *Generator {
	g := &Generator{
		cluster: cluster, namespace: cmp.Or(namespace, "default"), known: known, contrast: contrast,
		listed: listedIn(cluster), byKey: map[subjectKey]*Subject{},
		stored: cache.New[cache.Digest, map[string]any](4096), traces: cache.New[cache.Digest, *admission.Trace](128),
	}
	g.prover.WithPlugins = cluster.Server() == admission.Full
	var docs, definitions []*source.Document
	for _, doc := range g.listed {
		if doc.GroupKind().IsCRD() {
			definitions, g.definitions = append(definitions, doc.Document), append(g.definitions, doc.Root)
		} else if model.PolicyOf(doc.Document).BindingsAreParams() {
			definitions = append(definitions, doc.Document)
		}
		docs = append(docs, doc.Document)
	}
	g.bindings = model.IndexBindings(docs)
	g.catalog = schema.NewCatalog(func() []*source.Document { return definitions })
	for _, doc := range g.listed {
		forms := admission.Forms(doc.Document)
		if doc.GroupKind().Defines() {
			forms = []*model.Policy{nil}
		}
		for _, form := range forms {
			subject := newSubject(doc.Document, form, nil)
			subject.underTest, g.subjects, g.byKey[subject.key()] = doc.underTest, append(g.subjects, subject), subject
			if subject.binding = g.chooseBinding(subject); contrast == nil || contrast.mayReach(subject) {
				g.bind(subject, g.listed)
			}
		}
	}
	return g
}

func listedIn(cluster *admission.Cluster) (all []listed) {
	for _, object := range cluster.Listed() {
		if object.Origin != nil {
			all = append(all, listed{objectfile.DocumentOf(object.Origin), object.UnderTest})
		}
	}
	return all
}

// Cluster is the one that its requests are put to.
func (g *Generator) Cluster() *admission.Cluster { return g.cluster }

// Mutates reports whether a policy under test can change objects.
func (g *Generator) Mutates() bool {
	return slices.ContainsFunc(g.subjects, func(s *Subject) bool { return s.underTest && s.Doc.GroupKind().Mutates() })
}

func (g *Generator) asStored(r *root) map[string]any {
	if !r.isKnown {
		r.isKnown, r.stored = true, g.stored.GetOrCompute(r.digest(), func() map[string]any {
			stored, _ := g.cluster.AsStored(r.written, g.namespace) // What cannot be decoded is nil.
			if kinds.OfObject(stored).IsConstraint() {
				addDefaults(stored, g.catalog.Type(kube.KindOf(stored)))
			}
			return stored
		})
	}
	return r.stored
}

// examine runs a draft on the evaluator. It gives nil if no client could send it.
func (g *Generator) examine(ctx context.Context, d *draft) *admission.Trace {
	key := d.digest()
	if trace, known := g.traces.Get(key); known {
		return trace
	}
	var trace *admission.Trace
	if cluster, err := withObjects(g.cluster, d.extraObjects()); err == nil {
		trace, _ = examineIn(ctx, cluster, d.request())
	}
	if ctx.Err() == nil {
		g.traces.Add(key, trace)
	}
	return trace
}

func withObjects(cluster *admission.Cluster, values []map[string]any) (*admission.Cluster, error) {
	objects := make([]admission.Object, len(values))
	for i, value := range values {
		objects[i].Value = value
	}
	return cluster.With(objects)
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
