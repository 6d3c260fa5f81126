package admission

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	listers "k8s.io/client-go/listers/core/v1"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// namespaceNamed gives a listed Namespace, or one that has only its name.
func (c *Cluster) namespaceNamed(name string) (*corev1.Namespace, error) {
	if known, ok := c.namespaces.Load(name); ok {
		return known.(*corev1.Namespace), nil
	}
	listed := c.entries[identity{kind: namespaceKind.GroupKind(), name: name}]
	if listed == nil {
		var err error
		if listed, err = c.newEntry(Object{Value: bareNamespace(name)}, ""); err != nil {
			return nil, err
		}
	}
	namespace, err := asListed(listed.stored)
	if err == nil {
		c.namespaces.Store(name, namespace)
	}
	return namespace, err
}

func bareNamespace(name string) map[string]any {
	return map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
}

// asListed gives a stored Namespace as an informer has it.
func asListed(stored runtime.Object) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	return namespace, kube.Scheme(corev1.GroupName).Convert(stored, namespace, nil)
}

type namespaceLister struct {
	listers.NamespaceLister // only Get is called
	*exchange
}

func (l namespaceLister) Get(name string) (*corev1.Namespace, error) {
	if l.main.kind == namespaceKind && l.stored != nil {
		return asListed(l.stored)
	}
	return l.cluster.namespaceNamed(name)
}
