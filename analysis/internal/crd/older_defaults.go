package crd

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkByVersion is for a default that meets a rule on some versions alone, if a target is older than the linked release.
// It reports whether the default is one, and the server's validation therefore has no say.
func checkByVersion(r *policy.Review, e policy.Expression, value *source.Node) bool {
	if r.Targets == release.Default || value.Templated() {
		return false
	}
	differences := slices.DeleteFunc(slices.Clone(interpret.Differences), func(d release.Difference) bool {
		return !interpret.Concerns(e, d)
	})
	if len(differences) == 0 {
		return false
	}
	var refusing release.Set
	for behavior, versions := range release.All.Behaviors(differences) {
		if !meets(r, e, value, behavior) {
			refusing |= versions
		}
	}
	if refusing == 0 || refusing == release.All {
		return false
	}
	causes := slices.DeleteFunc(differences, func(d release.Difference) bool {
		return meets(r, e, value, release.Behavior(0).Flipped(d)) != refusing.Has(release.Newest)
	})
	r.ReportOn(refusing, diag.New(diag.InvalidDocument, value.Head(), "the server refuses this default, which does not meet a rule").
		Because(causes...).WithRelated(e.Node.Head(), "the rule"))
	return true
}

// meets tries a default as the server does: unchanged and, where the rule runs without an old value, new.
func meets(r *policy.Review, e policy.Expression, value *source.Node, behavior release.Behavior) bool {
	input := unchanged(e, value.Value())
	result, _ := interpret.RunAs(r.Context, e.Compiled, behavior, input)
	if result == types.True && e.OptionalOldSelf {
		input["oldSelf"] = types.OptionalNone
		result, _ = interpret.RunAs(r.Context, e.Compiled, behavior, input)
	}
	return result == types.True
}
