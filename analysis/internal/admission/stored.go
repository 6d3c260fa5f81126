package admission

import (
	"cmp"
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/certificates"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

const firstResourceVersion = "1"

// store gives an object as it would be found in the cluster: defaulted and prepared as on create, neither
// validated nor admitted, and with the status and metadata that it gives.
func (e *endpoint) store(value map[string]any, namespace string) (runtime.Object, error) {
	object, _, err := e.codec.decode(value)
	if err != nil {
		return nil, asInvalid(err)
	}
	given := object.DeepCopyObject()
	metadata, wanted := metadataOf(object), metadataOf(given)
	metadata.SetNamespace(namespace)
	metadata.SetResourceVersion(cmp.Or(wanted.GetResourceVersion(), firstResourceVersion))
	if e.strategy() == nil {
		return object, nil
	}
	e.prepareCreate(e.context(context.Background(), namespace, creatorOf(object)), object)
	if wanted.GetGeneration() != 0 {
		metadata.SetGeneration(wanted.GetGeneration())
	}
	if value["status"] != nil {
		restoreStatus(object, given)
	}
	e.strategy().Canonicalize(object)
	return e.codec.persist(object, e.kind.GroupVersion())
}

// creatorOf matters for one kind only, which records who created it.
func creatorOf(object runtime.Object) user.Info {
	creator := User{}
	if csr, ok := object.(*certificates.CertificateSigningRequest); ok {
		creator = User{Username: csr.Spec.Username, UID: csr.Spec.UID, Groups: csr.Spec.Groups, Extra: map[string][]string{}}
		for key, values := range csr.Spec.Extra {
			creator.Extra[key] = values
		}
	}
	return creator.Complete().info()
}

// restoreStatus puts back what was given, and leaves what the strategy added beside it, such as a Pod's qosClass.
func restoreStatus(object, given runtime.Object) {
	if custom, ok := object.(*unstructured.Unstructured); ok {
		custom.Object["status"] = given.(*unstructured.Unstructured).Object["status"]
		return
	}
	status, wanted := reflect.ValueOf(object).Elem().FieldByName("Status"), reflect.ValueOf(given).Elem().FieldByName("Status")
	if wanted.Kind() != reflect.Struct {
		status.Set(wanted)
		return
	}
	for i := range wanted.NumField() {
		if !wanted.Field(i).IsZero() {
			status.Field(i).Set(wanted.Field(i))
		}
	}
}

// prepareCreate is what the registry does to a new object before it validates it.
func (e *endpoint) prepareCreate(ctx context.Context, object runtime.Object) {
	metadata := metadataOf(object)
	if metadata.GetName() == "" && metadata.GetGenerateName() != "" {
		metadata.SetName(kube.GenerateName(metadata.GetGenerateName()))
	}
	if metadata.GetUID() == "" {
		metadata.SetUID(kube.UID(e.kind.Kind, metadata.GetNamespace(), metadata.GetName()))
	}
	if metadata.GetName() == "" && e.kind.Kind == "LimitRange" {
		metadata.SetName(string(metadata.GetUID())) // its strategy would draw a random one
	}
	if created := metadata.GetCreationTimestamp(); created.IsZero() {
		metadata.SetCreationTimestamp(kube.Now())
	}
	allocate(object, nil)
	pin := pinClock(e.kind.Kind)
	e.strategy().(rest.RESTCreateStrategy).PrepareForCreate(ctx, object)
	pin(object)
}

// prepareUpdate is what the registry does to a changed object before it validates it.
func (e *endpoint) prepareUpdate(ctx context.Context, object, old runtime.Object) {
	if e.subresource == "" {
		allocate(object, old)
	}
	metadata, stored := metadataOf(object), metadataOf(old)
	metadata.SetGeneration(stored.GetGeneration())
	pin := pinClock(e.kind.Kind)
	e.strategy().PrepareForUpdate(ctx, object, old)
	pin(object)
	metadata.SetUID(cmp.Or(metadata.GetUID(), stored.GetUID()))
	metadata.SetCreationTimestamp(stored.GetCreationTimestamp())
	metadata.SetDeletionTimestamp(cmp.Or(stored.GetDeletionTimestamp(), metadata.GetDeletionTimestamp()))
	metadata.SetDeletionGracePeriodSeconds(cmp.Or(metadata.GetDeletionGracePeriodSeconds(), stored.GetDeletionGracePeriodSeconds()))
}

// context holds what strategies read of a request.
func (e *endpoint) context(ctx context.Context, namespace string, sender user.Info) context.Context {
	ctx = request.WithUser(request.WithNamespace(ctx, namespace), sender)
	return request.WithRequestInfo(ctx, &request.RequestInfo{
		IsResourceRequest: true, APIGroup: e.resource.Group, APIVersion: e.resource.Version,
		Resource: e.resource.Resource, Subresource: e.subresource, Namespace: namespace,
	})
}

// metadataOf gives a blank for the options of a CONNECT, which have none.
func metadataOf(object runtime.Object) metav1.Object {
	if metadata, err := meta.Accessor(object); err == nil {
		return metadata
	}
	return &metav1.ObjectMeta{}
}
