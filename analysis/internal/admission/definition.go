package admission

import (
	"fmt"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

var definitionKind = schema.GroupKind(kinds.CRD)

// A definition serves the resources of a CRD, or of a kind that has none.
type definition struct {
	crd       *apiextensions.CustomResourceDefinition // nil if the resource is guessed
	kind      schema.GroupKind
	storage   string                    // the version
	versions  map[string]*customVersion // served or not
	endpoints map[string]*endpoint      // by served version
}

type customVersion struct {
	index         int // in spec.versions
	props         *apiextensions.JSONSchemaProps
	structural    *structuralschema.Structural // nil if the resource is guessed
	typeConverter func() (managedfields.TypeConverter, error)
}

var definitionCache = newContentCache[definition](128)

func loadDefinition(value map[string]any) (*definition, error) {
	return definitionCache.get(value, func() (*definition, error) {
		internal, err := decodeAccepted(value)
		if err != nil {
			return nil, err
		}
		return newDefinition(internal.(*apiextensions.CustomResourceDefinition))
	})
}

// newDefinition does for a valid CRD what the server does on the first request for its resource.
func newDefinition(crd *apiextensions.CustomResourceDefinition) (*definition, error) {
	d := &definition{
		crd: crd, kind: schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind},
		versions: map[string]*customVersion{}, endpoints: map[string]*endpoint{},
	}
	equivalents := runtime.NewEquivalentResourceRegistry()
	for index, v := range crd.Spec.Versions {
		if v.Storage {
			d.storage = v.Name
		}
		schemas, err := apiextensions.GetSchemaForVersion(crd, v.Name)
		if err != nil {
			return nil, err
		}
		subresources, err := apiextensions.GetSubresourcesForVersion(crd, v.Name)
		if err != nil {
			return nil, err
		}
		structural, err := structuralschema.NewStructural(schemas.OpenAPIV3Schema)
		if err != nil {
			return nil, err
		}
		structural = structural.DeepCopy()
		if err := defaulting.PruneDefaults(structural); err != nil {
			return nil, err
		}
		converter := sync.OnceValues(func() (managedfields.TypeConverter, error) { return newTypeConverter(crd, v.Name) })
		d.versions[v.Name] = &customVersion{index, schemas.OpenAPIV3Schema, structural, converter}
		main := &endpoint{
			resource:   schema.GroupVersionResource{Group: crd.Spec.Group, Version: v.Name, Resource: crd.Spec.Names.Plural},
			namespaced: crd.Spec.Scope == apiextensions.NamespaceScoped, deprecation: deprecationOf(crd, v),
		}
		d.complete(main, ptr.Deref(subresources, apiextensions.CustomResourceSubresources{}), equivalents)
		if v.Served {
			d.endpoints[v.Name] = main
		}
	}
	return d, nil
}

// guessEndpoint serves a kind with no CRD. Its objects are kept as they are, status and all.
func guessEndpoint(kind schema.GroupVersionKind, namespaced bool) *endpoint {
	deduced := func() (managedfields.TypeConverter, error) { return managedfields.NewDeducedTypeConverter(), nil }
	d := &definition{
		kind: kind.GroupKind(), storage: kind.Version, versions: map[string]*customVersion{kind.Version: {typeConverter: deduced}},
	}
	main := &endpoint{namespaced: namespaced}
	main.resource, _ = meta.UnsafeGuessKindToResource(kind)
	d.complete(main, apiextensions.CustomResourceSubresources{
		Status: &apiextensions.CustomResourceSubresourceStatus{},
		Scale:  &apiextensions.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"},
	}, runtime.NewEquivalentResourceRegistry())
	return main
}

// complete gives a main endpoint its strategy and its subresources, and registers them all.
func (d *definition) complete(main *endpoint, subresources apiextensions.CustomResourceSubresources,
	equivalents runtime.EquivalentResourceRegistry) {
	main.kind, main.operations = d.kind.WithVersion(main.resource.Version), []Operation{Create, Update, Delete}
	main.definition, main.codec, main.equivalents = d, newCustomCodec(d), equivalents
	strategies := sync.OnceValues(func() (rest.RESTUpdateStrategy, rest.RESTUpdateStrategy) { return d.newStrategies(main, subresources) })
	main.strategy = func() rest.RESTUpdateStrategy { strategy, _ := strategies(); return strategy }
	equivalents.RegisterKindFor(main.resource, "", main.kind)

	children := map[string]*endpoint{}
	main.child = func(name string) *endpoint { return children[name] }
	add := func(name string, kind schema.GroupVersionKind) *endpoint {
		child := *main
		child.subresource, child.kind, child.operations = name, kind, []Operation{Update}
		children[name], main.children = &child, append(main.children, name)
		equivalents.RegisterKindFor(main.resource, name, kind)
		return &child
	}
	if scale := subresources.Scale; scale != nil {
		main.scale = scalePaths{scale.SpecReplicasPath, scale.StatusReplicasPath, ptr.Deref(scale.LabelSelectorPath, "")}
		child := add("scale", autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		child.codec = customScaleCodec{builtinCodec{kube.Scheme(autoscalingv1.GroupName)}}
	}
	if subresources.Status != nil {
		add("status", main.kind).strategy = func() rest.RESTUpdateStrategy { _, strategy := strategies(); return strategy }
	}
}

// newStrategies compiles a version's rules, so it waits for the first request.
func (d *definition) newStrategies(main *endpoint,
	subresources apiextensions.CustomResourceSubresources) (_, status rest.RESTUpdateStrategy) {
	v := d.versions[main.kind.Version]
	var mainValidator, statusValidator validation.SchemaValidator
	if d.crd == nil {
		subresources.Status = nil
	} else {
		// The CRD was accepted, and its validation makes the same call.
		mainValidator, _, _ = validation.NewSchemaValidator(v.props)
		if props, ok := v.props.Properties["status"]; ok && subresources.Status != nil {
			statusValidator, _, _ = validation.NewSchemaValidator(&props)
		}
	}
	strategy := customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), main.namespaced, main.kind,
		mainValidator, statusValidator, v.structural, subresources.Status, subresources.Scale, nil)
	return strategy, customresource.NewStatusStrategy(strategy)
}

func (d *definition) convertsByWebhook() bool {
	return d != nil && d.crd != nil && d.crd.Spec.Conversion.Strategy == apiextensions.WebhookConverter
}

func newTypeConverter(crd *apiextensions.CustomResourceDefinition, version string) (managedfields.TypeConverter, error) {
	external, err := kube.Convert(crd.DeepCopy(), apiextensionsv1.SchemeGroupVersion)
	if err != nil {
		return nil, err
	}
	document, err := builder.BuildOpenAPIV3(external.(*apiextensionsv1.CustomResourceDefinition), version, builder.Options{})
	if err != nil {
		return nil, err
	}
	return managedfields.NewTypeConverter(document.Components.Schemas, false)
}

func deprecationOf(crd *apiextensions.CustomResourceDefinition, v apiextensions.CustomResourceDefinitionVersion) string {
	if !v.Deprecated || v.DeprecationWarning != nil {
		return ptr.Deref(v.DeprecationWarning, "")
	}
	newest := v.Name
	for _, other := range crd.Spec.Versions {
		if other.Served && !other.Deprecated && version.CompareKubeAwareVersionStrings(other.Name, newest) > 0 {
			newest = other.Name
		}
	}
	text := fmt.Sprintf("%s/%s %s is deprecated", crd.Spec.Group, v.Name, crd.Spec.Names.Kind)
	if newest != v.Name {
		text += fmt.Sprintf("; use %s/%s %s", crd.Spec.Group, newest, crd.Spec.Names.Kind)
	}
	return text
}
