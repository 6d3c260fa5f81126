package eval

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// Options say how manifests are applied.
type Options struct {
	Namespace string // for objects that name none
	User      admission.User
	Old       []admission.Object // what is stored already: a manifest of one of these updates it
	Pods      bool               // also admit the Pods of each workload
}

// identity is what makes a manifest and a stored object the same, in whichever version.
type identity struct{ group, resource, namespace, name string }

func identityOf(target admission.Target) identity {
	return identity{target.Group, target.Resource, target.Namespace, target.Name}
}

// Assume makes the Namespaces and CRDs among some objects exist, whatever their order and their own verdicts.
func (r *Run) Assume(objects []admission.Object) error {
	groundwork := slices.DeleteFunc(slices.Clone(objects), func(o admission.Object) bool { return !IsGroundwork(o.Value) })
	cluster, err := r.Cluster.Replacing(groundwork)
	if err == nil {
		r.Cluster = cluster
	}
	return err
}

// Apply admits manifests in order.
func (r *Run) Apply(ctx context.Context, manifests []admission.Object, options Options) error {
	stored := map[identity]map[string]any{}
	for _, old := range options.Old {
		target, err := r.Cluster.Target(admission.Request{Object: old.Value, Namespace: options.Namespace})
		if err != nil {
			return At(old.Origin, err)
		}
		stored[identityOf(target)] = old.Value
	}
	for _, manifest := range manifests {
		step := &Step{
			Origin: manifest.Origin, Request: admission.Request{Object: manifest.Value, Namespace: options.Namespace, User: options.User},
		}
		if target, err := r.Cluster.Target(step.Request); err == nil && target.Name != "" { // Admit reports the error
			step.OldObject = stored[identityOf(target)]
		}
		if err := r.Admit(ctx, step); err != nil {
			return err
		}
		if options.Pods && step.Result.Allowed {
			first := len(r.Steps)
			if _, err := r.AdmitPods(ctx, step, ""); err != nil {
				return err
			}
			r.Steps = append(r.Steps[:first], slices.DeleteFunc(r.Steps[first:], isIdleGoBetween)...)
		}
	}
	return nil
}

// isIdleGoBetween reports whether a step lies between a workload and its Pod, and no policy cared for it.
func isIdleGoBetween(step *Step) bool {
	return kube.KindOf(step.Object).Kind != "Pod" && step.Result.Outcome == admission.Skip
}
