package plugins

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	typednode "k8s.io/client-go/kubernetes/typed/node/v1"
)

// A plugin asks its client for what its informer lacks, in case that is behind. The types here answer that it is not.
// Of the interfaces that they embed, only the methods below are called.
type (
	client struct {
		kubernetes.Interface
		store *store
	}
	coreClient struct {
		typedcore.CoreV1Interface
		store *store
	}
	namespaces struct {
		typedcore.NamespaceInterface
		store *store
	}
	nodeClient      struct{ typednode.NodeV1Interface }
	serviceAccounts struct {
		typedcore.ServiceAccountInterface
	}
	limitRanges    struct{ typedcore.LimitRangeInterface }
	runtimeClasses struct {
		typednode.RuntimeClassInterface
	}
)

func (c client) CoreV1() typedcore.CoreV1Interface { return coreClient{store: c.store} }
func (client) NodeV1() typednode.NodeV1Interface   { return nodeClient{} }

func (c coreClient) Namespaces() typedcore.NamespaceInterface               { return namespaces{store: c.store} }
func (coreClient) ServiceAccounts(string) typedcore.ServiceAccountInterface { return serviceAccounts{} }
func (coreClient) LimitRanges(string) typedcore.LimitRangeInterface         { return limitRanges{} }
func (nodeClient) RuntimeClasses() typednode.RuntimeClassInterface          { return runtimeClasses{} }

// Get is also asked for a Namespace that an earlier request has deleted.
func (n namespaces) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	if namespace, found := n.store.get(namespaceKind, "", name).(*corev1.Namespace); found {
		return namespace, nil
	}
	return nil, errors.NewNotFound(corev1.Resource("namespaces"), name)
}

func (serviceAccounts) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ServiceAccount, error) {
	return nil, errors.NewNotFound(corev1.Resource("serviceaccounts"), name)
}

func (limitRanges) List(context.Context, metav1.ListOptions) (*corev1.LimitRangeList, error) {
	return &corev1.LimitRangeList{}, nil
}

func (runtimeClasses) Get(_ context.Context, name string, _ metav1.GetOptions) (*nodev1.RuntimeClass, error) {
	return nil, errors.NewNotFound(nodev1.Resource("runtimeclasses"), name)
}
