package admission

import (
	"cmp"
	"context"
	"slices"

	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// AdmitAsWritten runs one policy alone, with kaptest's meaning: there are no bindings, objects get no defaults, the request is
// a dry run by someone who may do anything, an error outranks a denial, and a policy that a server would refuse still runs.
// Only a mutating policy has its match constraints applied, and sees objects in their Go types.
// The Namespace, and the CRD of a mutated object, are looked up in resources.
func AdmitAsWritten(ctx context.Context, policy Object, resources []Object, request Request) (*Result, error) {
	_, result, err := exchangeAsWritten(ctx, policy, resources, request, answering)
	return result, err
}

func exchangeAsWritten(ctx context.Context, object Object, resources []Object, request Request,
	why purpose) (x *exchange, result *Result, err error) {
	defer catchPanic(&err)
	object.Origin = asDocument(object.Origin)
	compiled, err := loadPolicyAsWritten(object)
	if err != nil {
		return nil, nil, locate(err, object.Origin)
	}
	tested := &hook{underTest: true, entry: &entry{
		Object: object, identity: identity{kind: kube.KindOf(object.Value).GroupKind(), name: compiled.GetName()}, policy: compiled,
	}}
	x = &exchange{hooks: &hooks{validating: []*hook{tested}}, purpose: why, annotations: map[string]string{}, asWritten: true}
	if x.route, err = routeAsWritten(request); err != nil {
		return nil, nil, err
	}
	x.startSecrets()
	if x.cluster, err = NewCluster(nil, ""); err != nil {
		return nil, nil, err
	}
	namespace, err := namespaceAsWritten(x.Namespace, resources)
	if err != nil {
		return nil, nil, err
	}
	x.cluster.namespaces.Store(x.Namespace, namespace)
	if compiled.validator != nil {
		result, err = x.validateAsWritten(x.attach(ctx), tested, namespace)
	} else {
		result, err = x.mutateAsWritten(x.attach(ctx), tested, namespace, resources)
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, nil, err
	}
	return x, result, nil
}

func loadPolicyAsWritten(object Object) (*compiledPolicy, error) {
	if kind := kube.KindOf(object.Value).GroupKind(); !kinds.Kind(kind).IsNativePolicy() {
		return nil, invalidPath([]any{"kind"}, "%s is not an admission policy", diag.Indefinite(kind.Kind))
	}
	internal, problems := kube.Decode(object.Value)
	if internal == nil {
		return nil, invalidPath(problems[0].Path, "%s", problems[0].Message)
	}
	document, err := kube.Convert(internal, v1.SchemeGroupVersion)
	if err != nil {
		return nil, err
	}
	// The server refuses a match condition that reads variables, but can run one. Compiled last, as a validation, it may.
	sites := sitesOf(object)
	var conditions, lenient []*policy.Site
	for _, site := range sites {
		if site.Is(policy.MatchCondition) {
			clone := *site
			clone.Role = model.Validation
			conditions, lenient = append(conditions, site), append(lenient, &clone)
		}
	}
	sites = slices.DeleteFunc(sites, func(site *policy.Site) bool { return site.Is(policy.MatchCondition) })
	expressions := policy.Compile(append(sites, lenient...), 0)
	for i, site := range conditions {
		expressions[len(sites)+i].Site = site
	}
	compiled, _ := compilePolicy(document, expressions) // what does not compile fails when it runs
	return compiled, nil
}

func routeAsWritten(request Request) (*route, error) {
	r, subject := &route{request: request}, request.Object
	switch {
	case request.Object == nil && request.OldObject == nil:
		return nil, invalidField("", "a case needs an `object`, an `oldObject` or both")
	case request.Object == nil:
		r.Operation, subject = Delete, request.OldObject
	case request.OldObject == nil:
		r.Operation = Create
	default:
		r.Operation = Update
	}
	kind := kube.KindOf(subject)
	if request.Object != nil && request.OldObject != nil && kube.KindOf(request.OldObject) != kind {
		return nil, invalidField("oldObject", "`object` and `oldObject` are not of the same kind")
	}
	r.Name, r.Namespace, r.User = kube.NameOf(subject), cmp.Or(kube.NamespaceOf(subject), kube.NamespaceOf(request.OldObject)), request.User
	r.main = guessEndpoint(kind, r.Namespace != "")
	r.endpoint = r.main
	return r, nil
}

func untyped(value map[string]any) runtime.Object {
	if value == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(value)}
}

func namespaceAsWritten(name string, resources []Object) (*corev1.Namespace, error) {
	if name == "" {
		return nil, nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, resource := range resources {
		if kube.KindOf(resource.Value) == namespaceKind && kube.NameOf(resource.Value) == name {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Value, namespace); err != nil {
				return nil, invalidAt(resource.Origin, "the Namespace %s: %v", name, err)
			}
		}
	}
	return namespace, nil
}

func (x *exchange) attributesAsWritten(object, old runtime.Object) (*admission.VersionedAttributes, error) {
	const dryRun = true
	record := admission.NewAttributesRecord(object, old, x.endpoint.kind, x.Namespace, x.Name, x.endpoint.resource, "",
		admission.Operation(x.Operation), nil, dryRun, x.User.info())
	attributes, err := admission.NewVersionedAttributes(record, x.endpoint.kind, x.endpoint.interfaces())
	if err != nil {
		return nil, asInvalid(err)
	}
	return attributes, nil
}

// visitAsWritten queues the one visit that the policy gets.
func (x *exchange) visitAsWritten(h *hook, param runtime.Object) *visit {
	v := &visit{hook: h, binding: implicitBinding(h.entry, nil)[0], param: param}
	v.binding.name = "" // kaptest has no bindings
	x.visits, x.waiting = []*visit{v}, []*visit{v}
	return v
}

type allowAll struct{}

func (allowAll) Authorize(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionAllow, "", nil
}

func (x *exchange) validateAsWritten(ctx context.Context, h *hook, namespace *corev1.Namespace) (*Result, error) {
	x.endpoint.resource.Resource = "" // kaptest does not work it out for a validating policy
	attributes, err := x.attributesAsWritten(untyped(x.request.Object), untyped(x.request.OldObject))
	if err != nil {
		return nil, err
	}
	v := x.visitAsWritten(h, untyped(x.request.Params))
	answer := h.policy.validator.Validate(ctx, x.endpoint.resource, attributes, v.param, namespace,
		celconfig.RuntimeCELCostBudget, allowAll{})

	// kaptest reads the decisions alone. The findings that follow theirs are of audit annotations.
	admits := func(d validating.PolicyDecision) bool { return d.Evaluation == validating.EvalAdmit }
	counted := len(slices.DeleteFunc(answer.Decisions, admits))
	stoppedAtConditions := answer.AuditAnnotations == nil &&
		!slices.ContainsFunc(v.evaluations, func(e Evaluation) bool { return e.Is(policy.Validation) })
	if stoppedAtConditions && !v.failsClosed() {
		counted, v.ran = 0, false
	}
	ignored := v.findings[counted:]
	v.findings = v.findings[:counted]
	return x.resultAsWritten(attributes.VersionedObject.Object(), ignored)
}

func (x *exchange) resultAsWritten(object runtime.Object, ignored []finding) (result *Result, err error) {
	result = &Result{
		Mutations: x.changes, Changes: x.changes, Secrets: x.secrets, Ignored: causesOf(ignored),
		Answer: Answer{Warnings: []string{}, AuditAnnotations: x.annotations},
	}
	result.Outcome, result.Causes = x.admittedOutcome()
	if denials := x.findings(func(f finding) bool { return !f.failed }); len(denials) > 0 && result.Outcome != Error {
		result.Outcome, result.Causes = Deny, causesOf(denials)
	}
	if len(result.Causes) > 0 {
		result.By, result.Message = result.Causes[0].By, result.Causes[0].Message
	}
	result.Allowed = result.Outcome == Allow || result.Outcome == Skip
	if object != nil && result.Allowed {
		result.Object, err = x.endpoint.encode(object)
	}
	return result, err
}
