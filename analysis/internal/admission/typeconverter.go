package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

type typeConverters struct{ codec codec }

func (typeConverters) Run(context.Context) {}

func (t typeConverters) GetTypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	return lazyTypeConverter{t.codec, kind}
}

// A lazyTypeConverter spares JSON patches the building of one: the dispatcher asks for it, and they never use it.
type lazyTypeConverter struct {
	codec codec
	kind  schema.GroupVersionKind
}

func (l lazyTypeConverter) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	converter, err := l.codec.typeConverter(l.kind)
	if err != nil {
		return nil, err
	}
	converted, err := converter.ObjectToTyped(object, options...)
	if loose, ok := object.(*unstructured.Unstructured); ok && err != nil {
		return nil, firstMisfit(converter, loose, options)
	}
	return converted, err
}

func (l lazyTypeConverter) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	converter, err := l.codec.typeConverter(l.kind)
	if err != nil {
		return nil, err
	}
	return converter.TypedToObject(value)
}
