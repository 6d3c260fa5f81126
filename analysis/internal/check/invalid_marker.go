package check

import (
	"fmt"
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
		what, err.Location.File.Position(err.Location.Span.Start).Line, err.Message).WithRelated(err.Location, "fix this first")
}

// invalidInProject reports the rules that are well written, and that controller-gen still makes nothing of.
func (p *markerPass) invalidInProject() {
	for _, m := range p.file.Rules {
		if why := p.whyPassedOver(m); why != "" {
			p.Diagnostics = append(p.Diagnostics, diag.New(diag.InvalidMarker, m.Heading(), "%s", why).As(diag.Warning))
		} else if name := p.project.RequiredAmong(m); name != nil && m.Fault == nil && !p.isInFreshCRD(m) && !p.file.IsGenerated {
			p.Diagnostics = append(p.Diagnostics, diag.New(diag.InvalidMarker, name.Location(),
				marker.Refuses+"`%s` is required, so it is always set; give the field `omitempty`, and no marker that requires it",
				name.Text))
		}
	}
}

// isInFreshCRD reports whether the project's generator, which may be a fork, evidently takes a marker as the types now stand.
func (p *markerPass) isInFreshCRD(m *marker.Marker) bool {
	return slices.ContainsFunc(p.origins[m.Span.Start], func(o origin) bool { return o.Same && len(o.in.Differences) == 0 })
}

// whyPassedOver gives "" unless controller-gen silently leaves a rule out of the CRDs that have types of the file.
func (p *markerPass) whyPassedOver(m *marker.Marker) string {
	isGenerated := slices.ContainsFunc(p.origins[m.Span.Start], func(o origin) bool { return o.Node != nil })
	if m.Fault != nil || len(p.Versions) == 0 || isGenerated {
		return ""
	} else if generated.IsReadPast(m.Decl) {
		return "controller-gen reads past an alias, and silently makes no rule of this marker: " +
			"remove the `=`, or move the marker to the fields that have the type"
	}
	newest := 0
	for _, v := range p.Versions {
		version, known := generated.GeneratorVersion(v.Copy.Doc)
		if !known || version >= m.Since {
			return ""
		}
		newest = max(newest, version)
	}
	return fmt.Sprintf("the CRD is made by controller-gen v0.%d, which silently makes no rule of this marker: it needs v0.%d or later",
		newest, m.Since)
}
