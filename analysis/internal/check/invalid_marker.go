package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/generated"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// MarkerSyntax finds the markers of a Go file that are meant as rules and give none. It needs no other file.
func MarkerSyntax(file *source.File) (found []diag.Diagnostic) {
	read := marker.Of(file)
	if read.Err != nil && len(read.Rules) > 0 {
		return []diag.Diagnostic{notParsed(read.Rules[0], read.Err, "the file")}
	}
	for _, m := range read.Rules {
		if m.Fault == nil || read.IsGenerated {
			continue
		}
		d := diag.New(diag.InvalidMarker, source.Location{File: file, Span: m.Fault.Span}, "%s", m.Fault.Message)
		if !m.Fault.Refused {
			d = d.As(diag.Warning)
		}
		if repair := m.Fault.Repair; repair.Text != "" {
			d = d.WithFix(diag.Fix{Title: "Change to " + repair.Text, Edits: []source.Edit{repair}})
		} else if repair != (source.Edit{}) {
			d = d.WithFix(diag.Fix{Title: "Remove the comma", Edits: []source.Edit{repair}})
		}
		found = append(found, d)
	}
	return found
}

// notParsed stands on a rule, since what is wrong with the Go code is for other tools to mark.
func notParsed(first *marker.Marker, err *source.Error, what string) diag.Diagnostic {
	return diag.New(diag.NotChecked, first.Heading(), "the rules here are not checked, since %s is not Go: line %d: %s",
		what, err.Location.File.Position(err.Location.Span.Start).Line, err.Message).WithRelated(err.Location, "mend this first")
}

// tooNewMarkers reports the rules that the version of controller-gen which made the CRDs passes over.
func (p *markerPass) tooNewMarkers() {
	for _, m := range p.file.Rules {
		if version, isTooNew := p.isTooNew(m); isTooNew {
			p.Diagnostics = append(p.Diagnostics, diag.New(diag.InvalidMarker, m.Heading(),
				"the CRD is made by controller-gen v0.%d, which silently makes no rule of this marker: it needs v0.%d or later",
				version, m.Since).As(diag.Warning))
		}
	}
}

func (p *markerPass) isTooNew(m *marker.Marker) (newest int, isTooNew bool) {
	if m.Fault != nil || slices.ContainsFunc(p.origins[m.Span.Start], func(o origin) bool { return o.Node != nil }) {
		return 0, false
	}
	for _, v := range p.Versions {
		version, known := generated.GeneratorVersion(v.Copy.Doc)
		if newest = max(newest, version); !known {
			return 0, false
		}
	}
	return newest, len(p.Versions) > 0 && newest < m.Since
}
