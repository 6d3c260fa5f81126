package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A MarkerResult is all that is learnt about the markers of a Go file.
type MarkerResult struct {
	Diagnostics []diag.Diagnostic
	// Versions are those of CRDs that have some type of the file in them.
	Versions []CheckedVersion
}

// A CheckedVersion is what the checks find in the overlay of one, in whichever file.
type CheckedVersion struct {
	*generated.Version
	Diagnostics []diag.Diagnostic
	Costs       []cost.Estimate
}

// A markerPass is one run of the checks on one Go file.
type markerPass struct {
	MarkerResult
	ctx     context.Context
	file    *marker.File
	project *generated.Project
	options Options
	// copies has all the CRDs of each kind that uses the file.
	copies [][]*generated.Copy
	// origins are those of the file's markers, by where each starts.
	origins map[int][]origin
}

type origin struct {
	generated.Origin
	in *generated.Copy
}

// Markers checks each marker of a Go file as part of every CRD that is generated from it, as that would be generated now.
// If ctx ends first, the result is incomplete.
func Markers(ctx context.Context, file *source.File, view *workspace.View, options Options) *MarkerResult {
	p := &markerPass{ctx: ctx, file: marker.Of(file), project: generated.In(view, nil), options: options, origins: map[int][]origin{}}
	if p.Diagnostics = MarkerSyntax(file); p.file.Err != nil {
		return &p.MarkerResult
	}
	if p.checkVersions(p.findCopies(view)); ctx.Err() == nil {
		p.findingsOnMarkers()
		p.invalidInProject()
		p.rulesInNoCRD()
		p.staleCRDs()
	}
	return &p.MarkerResult
}

// findCopies gives the versions that must be checked: each that has a type of the file, unless it repeats another.
func (p *markerPass) findCopies(view *workspace.View) (versions []*generated.Version) {
	p.copies = parallel.Map(p.ctx, generated.KindsUsing(view, p.file.Source), func(kind kinds.Kind) []*generated.Copy {
		return generated.CopiesOf(view, kind)
	})
	path := p.file.Source.Path
	for _, c := range slices.Concat(p.copies...) {
		for o := range c.Origins() {
			if o.Marker != nil && o.At.File.Path == path {
				p.origins[o.At.Span.Start] = append(p.origins[o.At.Span.Start], origin{o, c})
			}
		}
		for _, v := range c.Versions {
			isRepeated := func(other *generated.Version) bool { return other.Copy.Doc.Name == c.Doc.Name && v.Repeats(other) }
			if c.IsChecked && v.Uses(p.file.Source) && !slices.ContainsFunc(versions, isRepeated) {
				versions = append(versions, v)
			}
		}
	}
	return versions
}

func (p *markerPass) checkVersions(versions []*generated.Version) {
	p.Versions = parallel.Map(p.ctx, versions, func(v *generated.Version) CheckedVersion {
		return generated.Once(v, p.options, func(overlay *source.Document) CheckedVersion {
			result := Document(context.WithoutCancel(p.ctx), overlay, lookup.Alone(overlay.File), p.options) // Other files share it.
			return CheckedVersion{v, result.Diagnostics, result.Costs}
		})
	})
}

// findingsOnMarkers reports each once, however many fields, versions and kinds have the marker. What is found
// elsewhere in an overlay is left to the CRD's own file.
func (p *markerPass) findingsOnMarkers() {
	type key struct {
		span source.Span
		code diag.Code
	}
	var found []diag.Diagnostic
	for _, v := range p.Versions {
		for _, d := range v.Diagnostics {
			if d.Location.File.Path == p.file.Source.Path {
				found = append(found, d)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b diag.Diagnostic) int { return b.Severity.Rank() - a.Severity.Rank() })
	seen := map[key]bool{}
	for _, d := range found {
		m := p.file.MarkerAt(d.Location.Span.Start)
		if m == nil || seen[key{d.Location.Span, d.Code}] {
			continue
		}
		seen[key{d.Location.Span, d.Code}] = true
		p.Diagnostics = append(p.Diagnostics, p.withCopies(d, m))
	}
}

func (p *markerPass) withCopies(d diag.Diagnostic, m *marker.Marker) diag.Diagnostic {
	for _, o := range p.origins[m.Span.Start] {
		if o.Node == nil {
			continue
		}
		message := "generated here"
		if !o.Same {
			message = "an earlier form was generated here"
		}
		d = d.WithRelated(cmp.Or(o.Node.Get("rule"), o.Node).Head(), "%s", message)
	}
	return d
}
