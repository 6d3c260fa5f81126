package kyverno

import (
	"context"
	"fmt"

	"github.com/google/cel-go/common/types/ref"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/cel/mutation/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// mutate shows each mutation the last one's result, with no defaults between. One that fails takes all of them back.
func (r *run) mutate(ctx context.Context, expressions []compiled) {
	var changes []engine.Change
	current := r.Object
	for _, e := range expressions {
		if !isChosenMutation(e) || current == nil {
			continue
		}
		value, err := r.eval(ctx, e)
		if err == nil {
			current, err = r.apply(ctx, e, value, current)
		}
		if err != nil {
			r.failToMutate(e.Node, err)
			return
		}
		changes = append(changes, engine.Change{Rule: e.Node, Object: current})
		r.bind(object.Name, current)
	}
	if failed, err := r.annotate(ctx, expressions); err != nil {
		r.failToMutate(failed, err)
	} else {
		r.verdict.Changes = changes
	}
}

// isChosenMutation reports whether an expression is the one that its mutation's patchType names.
func isChosenMutation(e compiled) bool {
	return e.IsMutation() && e.Is(policy.JSONPatch) == (e.Node.Parent.Parent.Get("patchType").Str() == "JSONPatch")
}

func (r *run) failToMutate(at *source.Node, err error) {
	message := "failed to evaluate policy: " + err.Error()
	r.verdict.Findings = append(r.verdict.Findings, engine.Finding{
		Rule: at, Message: message, Told: fmt.Sprintf("Policy %s: %s", r.Doc.Name, message), Failed: true, Refuses: !r.IgnoresFailure(nil),
	})
}

// apply has the API server's own patchers do the work.
func (r *run) apply(ctx context.Context, e compiled, value ref.Val, current map[string]any) (map[string]any, error) {
	if configuration, ok := value.(*dynamic.ObjectVal); ok && r.ReplacesAtomics() {
		return r.mergeFreely(configuration, current)
	}
	sent := *r.Request
	sent.Object, sent.OldObject = runtime.DeepCopyJSON(current), nil
	sent.Review.Kind = metav1.GroupVersionKind(kube.KindOf(current)) // A test may send one kind as another.
	interfaces := admission.NewObjectInterfacesFromScheme(runtime.NewScheme())
	attributes, err := admission.NewVersionedAttributes(sent.Attributes(), sent.Attributes().GetKind(), interfaces)
	if err != nil {
		return nil, err
	}
	patcher := patch.NewApplyConfigurationPatcher(evaluated{value})
	if e.Is(policy.JSONPatch) {
		patcher = patch.NewJSONPatcher(evaluated{value})
	}
	request := patch.Request{VersionedAttributes: attributes, ObjectInterfaces: interfaces, TypeConverter: r.Types}
	patched, err := patcher.Patch(ctx, request, 0)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(patched)
}

// mergeFreely also replaces atomic lists, maps and structs, which the API server's patcher refuses to.
func (r *run) mergeFreely(configuration *dynamic.ObjectVal, current map[string]any) (map[string]any, error) {
	if err := configuration.CheckTypeNamesMatchFieldPathNames(); err != nil {
		return nil, fmt.Errorf("type mismatch: %w", err)
	}
	fields, _ := configuration.Value().(map[string]any)
	live, wanted := &unstructured.Unstructured{Object: current}, &unstructured.Unstructured{Object: fields}
	wanted.SetGroupVersionKind(live.GroupVersionKind())
	var merged *typed.TypedValue
	change, err := r.Types.ObjectToTyped(wanted)
	if err == nil {
		merged, err = r.Types.ObjectToTyped(live, typed.AllowDuplicates)
	}
	if err == nil {
		merged, err = merged.Merge(change)
	}
	if err != nil {
		return nil, fmt.Errorf("error applying patch: %w", err)
	}
	result, err := r.Types.TypedToObject(merged)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(result)
}

// evaluated hands a patcher the value that its expression already has.
type evaluated struct{ value ref.Val }

func (e evaluated) ForInput(context.Context, *admission.VersionedAttributes, *admissionv1.AdmissionRequest,
	plugincel.OptionalVariableBindings, *corev1.Namespace, int64,
) (plugincel.EvaluationResult, int64, error) {
	return plugincel.EvaluationResult{EvalResult: e.value}, 0, nil
}

func (evaluated) CompilationErrors() []error { return nil }
