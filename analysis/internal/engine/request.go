package engine

import (
	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A Request is what a webhook is sent, and what its engine can find out. No program changes it.
type Request struct {
	// Review is without its objects.
	Review admissionv1.AdmissionRequest
	// Object and OldObject are nil where there is none.
	Object, OldObject map[string]any
	// Namespace is nil if the request is in none, or if the engine does not know it.
	Namespace *corev1.Namespace
	Cluster   Cluster

	// The evaluator sets the rest.

	// Types knows how the lists of the request's kind merge.
	Types managedfields.TypeConverter
	// Watch wraps the program of an expression, so that its runs are explained and counted.
	Watch func(cel.Program, policy.Expression) cel.Program
	// Note tells the user of something that the answer assumes.
	Note func(string)
}

// A Cluster has the objects that a policy can look up.
type Cluster interface {
	// Get gives an object, or nil. It must not be changed.
	Get(resource schema.GroupVersionResource, namespace, name string) map[string]any
	// List gives some objects in a namespace, or for "" in all.
	List(resource schema.GroupVersionResource, namespace string, selector labels.Selector) ([]map[string]any, error)
	// ResourceOf gives the resource that has the objects of a kind.
	ResourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource
}

// Attributes presents the request to upstream's matchers and evaluators.
func (r *Request) Attributes() admission.Attributes {
	review, sender := r.Review, r.Review.UserInfo
	info := &user.DefaultInfo{Name: sender.Username, UID: sender.UID, Groups: sender.Groups}
	for key, values := range sender.Extra {
		if info.Extra == nil {
			info.Extra = map[string][]string{}
		}
		info.Extra[key] = values
	}
	return admission.NewAttributesRecord(asObject(r.Object), asObject(r.OldObject), schema.GroupVersionKind(review.Kind),
		review.Namespace, review.Name, schema.GroupVersionResource(review.Resource), review.SubResource,
		admission.Operation(review.Operation), review.Options.Object, review.DryRun != nil && *review.DryRun, info)
}

func asObject(value map[string]any) runtime.Object {
	if value == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: value}
}
