package analysis

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// WithoutGenerated leaves out of a file's diagnostics those of a generated CRD that Check gives for its Go markers.
// It is for a client that shows every file of the workspace.
func (s *Snapshot) WithoutGenerated(ctx context.Context, found []Diagnostic) ([]Diagnostic, error) {
	if !slices.ContainsFunc(found, isInCRD) || !slices.ContainsFunc(s.options.Roots, func(root string) bool {
		return len(s.workspace.MarkedFiles(root)) > 0
	}) {
		return found, nil
	}
	return s.withoutGenerated(ctx, found, func(path string) bool {
		return slices.Contains(s.workspace.Kinds(path), workspace.Markers) && !s.workspace.Excluded(path)
	})
}

func isInCRD(d Diagnostic) bool {
	doc, _ := source.Enclosing(d.Location)
	return doc != nil && doc.GroupKind().IsCRD() && !diag.NeedsTests(d.Code)
}

// withoutGenerated is told which Go files are reported on.
func (s *Snapshot) withoutGenerated(ctx context.Context, found []Diagnostic, isReported func(path string) bool) ([]Diagnostic, error) {
	var kept []Diagnostic
	copies, isTold := map[*source.Document]*generated.Copy{}, map[Location]bool{}
	for _, d := range found {
		if !isInCRD(d) {
			kept = append(kept, d)
			continue
		}
		doc, node := source.Enclosing(d.Location)
		if _, known := copies[doc]; !known {
			copies[doc] = generated.CopyOf(s.workspace.View(doc.File.Path), doc)
		}
		c := copies[doc]
		origin := c.OriginOf(d.Location)
		if (origin == nil || origin.Marker == nil) && isInRule(node) && (c != nil || generated.IsGenerated(doc)) {
			d.Message += "; no Go marker in this repository gives this rule"
		}
		if origin == nil || origin.Withheld || !isReported(origin.At.File.Path) {
			kept = append(kept, d)
			continue
		}
		isOnMarker, err := s.isOnMarker(ctx, d.Code, origin.Marker)
		switch {
		case err != nil:
			return nil, err
		case isOnMarker && (origin.Same || !c.Lags):
		case !c.IsChecked || len(c.Differences) == 0:
			kept = append(kept, d) // The overlay does not stand for it.
		case d.Severity == Error && !isTold[origin.At]:
			isTold[origin.At] = true
			kept = append(kept, s.settle([]Diagnostic{fixedInGo(d, origin)})...)
		}
	}
	return kept, nil
}

func isInRule(node *source.Node) bool {
	for ; node != nil; node = node.Parent {
		if node.Name == marker.Validations {
			return true
		}
	}
	return false
}

// isOnMarker reports whether a marker, which may be nil, has a finding of a code, silenced or not.
func (s *Snapshot) isOnMarker(ctx context.Context, code Code, m *marker.Marker) (bool, error) {
	if m == nil {
		return false, nil
	}
	checked, err := s.checkCached(ctx, m.File.Path)
	return err == nil && slices.ContainsFunc(checked.unsettled, func(d Diagnostic) bool {
		return d.Code == code && m.Span.Covers(d.Location.Span)
	}), err
}

func fixedInGo(d Diagnostic, origin *generated.Origin) Diagnostic {
	return diag.New(diag.StaleCRD, d.Location, "this is fixed in the Go types, but not yet here (%s): %s", d.Code, generated.Advice).
		WithRelated(origin.At, "its source")
}
