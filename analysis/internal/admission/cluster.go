package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Cluster is a set of objects to admit requests against. It never changes, and is safe for concurrent use.
type Cluster struct {
	namespace   string
	entries     map[identity]*entry
	definitions map[schema.GroupKind]*entry // the CRDs, by the kind that they define

	hooks      func() (*hooks, error)
	authorizer func() authorizer.UnconditionalAuthorizer
	namespaces sync.Map // name to *corev1.Namespace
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
}

// NewCluster returns a cluster in which the objects exist. Those that need a namespace and name none
// are in namespace, or in "default". An error is an *InvalidError.
func NewCluster(objects []Object, namespace string) (*Cluster, error) {
	return (&Cluster{namespace: cmp.Or(namespace, metav1.NamespaceDefault)}).with(objects)
}

// With returns a cluster that also has the objects. The same kind, namespace and name replaces.
func (c *Cluster) With(objects []Object) (*Cluster, error) {
	if len(objects) == 0 {
		return c, nil
	}
	return c.with(objects)
}

func (c *Cluster) with(objects []Object) (*Cluster, error) {
	next := &Cluster{namespace: c.namespace, entries: map[identity]*entry{}, definitions: map[schema.GroupKind]*entry{}}
	next.hooks = sync.OnceValues(next.link)
	next.authorizer = sync.OnceValue(next.newAuthorizer)
	maps.Copy(next.entries, c.entries)

	// CRDs come first, since they decide how other objects are read.
	var definitions, others []Object
	for _, object := range objects {
		if kube.KindOf(object.Value).GroupKind() == definitionKind {
			definitions = append(definitions, object)
		} else {
			others = append(others, object)
		}
	}
	if err := next.add(definitions); err != nil {
		return nil, err
	}
	for _, crd := range next.all(definitionKind) {
		kind := crd.definition.kind
		if other := next.definitions[kind]; other != nil {
			return nil, invalidAt(crd.Origin.Nearest("spec", "names", "kind"), "the CRDs %s and %s both define the kind %s", other.name, crd.name, kind.Kind)
		}
		next.definitions[kind] = crd
		if crd == c.definitions[kind] {
			continue
		}
		for _, stale := range next.all(kind) {
			delete(next.entries, stale.identity)
			others = slices.Insert(others, 0, stale.Object)
		}
	}
	if err := next.add(others); err != nil {
		return nil, err
	}
	return next, nil
}

func (c *Cluster) add(objects []Object) error {
	for _, object := range objects {
		added, err := c.newEntry(object, c.namespace)
		if err != nil {
			return locate(err, object.Origin)
		}
		if replaced := c.entries[added.identity]; replaced != nil && replaced.UnderTest {
			added.UnderTest = true
		}
		c.entries[added.identity] = added
	}
	return nil
}

func (c *Cluster) newEntry(object Object, namespace string) (_ *entry, err error) {
	defer catchPanic(&err)
	kind := kube.KindOf(object.Value)
	e := &entry{Object: object, identity: identity{kind: kind.GroupKind(), name: nameOf(object.Value)}}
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
			e.namespace = cmp.Or(namespaceOf(object.Value), namespace)
		}
		e.stored, err = e.endpoint.store(object.Value, e.namespace)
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

// all lists the entries of a kind by namespace and name.
func (c *Cluster) all(kind schema.GroupKind) []*entry {
	var entries []*entry
	for _, e := range c.entries {
		if e.kind == kind {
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

// Objects returns what a real server needs in order to answer a request as this cluster does: the objects
// as they were given, each in its namespace, the request's params, implicit bindings, and aggregated roles.
func (c *Cluster) Objects(request Request) ([]map[string]any, error) {
	hooks, params, err := c.hooksFor(request)
	if err != nil {
		return nil, err
	}
	entries := maps.Clone(c.entries)
	if params != nil {
		entries[params.identity] = params
	}
	roles := c.aggregatedRoles()
	var objects []map[string]any
	for _, e := range slices.SortedFunc(maps.Values(entries), compareEntries) {
		if e.kind == clusterRoleKind && roles[e.name].AggregationRule != nil {
			continue
		}
		object := unstructured.Unstructured{Object: runtime.DeepCopyJSON(e.Value)}
		object.SetNamespace(e.namespace)
		objects = append(objects, object.Object)
	}
	var added []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if roles[name].AggregationRule != nil {
			added = append(added, roles[name])
		}
	}
	for _, hook := range slices.Concat(hooks.mutating, hooks.validating) {
		if hook.implicit {
			added = append(added, hook.bindings[0].binding.object)
		}
	}
	for _, object := range added {
		value, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, fmt.Errorf("encoding a %s: %w", object.GetObjectKind().GroupVersionKind().Kind, err)
		}
		objects = append(objects, value)
	}
	return objects, nil
}

func nameOf(value map[string]any) string {
	return (&unstructured.Unstructured{Object: value}).GetName()
}

func namespaceOf(value map[string]any) string {
	return (&unstructured.Unstructured{Object: value}).GetNamespace()
}
