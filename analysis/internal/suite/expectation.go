package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Expectation writes an `expect` that holds for a result, and that fails if a rule comes to answer otherwise.
// With mutates it also pins what became of the object. Rewording an expression does not break it.
func Expectation(ctx context.Context, x *Exchange, mutates bool) any {
	got := x.Result
	expect := source.Ordered{{Key: "outcome", Value: string(got.Outcome)}}
	add := func(key string, value any) { expect = append(expect, source.Field{Key: key, Value: value}) }
	switch gists := Gists(got); {
	case len(gists) == 1 && got.Outcome == admission.Deny && strings.Contains(got.Message, gists[0]):
		add("message", gists[0])
	case len(gists) > 0:
		add("violations", gists)
	case got.By.Plugin != "":
		add("by", source.Ordered{{Key: "plugin", Value: got.By.Plugin}})
	case len(got.Invalidating) > 0:
		add("message", got.Invalidating[0].Field)
	}
	changes := netChanges(got.Mutations)
	switch {
	case !mutates || !got.Allowed || got.Object == nil || got.Outcome == admission.Skip:
	case changes == nil:
		add("unchanged", true)
	default:
		var changed, absent []string
		for _, change := range changes {
			changed = append(changed, change.Path.Pointer().String())
			if _, remains := change.Path.Pointer().Lookup(got.Object); !remains && change.Kind == objectdiff.Removed {
				absent = append(absent, change.Path.Pointer().String())
			}
		}
		add("changed", slices.Compact(changed))
		last := got.Mutations[len(got.Mutations)-1]
		parts, _ := objectdiff.Project(got.Object, changedParts(got.Mutations[0].Before, last.After)).(map[string]any)
		if len(parts) > 0 && got.Secrets.Empty() {
			add("contains", source.InOrder(parts, nil))
		}
		if absent != nil {
			add("absent", absent)
		}
		again, err := x.Cluster.MutateAgain(ctx, x.Request)
		if err == nil {
			add("idempotent", len(again) == 0)
		}
	}
	if len(expect) == 1 {
		return expect[0].Value
	}
	return expect
}

// changedParts keeps what differs in the later of two values. A list keeps all its items, if only by name.
func changedParts(before, after any) any {
	switch after := after.(type) {
	case map[string]any:
		old, _ := before.(map[string]any)
		parts := map[string]any{}
		for key, value := range after {
			if !objectdiff.Equal(old[key], value) {
				parts[key] = changedParts(old[key], value)
			}
		}
		return parts
	case []any:
		old, _ := before.([]any)
		items := make([]any, len(after))
		for i, item := range after {
			fields, _ := item.(map[string]any)
			was := slices.IndexFunc(old, func(other any) bool {
				otherFields, _ := other.(map[string]any)
				return objectdiff.Equal(other, item) || fields["name"] != nil && objectdiff.Equal(otherFields["name"], fields["name"])
			})
			if items[i] = item; was >= 0 {
				items[i] = changedParts(old[was], item)
			}
			if parts, ok := items[i].(map[string]any); ok && was >= 0 && fields["name"] != nil {
				parts["name"] = fields["name"]
			}
		}
		return items
	}
	return after
}

// serversWords are those that the server puts before a CRD's own: the field, the sort of error, and the value.
var serversWords = pattern.Lazy(`^\S+: (Invalid value(: ("(\\.|[^"\\])*"|[-\w.+]+))?|Forbidden|Required value): `)

// Gists gives the part of each violation's message that outlasts an edit of its expression.
func Gists(result *admission.Result) []string {
	gists := violationTexts(result)
	for i, violation := range result.Violations {
		gist := gists[i]
		if violation.Rule != nil && violation.Rule.Name == "rule" {
			gist = serversWords().ReplaceAllString(gist, "")
		}
		for _, stock := range []string{"failed expression", "failed rule"} {
			if strings.HasPrefix(gist, stock+": ") {
				gist = stock
			}
		}
		gists[i] = gist
	}
	return gists
}

// policyWarning is how the server introduces the warning of a policy.
var policyWarning = pattern.Lazy(`^Validation failed for ValidatingAdmissionPolicy '[^']*' with binding '[^']*': `)

// WarningGists gives, in order and once each, the part of each warning that outlasts a new name for its policy, or a rewritten rule.
func WarningGists(result *admission.Result) (gists []string) {
	for _, warning := range result.Warnings {
		gist := policyWarning().ReplaceAllString(warning, "")
		for _, stock := range []string{"failed expression: ", "expression '"} {
			if gist != warning && strings.HasPrefix(gist, stock) {
				gist = stock
			}
		}
		gists = append(gists, gist)
	}
	slices.Sort(gists)
	return slices.Compact(gists)
}
