package analysis

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/check"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// checkMarkers is check for a Go file.
func (s *Snapshot) checkMarkers(ctx context.Context, view *workspace.View, file *File) *checkedFile {
	checked := &checkedFile{record: view.Record}
	if view.IsAlone() {
		checked.diagnostics = s.settle(check.MarkerSyntax(file))
		return checked
	}
	result := check.Markers(ctx, file, view, s.checkOptions(view))
	checked.unsettled, checked.diagnostics = result.Diagnostics, s.settleFile(file, result.Diagnostics)
	for _, v := range result.Versions {
		costs := costsOf(v.Costs)
		for i := range costs {
			if at := &costs[i].Location; at.File.Path == file.Path {
				at.File = file // The result may be shared with a snapshot that read the same text by itself.
				checked.costs = append(checked.costs, costs[i])
			}
		}
		isListed := slices.ContainsFunc(checked.policies, func(p Policy) bool { return p.Name == v.Copy.Doc.Name })
		if root := v.Copy.RootIn(file); root != nil && !isListed {
			checked.policies = append(checked.policies, policyOn(root, v.Copy.Doc, costs))
		}
	}
	// The types of this file serve kinds that are declared in others. They get one entry, however many those are.
	user := slices.IndexFunc(result.Versions, func(v check.CheckedVersion) bool { return v.HasRuleOf(file) })
	if len(checked.policies) == 0 && user >= 0 && len(checked.costs) > 0 {
		first := slices.MinFunc(checked.costs, func(a, b Cost) int { return a.Location.Compare(b.Location) })
		holder := marker.Of(file).TypeAt(first.Location.Span.Start)
		checked.policies = []Policy{policyOn(holder, result.Versions[user].Copy.Doc, checked.costs)}
	}
	return checked
}

func policyOn(decl *marker.Decl, crd *source.Document, costs []Cost) Policy {
	return Policy{
		Kind: crd.Kind, Name: crd.Name, Location: decl.Node.Location(), Span: decl.Node.Doc.Span, Costs: costs, CanScaffold: !crd.Partial,
	}
}
