package eval

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// Options say how manifests are applied.
type Options struct {
	Namespace string // for objects that name none
	User      admission.User
	Old       []admission.Object // what is stored already: a manifest of one of these updates it
	Pods      bool               // also admit the Pods of each workload
	// OmitObjects leaves the resulting object out of an answer, unless Pods needs it.
	OmitObjects bool
}

// identity is what makes a manifest and a stored object the same, in whichever version.
type identity struct{ group, resource, namespace, name string }

func identityOf(target admission.Target) identity {
	return identity{target.Group, target.Resource, target.Namespace, target.Name}
}

// Assume makes the Namespaces, the CRDs and the settings of plugins among some objects exist,
// whatever their order and their own verdicts.
func (r *Run) Assume(objects []admission.Object) error {
	prerequisites := slices.DeleteFunc(slices.Clone(objects), func(o admission.Object) bool {
		return !IsPrerequisite(o.Value) && !r.Cluster.Server().IsSetting(kinds.OfObject(o.Value))
	})
	cluster, err := r.Cluster.Replacing(prerequisites)
	if err == nil {
		r.Cluster = cluster
	}
	return err
}

// An Applier admits manifests. It is safe for concurrent use, on different runs.
type Applier struct {
	options Options
	stored  map[identity]map[string]any
}

// NewApplier finds the stored objects' places in a cluster.
func NewApplier(cluster *admission.Cluster, options Options) (*Applier, error) {
	a := &Applier{options, map[identity]map[string]any{}}
	for _, old := range options.Old {
		target, err := cluster.Target(admission.Request{Object: old.Value, Namespace: options.Namespace})
		if err != nil {
			return nil, At(old.Origin, err)
		}
		a.stored[identityOf(target)] = old.Value
	}
	return a, nil
}

// Apply adds the steps of a manifest to a run.
func (a *Applier) Apply(ctx context.Context, r *Run, manifest admission.Object) error {
	options := a.options
	step := &Step{Origin: manifest.Origin, Request: admission.Request{
		Object: manifest.Value, Namespace: options.Namespace, User: options.User, OmitObject: options.OmitObjects && !options.Pods,
	}}
	if target, err := r.Cluster.Target(step.Request); err == nil && target.Name != "" { // Admit reports the error
		step.OldObject = a.stored[identityOf(target)]
	}
	if err := r.Admit(ctx, step); err != nil || !options.Pods || !step.Result.Allowed {
		return err
	}
	first := len(r.Steps)
	_, err := r.AdmitPods(ctx, step, "")
	r.Steps = append(r.Steps[:first], slices.DeleteFunc(r.Steps[first:], isSkippedIntermediate)...)
	return err
}

// isSkippedIntermediate reports whether a step lies between a workload and its Pod, and no policy cared for it.
func isSkippedIntermediate(step *Step) bool {
	return kube.KindOf(step.Object).Kind != "Pod" && step.Result.Outcome == admission.Skip
}
