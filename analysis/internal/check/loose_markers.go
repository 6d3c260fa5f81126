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
	var loose, unexplained, withheld []*marker.Marker
	for _, m := range p.file.Rules {
		origins := p.origins[m.Span.Start]
		if m.Fault != nil || slices.ContainsFunc(origins, func(o origin) bool { return o.in.IsChecked && !o.Withheld }) {
			continue
		}
		if len(origins) == 0 && p.whyPassedOver(m) == "" {
			unexplained = append(unexplained, m)
		} else if slices.ContainsFunc(origins, func(o origin) bool { return o.Withheld }) {
			withheld = append(withheld, m)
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
		p.Diagnostics = append(p.Diagnostics, noCRD(unexplained, blind, len(p.Versions) > 0))
	}
	if len(withheld) > 0 {
		p.Diagnostics = append(p.Diagnostics, onEach(withheld, "so may this one", diag.New(diag.NotChecked, withheld[0].Heading(),
			"%s may read a field of an imported type that the CRD does not have yet, so the syntax is checked, but not %s: %s",
			theseRules(withheld), leftUnchecked(withheld, blind), generated.Advice).As(diag.Info)))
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

func noCRD(rules []*marker.Marker, blind map[*marker.Marker]*generated.Unknowns, hasOthers bool) diag.Diagnostic {
	advice := "generate the CRD, as with `make manifests`, and keep it in the workspace or name it under `schemas` in .preadmit.yaml"
	if hasOthers {
		advice = "use the type in a kind, and " + generated.Advice
	}
	return onEach(rules, "nor this one", diag.New(diag.NoSchema, rules[0].Heading(),
		"no generated CRD has %s, so the syntax is checked, but not %s; %s", theseRules(rules), leftUnchecked(rules, blind), advice))
}

func theseRules(rules []*marker.Marker) string {
	if len(rules) == 1 {
		return "this rule"
	}
	return fmt.Sprintf("%d rules of this file", len(rules))
}

func leftUnchecked(rules []*marker.Marker, blind map[*marker.Marker]*generated.Unknowns) string {
	if slices.ContainsFunc(rules, func(m *marker.Marker) bool { return blind[m] != nil }) {
		return "types, costs and guards"
	}
	return "costs and guards"
}

// onEach links a notice on the first of some rules to the others.
func onEach(rules []*marker.Marker, message string, d diag.Diagnostic) diag.Diagnostic {
	for _, m := range rules[1:] {
		d = d.WithRelated(m.Heading(), "%s", message)
	}
	return d
}
