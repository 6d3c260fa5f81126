package admission

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/endpoints/deprecation"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

var builtins = schema.Builtin

// Both are bounded by the number of built-in kinds.
var (
	builtinEndpoints  sync.Map // *schema.Resource to *endpoint
	builtinConverters sync.Map // kind to func() (managedfields.TypeConverter, error)
)

func builtinEndpoint(kind schema.GVK) *endpoint {
	return endpointFor(builtins.ResourceOf(kind), kind.GroupKind())
}

func endpointFor(resource *schema.Resource, stores kubeschema.GroupKind) *endpoint {
	if resource == nil {
		return nil
	}
	if known, ok := builtinEndpoints.Load(resource); ok {
		return known.(*endpoint)
	}
	scheme := kube.Scheme(resource.Kind.Group)
	e := &endpoint{
		resource: resource.GVR(), subresource: resource.Subresource, kind: resource.Kind, namespaced: resource.Namespaced,
		equivalents: builtinEquivalents(resource), codec: builtinCodec{scheme}, scale: workloadScale,
		strategy: func() rest.RESTUpdateStrategy { return kube.UpdateStrategy(stores, resource.Subresource) },
		child:    func(name string) *endpoint { return endpointFor(builtins.Subresource(resource, name), stores) },
	}
	for _, operation := range resource.Operations {
		e.operations = append(e.operations, Operation(operation))
	}
	for _, other := range builtins.Resources(resource.Group) {
		if other.GVR() == e.resource && other.Subresource != "" && len(other.Operations) > 0 {
			e.children = append(e.children, other.Subresource)
		}
	}
	if object, err := scheme.New(e.kind); err == nil && deprecation.IsDeprecated(object, 1, policy.Newest()) {
		object.GetObjectKind().SetGroupVersionKind(e.kind)
		e.deprecation = deprecation.WarningMessage(object)
	}
	builtinEndpoints.Store(resource, e)
	return e
}

// builtinEquivalents has the versions that a server serves unless told otherwise, and the one that is asked for.
func builtinEquivalents(resource *schema.Resource) runtime.EquivalentResourceMapper {
	groups := []string{resource.Group}
	if resource.Name == "events" {
		groups = []string{"", "events.k8s.io"} // the one resource that two groups store together
	}
	registry := runtime.NewEquivalentResourceRegistryWithIdentity(func(stored kubeschema.GroupResource) string { return stored.Resource })
	for _, other := range builtins.Match(groups, []string{"*"}, []string{resource.Path()}) {
		stable := !strings.Contains(other.Version, "alpha") && !strings.Contains(other.Version, "beta")
		if stable || other == resource {
			registry.RegisterKindFor(other.GVR(), other.Subresource, other.Kind)
		}
	}
	return registry
}

// clockReaders are the kinds whose defaults or strategies read the real clock.
var clockReaders = []string{
	"CertificateSigningRequest", "DeviceTaintRule", "Eviction", "EvictionRequest", "PersistentVolume", "ResourceSlice",
}

// pinClock returns a function to call on the object once the server's code has had it.
func pinClock(kind string) func(runtime.Object) {
	if !slices.Contains(clockReaders, kind) {
		return func(runtime.Object) {}
	}
	start := time.Now()
	return func(object runtime.Object) { kube.PinClock(object, start) }
}

type builtinCodec struct{ *runtime.Scheme }

func (builtinCodec) decode(value map[string]any) (runtime.Object, []string, error) {
	kind := kube.KindOf(value).Kind
	pin := pinClock(kind)
	object, problems := kube.Decode(value)
	if len(problems) > 0 {
		return nil, nil, invalidPath(problems[0].Path, "%s: %s%s", kind, problems[0].Message, suggestField(value, problems[0]))
	}
	pin(object)
	return object, nil, nil
}

// suggestField ends the message about an unknown field with the one that it misspells, if any.
func suggestField(value map[string]any, problem kube.Problem) string {
	if !problem.Unknown || len(problem.Path) == 0 {
		return ""
	}
	last := len(problem.Path) - 1
	owner := builtins.Type(kube.KindOf(value)).At(problem.Path[:last]...)
	var names []string
	for _, field := range owner.Fields() {
		names = append(names, field.JSONName)
	}
	return diag.DidYouMean(fmt.Sprint(problem.Path[last]), names)
}

func (c builtinCodec) Default(object runtime.Object) {
	pin := pinClock(object.GetObjectKind().GroupVersionKind().Kind)
	c.Scheme.Default(object)
	pin(object)
}

func (c builtinCodec) external(object runtime.Object, version kubeschema.GroupVersion) (runtime.Object, error) {
	if !object.GetObjectKind().GroupVersionKind().Empty() {
		// Versions convert through the hub only, which also drops what is write-only, such as stringData.
		hub, err := c.ConvertToVersion(object, runtime.InternalGroupVersioner)
		if err != nil {
			return nil, err
		}
		object = hub
	}
	return c.UnsafeConvertToVersion(object, version)
}

type protobufMessage interface {
	runtime.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// persist goes through protobuf as storage does: that is where empty lists and maps become absent.
func (c builtinCodec) persist(hub runtime.Object, version kubeschema.GroupVersion) (runtime.Object, error) {
	written, err := c.external(hub, version)
	if err != nil {
		return nil, err
	}
	data, err := written.(protobufMessage).Marshal()
	if err != nil {
		return nil, err
	}
	read, err := c.New(written.GetObjectKind().GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := read.(protobufMessage).Unmarshal(data); err != nil {
		return nil, err
	}
	c.Scheme.Default(read)
	return c.UnsafeConvertToVersion(read, runtime.InternalGroupVersioner)
}

func (builtinCodec) typeConverter(kind schema.GVK) (managedfields.TypeConverter, error) {
	build, _ := builtinConverters.LoadOrStore(kind, sync.OnceValues(func() (managedfields.TypeConverter, error) {
		if builtins.ResourceOf(kind) == nil {
			// The server looks in the OpenAPI document of the kind's own group, which lacks a Scale and its like.
			return managedfields.NewTypeConverter(nil, false)
		}
		return managedfields.NewTypeConverter(schema.OpenAPI(kind), false)
	}))
	return build.(func() (managedfields.TypeConverter, error))()
}
