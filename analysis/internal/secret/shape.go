// Package secret keeps the values of Secrets out of reports. Their keys, names and labels are not secret.
package secret

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Placeholder stands for a value that is withheld.
const Placeholder = "[hidden]"

// Shape says which parts of a value are secret.
type Shape uint8

// The shapes.
const (
	Public      Shape = iota
	Object            // a whole Secret
	Metadata          // a Secret's
	Annotations       // a Secret's
	Data              // a map whose keys are public, and whose values are not
	Hidden            // a secret value, or what is made of one
)

// copyAnnotations are those in which a tool keeps the whole object that it applied.
var copyAnnotations = []string{
	"kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied",
	"banzaicloud.com/last-applied", "openshift.io/token-secret.value",
}

// Of is the shape of a value as it is written or decoded. A mere reference to a Secret is Public.
func Of(value any) Shape {
	fields, _ := value.(map[string]any)
	if fields["kind"] == "Secret" && fields["apiVersion"] == "v1" && fields["name"] == nil {
		return Object
	}
	return Public
}

// Field is the shape of what a value holds under a key.
func (s Shape) Field(key string) Shape {
	switch {
	case s == Object && key == "metadata":
		return Metadata
	case s == Object && (strings.EqualFold(key, "data") || strings.EqualFold(key, "stringData")):
		return Data
	case s == Metadata && key == "annotations":
		return Annotations
	case s == Annotations && slices.Contains(copyAnnotations, key), s == Data, s == Hidden:
		return Hidden
	}
	return Public
}

// Any is the shape of an item, or of a field whose key is not known.
func (s Shape) Any() Shape {
	if s == Public {
		return Public
	}
	return Hidden
}

// At follows keys and indexes.
func (s Shape) At(path ...any) Shape {
	for _, step := range path {
		if key, ok := step.(string); ok {
			s = s.Field(key)
		} else {
			s = s.Any()
		}
	}
	return s
}

// OfNode is the shape of a place in a file.
func OfNode(node *source.Node) Shape {
	switch {
	case node == nil:
		return Public
	case node.Get("kind").Str() == "Secret" && Of(node.Value()) == Object, node.Parent == nil && node.Doc.Kind == "Secret":
		return Object
	case node.Key == nil:
		return OfNode(node.Parent).Any()
	}
	return OfNode(node.Parent).Field(node.Name)
}
