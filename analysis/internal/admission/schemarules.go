package admission

import (
	"context"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// runRules runs a CRD's rules once more. The server's validator cannot be watched, so this walks the object
// as it does. The verdict is always that validator's.
func (x *exchange) runRules(ctx context.Context, root schemaPlace, object, old runtime.Object) []Evaluation {
	value := object.(*unstructured.Unstructured).Object
	var pair *common.CorrelatedObject
	if old != nil {
		pair = common.NewCorrelatedObject(value, old.(*unstructured.Unstructured).Object, &model.Structural{Structural: root.schema})
	}
	walker := ruleWalker{sites: x.schema.crd.rules(), keepSteps: x.purpose == tracing, budget: celconfig.RuntimeCELCostBudget}
	walker.walk(ctx, root, nil, value, pair, nil)
	return walker.evaluations
}

type ruleWalker struct {
	sites       map[*source.Node]*policy.Site
	evaluations []Evaluation
	keepSteps   bool
	budget      int64 // what the server would have left
}

func rulesOf(definition *source.Node) map[*source.Node]*policy.Site {
	sites := map[*source.Node]*policy.Site{}
	if definition != nil {
		for _, site := range crd.Host.Sites(definition.Doc) {
			sites[site.Node] = site
		}
	}
	return sites
}

// walk is given the value's pair with its old value, if there is one, and the nearest pair above.
func (w *ruleWalker) walk(ctx context.Context, place schemaPlace, path []any, value any, pair, above *common.CorrelatedObject) {
	if place.schema == nil || value == nil || w.budget < 0 || ctx.Err() != nil {
		return
	}
	for _, rule := range place.node.Get("x-kubernetes-validations").Items() {
		if site := w.sites[rule.Get("rule")]; site != nil {
			w.evaluate(ctx, site, place, path, value, pair, above)
		}
	}
	if pair != nil {
		above = pair
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			w.walk(ctx, place.child(key), append(slices.Clip(path), key), value[key], pair.Key(key), above)
		}
	case []any:
		for i, item := range value {
			w.walk(ctx, place.child(i), append(slices.Clip(path), i), item, pair.Index(i), above)
		}
	}
}

func (w *ruleWalker) evaluate(ctx context.Context, site *policy.Site, place schemaPlace,
	path []any, value any, pair, above *common.CorrelatedObject) {
	expression := policy.Compile([]*policy.Site{site}, 0)[0]
	if expression.Checked == nil {
		return
	}
	program, err := interpret.Program(expression.Compiled)
	if err != nil {
		return
	}
	structural := place.schema
	if len(path) == 0 || structural.XEmbeddedResource {
		structural = model.WithTypeAndObjectMeta(structural)
	}
	var oldSelf ref.Val
	if pair != nil && pair.OldValue != nil {
		oldSelf = schemacel.UnstructuredToVal(pair.OldValue, structural)
	}
	transition := readsOldSelf(expression.Root)
	switch {
	case site.OptionalOldSelf && oldSelf == nil:
		oldSelf = types.OptionalNone
	case site.OptionalOldSelf:
		oldSelf = types.OptionalOf(oldSelf)
	case transition && oldSelf == nil:
		return
	}
	activation := map[string]any{
		schemacel.ScopedVarName: schemacel.UnstructuredToVal(value, structural), schemacel.OldScopedVarName: oldSelf,
	}
	result, details, err := program.ContextEval(ctx, activation)
	if pair == nil {
		pair = above
	}
	evaluation := Evaluation{
		Expression: expression, Value: result, Err: err, Cost: ptr.Deref(details.ActualCost(), 0), Path: path,
		Ratcheted: result == types.False && !transition && pair.CachedDeepEqual(),
	}
	if w.keepSteps {
		evaluation.Steps, evaluation.Input = interpret.Trace(ctx, expression.Compiled, activation, err), activation
	}
	w.evaluations, w.budget = append(w.evaluations, evaluation), w.budget-int64(evaluation.Cost)
}

func readsOldSelf(root *policy.Node) bool {
	for node := range root.All() {
		if node.Kind == policy.Ident && node.Name == schemacel.OldScopedVarName {
			return true
		}
	}
	return false
}
