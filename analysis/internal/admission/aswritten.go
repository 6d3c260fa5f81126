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
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// AdmitAsWritten runs one policy alone, with kaptest's meaning: match constraints, bindings and
// failurePolicy are ignored, objects get no defaults, an error outranks a denial, and a policy that
// a server would refuse still runs. The Namespace, and a CRD for apply configurations, are looked up in resources.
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
	tested := &entry{
		Object: object, identity: identity{kind: kube.KindOf(object.Value).GroupKind(), name: compiled.GetName()}, policy: compiled,
	}
	v := &visit{hook: &hook{entry: tested, underTest: true}, binding: implicitBinding(tested, nil)[0], param: asWritten(request.Params)}
	v.binding.name = "" // kaptest has no bindings
	x = &exchange{hooks: &hooks{}, purpose: why, annotations: map[string]string{}, visits: []*visit{v}, waiting: []*visit{v}}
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
	attributes, err := admission.NewVersionedAttributes(x.attributes(asWritten(request.Object), asWritten(request.OldObject), nil),
		x.endpoint.kind, x.endpoint.interfaces())
	if err != nil {
		return nil, nil, asInvalid(err)
	}
	if compiled.validator != nil {
		compiled.validator.Validate(x.attach(ctx), x.endpoint.resource, attributes, v.param, namespace,
			celconfig.RuntimeCELCostBudget, clusterAuthorizer{x.cluster})
	} else {
		x.mutateAsWritten(x.attach(ctx), attributes, namespace, resources)
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	return x, x.resultAsWritten(attributes.VersionedObject.Object()), nil
}

func loadPolicyAsWritten(object Object) (*compiledPolicy, error) {
	if kind := kube.KindOf(object.Value).GroupKind(); !kinds.Kind(kind).IsPolicy() {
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
	r.Name, r.Namespace, r.User = nameOf(subject), cmp.Or(namespaceOf(subject), namespaceOf(request.OldObject)), request.User
	r.main = guessEndpoint(kind, r.Namespace != "")
	if builtin := builtinEndpoint(kind); builtin != nil {
		r.main.resource = builtin.resource
	}
	r.endpoint = r.main
	return r, nil
}

func asWritten(value map[string]any) runtime.Object {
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
		if kube.KindOf(resource.Value) == namespaceKind && nameOf(resource.Value) == name {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Value, namespace); err != nil {
				return nil, invalidAt(resource.Origin, "the Namespace %s: %v", name, err)
			}
		}
	}
	return namespace, nil
}

func (x *exchange) mutateAsWritten(ctx context.Context, attributes *admission.VersionedAttributes,
	namespace *corev1.Namespace, resources []Object) {
	v, authz := x.visits[0], clusterAuthorizer{x.cluster}
	evaluator := v.hook.policy.mutator
	if evaluator.CompositedCompiler != nil {
		ctx = evaluator.CompositedCompiler.CreateContext(ctx)
	}
	if !evaluator.Matcher.Match(ctx, attributes, v.param, authz).Matches || x.request.Object == nil {
		return
	}
	request := patch.Request{
		MatchedResource: x.endpoint.resource, VersionedAttributes: attributes,
		ObjectInterfaces: x.endpoint.interfaces(), Namespace: namespace,
		OptionalVariables: plugincel.OptionalVariableBindings{VersionedParams: v.param, Authorizer: authz},
		TypeConverter:     lazyTypeConverter{x.schemaAsWritten(resources), x.endpoint.kind},
	}
	for _, mutator := range evaluator.Mutators {
		patched, err := mutator.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
		if err != nil {
			return // the visit has it
		}
		attributes.UpdateObject(patched)
	}
}

// schemaAsWritten finds what knows how the lists of the request's kind merge.
func (x *exchange) schemaAsWritten(resources []Object) codec {
	kind := x.endpoint.kind
	if builtin := builtinEndpoint(kind); builtin != nil {
		return builtin.codec
	}
	for _, resource := range resources {
		if !kinds.OfObject(resource.Value).IsCRD() {
			continue
		}
		if d, err := loadDefinition(resource.Value); err == nil && d.kind == kind.GroupKind() && d.versions[kind.Version] != nil {
			return newCustomCodec(d)
		}
	}
	return x.endpoint.codec
}

func (x *exchange) resultAsWritten(object runtime.Object) *Result {
	result := &Result{
		Mutations: x.changes, Changes: x.changes, Secrets: x.secrets, Answer: Answer{Warnings: []string{}, AuditAnnotations: x.annotations},
	}
	result.Outcome, result.Causes = x.admittedOutcome()
	if denials := x.findings(func(f finding) bool { return !f.failed }); len(denials) > 0 && result.Outcome != Error {
		result.Outcome, result.Causes = Deny, causesOf(denials)
	}
	if len(result.Causes) > 0 {
		result.By, result.Message = result.Causes[0].By, result.Causes[0].Message
	}
	result.Allowed = result.Outcome == Allow || result.Outcome == Skip
	if written, ok := object.(*unstructured.Unstructured); ok && result.Allowed {
		result.Object = written.Object
	}
	return result
}
