package admission

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/engine"
)

// Offline runs the policies of engines as their own test tools do: with no API server, and so on objects as they are written.
type Offline struct {
	cluster *Cluster
	hooks   *hooks
}

// An OfflineResult is a Trace with what each program made of the request, in the order in which they ran.
type OfflineResult struct {
	*Trace
	Programs []ProgramResult
	// Object is as the mutations left it.
	Object map[string]any
}

// Offline takes the policies of engines from the cluster, and its CRDs. The parts are added to those that it has.
func (c *Cluster) Offline(parts ...engine.Part) *Offline {
	linked := &hooks{}
	linked.engines, linked.notes = linkEngines(c.parts(), parts...)
	return &Offline{c, linked}
}

// For leaves out the policies that cannot bear on the answer of one: those of other names that do not mutate.
func (o *Offline) For(policy string) *Offline {
	isIdle := func(p *enginePolicy) bool { return p.name != policy && !p.mutates() }
	return &Offline{o.cluster, &hooks{engines: slices.DeleteFunc(slices.Clone(o.hooks.engines), isIdle), notes: o.hooks.notes}}
}

// Run has the policies that mutate go first. Those that validate run whatever came of that. Only a run that traces has steps.
func (o *Offline) Run(ctx context.Context, request engine.Request, traces bool) (_ *OfflineResult, err error) {
	defer catchPanic(&err)
	x := &exchange{route: o.routeOf(request), cluster: o.cluster, hooks: o.hooks, annotations: map[string]string{}, asWritten: true}
	if traces {
		x.purpose = tracing
		// An explanation quotes the labels that a selector saw.
		if with, err := o.cluster.WithNamespace(request.Namespace); err == nil {
			x.cluster = with
		}
	}
	x.startSecrets()
	c := x.callWith(&request, func(value map[string]any) (map[string]any, error) { return value, nil })
	for _, mutating := range []bool{true, false} {
		if err := c.run(x.attach(ctx), mutating); err != nil {
			return nil, err
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result := x.result(c.respond())
	if result.Notes = x.engineNotes(); result.Allowed {
		result.Object = request.Object
	}
	return &OfflineResult{x.trace(result), c.ran, request.Object}, nil
}

func (o *Offline) routeOf(request engine.Request) *route {
	review := request.Review
	r := &route{request: Request{Object: request.Object, OldObject: request.OldObject}}
	r.Operation, r.Name, r.Namespace = Operation(review.Operation), review.Name, review.Namespace
	if r.main, _ = o.cluster.knownEndpoint(schema.GroupVersionKind(review.Kind)); r.main == nil {
		r.main = guessEndpoint(schema.GroupVersionKind(review.Kind), review.Namespace != "")
	}
	r.endpoint, r.Subresource = r.main, review.SubResource
	r.Group, r.Version, r.Resource = r.main.resource.Group, r.main.resource.Version, r.main.resource.Resource
	return r
}

// WithNamespace is Replacing for the Namespace of an engine's request, which may be nil.
func (c *Cluster) WithNamespace(namespace *corev1.Namespace) (*Cluster, error) {
	if namespace == nil {
		return c, nil
	}
	value, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(namespace) // It was decoded.
	value["apiVersion"], value["kind"] = namespaceKind.Version, namespaceKind.Kind
	return c.Replacing([]Object{{Value: value}})
}
