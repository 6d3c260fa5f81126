package generated

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Version is one of a generated CRD. What is found in its rules does not depend on the others.
type Version struct {
	Copy *Copy
	Root *marker.Decl
	// Files are the paths of the Go files that the root is made of.
	Files       []string
	Origins     []Origin
	Differences []Difference
	// unmarked is the first rule that no marker gives, and that stays since something else may. It may be nil.
	unmarked *source.Node

	// written is the CRD's item of `versions`, and merged the overlay's.
	written, merged *source.Node
	results         cache.Memo
}

// Once computes something from a CRD that has only this version, as it would be generated now.
// Callers with equal keys share the result.
func Once[T any](v *Version, key any, compute func(overlay *source.Document) T) T {
	return cache.Once(&v.results, key, func() T { return compute(v.Overlay()) })
}

// Overlay composes a CRD that has only this version, as it would be generated now.
func (v *Version) Overlay() *source.Document {
	return withVersions(v.Copy.frame, []*source.Node{v.merged})
}

func withVersions(crd *source.Node, versions []*source.Node) *source.Document {
	spec := crd.Get("spec")
	return source.Compose(replacing(crd, replacing(spec, spec.Get("versions").With(versions))))
}

// Repeats reports whether the overlay has the same schema as another, from the same markers.
func (v *Version) Repeats(other *Version) bool {
	return slices.EqualFunc(v.Origins, other.Origins, func(a, b Origin) bool { return a.At == b.At }) &&
		slices.EqualFunc(v.Differences, other.Differences, func(a, b Difference) bool { return a.At == b.At && a.What == b.What }) &&
		digestOf(v.written.Get("schema")) == digestOf(other.written.Get("schema"))
}

// Uses reports whether some type of a file is in the version.
func (v *Version) Uses(file *source.File) bool { return slices.Contains(v.Files, file.Path) }

// HasRuleOf reports whether some marker of a file gives the overlay a rule.
func (v *Version) HasRuleOf(file *source.File) bool {
	return slices.ContainsFunc(v.Origins, func(o Origin) bool { return o.Marker.IsRule() && !o.Withheld && o.At.File.Path == file.Path })
}

type digestKey struct{ schema *source.Node }

// digestOf is the same for schemas that differ only in layout and descriptions.
func digestOf(schema *source.Node) cache.Digest {
	if schema == nil {
		return cache.Digest{}
	}
	var content func(*source.Node) any
	content = func(n *source.Node) any {
		if n.Kind == source.Scalar {
			return n.Value()
		}
		parts := map[string]any{}
		for _, child := range n.Children {
			if child.Name != "description" || child.Kind != source.Scalar {
				parts[cmp.Or(child.Name, strconv.Itoa(child.Index))] = content(child)
			}
		}
		return parts
	}
	return cache.Once(&schema.Doc.Derived, digestKey{schema}, func() cache.Digest {
		digest, _ := cache.DigestOf(content(schema)) // No server takes the values that have no JSON.
		return digest
	})
}
