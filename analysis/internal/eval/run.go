// Package eval admits a sequence of manifests, and what their controllers would go on to create.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Step is a request, and once it is admitted the answer.
type Step struct {
	admission.Request
	Origin  *source.Node // the manifest that the object is, or that it comes from
	Derived bool         // a controller made the object
	Phase   string

	Target  admission.Target
	Result  *admission.Result
	Invalid *admission.InvalidError // no client could send it; Result is then a refusal with this message
	cluster *admission.Cluster      // as it was for this step
}

// Why returns the rules behind a refusal, a warning or an error, with the values that mattered.
func (s *Step) Why(ctx context.Context) ([]diag.Related, error) {
	if outcome := s.Result.Outcome; s.Invalid != nil || outcome == admission.Allow || outcome == admission.Skip {
		return nil, nil
	}
	trace, err := s.Trace(ctx)
	if err != nil {
		return nil, err
	}
	trace.Sent = s.Origin
	return explain.Why(trace), nil
}

// Trace answers an admitted step again, and tells how.
func (s *Step) Trace(ctx context.Context) (*admission.Trace, error) {
	return s.cluster.Trace(ctx, s.Request)
}

// Name returns the name of the step's object, or the prefix from which the server makes one.
func (s *Step) Name() string {
	object := unstructured.Unstructured{Object: s.Object}
	return cmp.Or(object.GetName(), object.GetGenerateName())
}

// Run is a cluster and the requests that it has had.
type Run struct {
	Cluster *admission.Cluster
	Steps   []*Step
}

// ServiceAccount returns the user that an account is. The evaluator adds its groups.
func ServiceAccount(namespace, name string) admission.User {
	return admission.User{Username: serviceaccount.MakeUsername(namespace, name)}
}

// IsPrerequisite reports whether other objects depend on an object to exist: it is a Namespace, a CRD or an XRD.
func IsPrerequisite(object map[string]any) bool { return IsPrerequisiteKind(kinds.OfObject(object)) }

// IsPrerequisiteKind is IsPrerequisite for a kind.
func IsPrerequisiteKind(kind kinds.Kind) bool {
	return kind == kinds.Namespace || kind.Defines()
}

// Admit answers a step and records it. A Namespace or a CRD that is admitted exists from then on, as it was mutated.
func (r *Run) Admit(ctx context.Context, step *Step) error {
	if err := r.Answer(ctx, step); err != nil || !step.Result.Allowed || !IsPrerequisite(step.Object) {
		return err
	}
	return step.noteInvalid(r.keep(step))
}

// Install is Admit after which a plugin's setting exists too, such as the account that a later Pod names.
func (r *Run) Install(ctx context.Context, step *Step) error {
	if err := r.Admit(ctx, step); err != nil || !step.Result.Allowed || !r.Cluster.Server().IsSetting(kinds.OfObject(step.Object)) {
		return err
	}
	return step.noteInvalid(r.keep(step))
}

// Answer is Admit for a step that leaves the cluster as it is.
func (r *Run) Answer(ctx context.Context, step *Step) (err error) {
	r.Steps, step.cluster = append(r.Steps, step), r.Cluster
	if step.Target, err = r.Cluster.Target(step.Request); err == nil {
		step.Result, err = r.Cluster.Admit(ctx, step.Request)
	}
	return step.noteInvalid(err)
}

// noteInvalid makes an error that is the object's fault its answer.
func (s *Step) noteInvalid(err error) error {
	if invalid, ok := errors.AsType[*admission.InvalidError](err); ok {
		s.Invalid = invalid
		s.Result = &admission.Result{Answer: admission.Answer{Outcome: admission.Error, Message: invalid.Message}}
		return nil
	}
	return err
}

func (r *Run) keep(step *Step) error {
	admitted := admission.Object{Value: Mutated(step), Origin: step.Origin}
	if r.Cluster.Has(admitted) { // it was assumed, and a copy of the cluster for each of thousands would take long
		return nil
	}
	cluster, err := r.Cluster.With([]admission.Object{admitted})
	if err == nil {
		r.Cluster = cluster
	}
	return err
}

// Mutated returns an admitted step's object as the mutations and the plugins left it, with nothing that the server sets later.
func Mutated(step *Step) map[string]any {
	if changes := step.Result.Changes; len(changes) > 0 {
		return changes[len(changes)-1].After
	}
	return step.Object
}

// AdmitPods follows an admitted workload down to its first Pod, and returns the step at which it is refused, if any.
func (r *Run) AdmitPods(ctx context.Context, workload *Step, phase string) (refused *Step, err error) {
	controller, created, err := childrenOf(workload.Result.Object)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", workload.Name(), err)
	}
	for _, typed := range created {
		step := &Step{Origin: workload.Origin, Derived: true, Phase: phase}
		step.User = ServiceAccount("kube-system", controller)
		if step.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
			return nil, err
		}
		if err := r.Admit(ctx, step); err != nil {
			return nil, err
		}
		if !step.Result.Allowed {
			return step, nil
		}
		if refused, err := r.AdmitPods(ctx, step, phase); refused != nil || err != nil {
			return refused, err
		}
	}
	return nil, nil
}
