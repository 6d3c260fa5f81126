package ocm

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/sample"
)

// What follows makes a generated case read as if a person had written it.

// ownConditions lists those in an object's status, which share their memory with it.
func ownConditions(object map[string]any) (conditions []map[string]any) {
	found, _, _ := unstructured.NestedFieldNoCopy(object, "status", "conditions")
	items, _ := found.([]any)
	for _, item := range items {
		fields, _ := item.(map[string]any)
		conditions = append(conditions, fields)
	}
	return conditions
}

// withLikelyConditions gives an object's own conditions a type and a status that a controller would write, where that does as well.
func withLikelyConditions(object map[string]any, accept func(map[string]any) bool) map[string]any {
	statuses := []any{string(statusFalse), string(statusTrue), string(statusUnknown)}
	for _, fields := range ownConditions(object) {
		try := func(key string, values ...any) {
			odd := fields[key]
			if !slices.ContainsFunc(values, func(value any) bool { fields[key] = value; return accept(object) }) {
				fields[key] = odd
			}
		}
		if status, isSet := fields["status"]; isSet && !slices.Contains(statuses, status) {
			try("status", statuses...)
		}
		if fields["type"] == "" || fields["type"] == sample.Name {
			try("type", "Other")
		}
	}
	return object
}

// caseName tells a condition, and how its object differs from the one that it was made from.
func caseName(d delivery, c condition, from map[string]any) string {
	const most = 2
	name := fmt.Sprintf("%s %s is %s", d.Kind.Kind, d.Name, c.Type)
	if c.Status != statusTrue {
		name = fmt.Sprintf("%s %s is not %s", d.Kind.Kind, d.Name, c.Type)
	}
	var changes []string
	for _, change := range objectdiff.Diff(from, c.object) {
		if change.Kind == objectdiff.Removed {
			changes = append(changes, fmt.Sprintf("no %s", change.Path))
			continue
		}
		for _, leaf := range change.Leaves() {
			changes = append(changes, describe(leaf, c.object))
		}
	}
	if changes = slices.Compact(changes); len(changes) == 0 {
		return name
	}
	return name + " with " + strings.Join(changes[:min(len(changes), most)], " and ")
}

func describe(leaf objectdiff.Change, object map[string]any) string {
	if at := leaf.Path; len(at) == 4 && at[0] == "status" && at[1] == "conditions" && (at[3] == "type" || at[3] == "status") {
		if i, isItem := at[2].(int); isItem && ownConditions(object)[i]["type"] != nil && ownConditions(object)[i]["status"] != nil {
			return fmt.Sprint("the condition ", ownConditions(object)[i]["type"], "=", ownConditions(object)[i]["status"])
		}
	}
	return fmt.Sprintf("%s %s", leaf.Path, strings.Trim(objectdiff.Brief(leaf.New), `"`))
}
