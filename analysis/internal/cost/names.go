package cost

import (
	"cmp"
	"slices"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// nameLengths are what the server takes for the longest of a resource's names.
var nameLengths = map[string]uint64{"name": nameLength, "generateName": nameLength - 1}

// impliedNameLength reports whether the steps from a rule's schema node lead to a name that the server declares itself.
// It does so for a resource whose schema lacks some of the fields that every resource has.
func impliedNameLength(owner *source.Node, steps []string) (uint64, bool) {
	var trail []schema.Step
	if isInMetadata(owner) {
		// The type of a rule's self is taken from that of the outermost node with rules.
		above := schema.StepsTo(owner)
		if i := slices.IndexFunc(above, func(s schema.Step) bool { return s.From.Get("x-kubernetes-validations") != nil }); i >= 0 {
			trail = above[i:]
		}
	} else if !slices.Contains(steps, "metadata") {
		return 0, false
	}
	node := owner
	for _, step := range steps {
		trail = append(trail, schema.Step{From: node, Name: step})
		name, _ := apiservercel.Unescape(step)
		node = cmp.Or(node.At("properties", name), elementOf(node))
	}
	if len(trail) < 2 {
		return 0, false
	}
	metadata, name := trail[len(trail)-2], trail[len(trail)-1]
	length, isName := nameLengths[name.Name]
	return length, isName && metadata.Name == "metadata" && isResource(metadata.From) && !declaresHeader(metadata.From)
}

// isInMetadata reports whether a schema node is named metadata, or is a property of one that is.
func isInMetadata(node *source.Node) bool {
	return node.Name == "metadata" || node.Parent.Name == "properties" && node.Parent.Parent.Name == "metadata"
}

func isResource(node *source.Node) bool {
	return node != nil && (len(schema.StepsTo(node)) == 0 || node.Get("x-kubernetes-embedded-resource").Value() == true)
}

func declaresHeader(resource *source.Node) bool {
	isString := func(holder *source.Node, name string) bool {
		return holder.At("properties", name, "type").Str() == "string"
	}
	metadata := resource.At("properties", "metadata")
	return isString(resource, "apiVersion") && isString(resource, "kind") &&
		isString(metadata, "name") && isString(metadata, "generateName")
}
