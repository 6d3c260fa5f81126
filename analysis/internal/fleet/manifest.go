package fleet

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

type identity struct {
	kind            schema.GroupVersionKind
	namespace, name string
}

// key is the same for an object in each of its versions.
type key struct {
	kind            schema.GroupKind
	namespace, name string
}

func (id identity) key() key { return key{id.kind.GroupKind(), id.namespace, id.name} }

// manifest is a desired or a live object, and where it was read.
type manifest struct {
	identity
	value        map[string]any
	origin       *source.Node
	guessedScope bool // it names no namespace, and its kind is not known
}

func newManifest(object admission.Object) manifest {
	u := unstructured.Unstructured{Object: object.Value}
	return manifest{identity: identity{u.GroupVersionKind(), u.GetNamespace(), u.GetName()}, value: object.Value, origin: object.Origin}
}

func (m manifest) inNamespace(namespace string) manifest {
	u := unstructured.Unstructured{Object: runtime.DeepCopyJSON(m.value)}
	u.SetNamespace(namespace)
	m.namespace, m.value = namespace, u.Object
	return m
}

func (m manifest) errorf(format string, args ...any) error {
	return eval.At(m.origin, fmt.Errorf(format, args...))
}

func (m manifest) wrap(err error) error {
	if err == nil {
		return nil
	}
	return m.errorf("Fleet cannot compare %s %s: %v", m.kind.Kind, m.name, err)
}
