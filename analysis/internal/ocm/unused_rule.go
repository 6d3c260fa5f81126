package ocm

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// unusedEntry reports an entry whose rules run on none of the manifests. Its targets are those that it matches.
func unusedEntry(r *policy.Review, work Work, entry Entry, manifests, targets []Manifest) {
	id := entry.Identifier()
	if id.Get("resource").IsNull() || id.Get("name").IsNull() {
		return // The hub refuses that.
	}
	if len(targets) == 0 {
		if !r.Doc.Partial {
			r.Report(matchesNothing(entry, manifests))
		}
		return
	}
	var first Entry
	for _, m := range targets {
		if first, _ = work.EntryFor(m); first == entry {
			return
		}
	}
	if r.Doc.Templated() && (work.ManifestList().Templated() || id.Parent.Parent.Templated()) {
		return // A template may leave out the earlier entry, or add a manifest.
	}
	r.Report(diag.New(diag.UnusedConditionRule, id.Head(),
		"these rules never run: the entry on line %d also matches %s, and the first entry with `conditionRules` supplies them all; "+
			"move this entry above that one, or move its rules into it",
		first.Line(), targets[len(targets)-1]).WithRelated(first.Identifier().Head(), "this entry comes first"))
}

// matchesNothing names the manifest that is one field away, if there is one.
func matchesNothing(entry Entry, manifests []Manifest) diag.Diagnostic {
	const never = "these rules never run: no manifest matches"
	id := entry.Identifier()
	near := slices.DeleteFunc(slices.Clone(manifests), func(m Manifest) bool { return len(entry.Differences(m)) > 1 })
	if len(near) == 0 {
		return diag.New(diag.UnusedConditionRule, id.Head(),
			never+" this `group`, `resource`, `namespace` and `name`; copy them from the manifest")
	}
	// A slip of the pen is likelier than another object of the same name.
	m := near[max(0, slices.IndexFunc(near, func(m Manifest) bool {
		d := entry.Differences(m)[0]
		return diag.Suggest(id.Get(d.Key).Str(), []string{d.Actual}) != ""
	}))]
	differs := entry.Differences(m)[0]
	field := id.Get(differs.Key)
	d := diag.New(diag.UnusedConditionRule, cmp.Or(field, id).Head(), never+"; the %s of %s is ", differs.Key, m)
	switch {
	case differs.Actual == "" && differs.Key == "namespace" && m.Resource != nil && !m.Resource.Namespaced:
		d.Message += "empty, as it is cluster-scoped"
	case differs.Actual == "":
		d.Message += "empty"
	case differs.Key == "resource" && m.Resource == nil:
		d.Message += "taken to be `" + differs.Actual + "`, as its CRD is not in the workspace"
	case differs.Key == "namespace" && field.IsNull():
		d.Message += "`" + differs.Actual + "`, and an omitted namespace is not a wildcard"
	default:
		d.Message += "`" + differs.Actual + "`"
	}
	return d.WithRelated(m.Node.Head(), "the nearest manifest").
		WithFix(diag.Fix{
			Title: "Set " + differs.Key + " to " + source.Quote(differs.Actual), Edits: id.SetField(differs.Key, differs.Actual),
		})
}

// unusedInRule reports the parts of a rule that OCM passes over.
func unusedInRule(r *policy.Review, rule *source.Node, targets []Manifest) {
	condition, isKnown := rule.Get("condition").Known()
	if condition == Available {
		r.Report(diag.New(diag.UnusedConditionRule, rule.Get("condition").Head(),
			"`Available` is OCM's own condition, and is not rolled up to the work as those of rules are; "+
				"choose another name, such as `Ready`"))
	}
	if rule.Get("type").Str() != WellKnown {
		return
	}
	if list := rule.Get("celExpressions"); len(list.Items()) > 0 {
		r.Report(diag.New(diag.UnusedConditionRule, list.Key.Location(),
			"a well-known rule ignores `celExpressions`; to run them, use `type: CEL`").
			WithFix(diag.Fix{Title: "Change the type to CEL", Edits: rule.SetField("type", CEL)}))
		return
	}
	isBuiltin := func(m Manifest) bool {
		_, ok := Builtin(m.Kind, condition)
		return ok || m.Node.Get("apiVersion").Templated()
	}
	switch message := rule.Get("message"); {
	case isKnown && len(targets) > 0 && !slices.ContainsFunc(targets, isBuiltin):
		r.Report(diag.New(diag.UnusedConditionRule, rule.Get("type").Head(),
			"this rule sets no condition on %s: the only well-known one is `Complete`, for a Job or a Pod; "+
				"use `type: CEL` with `celExpressions`", targets[0]))
	case message.Str() != "" && rule.Get("messageExpression").Str() == "":
		r.Report(diag.New(diag.UnusedConditionRule, message.Key.Location(),
			"a well-known rule has a message expression of its own, which wins over `message`; use `messageExpression`"))
	}
}
