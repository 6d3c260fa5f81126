package admission

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
)

func (x *exchange) attributes(object, old, options runtime.Object) admission.Attributes {
	return x.namedAttributes(x.Name, object, old, options)
}

func (x *exchange) namedAttributes(name string, object, old, options runtime.Object) admission.Attributes {
	return annotatedAttributes{admission.NewAttributesRecord(object, old, x.endpoint.kind,
		x.admissionNamespace(), name, x.endpoint.resource,
		x.Subresource, admission.Operation(x.Operation), options, x.request.DryRun, x.User.info()), x.annotations}
}

// annotatedAttributes keeps a copy of the audit annotations, which upstream's record does not give back.
type annotatedAttributes struct {
	admission.Attributes
	annotations map[string]string
}

func (a annotatedAttributes) AddAnnotation(key, value string) error {
	err := a.Attributes.AddAnnotation(key, value)
	if err == nil {
		a.annotations[key] = value
	}
	return err
}

func (x *exchange) updateOptions() *metav1.UpdateOptions {
	return &metav1.UpdateOptions{TypeMeta: optionsKind("UpdateOptions"), DryRun: x.dryRun()}
}

func optionsKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: kind}
}

func (x *exchange) dryRun() []string {
	if x.request.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}
