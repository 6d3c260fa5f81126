package admission

import (
	"errors"
	"fmt"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
)

// customCodec handles custom resources. Their versions differ in apiVersion alone:
// a request that needs a conversion webhook is stopped before it gets here.
type customCodec struct {
	runtime.ObjectTyper
	*definition
}

func newCustomCodec(d *definition) customCodec {
	return customCodec{crdserverscheme.NewUnstructuredObjectTyper(), d}
}

func (c customCodec) decode(value map[string]any) (runtime.Object, []string, error) {
	object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(value)}
	unknown, err := c.prune(object)
	if err != nil {
		kind := object.GroupVersionKind()
		return nil, nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: %[3]v",
			kind.Kind, kind.Version, err))
	}
	c.Default(object)
	var warnings []string
	for _, path := range unknown {
		warnings = append(warnings, `unknown field "`+path+`"`)
	}
	return object, warnings, nil
}

func (c customCodec) schemaOf(object *unstructured.Unstructured) *structuralschema.Structural {
	if v := c.versions[object.GroupVersionKind().Version]; v != nil {
		return v.structural
	}
	return nil
}

// prune drops what the schema and ObjectMeta do not know, and returns the paths.
func (c customCodec) prune(object *unstructured.Unstructured) ([]string, error) {
	metadata, hasMetadata, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	if structural := c.schemaOf(object); structural != nil {
		pruned := pruning.PruneWithOptions(object.Object, structural, true,
			structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, structural)
		malformed, embedded := objectmeta.CoerceWithOptions(nil, object.Object, structural, false,
			objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
		if malformed != nil {
			return nil, malformed
		}
		unknown = append(append(unknown, pruned...), embedded...)
	}
	if !hasMetadata {
		return unknown, nil
	}
	return unknown, objectmeta.SetObjectMeta(object.Object, metadata)
}

// persist passes through the storage version, whose schema prunes and defaults too.
// A conversion webhook is taken to lose nothing on the way there and back.
func (c customCodec) persist(hub runtime.Object, version schema.GroupVersion) (runtime.Object, error) {
	object := hub.(*unstructured.Unstructured).DeepCopy()
	if !c.convertsByWebhook() {
		object.SetGroupVersionKind(c.kind.WithVersion(c.storage))
	}
	if _, err := c.prune(object); err != nil {
		return nil, err
	}
	c.Default(object)
	if object.GroupVersionKind().Version == version.Version {
		return object, nil
	}
	object.SetGroupVersionKind(c.kind.WithVersion(version.Version))
	_, err := c.prune(object)
	return object, err
}

func (c customCodec) external(object runtime.Object, version schema.GroupVersion) (runtime.Object, error) {
	if object.GetObjectKind().GroupVersionKind().GroupVersion() == version {
		return object, nil
	}
	return c.ConvertToVersion(object, version)
}

func (c customCodec) typeConverter(kind schema.GroupVersionKind) (managedfields.TypeConverter, error) {
	return c.versions[kind.Version].typeConverter()
}

func (c customCodec) Default(object runtime.Object) {
	custom := object.(*unstructured.Unstructured)
	defaulting.Default(custom.Object, c.schemaOf(custom))
}

func (customCodec) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object, nil
}

func (c customCodec) Convert(in, out, _ any) error {
	into := out.(*unstructured.Unstructured)
	converted, err := c.ConvertToVersion(in.(runtime.Object), into.GroupVersionKind().GroupVersion())
	if err != nil {
		return err
	}
	into.Object = converted.(*unstructured.Unstructured).Object
	return nil
}

func (c customCodec) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to, ok := target.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if !ok || c.versions[from.Version] == nil {
		return nil, fmt.Errorf("request to convert CR from an invalid group/version: %s", from.GroupVersion())
	}
	out := in.DeepCopyObject()
	out.GetObjectKind().SetGroupVersionKind(to)
	return out, nil
}

func (customCodec) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported // admission has no field selectors
}

// customScaleCodec fails where the server does: it gives a patched Scale to the converter of the custom resource.
type customScaleCodec struct{ builtinCodec }

func (customScaleCodec) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return nil, fmt.Errorf("request to convert CR to an invalid group/version: %s", in.GetObjectKind().GroupVersionKind().GroupVersion())
}
