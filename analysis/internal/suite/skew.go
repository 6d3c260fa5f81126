package suite

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/skew"
)

// hasOlderTargets reports whether the cases must also hold on a release that is older than the evaluator.
func (o Options) hasOlderTargets() bool { return o.Targets&^release.Default != 0 }

// skewNotes tell where the older targets may answer a case otherwise.
func (r *Result) skewNotes(ctx context.Context, trace *admission.Trace, targets release.Set) []string {
	return skew.Notes(ctx, trace, targets, skew.Expected{
		Texts: r.checks.Texts, Violations: r.checks.Violations, Annotations: r.annotations,
	})
}
