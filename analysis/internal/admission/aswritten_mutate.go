package admission

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// mutateAsWritten takes the steps of upstream's dispatcher, which would want an informer for the param.
func (x *exchange) mutateAsWritten(ctx context.Context, h *hook, namespace *corev1.Namespace, resources []Object) (*Result, error) {
	if x.request.Object == nil {
		return nil, invalidField("", "a mutating policy is never shown a DELETE: give an `object`")
	}
	merging := x.learnKind(resources)
	var typed [3]runtime.Object
	for i, value := range []map[string]any{x.request.Object, x.request.OldObject, x.request.Params} {
		if value == nil {
			continue
		}
		var err error
		if typed[i], err = kube.Typed(value); err != nil {
			return nil, asInvalid(err)
		}
	}
	object, old, param := typed[0], typed[1], typed[2]
	if param != nil {
		// kaptest's older libraries show a param to CEL as JSON. Ours would keep its Go maps, which a JSON patch cannot take.
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(param)
		if err != nil {
			return nil, asInvalid(err)
		}
		param = &unstructured.Unstructured{Object: fields}
	}
	attributes, err := x.attributesAsWritten(object, old)
	if err != nil {
		return nil, err
	}
	matches, _, _, err := generic.NewPolicyMatcher(x.matcher()).DefinitionMatches(attributes, x.endpoint.interfaces(), h.policy)
	if err == nil && !matches {
		x.skipUnmatched(h, nil, attributes)
		return x.resultAsWritten(object, nil)
	}
	v := x.visitAsWritten(h, param)
	if err != nil {
		v.misconfigured(h.Origin.Nearest("spec", "matchConstraints"), "policy", err)
	} else if err := x.patchAsWritten(ctx, v, attributes, namespace, merging); err != nil {
		return nil, err
	}
	ignored := x.findings(func(f finding) bool { return !f.refuses })
	v.findings = x.findings(func(f finding) bool { return f.refuses })
	return x.resultAsWritten(attributes.VersionedObject.Object(), ignored)
}

func (x *exchange) patchAsWritten(ctx context.Context, v *visit, attributes *admission.VersionedAttributes,
	namespace *corev1.Namespace, merging codec) error {
	evaluator := v.hook.policy.mutator
	if evaluator.CompositedCompiler != nil {
		ctx = evaluator.CompositedCompiler.CreateContext(ctx)
	}
	if !evaluator.Matcher.Match(ctx, attributes, v.param, allowAll{}).Matches {
		return nil
	}
	request := patch.Request{
		MatchedResource: x.endpoint.resource, VersionedAttributes: attributes,
		ObjectInterfaces: x.endpoint.interfaces(), Namespace: namespace,
		OptionalVariables: plugincel.OptionalVariableBindings{VersionedParams: v.param, Authorizer: allowAll{}},
		TypeConverter:     lazyTypeConverter{merging, x.endpoint.kind},
	}
	for _, mutator := range evaluator.Mutators {
		patched, err := mutator.Patch(ctx, request, celconfig.RuntimeCELCostBudget)
		if err != nil {
			continue // the visit has it
		}
		if _, custom := attributes.VersionedObject.Object().(runtime.Unstructured); !custom {
			if patched, err = x.endpoint.codec.ConvertToVersion(patched, x.endpoint.kind.GroupVersion()); err != nil {
				return err
			}
		}
		attributes.UpdateObject(patched)
	}
	return nil
}

// learnKind corrects the guessed endpoint with what is known of its kind, and returns what knows how the kind's lists merge.
func (x *exchange) learnKind(resources []Object) codec {
	kind := x.endpoint.kind
	if builtin := builtinEndpoint(kind); builtin != nil {
		x.endpoint.resource, x.endpoint.codec = builtin.resource, withoutDefaults{builtin.codec}
		return builtin.codec
	}
	for _, resource := range resources {
		if !kinds.OfObject(resource.Value).IsCRD() {
			continue
		}
		if d, err := loadDefinition(resource.Value); err == nil && d.kind == kind.GroupKind() && d.endpoints[kind.Version] != nil {
			x.endpoint.resource = d.endpoints[kind.Version].resource
			return newCustomCodec(d)
		}
	}
	return x.endpoint.codec
}

// withoutDefaults keeps a built-in object in the Go type of its version, and adds nothing to it.
type withoutDefaults struct{ codec }

func (withoutDefaults) Default(runtime.Object) {}

func (withoutDefaults) external(object runtime.Object, _ schema.GroupVersion) (runtime.Object, error) {
	return object, nil
}
