package admission

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/audit"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
)

// A step is one link of the admission chain. All steps mutate, in order, before the first validates. Either part may be nil.
type step struct {
	mutate, validate func(context.Context, admission.Attributes) error
}

// buildChain gives the request its steps. They hold until release is called.
func (x *exchange) buildChain() (release func(), err error) {
	x.chain = []step{{x.runMutatingPolicies, x.runValidatingPolicies}, {x.runMutatingEngines, x.runValidatingEngines}}
	if x.cluster.server != Full {
		return func() {}, nil
	}
	defaults, err := plugins.Acquire(clusterView{x})
	if err != nil {
		return nil, err
	}
	x.chain = slices.Concat(x.stepsOf(defaults.BeforePolicies), x.chain, x.stepsOf(defaults.AfterPolicies))
	return defaults.Release, nil
}

func (x *exchange) stepsOf(all []plugins.Plugin) (steps []step) {
	for _, plugin := range all {
		if !plugin.Handles(admission.Operation(x.Operation)) {
			continue
		}
		var s step
		by := By{Plugin: plugin.Name}
		if mutator, ok := plugin.Interface.(admission.MutationInterface); ok {
			s.mutate = func(ctx context.Context, attributes admission.Attributes) error {
				return x.noteChange(by, attributes.GetObject(), func() error {
					return x.noteRefusal(by, func() error { return mutator.Admit(ctx, attributes, x.endpoint.interfaces()) })
				})
			}
		}
		if validator, ok := plugin.Interface.(admission.ValidationInterface); ok {
			s.validate = func(ctx context.Context, attributes admission.Attributes) error {
				ctx = audit.WithAuditContext(ctx)
				defer x.noteAudit(audit.AuditContextFrom(ctx))
				return x.noteRefusal(by, func() error { return validator.Validate(ctx, attributes, x.endpoint.interfaces()) })
			}
		}
		steps = append(steps, s)
	}
	return steps
}

// mutate changes the object in place.
func (x *exchange) mutate(ctx context.Context, object, old, options runtime.Object) error {
	err := x.mutateAndReinvoke(ctx, x.attributes(object, old, options))
	if err == nil && x.purpose == repeating {
		x.changes, x.visits = nil, nil
		if err := x.mutateAndReinvoke(ctx, x.attributes(object, old, options)); err != nil {
			x.changes = []Mutation{x.failedMutation(object, err)}
		}
	}
	return err
}

// mutateAndReinvoke goes round a second time, and no more, if a policy changed the object.
func (x *exchange) mutateAndReinvoke(ctx context.Context, attributes admission.Attributes) error {
	err := x.mutateOnce(ctx, attributes)
	if reinvocation := attributes.GetReinvocationContext(); err == nil && reinvocation.ShouldReinvoke() {
		reinvocation.SetIsReinvoke()
		err = x.mutateOnce(ctx, attributes)
	}
	return err
}

func (x *exchange) mutateOnce(ctx context.Context, attributes admission.Attributes) error {
	for _, s := range x.chain {
		if s.mutate == nil {
			continue
		}
		if err := s.mutate(ctx, attributes); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) validate(ctx context.Context, attributes admission.Attributes) error {
	for _, s := range x.chain {
		if s.validate == nil || x.purpose == normalizing || x.purpose == repeating {
			continue
		}
		if err := s.validate(ctx, attributes); err != nil {
			return err
		}
	}
	return nil
}

// noteChange runs a plugin, and records what it does to the object. None changes a custom resource.
func (x *exchange) noteChange(by By, object runtime.Object, run func() error) error {
	if object == nil || x.endpoint.definition != nil {
		return run()
	}
	before := object.DeepCopyObject()
	err := run()
	if !equality.Semantic.DeepEqual(before, object) {
		change := Mutation{By: by}
		change.Before, _ = x.endpoint.encode(before) // it was decoded
		change.After, _ = x.endpoint.encode(object)
		change.Rule = x.reads.behind(fmt.Sprint(objectdiff.Diff(change.Before, change.After)))
		x.changes = append(x.changes, change)
	}
	return err
}

// noteRefusal runs a plugin, and records its refusal.
func (x *exchange) noteRefusal(by By, run func() error) error {
	x.reads = pluginReads{}
	refusal := run()
	if refusal != nil {
		x.ofServer = []finding{{Cause: Cause{By: by, Rule: x.reads.behind(refusal.Error()), Message: refusal.Error()}, refuses: true}}
	}
	return refusal
}

func (x *exchange) noteAudit(event *audit.AuditContext) {
	if value, found := event.GetEventAnnotation(plugins.ViolationsAnnotation); found {
		x.annotations[plugins.ViolationsAnnotation] = value
	}
}

// mutations are the changes that policies made.
func (x *exchange) mutations() []Mutation {
	if x.cluster.server != Full {
		return x.changes
	}
	return slices.DeleteFunc(slices.Clone(x.changes), func(change Mutation) bool { return change.Plugin != "" })
}
