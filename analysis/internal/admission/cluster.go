package admission

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Cluster is a set of objects to admit requests against. It never changes, and is safe for concurrent use.
type Cluster struct {
	server      Server
	namespace   string
	entries     map[identity]*entry
	definitions map[schema.GroupKind]*entry // the CRDs, by the kind that they define
	conflicts   []conflict                  // those that no policy reads so far

	hooks      func() (*hooks, error)
	authorizer func() authorizer.UnconditionalAuthorizer
	byKind     func() map[schema.GroupKind][]*entry // in order, for plugins
	namespaces sync.Map                             // name to *corev1.Namespace
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// An entry is an Object made ready for use. Clusters share it.
type entry struct {
	Object
	identity
	endpoint   *endpoint
	stored     runtime.Object                       // of any kind but those below
	definition *definition                          // of a CRD
	rules      func() map[*source.Node]*policy.Site // of a CRD, by their scalars
	policy     *compiledPolicy
	binding    *binding
	part       engine.Part // of an engine's document, which is stored too
}

// NewCluster returns a cluster in which the objects exist. Those that need a namespace and name none
// are in namespace, or in "default". An error is an *InvalidError.
func NewCluster(objects []Object, namespace string) (*Cluster, error) {
	return (&Cluster{server: Policies, namespace: cmp.Or(namespace, metav1.NamespaceDefault)}).With(objects)
}

// With returns a cluster that also has the objects. One of the same kind, namespace and name as the cluster's replaces that.
// Two such among the objects must agree.
func (c *Cluster) With(objects []Object) (*Cluster, error) {
	next, repeated, err := c.with(objects)
	if err != nil || next == c {
		return next, err
	}
	// A policy among the objects may read what none did before.
	next.conflicts = append(slices.DeleteFunc(slices.Clone(c.conflicts), func(pair conflict) bool {
		return next.entries[pair.first.identity] != c.entries[pair.first.identity]
	}), repeated...)
	return next, next.checkConflicts()
}

// Replacing is With for objects that come to exist one after another, so that a later one replaces an earlier.
func (c *Cluster) Replacing(objects []Object) (*Cluster, error) {
	next, _, err := c.with(objects)
	return next, err
}

func (c *Cluster) with(objects []Object) (*Cluster, []conflict, error) {
	if len(objects) == 0 && c.entries != nil {
		return c, nil, nil
	}
	next := &Cluster{server: c.server, namespace: c.namespace, entries: map[identity]*entry{}, definitions: map[schema.GroupKind]*entry{}}
	next.hooks = sync.OnceValues(next.link)
	next.authorizer = sync.OnceValue(next.newAuthorizer)
	next.byKind = next.indexByKind()
	maps.Copy(next.entries, c.entries)

	// CRDs come first, since they decide how other objects are read.
	var definitions, others []Object
	for _, object := range objects {
		if kinds.OfObject(object.Value).IsCRD() {
			definitions = append(definitions, object)
		} else if generated := generatedOf(object); generated != nil {
			definitions = append(definitions, generated...)
		} else {
			others = append(others, object)
		}
	}
	repeated, err := next.add(definitions)
	if err != nil {
		return nil, nil, err
	}
	if definitions == nil {
		next.definitions = c.definitions
	} else if err := next.define(c.definitions); err != nil {
		return nil, nil, err
	}
	more, err := next.add(others)
	return next, append(repeated, more...), err
}

// define indexes the CRDs, and reads again the objects whose CRD is not the earlier one.
func (c *Cluster) define(earlier map[schema.GroupKind]*entry) error {
	for _, crd := range c.all(definitionKind) {
		kind := crd.definition.kind
		if other := c.definitions[kind]; other != nil {
			return invalidAt(crd.Origin.Nearest("spec", "names", "kind"),
				"the CRDs %s and %s both define the kind %s", other.name, crd.name, kind.Kind)
		}
		c.definitions[kind] = crd
	}
	var stale []Object
	for _, e := range c.where(func(e *entry) bool { return c.definitions[e.kind] != earlier[e.kind] }) {
		delete(c.entries, e.identity)
		stale = append(stale, e.Object)
	}
	_, err := c.add(stale)
	return err
}

func (c *Cluster) add(objects []Object) (repeated []conflict, err error) {
	given := map[identity]*entry{}
	for _, object := range objects {
		added, err := c.newEntry(object, c.namespace)
		if err != nil {
			return nil, locate(err, object.Origin)
		}
		if replaced := c.entries[added.identity]; replaced != nil && replaced.UnderTest {
			added.UnderTest = true
		}
		if first := given[added.identity]; first != nil && first.differs(added) {
			repeated = append(repeated, conflict{first, added})
		}
		c.entries[added.identity], given[added.identity] = added, added
	}
	return repeated, nil
}

func (c *Cluster) newEntry(object Object, namespace string) (_ *entry, err error) {
	defer catchPanic(&err)
	kind := kube.KindOf(object.Value)
	e := &entry{Object: object, identity: identity{kind: kind.GroupKind(), name: kube.NameOf(object.Value)}}
	switch e.kind {
	case definitionKind:
		e.Origin = asDocument(e.Origin)
		e.definition, err = loadDefinition(object.Value)
		e.rules = sync.OnceValue(func() map[*source.Node]*policy.Site { return rulesOf(e.Origin) })
	case validatingPolicyKind, mutatingPolicyKind:
		e.Origin = asDocument(e.Origin)
		e.policy, err = loadPolicy(e.Object)
	case validatingBindingKind, mutatingBindingKind:
		e.binding, err = loadBinding(object.Value)
	default:
		if e.endpoint, err = c.endpointOf(object.Value); err != nil {
			return nil, err
		}
		if e.endpoint.namespaced {
			e.namespace = cmp.Or(kube.NamespaceOf(object.Value), namespace)
		}
		if e.stored, err = e.endpoint.store(object.Value, e.namespace); err == nil {
			err = e.loadPart(namespace)
		}
	}
	return e, err
}

// asDocument makes an inline object the root of a document, which is what has sites.
func asDocument(origin *source.Node) *source.Node {
	if origin == nil || origin == origin.Doc.Root {
		return origin
	}
	return source.Embedded(origin).Root
}

// Has reports whether an object that is in no namespace is in the cluster, as it is and from where it is.
func (c *Cluster) Has(object Object) bool {
	known := c.entries[identity{kind: kube.KindOf(object.Value).GroupKind(), name: kube.NameOf(object.Value)}]
	return known != nil && known.Origin == object.Origin && reflect.DeepEqual(known.Value, object.Value)
}

// HasRules reports whether the cluster has a CRD, or a policy that runs.
func (c *Cluster) HasRules() bool {
	return len(c.definitions) > 0 || len(c.where(func(e *entry) bool { return e.policy != nil })) > 0 || c.EnginePolicy() != nil
}

// all lists the entries of a kind by namespace and name.
func (c *Cluster) all(kind schema.GroupKind) []*entry {
	return c.where(func(e *entry) bool { return e.kind == kind })
}

func (c *Cluster) where(wanted func(*entry) bool) []*entry {
	var entries []*entry
	for _, e := range c.entries {
		if wanted(e) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, compareEntries)
	return entries
}

func compareEntries(a, b *entry) int {
	return cmp.Or(cmp.Compare(a.kind.Group, b.kind.Group), cmp.Compare(a.kind.Kind, b.kind.Kind),
		cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
}
