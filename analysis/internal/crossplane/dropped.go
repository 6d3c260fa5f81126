package crossplane

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

const rulesKey = "x-kubernetes-validations"

// constraints are the keywords whose loss changes what is admitted. Others only describe, or say what Crossplane says too.
var constraints = []string{
	"allOf", "anyOf", "oneOf", "not", "minProperties", "maxProperties", "additionalProperties", "enum", "pattern", "minLength",
}

// droppedParts reports the rules and constraints that are in no CRD. Crossplane accepts the XRD, and says nothing.
func droppedParts(r *policy.Review) {
	_, dropped := xrd.Derive(r.Doc)
	for _, part := range dropped {
		node, holder := part.Node, part.Node.Parent
		isField := holder.Name == "properties"
		cause := "it does not copy `" + node.Name + "` from this level of the schema"
		switch {
		case part.Replaced:
			cause = "it has its own schema for `" + node.Name + "`"
		case isField:
			cause = "it takes only the fields of `spec` and `status`"
		}
		drops := func(what string, at *source.Node, advice string) diag.Diagnostic {
			return diag.New(diag.InvalidDocument, at.Key.Location(),
				"Crossplane silently drops %s, since %s; %s", what, cause, advice).As(diag.Warning)
		}
		rules := keywordsIn(node, rulesKey)
		for _, list := range rules {
			r.Report(drops("these rules", list, "put them on `spec` or `status`, or on the root"))
		}
		switch {
		case len(rules) > 0 || node.Key.Templated():
		case node.Name == "metadata" && isField:
			for _, keyword := range keywordsIn(node.At("properties", "name"), constraints...) {
				r.Report(drops("this", keyword, "write it as a rule on the root"))
			}
		case part.Replaced:
			if len(keywordsIn(node, constraints...))+len(keywordsIn(node, "maxItems", "maxLength", "default")) > 0 {
				r.Report(drops("this schema", node, "constrain the field with a rule on its parent").As(diag.Info))
			}
		case isField && node.Name != "apiVersion" && node.Name != "kind":
			r.Report(drops("this field", node, "move it under one of those"))
		case !isField && slices.Contains(constraints, node.Name) && node.Value() != false:
			r.Report(drops("this", node, "write it as a rule"))
		case !isField:
			if meant := diag.Suggest(node.Name, []string{rulesKey, "properties", "required"}); meant != "" {
				r.Report(drops("this", node, "check its name").Suggesting(node.Key, meant, false))
			}
		}
	}
}

// keywordsIn finds some keywords at or below a node.
func keywordsIn(node *source.Node, names ...string) (found []*source.Node) {
	node.Walk(func(n *source.Node) bool {
		if n.Key != nil && n.Parent.Name != "properties" && slices.Contains(names, n.Name) && !n.IsNull() {
			found = append(found, n)
			return false
		}
		return true
	})
	return found
}

// rulesOnRoot tells of rules that only a recent Crossplane keeps. No setting names its version.
func rulesOnRoot(r *policy.Review) {
	for _, list := range policy.Descend(r.Doc.Root, "spec.versions.*.schema.openAPIV3Schema."+rulesKey) {
		r.Report(diag.New(diag.NeedsVersion, list.Key.Location(),
			"rules on the root need Crossplane 2.2; an older one silently drops them, and keeps those on `spec`").As(diag.Info))
	}
}
