package fleet

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// Compare judges a bundle against objects that were exported from a cluster. The policies in the cluster only serve to name causes.
func (b *Bundle) Compare(ctx context.Context, cluster *admission.Cluster, exported []admission.Object) ([]Finding, error) {
	agent, err := b.newAgent(cluster)
	if err != nil {
		return nil, err
	}
	live := map[key]manifest{}
	for _, object := range exported {
		m := newManifest(object)
		live[m.key()] = m
	}
	desired := slices.Clone(b.desired)
	var owned []manifest
	for i, m := range desired {
		if clusterScoped := m.inNamespace(""); m.guessedScope && live[clusterScoped.key()].value != nil {
			m = clusterScoped
		}
		if actual := live[m.key()]; hashOf(actual.value) != nil {
			if actual.kind != m.kind {
				return nil, actual.errorf("%s %s is in %s, and Fleet reads it in the bundle's version: export it as %s",
					actual.kind.Kind, actual.name, actual.kind.GroupVersion(), m.kind.GroupVersion())
			}
			m, owned = m.markedAs(actual.value), append(owned, actual)
		}
		desired[i] = m
	}
	if _, err := agent.label(ctx, b.namespace); err != nil {
		return nil, err
	}
	d := differ{entries: b.entries, autoscalers: autoscalersAmong(owned)}
	findings := make([]Finding, len(desired))
	for i, m := range desired {
		if findings[i], err = agent.judgeExported(ctx, d, m, live[m.key()].value); err != nil {
			return nil, err
		}
	}
	if left := leftOver(desired, live); left != nil {
		b.note("Fleet's label is also on %s. Fleet calls one extra only if the bundle's previous release had it", strings.Join(left, ", "))
	}
	return findings, nil
}

func (a *agent) judgeExported(ctx context.Context, d differ, desired manifest, live map[string]any) (Finding, error) {
	found, err := d.look(desired, live)
	if err != nil {
		return Finding{}, err
	}
	finding := found.finding(desired)
	if found.state == Modified {
		if finding, err = d.modifiedFinding(desired, live, found.drift, a.suspects(ctx, desired, live)...); err != nil {
			return Finding{}, err
		}
	}
	err = d.noteOlderVersions(&finding, func(older differ) (State, error) {
		found, err := older.look(desired, live)
		return found.state, err
	})
	return finding, err
}

// suspects returns the answers to a create and to an update of an object, whose mutations may be what has changed it.
// It may not be admissible at all. That leaves the cause open, and no more.
func (a *agent) suspects(ctx context.Context, desired manifest, live map[string]any) []*admission.Result {
	answers := []*admission.Result{{Secrets: secret.MaskFor(desired.value)}}
	if created, err := a.send(ctx, a.run.Answer, desired, a.release.sent(desired.value), nil); err == nil {
		answers[0] = created
	}
	if rewritten, err := a.rewrite(ctx, desired, live); err == nil {
		answers = append(answers, rewritten)
	}
	return answers
}

// leftOver names the live objects that Fleet would delete: labelled ones, of a kind and in a namespace that the bundle has.
func leftOver(desired []manifest, live map[key]manifest) (names []string) {
	wanted := map[key]bool{}
	for _, m := range desired {
		wanted[m.key()], wanted[key{kind: m.kind.GroupKind(), namespace: m.namespace}] = true, true
	}
	for k, m := range live {
		if !wanted[k] && wanted[key{kind: k.kind, namespace: k.namespace}] && hashOf(m.value) != nil &&
			fieldAt(m.value, "metadata", "labels", pruneLabel) != "false" {
			names = append(names, k.kind.Kind+" "+path.Join(k.namespace, k.name))
		}
	}
	slices.Sort(names)
	return names
}
