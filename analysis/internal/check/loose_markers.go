package check

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// rulesInNoCRD checks the rules that no overlay has as far as the Go code alone allows, and says what is left.
func (p *markerPass) rulesInNoCRD() {
	var loose, unexplained []*marker.Marker
	for _, m := range p.file.Rules {
		origins := p.origins[m.Span.Start]
		if m.Fault != nil || slices.ContainsFunc(origins, func(o origin) bool { return o.in.IsChecked && !o.Withheld }) {
			continue
		}
		// A rule that waits for the next run of controller-gen has its stale-crd.
		if _, isTooNew := p.isTooNew(m); !isTooNew && len(origins) == 0 {
			unexplained = append(unexplained, m)
		}
		loose = append(loose, m)
	}
	if len(loose) == 0 || p.file.IsGenerated {
		return
	}
	if err := p.project.Broken(p.file.Source); err != nil {
		p.Diagnostics = append(p.Diagnostics, notParsed(loose[0], err, filepath.Base(err.Location.File.Path)))
		return
	}
	crd, blind := p.project.Loose(loose)
	for _, d := range Document(p.ctx, crd, lookup.Alone(crd.File), p.options).Diagnostics {
		if d.Location.File.Path != p.file.Source.Path {
			continue
		}
		if m := p.file.MarkerAt(d.Location.Span.Start); m.IsRule() && holdsInAnyCRD(d, blind[m]) {
			if blind[m] != nil && d.Code == diag.UnknownField {
				d = amongUnknowns(d, blind[m].Names())
			}
			d.Related = slices.DeleteFunc(d.Related, func(r diag.Related) bool { return !source.IsForeign(r.Location.File) })
			p.Diagnostics = append(p.Diagnostics, d)
		}
	}
	if len(unexplained) > 0 && !p.project.IsRetired(p.file) {
		isBlind := func(m *marker.Marker) bool { return blind[m] != nil }
		p.Diagnostics = append(p.Diagnostics, noCRD(unexplained, slices.ContainsFunc(unexplained, isBlind), len(p.Versions) > 0))
	}
}

// holdsInAnyCRD leaves out what depends on the fields around a value, such as its cost, or on those that are not known.
func holdsInAnyCRD(d diag.Diagnostic, unknown *generated.Unknowns) bool {
	if d.Severity != diag.Error || d.Code == diag.CostLimit {
		return false
	}
	return unknown == nil || d.Code == diag.CELSyntax || d.Code == diag.Undeclared ||
		d.Code == diag.UnknownField && !unknown.MayName(d.Location.Text())
}

// amongUnknowns rewords an unknown field, since the fields that it was compared with are not all that there are.
func amongUnknowns(d diag.Diagnostic, others []string) diag.Diagnostic {
	if meant := diag.DidYouMean(d.Location.Text(), others); d.Fixes == nil || meant != "" {
		d.Message, d.Fixes = fmt.Sprintf("the Go type has no field `%s`%s", d.Location.Text(), meant), nil
	}
	return d
}

func noCRD(rules []*marker.Marker, anyBlind, hasOthers bool) diag.Diagnostic {
	subject, left := "this rule", "costs and guards"
	if len(rules) > 1 {
		subject = fmt.Sprintf("%d rules of this file", len(rules))
	}
	if anyBlind {
		left = "costs, guards and the fields of imported types"
	}
	advice := "generate the CRD, as with `make manifests`, and keep it in the workspace or name it under `schemas` in .preadmit.yaml"
	if hasOthers {
		advice = "use the type in a kind, and " + generated.Advice
	}
	d := diag.New(diag.NoSchema, rules[0].Heading(),
		"no generated CRD has %s, so the syntax is checked, but not %s; %s", subject, left, advice)
	for _, m := range rules[1:] {
		d = d.WithRelated(m.Heading(), "nor this one")
	}
	return d
}
