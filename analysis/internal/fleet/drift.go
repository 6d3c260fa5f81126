// Package fleet tells what Rancher Fleet's drift detection would report of a bundle, and checks the entries
// in fleet.yaml that are meant to quiet it.
package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// State is what Fleet says of an object.
type State string

// The states.
const (
	Clean    State = "clean"
	Modified State = "modified"
	Missing  State = "missing"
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
	// VersionDependent is set where older releases of Fleet come to another state.
	VersionDependent bool
	Notes            []string
}

func newFinding(m manifest, state State) Finding {
	return Finding{
		APIVersion: m.kind.GroupVersion().String(), Kind: m.kind.Kind, Namespace: m.namespace, Name: m.name, Origin: m.origin, State: state,
	}
}

func (f *Finding) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// finding has no cause and no cure yet.
func (s sighting) finding(desired manifest) Finding {
	finding := newFinding(desired, s.state)
	if s.hidden != "" {
		finding.note("it is %s, which an `ignore` operation hides", s.hidden)
	}
	return finding
}

// modifiedFinding looks for causes among the mutations of some answers. The first tells what is secret.
func (d differ) modifiedFinding(desired manifest, live map[string]any, found drift, answers ...*admission.Result) (Finding, error) {
	finding := newFinding(desired, Modified)
	finding.Patch = answers[0].Secrets.Object(found.patch)
	for _, answer := range answers {
		for _, mutation := range answer.Mutations {
			if !slices.Contains(finding.Policies, mutation.Policy) && d.causes(desired, mutation, found) {
				finding.Policies = append(finding.Policies, mutation.Policy)
			}
		}
	}
	finding.Notes = d.rules().failedOperations(desired, live)
	if overwritten := fieldAt(found.patch, "metadata", "labels", managedByLabel); overwritten != nil && overwritten != "Helm" {
		finding.Notes = append(finding.Notes, helmOverwrites)
	}
	var err error
	if finding.Suggestion, err = d.suggest(desired, live, found); finding.Suggestion != nil &&
		slices.ContainsFunc(d.entries.target, finding.Suggestion.isTwinOf) {
		finding.note("the target has an entry for this object, which replaces any other: add the pointers to that one")
	}
	return finding, err
}

const helmOverwrites = "Fleet installs through Helm, which sets the label " + managedByLabel + " to Helm: remove it from the manifest"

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
