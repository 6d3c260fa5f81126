package model

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A PolicyRef is an item of a Kyverno exception's policyRefs.
type PolicyRef struct{ *source.Node }

// PolicyRefsOf gives none for a document that is no exception.
func PolicyRefsOf(doc *source.Document) (references []PolicyRef) {
	if doc.GroupKind() == kinds.KyvernoException {
		for _, item := range doc.Root.At("spec", "policyRefs").Items() {
			references = append(references, PolicyRef{item})
		}
	}
	return references
}

// PolicyRefWith finds the reference that has a node as its field of some name.
func PolicyRefWith(name string, node *source.Node) (_ PolicyRef, ok bool) {
	reference := PolicyRef{node.Parent}
	return reference, node.Name == name && slices.Contains(PolicyRefsOf(node.Doc), reference)
}

// PolicyKind may be none that Kyverno has.
func (r PolicyRef) PolicyKind() kinds.Kind {
	return kinds.Kind{Group: kinds.KyvernoGroup, Kind: r.Get("kind").Str()}
}

// Policy finds the nearest that it names, or gives nil.
func (r PolicyRef) Policy(world *lookup.World) *source.Document {
	return world.Named(r.PolicyKind(), r.Get("name").Str())
}

// Names reports whether it names a policy.
func (r PolicyRef) Names(policy *source.Document) bool {
	return r.PolicyKind() == policy.GroupKind() && r.Get("name").Str() == policy.Name
}

// Excepts reports whether a document is an exception that names a policy.
func Excepts(exception, policy *source.Document) bool {
	return slices.ContainsFunc(PolicyRefsOf(exception), func(r PolicyRef) bool { return r.Names(policy) })
}
