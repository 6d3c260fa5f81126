package search

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// paramObject returns an object of a policy's paramKind that has every field that the policy reads.
func paramObject(catalog *schema.Catalog, kind schema.GVK, subject *Subject) map[string]any {
	object := sample.Object(catalog, kind)
	delete(object, "data")
	delete(object, "stringData")
	for _, expression := range subject.Expressions {
		for node := range expression.Root.All() {
			if expression.StandsFor(node, "params") {
				fill(child(child(object, "spec"), "parameters"), catalog.Type(kind).At("spec", "parameters"), node)
			} else if node.Kind == policy.Ident && node.Name == "params" && !subject.policy.BindingsAreParams() {
				fill(object, catalog.Type(kind), node)
			}
		}
	}
	return object
}

// fill follows the selections that are made on node, and adds the fields that they read to object.
func fill(object map[string]any, typ *schema.Type, node *policy.Node) {
	key, ok := selection(node)
	if !ok {
		return
	}
	node = node.Parent
	if typ != nil && typ.Kind == schema.Object && !typ.Open && typ.Field(key) == nil {
		return // a misspelt field, which lint reports
	}
	typ = typ.At(key)
	if typ != nil && typ.Kind == schema.Any {
		typ = nil
	}
	_, deeper := selection(node)
	if object[key] == nil && (typ != nil || !deeper && !isCallOf(node.Parent, "has")) {
		object[key] = valueFor(node, typ)
	}
	if deeper && (typ == nil || typ.Kind == schema.Object || typ.Kind == schema.Map) {
		fill(child(object, key), typ, node)
	}
}

// selection returns the key that is read from node.
func selection(node *policy.Node) (key string, ok bool) {
	switch parent := node.Parent; {
	case parent == nil || parent.Target != node:
		return "", false
	case parent.Kind == policy.Index:
		return parent.Args[0].StringValue()
	default:
		return parent.Name, parent.Kind == policy.Select
	}
}

// valueFor returns a value that suits both the schema, if there is one, and the way in which node is used.
func valueFor(node *policy.Node, typ *schema.Type) any {
	use := node.Parent
	switch {
	case typ != nil && typ.Kind != schema.String:
		return sample.Value(typ)
	case isCallOf(use, "int", "uint", "double", "quantity"):
		return "10"
	case isCallOf(use, "bool"):
		return "true"
	case isCallOf(use, "duration"):
		return "1m"
	case typ != nil:
		return sample.Value(typ)
	case isCallOf(use, "all", "exists", "exists_one", "filter", "map", "join") && use.Target == node,
		isCallOf(use, operators.In) && use.Args[1] == node:
		return []any{sample.Name}
	case isCallOf(use, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals):
		return int64(10)
	case isCallOf(use, operators.LogicalNot, operators.LogicalAnd, operators.LogicalOr):
		return true
	}
	return sample.Name
}

func isCallOf(node *policy.Node, names ...string) bool {
	return node != nil && node.Kind != policy.Select && slices.Contains(names, node.Name)
}
