package admission

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kubernetes/pkg/apis/authentication"
	"k8s.io/kubernetes/pkg/apis/policy"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// An exchange is one request on its way through the server.
type exchange struct {
	*route
	cluster *Cluster
	hooks   *hooks
	chain   []step
	purpose purpose
	stored  runtime.Object // the subject, or nil

	warnings       warnings
	annotations    map[string]string
	visits         []*visit // in the order of dispatch
	waiting        []*visit // those that the dispatcher is yet to run
	current        *visit
	changes        []Mutation // by policies and by plugins
	reads          pluginReads
	ofServer       []finding // the refusal of a plugin, or of a built-in kind's own validation
	byWebhooks     []error   // the refusals of engines, of which the client gets one
	assumed        []string  // the notes of engines
	schema         schemaVerdict
	secrets        secret.Mask
	secretMessages []string
	invalid        field.ErrorList
	unvalidated    bool // the kind's own validation stumbled over the object
	asWritten      bool // as the test tools of others take it: no server has a say
}

type purpose int

const (
	answering   purpose = iota
	tracing             // and keeping every step
	repeating           // the mutations, on their own output
	normalizing         // with no policies, and no refusal by validation
)

// Admit answers a request. An error is an *InvalidError, that of the context, or a bug of ours.
func (c *Cluster) Admit(ctx context.Context, request Request) (*Result, error) {
	_, result, err := c.exchange(ctx, request, answering)
	return result, err
}

func (c *Cluster) exchange(ctx context.Context, request Request, why purpose) (x *exchange, result *Result, err error) {
	defer catchPanic(&err)
	x = &exchange{purpose: why, annotations: map[string]string{}}
	if x.hooks, err = c.hooks(); err != nil {
		return nil, nil, err
	}
	if x.route, err = c.route(request); err != nil {
		return nil, nil, err
	}
	x.startSecrets()
	x.cluster = c.withSubject(x.route, x.hooks)
	if x.hooks, _, err = x.cluster.hooksFor(request); err != nil {
		return nil, nil, err
	}
	release, err := x.buildChain()
	if err != nil {
		return nil, nil, err
	}
	defer release()
	object, refusal := x.serve(x.endpoint.context(x.attach(ctx), x.admissionNamespace(), x.User.info()))
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if invalid, ok := errors.AsType[*InvalidError](refusal); ok {
		return nil, nil, invalid
	}
	result = x.result(refusal)
	if refusal == nil && object != nil && !request.OmitObject {
		if result.Object, err = x.endpoint.encode(object); err != nil {
			return nil, nil, inField("object", err)
		}
		if !x.showsManagedFields() {
			unstructured.RemoveNestedField(result.Object, managedFields...)
		}
	}
	return x, result, nil
}

type exchangeKey struct{}

// attach lets the evaluators, which all requests share, find the one that they work for.
func (x *exchange) attach(ctx context.Context) context.Context {
	return context.WithValue(warning.WithWarningRecorder(ctx, &x.warnings), exchangeKey{}, x)
}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// serve follows the server's handlers and its generic registry. It returns the resulting object, or the refusal.
func (x *exchange) serve(ctx context.Context) (_ runtime.Object, err error) {
	x.warnings.AddWarning("", x.endpoint.deprecation)
	if x.subject != nil {
		if x.stored, err = x.cluster.storeSubject(x.route); err != nil {
			return nil, inField(x.subjectField, err)
		}
	}
	if x.Operation == Delete {
		return nil, x.delete(ctx)
	}
	object, unknown, err := x.decodeSent()
	if err != nil {
		return nil, err
	}
	x.warnings.add(unknown)
	switch {
	case x.Operation == Connect:
		return object, x.connect(ctx, object)
	case x.Operation == Create:
		return x.create(ctx, object)
	case x.Subresource == "scale":
		return x.scale(ctx, object)
	}
	return x.update(ctx, object)
}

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
