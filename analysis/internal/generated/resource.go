package generated

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// withStatus gives an item of `versions` the status subresource if its root has the marker, and else takes it away.
func (m *merger) withStatus(item *source.Node) *source.Node {
	written, given := item.At("subresources", "status"), m.Root.Last(marker.StatusSubresource)
	if (written == nil) == (given == nil) || !m.isPure || item.Get("subresources").Templated() || m.scripts.mention("subresources") {
		return item
	}
	subresources := fieldList(slices.Clone(item.Get("subresources").Fields()))
	if given != nil {
		m.differ(given.Heading(), item, "lacks the status subresource")
		subresources.set("status", m.Root.Node.With(nil))
	} else {
		m.differ(m.Root.Node.Location(), written, "has a status subresource that no marker gives")
		subresources.set("status", nil)
	}
	return replacing(item, m.Root.Node.With(subresources).As("subresources"))
}

// withScope gives a CRD the scope of its types, if they agree.
func (m *merger) withScope(crd *source.Node, versions []*Version) *source.Node {
	spec := crd.Get("spec")
	written, root := spec.Get("scope"), versions[0].Root
	if written == nil || written.Templated() || !m.isPure || len(versions) < len(spec.Get("versions").Items()) {
		return crd
	}
	var given *marker.Marker
	for _, v := range versions {
		own := v.Root.Last(marker.Scope)
		if own != nil && given != nil && own.Value.Str() != given.Value.Str() {
			return crd
		}
		given = cmp.Or(given, own)
	}
	at, scope := root.Node.Location(), root.Node.Doc.NewText(marker.DefaultScope, root.Node.Span)
	if given != nil {
		at, scope = given.Heading(), given.Value
	}
	if scope.Str() == written.Str() || m.scripts.mention("scope") {
		return crd
	}
	m.differ(at, written, "has the scope %s", written.Str())
	return replacing(crd, replacing(spec, scope.As("scope")))
}

// laterVersions notes the types that are in a later version than any copy has. An earlier one may be kept only to convert from.
func (m *merger) laterVersions(p *Project, crd *source.Document, roots []*marker.Decl) {
	for _, root := range roots {
		name := p.packageOf(root.File).version
		reaches := func(crd *source.Document) bool {
			return slices.ContainsFunc(crd.Root.At("spec", "versions").Items(), func(item *source.Node) bool {
				return compareVersions(item.Get("name").Str(), name) >= 0
			})
		}
		if m.isPure && !reaches(crd) && apiFolder(root) == apiFolder(m.Root) && p.isRoot(root) && !root.Has(marker.SkipVersion) &&
			!m.scripts.mention(name) && !slices.ContainsFunc(p.crdsOf(KindOf(crd), root.File.Source), reaches) {
			m.differ(root.Node.Location(), crd.Root.At("spec", "versions"), "lacks the version %s", name)
		}
	}
}

// compareVersions orders by age, where Kubernetes puts every stable version after every other.
func compareVersions(a, b string) int {
	major := func(name string) (number int) {
		_, _ = fmt.Sscanf(name, "v%d", &number) // Any other name is the oldest.
		return number
	}
	return cmp.Or(major(a)-major(b), version.CompareKubeAwareVersionStrings(a, b))
}
