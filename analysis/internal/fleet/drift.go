// Package fleet tells what Rancher Fleet's drift detection would report of a bundle, and checks the entries
// in fleet.yaml that are meant to quiet it.
package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// State is what Fleet says of an object.
type State string

// The states.
const (
	Clean    State = "clean"
	Modified State = "modified"
	Missing  State = "missing"
	Extra    State = "extra"
	NotOwned State = "not-owned"
	Denied   State = "denied"
)

// Finding is the state of one object.
type Finding struct {
	APIVersion, Kind, Namespace, Name string
	Origin                            *source.Node

	State      State
	Patch      map[string]any
	Policies   []string // those that cause the state
	Message    string   // the server's, for Denied
	Suggestion *ComparePatch
	// Permanent is set where the policies modify the object again when Fleet rewrites it.
	Permanent bool
	// VersionDependent is set for a clean object that some releases of Fleet report.
	VersionDependent bool
	Notes            []string
}

func newFinding(m manifest, state State) Finding {
	return Finding{
		APIVersion: m.kind.GroupVersion().String(), Kind: m.kind.Kind, Namespace: m.namespace, Name: m.name, Origin: m.origin, State: state,
	}
}

// Compare judges a bundle against objects that were exported from a cluster. The policies in the cluster only serve to name causes.
func (b *Bundle) Compare(ctx context.Context, cluster *admission.Cluster, exported []admission.Object) ([]Finding, error) {
	agent, err := b.newAgent(cluster)
	if err != nil {
		return nil, err
	}
	var live []manifest
	byKey := map[key]manifest{}
	for _, object := range exported {
		m := newManifest(object)
		live, byKey[m.key()] = append(live, m), m
	}
	d := differ{b.rules, autoscalersAmong(live)}
	var findings []Finding
	for _, desired := range b.desired {
		if clusterScoped := desired.inNamespace(""); desired.guessedScope && byKey[clusterScoped.key()].value != nil {
			desired = clusterScoped
		}
		actual, exists := byKey[desired.key()]
		delete(byKey, desired.key())
		finding := newFinding(desired, Clean)
		switch {
		case !exists && b.rules.hidesAbsence(desired.identity):
			finding.Notes = []string{"it is missing, which an `ignore` operation hides"}
		case !exists:
			finding.State = Missing
		case hashOf(actual.value) == nil:
			finding.State = NotOwned
		case actual.kind != desired.kind:
			return nil, actual.errorf("%s %s is in %s, and Fleet reads it in the bundle's version: export it as %s",
				actual.kind.Kind, actual.name, actual.kind.GroupVersion(), desired.kind.GroupVersion())
		default:
			if finding, err = agent.judgeExported(ctx, d, desired, actual.value); err != nil {
				return nil, err
			}
		}
		findings = append(findings, finding)
	}
	for _, m := range live {
		if _, left := byKey[m.key()]; left && hashOf(m.value) != nil && !inheritsLabels(m) {
			delete(byKey, m.key())
			findings = append(findings, newFinding(m, Extra))
		}
	}
	return findings, nil
}

// inheritsLabels reports whether Kubernetes made an object for a Service, and copied Fleet's label from there.
func inheritsLabels(m manifest) bool {
	return fieldAt(m.value, "metadata", "labels", "endpoints.kubernetes.io/managed-by") != nil ||
		fieldAt(m.value, "metadata", "labels", "endpointslice.kubernetes.io/managed-by") != nil
}

func (a *agent) judgeExported(ctx context.Context, d differ, desired manifest, live map[string]any) (Finding, error) {
	found, err := d.diff(desired, live)
	if err != nil || !found.modified() {
		return cleanFinding(desired, found, secret.MaskFor(desired.value)), err
	}
	// The desired object may not be admissible at all. That leaves the cause open, and no more.
	created, err := a.create(ctx, desired)
	if err != nil {
		created = &admission.Result{Secrets: secret.MaskFor(desired.value)}
	}
	return d.modifiedFinding(desired, live, found, created)
}

func cleanFinding(desired manifest, found drift, secrets secret.Mask) Finding {
	finding := newFinding(desired, Clean)
	if len(found.laterPatch) > 0 {
		finding.Notes = []string{"clean only because nulls are stripped from the patch: from v0.15.3 Fleet may report " +
			objectdiff.Brief(secrets.Object(found.laterPatch))}
	} else if len(found.earlierPatch) > 0 {
		finding.Notes = []string{"clean only once Kubernetes' defaults are applied: before v0.15.3 Fleet may report " +
			objectdiff.Brief(secrets.Object(found.earlierPatch))}
	}
	finding.VersionDependent = finding.Notes != nil
	return finding
}

func (d differ) modifiedFinding(desired manifest, live map[string]any, found drift, answer *admission.Result) (finding Finding, err error) {
	finding = newFinding(desired, Modified)
	finding.Patch = answer.Secrets.Object(found.patch)
	for _, mutation := range answer.Mutations {
		if !slices.Contains(finding.Policies, mutation.Policy) && d.causes(desired, mutation, found) {
			finding.Policies = append(finding.Policies, mutation.Policy)
		}
	}
	finding.Notes = d.rules.failedOperations(desired, live)
	finding.Suggestion, err = d.suggest(desired, live, found)
	return finding, err
}

// causes reports whether a mutation makes the object drift, or drift otherwise, at a place that is in the final patch.
func (d differ) causes(desired manifest, mutation admission.Mutation, final drift) bool {
	// A state between two mutations that cannot be compared counts as clean.
	before, _ := d.diff(desired, mutation.Before)
	after, _ := d.diff(desired, mutation.After)
	return slices.ContainsFunc(after.changes, func(change objectdiff.Change) bool {
		return mentions(final.patch, change.Path) && !slices.ContainsFunc(before.changes, func(earlier objectdiff.Change) bool {
			// Indexes are left out, since another item may have been put in front.
			return fields(earlier.Path) == fields(change.Path) && objectdiff.Equal(earlier.Old, change.Old) &&
				objectdiff.Equal(earlier.New, change.New)
		})
	})
}

func fields(path fieldpath.Path) string {
	var text strings.Builder
	for _, step := range path {
		if field, isField := step.(string); isField {
			fmt.Fprintf(&text, "%q", field)
		}
	}
	return text.String()
}
