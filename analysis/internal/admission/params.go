package admission

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// A paramSource stands in for the informer of a paramKind.
type paramSource struct {
	informer informers.GenericInformer
	scope    meta.RESTScope
	// unknown is the server's complaint about the kind, and invalid is ours.
	unknown, invalid error
}

func (c *Cluster) newParamSource(kind schema.GroupVersionKind, entries []*entry) *paramSource {
	served, err := c.knownEndpoint(kind)
	for _, e := range entries {
		if served == nil && err == nil && e.endpoint.kind == kind {
			served = e.endpoint
		}
	}
	if served == nil {
		return &paramSource{unknown: fmt.Errorf("failed to find resource referenced by paramKind: '%v'", kind)}
	}
	lister := paramLister{resource: served.resource.GroupResource()}
	for _, e := range entries {
		if e.stored == nil || e.endpoint.kind != kind && e.endpoint.guessed() {
			continue
		}
		if e.endpoint.kind != kind && served.definition.convertsByWebhook() {
			return &paramSource{invalid: needsWebhook(served.definition, e.endpoint.kind, kind)}
		}
		param, err := served.codec.external(e.stored, kind.GroupVersion())
		if err != nil {
			return &paramSource{invalid: locate(err, e.Origin)}
		}
		if served.definition == nil {
			param.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{}) // as a typed informer has it
		}
		lister.params = append(lister.params, param)
	}
	switch kind.GroupKind() {
	case namespaceKind.GroupKind():
		lister.unlisted = func(name string) (runtime.Object, error) { return c.namespaceNamed(name) }
	case clusterRoleKind:
		for _, role := range inOrder(c.aggregatedRoles()) {
			if _, err := lister.Get(role.Name); err != nil {
				lister.params = append(lister.params, role)
			}
		}
	}
	if served.namespaced {
		return &paramSource{informer: paramInformer{lister: lister}, scope: meta.RESTScopeNamespace}
	}
	return &paramSource{informer: paramInformer{lister: lister}, scope: meta.RESTScopeRoot}
}

func needsWebhook(d *definition, from, to schema.GroupVersionKind) error {
	return invalidField("object",
		"converting %s from %s to %s needs the conversion webhook of the CRD %s, which cannot be called here: write the object in %[3]s",
		diag.Indefinite(from.Kind), from.Version, to.Version, d.crd.Name)
}

func (c *Cluster) newParams(request Request) (*entry, error) {
	value := request.Params
	if kube.NameOf(value) == "" {
		named := unstructured.Unstructured{Object: runtime.DeepCopyJSON(value)}
		named.SetName("params")
		value = named.Object
	}
	params, err := c.newEntry(Object{Value: value}, cmp.Or(request.Namespace, c.namespace))
	if err == nil && params.stored == nil {
		return nil, invalidPath([]any{"kind"}, "%s cannot be given as `params`", diag.Indefinite(kube.KindOf(value).Kind))
	}
	return params, err
}

type paramInformer struct {
	cache.SharedIndexInformer // only HasSynced is called
	lister                    paramLister
}

func (i paramInformer) Informer() cache.SharedIndexInformer { return i }
func (i paramInformer) Lister() cache.GenericLister         { return i.lister }
func (paramInformer) HasSynced() bool                       { return true }

// paramLister keeps its objects in order, which an indexer would not.
type paramLister struct {
	resource  schema.GroupResource
	params    []runtime.Object
	namespace string
	unlisted  func(name string) (runtime.Object, error) // for a kind of which every name exists
}

func (l paramLister) ByNamespace(namespace string) cache.GenericNamespaceLister {
	l.namespace = namespace
	return l
}

func (l paramLister) List(selector labels.Selector) ([]runtime.Object, error) {
	var selected []runtime.Object
	for _, param := range l.params {
		if metadata := metadataOf(param); metadata.GetNamespace() == l.namespace && selector.Matches(labels.Set(metadata.GetLabels())) {
			selected = append(selected, param)
		}
	}
	return selected, nil
}

func (l paramLister) Get(name string) (runtime.Object, error) {
	for _, param := range l.params {
		if metadata := metadataOf(param); metadata.GetNamespace() == l.namespace && metadata.GetName() == name {
			return param, nil
		}
	}
	if l.unlisted != nil {
		return l.unlisted(name)
	}
	return nil, errors.NewNotFound(l.resource, name)
}
