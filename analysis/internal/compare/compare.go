// Package compare tells how two sets of policies, bindings, params and CRDs answer differently.
//
// For each kind it first proves what it can to be the same. What is left are suspects: rules and constraints that one side has
// and the other may not imply. It then searches for a request that each suspect decides. docs/search.md has more.
package compare

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// An Effect sums up how the new side treats a kind.
type Effect string

// The effects.
const (
	Same              Effect = "same"
	NoDifferenceFound Effect = "no-difference-found"
	Stricter          Effect = "stricter"
	Looser            Effect = "looser"
	Both              Effect = "both"
	Altered           Effect = "changed"
)

// A Change is how the new side treats one request. It is empty if that is as before.
type Change string

// The changes.
const (
	NewlyRefused  Change = "newly-refused"
	NewlyAdmitted Change = "newly-admitted"
	Changed       Change = "changed"
)

var changes = []Change{NewlyRefused, NewlyAdmitted, Changed}

// A Kind is what changes for one kind and its subresources.
type Kind struct {
	schema.GVK
	Effect      Effect
	Differences []*Difference
	// Unconfirmed are the edits for which there is neither a request nor a proof that none exists.
	Unconfirmed []diag.Related
}

// A Difference is a change and what causes it.
type Difference struct {
	Change Change
	// Cause is the rule or the keyword, on either side, and Policy the name of its document.
	Cause  diag.Related
	Policy string
	// Example is nil where no request can be sent to one of the sides.
	Example *search.Example
	// Bindings are those that the example needs besides its own cluster.
	Bindings []map[string]any
	Old, New Verdict
}

// A Verdict is one side's answer, with the rule that decided it, if one did.
type Verdict struct {
	*admission.Result
	Why []diag.Related
}

// ChangeOf compares two answers to one request. A refusal in other words is no change, nor is a warning from a renamed policy.
func ChangeOf(old, next *admission.Result) Change {
	switch {
	case old.Allowed && !next.Allowed:
		return NewlyRefused
	case next.Allowed && !old.Allowed:
		return NewlyAdmitted
	case old.Allowed && (!objectdiff.Equal(old.Object, next.Object) || !slices.Equal(suite.WarningGists(old), suite.WarningGists(next))):
		return Changed
	}
	return ""
}

// With gives the effect once a change is known too.
func (e Effect) With(change Change) Effect {
	refuses, admits := change == NewlyRefused || change == Ratcheted, change == NewlyAdmitted
	switch refuses, admits = refuses || e == Stricter || e == Both, admits || e == Looser || e == Both; {
	case refuses && admits:
		return Both
	case refuses:
		return Stricter
	case admits:
		return Looser
	}
	return Altered
}

// Differs reports whether some difference is known.
func (e Effect) Differs() bool { return e != Same && e != NoDifferenceFound }

// Kinds compares each kind that either side has rules for, on every core.
func (p *Pair) Kinds(ctx context.Context) ([]*Kind, error) {
	comparisons := parallel.Map(ctx, p.resources(), p.newComparison)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var directions []*direction
	for _, c := range comparisons {
		directions = append(directions, c.directions[:]...)
	}
	parallel.Map(ctx, directions, func(d *direction) any { d.search(ctx); return nil })
	kinds := make([]*Kind, len(comparisons))
	for i, c := range comparisons {
		kinds[i] = c.result()
	}
	return kinds, ctx.Err()
}

// A comparison is about one kind.
type comparison struct {
	kind schema.GVK
	// directions has the suspects of the new side, and then those of the old.
	directions [2]*direction
	// unproved is set if the sides may differ otherwise than through their suspects.
	unproved bool
	// evident are the differences that need no request.
	evident []*Difference
}

func (p *Pair) newComparison(r *schema.Resource) *comparison {
	c := &comparison{kind: r.Kind}
	c.directions[0] = &direction{Pair: p, own: p.old, other: p.next, sorts: p.old.sortsOf(r)}
	c.directions[1] = &direction{Pair: p, own: p.next, other: p.old, sorts: p.next.sortsOf(r)}
	if c.compareDefinitions(p, r); c.evident == nil || c.directions[0].sorts != nil && c.directions[1].sorts != nil {
		c.comparePolicies()
	}
	c.unproved = c.unproved || p.old.settings != p.next.settings
	return c
}
