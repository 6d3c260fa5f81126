package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// Simulate judges a bundle against what a cluster's policies would make of it.
func (b *Bundle) Simulate(ctx context.Context, cluster *admission.Cluster) ([]Finding, error) {
	agent, err := b.newAgent(cluster)
	if err != nil {
		return nil, err
	}
	b.noteOwnPolicies(cluster)
	created := make([]*admission.Result, len(b.desired))
	var owned []manifest
	for i, desired := range b.desired {
		if created[i], err = agent.create(ctx, desired); err != nil {
			return nil, err
		}
		if created[i].Allowed && hashOf(created[i].Object) == placeholderHash {
			if isAutoscaler(desired) {
				// The server would refuse it, and its Go type would hide what is missing.
				if err := checkAutoscaler(desired); err != nil {
					return nil, err
				}
			}
			desired.value = created[i].Object
			owned = append(owned, desired)
		}
	}
	labelled, err := agent.label(ctx, b.namespace)
	if err != nil {
		return nil, err
	}
	d := differ{entries: b.entries, autoscalers: autoscalersAmong(owned)}
	findings, guessed := make([]Finding, len(b.desired)), map[schema.GroupKind]bool{}
	for i, desired := range b.desired {
		switch {
		case !created[i].Allowed:
			findings[i] = denied(desired, created[i])
		case labelled != nil && labelled.answer.Allowed && labelled.namespace.key() == desired.key():
			findings[i], err = d.judgeLabelled(desired, labelled.answer)
		default:
			findings[i], err = b.judge(ctx, agent, d, desired, created[i])
		}
		if err != nil {
			return nil, err
		}
		if kind := desired.kind.GroupKind(); desired.guessedScope && !guessed[kind] {
			guessed[kind] = true
			findings[i].note("no CRD tells whether %s is namespaced, so its name decided: add its CRD to -p", kind.Kind)
		}
	}
	if labelled != nil && !labelled.answer.Allowed {
		refused := denied(labelled.namespace, labelled.answer)
		refused.note("this is Fleet's update for namespaceLabels and namespaceAnnotations, which follows the install")
		findings = append(findings, refused)
	}
	return findings, nil
}

// noteOwnPolicies names the bundle's policies that the cluster lacks. Once they are installed, they see Fleet's updates too.
func (b *Bundle) noteOwnPolicies(cluster *admission.Cluster) {
	running := map[key]bool{}
	for _, object := range cluster.Listed() {
		running[newManifest(object).key()] = true
	}
	var idle []string
	for _, m := range b.desired {
		if kinds.OfObject(m.value).IsRunnablePolicy() && !running[m.key()] {
			idle = append(idle, m.name)
		}
	}
	if idle != nil {
		b.note("the bundle's own policies did not run, so name their files with -p too: %s", some(idle))
	}
}

func denied(m manifest, answer *admission.Result) Finding {
	finding := newFinding(m, Denied)
	finding.Message = answer.Message
	if answer.By.Policy != "" {
		finding.Policies = []string{answer.By.Policy}
	}
	return finding
}

// A course is what Fleet sees of an object once it is created, and once it is rewritten.
type course struct{ first, second sighting }

func (d differ) follow(desired manifest, created, rewritten *admission.Result) (c course, err error) {
	c.first, err = d.look(desired, created.Object)
	if c.second = c.first; err == nil && rewritten.Allowed {
		c.second, err = d.look(desired, rewritten.Object)
	}
	return c, err
}

// state is the first that is not clean, unless Fleet fixes that itself.
func (c course) state(correctsDrift bool) State {
	if c.first.state == Clean || correctsDrift && c.second.state == Clean {
		return c.second.state
	}
	return c.first.state
}

func (b *Bundle) judge(ctx context.Context, agent *agent, d differ, desired manifest, created *admission.Result) (Finding, error) {
	rewritten, err := agent.rewrite(ctx, desired, created.Object)
	if err != nil {
		return Finding{}, err
	}
	c, err := d.follow(desired, created, rewritten)
	if err != nil {
		return Finding{}, err
	}
	state, seen, answer := c.state(b.correctsDrift), c.first, created
	if state != c.first.state {
		seen, answer = c.second, rewritten
	}
	finding, err := d.explain(desired, seen, answer)
	if err != nil {
		return Finding{}, err
	}
	finding.Permanent = c.second.state != Clean
	switch {
	case !rewritten.Allowed:
		finding.note("Fleet cannot rewrite it: %s", rewritten.Message)
	case c.first.state != Clean && finding.Permanent:
		finding.note("permanent: it is %s again whenever Fleet rewrites it", c.second.state)
	case c.first.state != Clean && b.correctsDrift:
		finding.note("%s when it is created, until correctDrift rolls it back: no policy changes it on update", c.first.state)
	case c.first.state != Clean:
		finding.note("no policy changes it on update, so correctDrift.enabled would fix it too")
	case finding.Permanent:
		finding.note("clean when it is created, and %s for good from its first update on", state)
	}
	if pruned := prunedFields(desired, finding.Patch, created.Warnings); pruned != nil {
		finding.Suggestion = nil // it would hide a slip
		finding.note("the API server drops what the CRD has no field for: correct or remove %s", strings.Join(pruned, ", "))
	} else if state == Modified && finding.Policies == nil && !slices.Contains(finding.Notes, helmOverwrites) {
		finding.note("no policy causes this: the API server stores the object differently from how it is written")
	}
	err = d.noteOlderVersions(&finding, func(older differ) (State, error) {
		c, err := older.follow(desired, created, rewritten)
		return c.state(b.correctsDrift), err
	})
	return finding, err
}

// judgeLabelled is for the release's namespace where the bundle has it too. Whatever Fleet writes to it, it labels it afterwards.
func (d differ) judgeLabelled(desired manifest, labelled *admission.Result) (Finding, error) {
	seen, err := d.look(desired, labelled.Object)
	if err != nil {
		return Finding{}, err
	}
	finding, err := d.explain(desired, seen, labelled)
	if finding.Permanent = seen.state != Clean; finding.Permanent {
		finding.note("namespaceLabels and namespaceAnnotations replace all that it has, Fleet's too: set them in this manifest instead")
	}
	return finding, err
}

// explain makes a finding of what Fleet sees in the object of an answer.
func (d differ) explain(desired manifest, seen sighting, answer *admission.Result) (Finding, error) {
	if seen.state == Modified {
		return d.modifiedFinding(desired, answer.Object, seen.drift, answer)
	}
	finding := seen.finding(desired)
	disowns := func(m admission.Mutation) bool {
		return hashOf(m.Before) == placeholderHash && hashOf(m.After) != placeholderHash
	}
	if i := slices.IndexFunc(answer.Mutations, disowns); i >= 0 && seen.state == NotOwned {
		finding.Policies = []string{answer.Mutations[i].Policy}
		finding.note("a mutation removes or changes the label %s, by which Fleet finds it", hashLabel)
	}
	return finding, nil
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
