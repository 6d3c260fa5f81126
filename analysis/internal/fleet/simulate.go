package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// placeholderHash stands for the value of Fleet's label, which cannot be known offline.
const placeholderHash = "0000000000000000000000000000000000000000"

// agent sends a bundle's objects as Fleet's agent does.
type agent struct {
	run  eval.Run
	user admission.User
}

func (b *Bundle) newAgent(cluster *admission.Cluster) (*agent, error) {
	a := &agent{run: eval.Run{Cluster: cluster}, user: b.user}
	var objects []admission.Object
	for _, m := range b.desired {
		objects = append(objects, admission.Object{Value: m.value, Origin: m.origin})
	}
	return a, a.run.Assume(objects)
}

func (a *agent) send(ctx context.Context, m manifest, object, old map[string]any) (*admission.Result, error) {
	step := &eval.Step{Origin: m.origin, Request: admission.Request{Object: object, OldObject: old, User: a.user}}
	if err := a.run.Admit(ctx, step); err != nil {
		return nil, err
	}
	if step.Invalid != nil {
		return nil, step.Err()
	}
	return step.Result, nil
}

func (a *agent) create(ctx context.Context, desired manifest) (*admission.Result, error) {
	return a.send(ctx, desired, withHash(desired.value, placeholderHash), nil)
}

// rewrite applies the desired object over the live one, as a rollback or an upgrade does.
func (a *agent) rewrite(ctx context.Context, desired manifest, live map[string]any) (*admission.Result, error) {
	wanted := withHash(desired.value, placeholderHash)
	object, err := predict(desired.identity, wanted, wanted, live)
	if err != nil {
		return nil, desired.wrap(err)
	}
	return a.send(ctx, desired, object, live)
}

// Simulate judges a bundle against what a cluster's policies would make of it.
func (b *Bundle) Simulate(ctx context.Context, cluster *admission.Cluster) ([]Finding, error) {
	agent, err := b.newAgent(cluster)
	if err != nil {
		return nil, err
	}
	created := make([]*admission.Result, len(b.desired))
	var live []manifest
	for i, desired := range b.desired {
		if created[i], err = agent.create(ctx, desired); err != nil {
			return nil, err
		}
		if created[i].Allowed {
			if isAutoscaler(desired) {
				// The server would refuse it, and its Go type would hide what is missing.
				if err := checkAutoscaler(desired); err != nil {
					return nil, err
				}
			}
			desired.value = created[i].Object
			live = append(live, desired)
		}
	}
	d := differ{b.rules, autoscalersAmong(live)}
	findings := make([]Finding, len(b.desired))
	for i, desired := range b.desired {
		if findings[i], err = b.judge(ctx, agent, d, desired, created[i]); err != nil {
			return nil, err
		}
		if desired.guessedScope {
			findings[i].Notes = append(findings[i].Notes,
				fmt.Sprintf("no CRD tells whether %s is namespaced, so its name decided", desired.kind.Kind))
		}
	}
	return findings, nil
}

func (b *Bundle) judge(ctx context.Context, agent *agent, d differ, desired manifest, created *admission.Result) (Finding, error) {
	if !created.Allowed {
		finding := newFinding(desired, Denied)
		finding.Message = created.Message
		if created.By.Policy != "" {
			finding.Policies = []string{created.By.Policy}
		}
		return finding, nil
	}
	if hashOf(created.Object) == nil {
		return disowned(desired, created), nil
	}
	first, err := d.diff(desired, created.Object)
	if err != nil {
		return Finding{}, err
	}
	rewritten, err := agent.rewrite(ctx, desired, created.Object)
	if err != nil {
		return Finding{}, err
	}
	second := first
	if rewritten.Allowed {
		if second, err = d.diff(desired, rewritten.Object); err != nil {
			return Finding{}, err
		}
	}

	finding := cleanFinding(desired, first, created.Secrets)
	var note string
	switch {
	case first.modified() && second.modified():
		finding, err = d.modifiedFinding(desired, created.Object, first, created)
		finding.Permanent, note = true, "permanent: it is modified again whenever Fleet rewrites it"
	case first.modified() && b.correctsDrift:
		note = "modified when it is created, until correctDrift rolls it back: no policy changes it on update"
	case first.modified():
		finding, err = d.modifiedFinding(desired, created.Object, first, created)
		note = "no policy changes it on update, so correctDrift.enabled would cure it too"
	case second.modified():
		finding, err = d.modifiedFinding(desired, rewritten.Object, second, rewritten)
		finding.Permanent, note = true, "clean when it is created, and modified for good from its first update on"
	}
	if !rewritten.Allowed {
		note = "Fleet cannot rewrite it: " + rewritten.Message
	}
	if note != "" {
		finding.Notes = append(finding.Notes, note)
	}
	if pruned := prunedFields(desired, finding.Patch, created.Warnings); pruned != nil {
		finding.Suggestion = nil // it would hide a slip
		finding.Notes = append(finding.Notes, fmt.Sprintf("the API server drops what the CRD has no field for: correct or remove %s",
			strings.Join(pruned, ", ")))
	} else if finding.State == Modified && finding.Policies == nil {
		finding.Notes = append(finding.Notes, "no policy causes this: the API server stores the object otherwise than it is written")
	}
	return finding, err
}

// prunedFields lists the fields in a patch of which the server has warned that it does not know them.
func prunedFields(desired manifest, patch map[string]any, warnings []string) (pruned []string) {
	for _, warning := range warnings {
		var name string
		if _, err := fmt.Sscanf(warning, "unknown field %q", &name); err == nil && mentions(patch, fieldpath.Parse(desired.value, name)) {
			pruned = append(pruned, name)
		}
	}
	return pruned
}

// disowned describes an object from which a mutation has removed Fleet's label.
func disowned(desired manifest, created *admission.Result) Finding {
	finding := newFinding(desired, NotOwned)
	finding.Notes = []string{"a mutation removes the label " + hashLabel + ", by which Fleet finds it"}
	if i := slices.IndexFunc(created.Mutations, func(m admission.Mutation) bool { return hashOf(m.After) == nil }); i >= 0 {
		finding.Policies = []string{created.Mutations[i].Policy}
	}
	return finding
}
