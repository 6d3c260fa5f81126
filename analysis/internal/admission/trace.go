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
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Trace is a request run once more, with every step kept.
type Trace struct {
	Result *Result
	Target Target
	// Unseen says why no policy was shown the request, where that is so.
	Unseen string
	Visits []Visit
	// Definition is the CRD that checked the object, if one did, and Rules the runs of its rules.
	Definition *source.Node
	Rules      []Evaluation
	// UnderTest are the policies and CRDs under test, whether or not they ran.
	UnderTest []*source.Node
}

// A Visit is a policy's turn at the request, through one binding and with one param.
type Visit struct {
	By
	Origin      *source.Node // of the policy
	UnderTest   bool
	Param       string     // its name, after its namespace if it has one
	Again       bool       // in the round of reinvocation
	Skip        *Exclusion // set if matching kept the request from the policy
	Evaluations []Evaluation
}

// An Exclusion says which part of a policy or a binding excluded a request.
type Exclusion struct {
	Node   *source.Node
	Reason string
}

// An Evaluation is one run of an expression. A variable's comes before that of the expression that first read it.
type Evaluation struct {
	policy.Expression
	Value ref.Val
	Err   error // of a mutation, also the failure to apply its value
	Cost  uint64
	Steps *interpret.Frame // nil if the cost limit stopped the run

	Changed   bool  // a mutation changed the object
	Path      []any // where in the object a CRD rule's self is
	Ratcheted bool  // a CRD rule's being false is forgiven, since the update leaves self as it was
}

// Trace answers a request as Admit does, and tells how.
func (c *Cluster) Trace(ctx context.Context, request Request) (*Trace, error) {
	x, result, err := c.exchange(ctx, request, tracing)
	if err != nil {
		return nil, err
	}
	trace := x.trace(result)
	for _, crd := range c.all(definitionKind) {
		if crd.UnderTest && crd.Origin != nil {
			trace.UnderTest = append(trace.UnderTest, crd.Origin)
		}
	}
	switch {
	case x.exempt():
		trace.Unseen = "the API server shows no policy a request for " + x.main.resource.GroupResource().String()
	case x.Operation == Delete && len(x.hooks.validating) == 0 && len(x.hooks.mutating) > 0:
		trace.Unseen = "a mutating policy is never shown a DELETE"
	case x.Operation == Delete && len(x.visits) == 0 && len(x.hooks.validating) > 0:
		trace.Unseen = "the object is being deleted already, so the API server does not admit the DELETE again"
	}
	return trace, nil
}

// TraceAsWritten answers a request as AdmitAsWritten does, and tells how.
func TraceAsWritten(ctx context.Context, policy Object, resources []Object, request Request) (*Trace, error) {
	x, result, err := exchangeAsWritten(ctx, policy, resources, request, tracing)
	if err != nil {
		return nil, err
	}
	x.hooks.validating = []*hook{x.visits[0].hook}
	return x.trace(result), nil
}

func (x *exchange) trace(result *Result) *Trace {
	trace := &Trace{Result: result, Target: x.Target, Rules: x.schema.evaluations}
	if x.schema.crd != nil {
		trace.Definition = x.schema.crd.Origin
	}
	for _, h := range slices.Concat(x.hooks.mutating, x.hooks.validating) {
		if h.underTest && h.Origin != nil {
			trace.UnderTest = append(trace.UnderTest, h.Origin)
		}
	}
	for _, v := range x.visits {
		visit := Visit{By: v.by(), Origin: v.hook.Origin, UnderTest: v.hook.underTest, Again: v.again, Skip: v.skip, Evaluations: v.evaluations}
		if v.param != nil {
			visit.Param = qualifiedName(metadataOf(v.param).GetNamespace(), metadataOf(v.param).GetName())
		}
		trace.Visits = append(trace.Visits, visit)
	}
	return trace
}

func qualifiedName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// traceRules runs a CRD's rules once more. The server's validator cannot be watched, so this walks the object
// as it does. The verdict is always that validator's.
func (x *exchange) traceRules(ctx context.Context, root schemaPlace, object, old runtime.Object) {
	value := object.(*unstructured.Unstructured).Object
	var pair *common.CorrelatedObject
	if old != nil {
		pair = common.NewCorrelatedObject(value, old.(*unstructured.Unstructured).Object, &model.Structural{Structural: root.schema})
	}
	walker := ruleWalker{x.schema.crd.rules(), &x.schema.evaluations}
	walker.walk(ctx, root, nil, value, pair, nil)
}

type ruleWalker struct {
	sites       map[*source.Node]*policy.Site
	evaluations *[]Evaluation
}

func rulesOf(crd *source.Node) map[*source.Node]*policy.Site {
	sites := map[*source.Node]*policy.Site{}
	if crd != nil {
		for _, site := range policy.Sites(crd.Doc) {
			sites[site.Node] = site
		}
	}
	return sites
}

// walk is given the value's pair with its old value, if there is one, and the nearest pair above.
func (w ruleWalker) walk(ctx context.Context, place schemaPlace, path []any, value any, pair, above *common.CorrelatedObject) {
	if place.schema == nil || value == nil || ctx.Err() != nil {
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

func (w ruleWalker) evaluate(ctx context.Context, site *policy.Site, place schemaPlace, path []any, value any, pair, above *common.CorrelatedObject) {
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
	activation := map[string]any{schemacel.ScopedVarName: schemacel.UnstructuredToVal(value, structural), schemacel.OldScopedVarName: oldSelf}
	result, details, err := program.ContextEval(ctx, activation)
	if pair == nil {
		pair = above
	}
	*w.evaluations = append(*w.evaluations, Evaluation{
		Expression: expression, Value: result, Err: err, Cost: ptr.Deref(details.ActualCost(), 0), Path: path,
		Steps: interpret.Trace(ctx, expression.Compiled, activation, err), Ratcheted: result == types.False && !transition && pair.CachedDeepEqual(),
	})
}

func readsOldSelf(root *policy.Node) bool {
	for node := range root.All() {
		if node.Kind == policy.Ident && node.Name == schemacel.OldScopedVarName {
			return true
		}
	}
	return false
}
