package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/compare"
	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/scaffold"
)

// DiffOptions say which two sets of policies, bindings, params and CRDs to compare.
type DiffOptions struct {
	// Old and New are files or folders. With Base, a git commit, the old side is what that has at New.
	Old, New, Base string
	// Cluster has the paths of what is there on both sides.
	Cluster []string
	// Namespace replaces "default".
	Namespace string
	// Server is "full" for the default admission plugins too. The default is "policies".
	Server string
	// Against has the paths of objects that exist. Each is told of those that are treated differently, in order.
	Against  []string
	Each     func(ObjectChange) error
	Progress func(ObjectProgress)
}

// Effect sums up how the new side treats a kind.
type Effect = compare.Effect

// Only EffectSame is proved. EffectChanged is for verdicts that agree, while a resulting object or a warning does not.
const (
	EffectSame              = compare.Same
	EffectNoDifferenceFound = compare.NoDifferenceFound
	EffectStricter          = compare.Stricter
	EffectLooser            = compare.Looser
	EffectBoth              = compare.Both
	EffectChanged           = compare.Altered
)

// Change is how the new side treats one request or one stored object.
type Change = compare.Change

// Ratcheted and Pruned are only for a stored custom resource.
const (
	NewlyRefused  = compare.NewlyRefused
	NewlyAdmitted = compare.NewlyAdmitted
	Changed       = compare.Changed
	Ratcheted     = compare.Ratcheted
	Pruned        = compare.Pruned
)

// Diff is how two sides differ.
type Diff struct {
	Kinds []KindDiff
	// RefusedUpdates say why the server would not let a new CRD replace the old one.
	RefusedUpdates []Related
	// Objects counts those that were compared, and Summary those that differ.
	Objects int
	Summary []SummarySection
	// Notes tell what was assumed or passed over.
	Notes []string
}

// KindDiff is about one kind and its subresources.
type KindDiff struct {
	APIVersion, Kind string
	Effect           Effect
	Differences      []Difference
	// Unconfirmed are the edits for which there is neither a request nor a proof that none exists.
	Unconfirmed []Related
}

// Difference is a change, and the rule or the keyword that causes it.
type Difference struct {
	Change Change
	Cause  Related
	// Policy names the policy or the CRD that has the Cause.
	Policy string
	// Example is nil, and what follows it is empty, where no request can be sent to one of the sides. Its Case has no `expect`.
	Example *Example
	// Request says what the example is: "a Deployment with replicas 6".
	Request  string
	Old, New Verdict
	// Results are the lines of a diff between the objects that the sides would store.
	Results []string
}

// Verdict is one side's answer.
type Verdict struct {
	// Actual is the answer in full. It is good only for encoding as JSON.
	Actual  any
	Outcome string
	Allowed bool
	// Message and Warnings are the server's, less any value of a Secret.
	Message  string
	Warnings []string
	// Why has the rule that decided, if one did.
	Why []Related
}

// Diff compares two sides. One that the server would not accept is an error.
func (s *Snapshot) Diff(ctx context.Context, options DiffOptions) (*Diff, error) {
	l, err := s.loaderFor(options.Server)
	if err != nil {
		return nil, err
	}
	old, next, err := l.sidesOf(ctx, options)
	if err != nil {
		return nil, err
	}
	return l.diff(ctx, old, next, options)
}

func (l *loader) diff(ctx context.Context, old, next []admission.Object, options DiffOptions) (_ *Diff, err error) {
	defer reportPanic(options.New, &err)
	pair, err := admission.Await(ctx, func() (*compare.Pair, error) { return compare.NewPair(old, next, options.Namespace, l.server) })
	if err != nil {
		return nil, eval.At(nil, err)
	}
	kinds, err := pair.Kinds(ctx)
	if err != nil {
		return nil, err
	}
	diff := &Diff{RefusedUpdates: pair.RefusedUpdates(ctx)}
	for _, kind := range kinds {
		converted := KindDiff{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Effect: kind.Effect, Unconfirmed: kind.Unconfirmed}
		for _, difference := range kind.Differences {
			converted.Differences = append(converted.Differences, newDifference(difference))
		}
		diff.Kinds = append(diff.Kinds, converted)
	}
	if len(options.Against) > 0 {
		if err := l.compareObjects(ctx, diff, pair, kinds, options); err != nil {
			return nil, err
		}
	}
	diff.Notes = slices.Concat(pair.Notes(), l.notes)
	return diff, nil
}

func newDifference(d *compare.Difference) Difference {
	difference := Difference{Change: d.Change, Cause: d.Cause, Policy: d.Policy}
	if d.Example == nil {
		return difference
	}
	fields := d.Example.FieldsWith(slices.Concat(d.Example.Cluster, d.Bindings))
	difference.Example, difference.Request = &Example{Fields: fields, Case: scaffold.RequestText(fields)}, d.Example.Descriptions()[0]
	difference.Old, difference.New = newVerdict(d.Old.Result, d.Old.Why), newVerdict(d.New.Result, d.New.Why)
	if d.Change == Changed {
		for _, change := range objectdiff.Diff(d.Old.Object, d.New.Object) {
			difference.Results = append(difference.Results, fmt.Sprint(d.Old.Secrets.Change(d.New.Secrets.Change(change))))
		}
	}
	return difference
}

func newVerdict(result *admission.Result, why []Related) Verdict {
	withoutSecrets := func(text string) string { return result.Shown(admission.Cause{Message: text}).Message }
	verdict := Verdict{result.Reported(), string(result.Outcome), result.Allowed, withoutSecrets(result.Message), nil, why}
	for _, warning := range result.Warnings {
		verdict.Warnings = append(verdict.Warnings, withoutSecrets(warning))
	}
	return verdict
}
