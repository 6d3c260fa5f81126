package source

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// IsFragment reports whether the document is only part of an object: a patch, a test's assertion or a stub.
func (d *Document) IsFragment() bool { return d.Partial && !d.Templated() }

// MissingParts counts the required parts that the spec of a policy, binding or CRD lacks. It is 0 for any other kind.
func (d *Document) MissingParts() int {
	kind, spec, missing := kinds.Named(d.Kind), d.Root.Get("spec"), 0
	if kind.Outline() == nil {
		return 0
	}
	for _, alternatives := range kind.Outline().Required {
		if !slices.ContainsFunc(alternatives, func(name string) bool { return spec.Get(name) != nil }) {
			missing++
		}
	}
	if kind.IsCRD() && spec.Get("versions") != nil {
		for _, name := range []string{"storage", "schema"} {
			if !d.someVersionHas(name) {
				missing++
			}
		}
	}
	return missing
}

func (d *Document) someVersionHas(name string) bool {
	return slices.ContainsFunc(d.Root.At("spec", "versions").Items(), func(version *Node) bool { return version.Get(name) != nil })
}

// readsAsFragment tells a part of an object from a whole one with a mistake, which lacks one part or has misspelt some.
func (d *Document) readsAsFragment() bool {
	kind := kinds.Named(d.Kind)
	outline := kind.Outline()
	if outline == nil || d.APIVersion != "" && d.Group() != kind.Group {
		return false
	}
	spec := d.Root.Get("spec")
	if d.Root.Get("$patch") != nil || spec.Get("$patch") != nil || d.IsAssertion() {
		return true
	}
	if !hasOnly(d.Root, "apiVersion", "kind", "metadata", "spec", "status") || !spec.IsNull() && spec.Kind != Mapping ||
		!hasOnly(spec, slices.Concat(slices.Concat(outline.Required...), outline.Optional)...) {
		return false
	}
	if len(spec.Fields()) == 0 {
		return d.Root.At("metadata", "spec") == nil // which is a spec that is indented too far
	}
	definesSchema := spec.Get("group") != nil && d.someVersionHas("schema") && d.someVersionHas("storage")
	return d.MissingParts() > 1 && !definesSchema
}

func hasOnly(node *Node, names ...string) bool {
	return !slices.ContainsFunc(node.Fields(), func(field *Node) bool {
		return !slices.Contains(names, field.Name) && !strings.HasPrefix(field.Name, "$") // a patch's directive
	})
}

// assertionFile matches the names by which KUTTL and Chainsaw know a file of objects to look for, and not to apply.
var assertionFile = pattern.Lazy(`^\d+-(assert|errors)[-.]`)

// IsAssertion reports whether a document is in a file such as `01-assert.yaml`, names an owner without its UID,
// or has Chainsaw's expressions for keys or for its name, as in `(length(versions)): 1`.
func (d *Document) IsAssertion() bool {
	isWholePolicy := kinds.Named(d.Kind).IsNative() && d.MissingParts() == 0 // as in 10-assert-labels.yaml
	if !isWholePolicy && assertionFile().MatchString(filepath.Base(d.File.Path)) {
		return true
	}
	// An owner's UID is known only in a cluster.
	if slices.ContainsFunc(d.Root.At("metadata", "ownerReferences").Items(), func(owner *Node) bool { return owner.Get("uid") == nil }) {
		return true
	}
	isExpression := func(text string) bool {
		return strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") || strings.HasPrefix(text, "~.")
	}
	found := isExpression(d.Name)
	d.Root.Walk(func(n *Node) bool {
		found = found || isExpression(n.Name)
		return !found && n.Name != "openAPIV3Schema" && n.Name != "managedFields" // their keys may be anything
	})
	return found
}
