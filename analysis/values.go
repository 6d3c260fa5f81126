package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
)

// Value is what a piece of an expression came to in one case.
type Value = explain.Value

// Values runs a case again, as it was, and gives the values to show beside its expressions, inner pieces first.
// Their places are found again in this snapshot's text, and left out where the piece has changed.
func (s *Snapshot) Values(ctx context.Context, result TestResult) (values []Value, err error) {
	trace := &admission.Trace{}
	switch r := result.result; {
	case r == nil:
	case r.Steps != nil:
		trace.Rules = r.Steps(ctx)
	case r.Trace != nil:
		if trace, err = r.Trace(ctx); err != nil {
			return nil, err
		}
	}
	for _, value := range explain.Values(trace) {
		if at, ok := s.relocate(value.Location); ok && textAt(at) == textAt(value.Location) {
			value.Location = at
			values = append(values, value)
		}
	}
	return values, nil
}

func textAt(at Location) string { return at.File.Text[at.Span.Start:at.Span.End] }
