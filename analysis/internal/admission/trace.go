package admission

import (
	"context"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Trace is a request run once more, with every step kept.
type Trace struct {
	Result *Result
	Target Target
	// Sent is where the request is written, and stands for what has no place of its own. It is for the caller to set.
	Sent *source.Node
	// Missing is the object for want of which a plugin refused the request, or nil.
	Missing *Reference
	// Unseen says why no policy was shown the request, where that is so.
	Unseen string
	Visits []Visit
	// Definition is the CRD that checked the object, if one did, and Rules the runs of its rules.
	Definition *source.Node
	Rules      []Evaluation
	// SkippedRules is set if it has rules, and the object is too far from its schema for the server to run them.
	SkippedRules bool
	// Forgiven are the constraints of its schema that an update broke no more than the stored object did.
	Forgiven []Cause
	// UnderTest are the policies and CRDs under test, whether or not they ran.
	UnderTest []*source.Node
	// Definitions are all the CRDs of the cluster.
	Definitions []*source.Node
	// Invalid says why the object is not valid, a CRD's rules apart. Only Examine fills it in for a built-in kind.
	Invalid field.ErrorList
}

// A Reference names an object.
type Reference struct{ Kind, Name string }

// Evaluations lists every run of an expression.
func (t *Trace) Evaluations() []Evaluation {
	all := slices.Clip(t.Rules)
	for _, visit := range t.Visits {
		all = append(all, visit.Evaluations...)
	}
	return all
}

// A Visit is a policy's turn at the request, through one binding and with one param.
type Visit struct {
	By
	Origin      *source.Node // of the policy
	UnderTest   bool
	Param       string     // its name, after its namespace if it has one
	Again       bool       // in the round of reinvocation
	Skip        *Exclusion // set if matching kept the request from the policy
	Advice      string     // what would fix a policy or a binding that cannot be configured
	Evaluations []Evaluation
}

// An Exclusion says which part of a policy or a binding excluded a request.
type Exclusion struct {
	Node   *source.Node
	Reason string
	// Distance is zero where the resource rules match, and grows with how much they differ from the request.
	Distance int
}

// An Evaluation is one run of an expression. A variable's comes before that of the expression that first read it.
type Evaluation struct {
	policy.Expression
	Value ref.Val
	Err   error // of a mutation, also the failure to apply its value
	Cost  uint64
	Steps *interpret.Frame // nil if the cost limit stopped the run
	Input any              // the variables that it ran with, in a Trace
	// Secrets tells which of the steps a report must not show.
	Secrets secret.Shapes

	Changed   bool  // a mutation changed the object
	Path      []any // where in the object a CRD rule's self is
	Ratcheted bool  // a CRD rule's being false is forgiven, since the update leaves self as it was
}

// Broken reports whether the expression failed, or was false and not forgiven.
func (e Evaluation) Broken() bool { return e.Err != nil || e.Value == types.False && !e.Ratcheted }

// Trace answers a request as Admit does, and tells how.
func (c *Cluster) Trace(ctx context.Context, request Request) (*Trace, error) {
	x, result, err := c.exchange(ctx, request, tracing)
	if err != nil {
		return nil, err
	}
	trace := x.trace(result)
	for _, crd := range c.all(definitionKind) {
		if crd.Origin == nil {
			continue
		}
		if trace.Definitions = append(trace.Definitions, crd.Origin); crd.UnderTest {
			trace.UnderTest = append(trace.UnderTest, crd.Origin)
		}
	}
	switch {
	case result.By.Plugin != "" || len(x.visits) > 0 && len(x.hooks.engines) > 0:
	case x.exempt():
		trace.Unseen = "the API server shows no policy a request for " + x.main.resource.GroupResource().String()
	case x.Operation == Delete && len(x.hooks.validating) == 0 && len(x.hooks.all()) > 0:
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
	return x.trace(result), nil
}

func (x *exchange) trace(result *Result) *Trace {
	trace := &Trace{Result: result, Target: x.Target, Rules: x.schema.evaluations, Forgiven: x.schema.forgiven, Invalid: x.invalid}
	if result.By.Plugin != "" {
		trace.Missing = x.reads.missing
	}
	if x.schema.crd != nil {
		trace.Definition, trace.SkippedRules = x.schema.crd.Origin, x.schema.skippedRules
	}
	for _, h := range x.hooks.all() {
		if h.underTest && h.Origin != nil {
			trace.UnderTest = append(trace.UnderTest, h.Origin)
		}
	}
	for _, v := range x.visits {
		visit := Visit{
			By: v.by(), Origin: v.hook.Origin, UnderTest: v.hook.underTest, Again: v.again,
			Skip: v.skip, Advice: v.advice, Evaluations: v.evaluations,
		}
		if v.param != nil {
			visit.Param = kube.QualifiedName(metadataOf(v.param).GetNamespace(), metadataOf(v.param).GetName())
		}
		trace.Visits = append(trace.Visits, visit)
	}
	return trace
}
