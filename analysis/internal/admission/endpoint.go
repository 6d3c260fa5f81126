package admission

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// An endpoint is a resource or a subresource in one version, with all that serves it.
type endpoint struct {
	resource    kubeschema.GroupVersionResource
	subresource string
	kind        kubeschema.GroupVersionKind // of what a request carries
	namespaced  bool
	operations  []Operation
	deprecation string // the warning that every request gets
	equivalents runtime.EquivalentResourceMapper
	codec       codec
	// strategy gives nil for what is never stored. That of a main resource creates too.
	strategy func() rest.RESTUpdateStrategy
	// child gives a subresource, or nil.
	child    func(subresource string) *endpoint
	children []string
	scale    scalePaths
	// definition is nil for a built-in kind.
	definition *definition
}

// A codec handles the objects of a kind in the form that admission gets them, the hub:
// the internal type of a built-in kind, or a custom resource in the request's version.
type codec interface {
	runtime.ObjectCreater
	runtime.ObjectTyper
	runtime.ObjectDefaulter
	runtime.ObjectConvertor
	decode(value map[string]any) (hub runtime.Object, warnings []string, err error)
	// external gives an object, hub or not, in a version. The two may share memory.
	external(object runtime.Object, version kubeschema.GroupVersion) (runtime.Object, error)
	// persist gives what is read back after storing.
	persist(hub runtime.Object, version kubeschema.GroupVersion) (runtime.Object, error)
	typeConverter(kind kubeschema.GroupVersionKind) (managedfields.TypeConverter, error)
}

func (e *endpoint) interfaces() admission.ObjectInterfaces {
	return &admission.RuntimeObjectInterfaces{
		ObjectCreater: e.codec, ObjectTyper: e.codec, ObjectDefaulter: e.codec, ObjectConvertor: e.codec,
		EquivalentResourceMapper: e.equivalents,
	}
}

// path spells the endpoint as a resource rule does.
func (e *endpoint) path() string {
	return strings.TrimSuffix(e.resource.Resource+"/"+e.subresource, "/")
}

func (e *endpoint) guessed() bool { return e.definition != nil && e.definition.crd == nil }

// encode gives an object as a client would read it. The map shares nothing with the object.
func (e *endpoint) encode(object runtime.Object) (map[string]any, error) {
	external, err := e.codec.external(object, e.kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	if custom, ok := external.(runtime.Unstructured); ok {
		return runtime.DeepCopyJSON(custom.UnstructuredContent()), nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(external)
}

// endpointOf finds the resource that stores an object, and guesses one for a kind with no CRD.
func (c *Cluster) endpointOf(value map[string]any) (*endpoint, error) {
	kind := kube.KindOf(value)
	if kind.Version == "" || kind.Kind == "" {
		return nil, invalidPath(nil, "an object needs an apiVersion and a kind")
	}
	found, err := c.knownEndpoint(kind)
	if found != nil || err != nil {
		return found, err
	}
	return guessEndpoint(kind, kube.NamespaceOf(value) != ""), nil
}

// knownEndpoint gives nil, and no error, for a kind that a CRD could define.
func (c *Cluster) knownEndpoint(kind kubeschema.GroupVersionKind) (*endpoint, error) {
	if crd := c.definitions[kind.GroupKind()]; crd != nil {
		if found := crd.definition.endpoints[kind.Version]; found != nil {
			return found, nil
		}
		return nil, invalidPath([]any{"apiVersion"}, "the CRD %s does not serve the version %s", crd.name, kind.Version)
	}
	if found := builtinEndpoint(kind); found != nil {
		return found, nil
	}
	var kinds []string
	for _, resource := range builtins.Resources(kind.Group) {
		kinds = append(kinds, resource.Kind.Kind)
	}
	var instead *schema.Resource
	for _, resource := range builtins.Resources("*") {
		sameGroup := resource.Kind.Group == kind.Group
		// A CRD's group has a dot, so a kind in a group with none can only be a built-in one that has moved.
		if resource.Kind.Kind == kind.Kind && (sameGroup || !strings.Contains(kind.Group, ".")) &&
			(instead == nil || sameGroup && instead.Kind.Group != kind.Group) {
			instead = resource
		}
	}
	switch {
	case instead == nil:
	case instead.Subresource == "" || builtins.ResourceOf(instead.Kind) != nil:
		return nil, invalidPath([]any{"apiVersion"}, "%s %s is not served: use %s",
			kind.GroupVersion(), kind.Kind, instead.Kind.GroupVersion())
	default:
		return nil, invalidPath([]any{"kind"}, "the kind %s is only sent to a subresource: give `subresource: %s` and its `parent`",
			kind.Kind, instead.Subresource)
	}
	if suggestion := diag.Suggest(kind.Kind, kinds); suggestion != "" {
		return nil, invalidPath([]any{"kind"}, "%s has no kind %s: did you mean %s?", kind.GroupVersion(), kind.Kind, suggestion)
	}
	if strings.Contains(kind.Group, ".") {
		return nil, nil
	}
	return nil, invalidPath([]any{"kind"}, "%s has no kind %s", kind.GroupVersion(), kind.Kind)
}
