// Package skew finds where the answer to a request rests on something that older releases of Kubernetes do otherwise.
// The evaluator is always the linked release.
package skew

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// Expected is what a test asks of an answer besides its verdict. A difference in wording matters only to one that asks.
type Expected struct {
	// Texts are looked for in the messages.
	Texts []string
	// Violations is set if it counts them, and Annotations are the keys of those that it reads from the audit log.
	Violations  bool
	Annotations []string
}

// A finder looks at one traced request.
type finder struct {
	ctx      context.Context
	trace    *admission.Trace
	targets  release.Set
	expected Expected
	notes    []string
}

// Notes words each difference on which the answer to a request rests, for the targets that it sets apart.
func Notes(ctx context.Context, trace *admission.Trace, targets release.Set, expected Expected) []string {
	f := &finder{ctx: ctx, trace: trace, targets: targets, expected: expected}
	f.rerun(trace.Rules)
	for _, visit := range trace.Visits {
		f.rerun(visit.Evaluations)
		f.patches(visit.Evaluations)
	}
	f.formats()
	f.wording()
	f.auditedFailures()
	return f.notes
}

// note says what is otherwise on the targets before a difference.
func (f *finder) note(d release.Difference, what string) {
	older := f.targets & d.Older()
	if text := fmt.Sprintf("on Kubernetes %s, %s: %s", older, what, d); older != 0 && !slices.Contains(f.notes, text) {
		f.notes = append(f.notes, text)
	}
}

func (f *finder) noteExpression(d release.Difference, e admission.Evaluation) {
	at := e.Node.Head()
	line := at.File.Position(at.Span.Start).Line
	f.note(d, fmt.Sprintf("the %s at %s:%d has a different result", e.Role.Name, filepath.Base(at.File.Path), line))
}
