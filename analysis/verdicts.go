package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/manifest"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Manifest is an ordinary object, and what a cluster would make of it.
type Manifest struct {
	// Location is the start of the object.
	Location Location
	// Summary is one line, such as "refused: spec.size: Required value".
	Summary string
	// Severity is Error for a refusal, Warning for a warning or a dropped field, Info if something is not checked, and else "".
	Severity Severity
	// Reasons are at the rules behind the summary, the gravest first.
	Reasons []Related
}

// MayHoldManifests reports, without parsing a file, whether Manifests may find something in it.
func (s *Snapshot) MayHoldManifests(path string) bool {
	if len(s.workspace.Kinds(path)) == 0 || s.workspace.Excluded(path) {
		return false
	}
	view := s.workspace.View(path)
	file, err := view.Read(path)
	return err == nil && strings.Contains(file.Text, "apiVersion") &&
		(s.workspace.IsNamedManifest(path) || view.MayHavePolicies() || view.MayHoldCustomResource(file))
}

// Manifests admits the objects of a file in which a CRD or a policy has a say. Unless the settings name the file, its
// cluster is gathered from the workspace.
func (s *Snapshot) Manifests(ctx context.Context, path string) (_ []Manifest, err error) {
	defer reportPanic(path, &err)
	if !s.MayHoldManifests(path) {
		return nil, nil
	}
	view := s.workspace.View(path)
	file, err := view.Read(path)
	if err != nil {
		return nil, err
	}
	admit := s.admitGathered
	if s.workspace.IsNamedManifest(path) {
		admit = s.admitNamed
	}
	admitted, err := admit(ctx, view, file)
	return describeManifests(admitted), err
}

// admitGathered gives each object a cluster of its CRD, its Namespace, and the policies that match it with all that they need.
func (s *Snapshot) admitGathered(ctx context.Context, view *workspace.View, file *File) (all []admittedObject, err error) {
	a := s.admitterOf(view, file)
	for _, object := range a.objectsIn(file) {
		doc := object.doc
		if object.fault != nil || isOurs(doc) {
			continue
		}
		var added []*source.Document
		if crd := definitionOf(a.world, doc.GroupKind()); crd != nil {
			added = append(added, crd)
		}
		policies := model.Matching(a.world, resourceOf(a.world.Catalog, doc))
		if len(added)+len(policies) == 0 {
			continue
		}
		for _, policy := range policies {
			needed := a.needsOf(policy)
			alone, err := s.extendedCluster(ctx, view, noCluster, needed, file.Path)
			if err != nil {
				return nil, err
			} else if alone.err != nil {
				all = append(all, unadmitted(doc, notLoaded(doc, alone.err)))
			} else {
				added = append(added, needed...)
			}
		}
		if namespaces := a.namespacesOf(doc); len(policies) > 0 && len(namespaces) > 0 {
			added = append(added, namespaces[0])
		}
		admitted, err := a.admit(ctx, noCluster, firstOfEachName(added), doc, true)
		if err != nil {
			return nil, err
		}
		all = append(all, admitted)
	}
	return all, nil
}

// needsOf lists a policy, its bindings, its params and their CRD.
func (a admitter) needsOf(policy *model.Policy) []*source.Document {
	needed := []*source.Document{policy.Doc}
	bindings := slices.DeleteFunc(policy.Bindings(a.world), func(binding *model.Binding) bool {
		return binding.Doc.Partial || binding.PolicyName().Str() != policy.Doc.Name
	})
	for _, binding := range bindings {
		needed = append(needed, binding.Doc)
	}
	needed = append(needed, slices.DeleteFunc(policy.Params(a.world, bindings), (*source.Document).Templated)...)
	return firstOfEachName(append(needed, (&manifestCluster{policies: []*model.Policy{policy}}).paramDefinitions(a.world)...))
}

// firstOfEachName drops the copies that overlays have, since a cluster can hold only one.
func firstOfEachName(docs []*source.Document) []*source.Document {
	seen := map[[3]string]bool{}
	return slices.DeleteFunc(docs, func(doc *source.Document) bool {
		name := [3]string{doc.Kind, doc.Namespace, doc.Name}
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

// describeManifests joins all that is known of each document.
func describeManifests(admitted []admittedObject) (manifests []Manifest) {
	slices.SortStableFunc(admitted, func(a, b admittedObject) int { return a.doc.Span.Start - b.doc.Span.Start })
	var verdict manifest.Verdict
	for i, a := range admitted {
		verdict.Findings = append(verdict.Findings, a.Findings...)
		verdict.Passed, verdict.Mutators = append(verdict.Passed, a.Passed...), append(verdict.Mutators, a.Mutators...)
		if i+1 == len(admitted) || admitted[i+1].doc != a.doc {
			if a.doc.Root != nil {
				manifests = append(manifests, describeManifest(a.doc, verdict))
			}
			verdict = manifest.Verdict{}
		}
	}
	return manifests
}

var effects = map[manifest.Effect]struct {
	lead     string
	severity Severity
}{
	manifest.Refused:   {"refused", Error},
	manifest.Unchecked: {"not checked", Info},
	manifest.Warned:    {"admitted with a warning", Warning},
	manifest.Pruned:    {"pruned", Warning},
	manifest.Audited:   {"admitted and audited", Warning},
	manifest.Ignored:   {"admitted, though a policy fails", Warning},
}

func describeManifest(doc *source.Document, verdict manifest.Verdict) Manifest {
	described := Manifest{Location: doc.Root.Head(), Summary: "admitted: no policy applies"}
	findings := verdict.Findings
	slices.SortStableFunc(findings, func(a, b manifest.Finding) int { return int(a.Effect - b.Effect) })
	findings = slices.CompactFunc(findings, func(a, b manifest.Finding) bool { return a.Location == b.Location && a.Message == b.Message })
	for _, finding := range findings {
		reason := Related{Location: finding.Location, Message: finding.Message}
		if len(finding.Related) > 0 {
			reason = Related{Location: finding.Related[0].Location, Message: finding.Message + "\n" + finding.Related[0].Message}
		}
		described.Reasons = append(described.Reasons, reason)
	}
	switch {
	case len(findings) > 0:
		effect := effects[findings[0].Effect]
		if len(findings) > 1 {
			effect.lead += fmt.Sprintf(" (%d findings)", len(findings))
		}
		described.Summary, described.Severity = effect.lead+": "+findings[0].Brief, effect.severity
	case len(verdict.Mutators) > 0:
		described.Summary, described.Reasons = "admitted, and changed by "+namesIn(verdict.Mutators), verdict.Mutators
	case len(verdict.Passed) > 0:
		described.Summary, described.Reasons = "admitted by "+namesIn(verdict.Passed), verdict.Passed
	}
	return described
}

func namesIn(links []Related) string {
	var names []string
	for _, link := range links {
		if !slices.Contains(names, link.Message) {
			names = append(names, link.Message)
		}
	}
	const mostNamed = 3
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed-1], ", "), len(names)-mostNamed+1)
	}
	return strings.Join(names, ", ")
}
