package plugins

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/informers/networking"
	"k8s.io/client-go/informers/node"
	"k8s.io/client-go/informers/resource"
	"k8s.io/client-go/informers/scheduling"
	"k8s.io/client-go/informers/storage"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

// informerFactory makes informers that read a store. Upstream's would need goroutines, and list in the order of a map.
type informerFactory struct {
	informers.SharedInformerFactory // only the methods below are called
	store                           *store
}

func (f informerFactory) Core() core.Interface             { return core.New(f, "", nil) }
func (f informerFactory) Networking() networking.Interface { return networking.New(f, "", nil) }
func (f informerFactory) Node() node.Interface             { return node.New(f, "", nil) }
func (f informerFactory) Resource() resource.Interface     { return resource.New(f, "", nil) }
func (f informerFactory) Scheduling() scheduling.Interface { return scheduling.New(f, "", nil) }
func (f informerFactory) Storage() storage.Interface       { return storage.New(f, "", nil) }

func (f informerFactory) InformerFor(object runtime.Object, _ internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	kinds, _, _ := scheme.Scheme.ObjectKinds(object) // it has every type that has an informer
	return informer{indexer: indexer{store: f.store, kind: kinds[0]}}
}

type informer struct {
	cache.SharedIndexInformer // only the methods below are called
	indexer                   indexer
}

func (informer) HasSynced() bool                  { return true }
func (informer) AddIndexers(cache.Indexers) error { return nil }
func (i informer) GetIndexer() cache.Indexer      { return i.indexer }

func (i informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	for _, object := range i.indexer.List() {
		handler.OnAdd(object, true)
	}
	return nil, nil
}

type indexer struct {
	cache.Indexer // only the methods below are called
	store         *store
	kind          schema.GroupVersionKind
}

func (i indexer) GetByKey(key string) (any, bool, error) {
	namespace, name, err := cache.SplitMetaNamespaceKey(key)
	if err != nil {
		return nil, false, nil // as for any name that nothing has
	}
	object := i.store.get(i.kind, namespace, name)
	return object, object != nil, nil
}

func (i indexer) List() []any { return i.in(metav1.NamespaceAll) }

// Index is asked only for the objects of a namespace.
func (i indexer) Index(_ string, like any) ([]any, error) {
	return i.in(like.(metav1.Object).GetNamespace()), nil
}

// ByIndex is asked only for the claims that the scheduler has made for a Pod, and no scheduler runs here.
func (indexer) ByIndex(_, _ string) ([]any, error) { return nil, nil }

func (i indexer) in(namespace string) (objects []any) {
	for _, object := range i.store.cluster.List(i.kind, namespace) {
		objects = append(objects, object)
	}
	return objects
}
