// Package probe finds faults of a policy by sending it a few requests: the cluster's own housekeeping, objects for its
// mutations, and Pods as the default plugins leave them. Each finding rests on an answer of the evaluator.
// That is too slow for a keystroke, so lint runs it, and the editor on a save.
package probe

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Input is what is around the policies of a file.
type Input struct {
	World *lookup.World
	// Known are the findings of the other checks in the file. What one of them explains is not reported again.
	Known []diag.Diagnostic
	// Definition gives a CRD of the workspace as the evaluator is to take it.
	Definition func(*source.Document) (admission.Object, error)
}

// A policyInput is one policy, and what is around it.
type policyInput struct {
	Input
	Policy *model.Policy
}

// A Finding is a diagnostic, and the request that confirms it. One that says what was not checked has none.
type Finding struct {
	diag.Diagnostic
	Evidence *Evidence
}

// A check looks for one cause, under one binding.
type check struct {
	// concerns is a quick look at the documents, which spares most policies the evaluator.
	concerns func(*target) bool
	run      func(*target) []Finding
}

var checks = []check{
	{mayLackParam, missingParam},
	{matchesLeases, refusedLeases},
	{matchesCleanup, refusedCleanup},
	{mayAddFinalizer, stickyFinalizer},
	{mutates, invalidMutations},
	{mayReadAdditions, decidedByPlugins},
}

// maxBindings bounds the bindings of one policy that are tried. Those that differ only in their names count once.
const maxBindings = 16

// Policy gives at most one finding for each place that is at fault, under whichever binding shows it best.
func Policy(ctx context.Context, policy *model.Policy, around Input) (found []Finding) {
	if policy.Doc.IsFragment() || policy.Spec == nil {
		return nil
	}
	in := policyInput{around, policy}
	targets, left := targetsOf(ctx, in)
	for _, c := range checks {
		var best []Finding
		for _, t := range targets {
			if len(best) > 0 && best[0].Severity == diag.Warning || !c.concerns(t) {
				continue
			}
			if more := c.run(t); len(more) > 0 && (best == nil || more[0].Severity == diag.Warning) {
				best = more
			}
		}
		found = append(found, best...)
	}
	for _, t := range targets {
		if t.skipped != nil {
			return append(found, Finding{Diagnostic: *t.skipped})
		}
	}
	if left != nil {
		found = append(found, Finding{Diagnostic: in.notChecked("it has more than %d different bindings", maxBindings).
			WithRelated(left.PolicyName().Head(), "the first that is left out")})
	}
	return found
}

// targetsOf also gives the first binding past the limit that a check would concern, or nil.
func targetsOf(ctx context.Context, in policyInput) (targets []*target, left *model.Binding) {
	bindings := in.Policy.Bindings(in.World)
	if len(bindings) == 0 && in.Policy.BindingsAreParams() {
		return nil, nil // Nothing says what it matches.
	} else if len(bindings) == 0 {
		bindings = in.Policy.BindingsByName(in.World) // A release that is built from this file takes them for its own copy.
	}
	if len(bindings) == 0 {
		t := newTarget(ctx, in, nil)
		if (len(t.purged()) > 0 || t.seesLeases()) && in.Policy.MayBeBound(in.World) {
			t.skip("a template decides which binding is for it; %s", diag.RenderAdvice)
		}
		return []*target{t}, nil
	}
	for _, binding := range bindings {
		isAlike := func(t *target) bool { return objectdiff.Equal(t.binding.Spec.Value(), binding.Spec.Value()) }
		if binding.Doc.IsFragment() || slices.ContainsFunc(targets, isAlike) {
			continue
		}
		t := newTarget(ctx, in, binding)
		t.followsAnother = slices.ContainsFunc(targets, t.differsOnlyInSelectors)
		if !slices.ContainsFunc(checks, func(c check) bool { return c.concerns(t) }) {
			continue
		} else if len(targets) == maxBindings {
			return targets, binding
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// explains reports whether another check has a finding of some sort within a span of the policy's file.
func (in policyInput) explains(span source.Span, is func(diag.Diagnostic) bool) bool {
	return slices.ContainsFunc(in.Known, func(d diag.Diagnostic) bool {
		return d.Location.File.Path == in.Policy.Doc.File.Path && span.Contains(d.Location.Span.Start) && is(d)
	})
}

func (in policyInput) notChecked(cause string, args ...any) diag.Diagnostic {
	return diag.New(diag.NotChecked, in.Policy.Doc.Root.Nearest("metadata", "name").Head(),
		"lock-outs and other faults that only a request shows may go unnoticed in this policy, since "+cause, args...).As(diag.Info)
}
