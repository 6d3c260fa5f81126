package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/policy"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

func (x *exchange) create(ctx context.Context, object runtime.Object) (runtime.Object, error) {
	metadata := metadataOf(object)
	if x.endpoint.kind.Kind != "Binding" || x.Subresource == "" {
		rest.WipeObjectMetaSystemFields(metadata)
		metadata.SetResourceVersion("") // as kubectl does
	}
	options := &metav1.CreateOptions{TypeMeta: optionsKind("CreateOptions"), DryRun: x.dryRun()}
	if err := x.mutateWrite(ctx, object, nil, options); err != nil {
		return nil, err
	}
	if x.endpoint.strategy() == nil {
		x.prepareUnstored(object)
		if err := x.checkSent(ctx, object); err != nil {
			return nil, err
		}
		return object, x.validate(ctx, x.attributes(object, nil, options))
	}
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(x.Namespace, metadata); err != nil {
		return nil, err
	}
	metadata.SetUID("") // what a mutation wrote there is replaced too
	metadata.SetCreationTimestamp(metav1.Time{})
	x.endpoint.prepareCreate(ctx, object)
	if err := x.check(ctx, x.endpoint, object, nil); err != nil {
		return nil, err
	}
	// Validation knows a generated name, but a Namespace's URL never had it.
	name := x.Name
	if name == "" {
		name = metadata.GetName()
	}
	if err := x.validate(ctx, x.namedAttributes(name, object, nil, options)); err != nil {
		return nil, err
	}
	if !x.request.DryRun {
		metadata.SetResourceVersion(firstResourceVersion)
	}
	return x.persist(object)
}

func (x *exchange) persist(object runtime.Object) (runtime.Object, error) {
	// Storing a custom resource can still fail, on metadata that a mutation has broken.
	if x.request.OmitObject && x.endpoint.definition == nil {
		return object, nil
	}
	return x.endpoint.codec.persist(object, x.endpoint.kind.GroupVersion())
}

// tokenAudience is the issuer of a cluster made by kubeadm.
const tokenAudience = "https://kubernetes.default.svc.cluster.local"

// prepareUnstored does what the few handlers with no strategy do before validating admission.
func (x *exchange) prepareUnstored(object runtime.Object) {
	switch sent := object.(type) {
	case *policy.Eviction:
		if sent.DeleteOptions != nil && len(sent.DeleteOptions.DryRun) == 0 {
			sent.DeleteOptions.DryRun = x.dryRun()
		}
	case *authentication.TokenRequest:
		sent.Name, sent.UID, sent.CreationTimestamp = x.Name, metadataOf(x.stored).GetUID(), kube.Now()
		sent.Status = authentication.TokenRequestStatus{}
		if len(sent.Spec.Audiences) == 0 {
			sent.Spec.Audiences = []string{tokenAudience}
		}
	}
}

func (x *exchange) update(ctx context.Context, object runtime.Object) (runtime.Object, error) {
	if err := x.checkUID(object); err != nil {
		return nil, err
	}
	// Where the server demands a resourceVersion, a client has read the object and sends it.
	if metadata := metadataOf(object); metadata.GetResourceVersion() == "" && !x.endpoint.strategy().AllowUnconditionalUpdate(ctx) {
		metadata.SetResourceVersion(metadataOf(x.stored).GetResourceVersion())
	}
	if err := x.mutateWrite(ctx, object, x.stored, x.updateOptions()); err != nil {
		return nil, err
	}
	if err := x.replaceStored(ctx, x.endpoint, object); err != nil {
		return nil, err
	}
	if err := x.validate(ctx, x.attributes(object, x.stored, x.updateOptions())); err != nil {
		return nil, err
	}
	return x.persist(object)
}

func (x *exchange) checkUID(object runtime.Object) error {
	sent, stored := metadataOf(object).GetUID(), metadataOf(x.stored).GetUID()
	if sent == "" || sent == stored {
		return nil
	}
	return &InvalidError{Field: "object", Path: []any{"metadata", "uid"},
		Message: fmt.Sprintf("the object's uid is %s and the stored one's is %s, so the update never reaches admission", sent, stored)}
}

// replaceStored makes an object the successor of the stored one.
func (x *exchange) replaceStored(ctx context.Context, e *endpoint, object runtime.Object) error {
	metadata, current := metadataOf(object), metadataOf(x.stored).GetResourceVersion()
	if sent := metadata.GetResourceVersion(); sent != "" && sent != current {
		return apierrors.NewConflict(e.resource.GroupResource(), x.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again"))
	}
	metadata.SetResourceVersion(current)
	if err := rest.EnsureObjectNamespaceMatchesRequestNamespace(x.Namespace, metadata); err != nil {
		return err
	}
	e.prepareUpdate(ctx, object, x.stored)
	return x.check(ctx, e, object, x.stored)
}

// check validates an object by its CRD or its built-in kind, and adds the kind's warnings. old is nil on create.
func (x *exchange) check(ctx context.Context, e *endpoint, object, old runtime.Object) (err error) {
	hasSchema := e.definition != nil && !e.guessed() && x.purpose != normalizing
	if hasSchema {
		err = x.checkSchema(ctx, e, object, old)
	} else if e.definition == nil {
		err = x.checkStored(ctx, e, object, old)
	}
	if err == nil && !hasSchema && old != nil {
		err = checkIdentity(e, metadataOf(object), metadataOf(old))
	}
	if err != nil {
		return err
	}
	x.warnings.add(warningsOfKind(ctx, e.strategy(), object, old))
	e.strategy().Canonicalize(object)
	return nil
}

// checkIdentity refuses an update in which a mutation renamed the object, even one that cannot be validated.
func checkIdentity(e *endpoint, metadata, old metav1.Object) error {
	path := field.NewPath("metadata")
	errs := append(apivalidation.ValidateImmutableField(metadata.GetName(), old.GetName(), path.Child("name")),
		apivalidation.ValidateImmutableField(metadata.GetUID(), old.GetUID(), path.Child("uid"))...)
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(e.kind.GroupKind(), metadata.GetName(), errs)
}

func (x *exchange) delete(ctx context.Context) error {
	options := &metav1.DeleteOptions{TypeMeta: optionsKind("DeleteOptions"), DryRun: x.dryRun()}
	if x.endpoint.kind == namespaceKind {
		options.Preconditions = metav1.NewUIDPreconditions(string(metadataOf(x.stored).GetUID()))
	}
	if _, graceful := x.endpoint.strategy().(rest.RESTGracefulDeleteStrategy); graceful {
		// This fills in the grace period. An object that is within it already is not admitted again.
		_, pending, err := rest.BeforeDelete(x.endpoint.strategy(), ctx, x.stored.DeepCopyObject(), options)
		if err != nil || pending {
			return err
		}
	}
	if err := x.mutate(ctx, nil, x.stored, options); err != nil {
		return err
	}
	return x.validate(ctx, x.attributes(nil, x.stored, options))
}

func (x *exchange) connect(ctx context.Context, options runtime.Object) error {
	if x.request.DryRun {
		return apierrors.NewBadRequest("dryRun is not supported")
	}
	if err := x.mutate(ctx, options, nil, nil); err != nil {
		return err
	}
	return x.validate(ctx, x.attributes(options, nil, nil))
}

// mutateWrite is mutate for a create or an update, whose handlers drop repeated owner references before and after.
func (x *exchange) mutateWrite(ctx context.Context, object, old, options runtime.Object) error {
	x.dropRepeatedOwners(object, "")
	if err := x.manageFields(object, old); err != nil {
		return inField("object", err)
	}
	if err := x.mutate(ctx, object, old, options); err != nil {
		return err
	}
	x.dropRepeatedOwners(object, " after mutating admission happens")
	return nil
}

func (x *exchange) dropRepeatedOwners(object runtime.Object, when string) {
	var kept []metav1.OwnerReference
	var repeated []string
	for _, owner := range metadataOf(object).GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(other metav1.OwnerReference) bool { return equality.Semantic.DeepEqual(other, owner) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(repeated) > 0 {
		metadataOf(object).SetOwnerReferences(kept)
		x.warnings.AddWarning("", ".metadata.ownerReferences contains duplicate entries"+when+
			"; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; "+
			"duplicate UID(s) observed: "+strings.Join(repeated, ", "))
	}
}
