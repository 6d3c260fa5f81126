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
	if i := slices.IndexFunc(id.Fields(), holdsVariable); i >= 0 && work.isAddOn() {
		r.Report(notFilledIn(id, id.Fields()[i]))
		return
	}
	if len(targets) == 0 {
		if !r.Doc.Partial {
			r.Report(matchesNothing(entry, manifests))
		}
		return
	}
	// A template may leave out an earlier entry, or add a manifest.
	mayChange := r.Doc.Templated() && (work.ManifestList().Templated() || id.Parent.Parent.Templated())
	reached := slices.DeleteFunc(slices.Clone(targets), func(m Manifest) bool { return entry.lossOn(m) != nil })
	if len(reached) == 0 {
		if lost := entry.lossOn(targets[0]); !mayChange || lost.wildcardHelps && isSpeltAlike(id, targets[0].Node.Get("metadata")) {
			r.Report(lostOnTheWay(id, lost))
		}
		return
	}
	var first Entry
	for _, m := range reached {
		var found bool
		if first, found = work.EntryFor(m); !found || first.Index >= entry.Index {
			return
		}
	}
	if !mayChange {
		r.Report(diag.New(diag.UnusedConditionRule, id.Head(),
			"these rules never run: the entry on line %d also matches %s, and the first entry with `conditionRules` supplies them all; "+
				"move this entry above that one, or move its rules into it",
			first.Line(), reached[len(reached)-1]).WithRelated(first.Identifier().Head(), "this entry comes first"))
	}
}

func holdsVariable(field *source.Node) bool { return variable().MatchString(field.Str()) }

func notFilledIn(id, field *source.Node) diag.Diagnostic {
	pattern := asWildcard(field.Str())
	return diag.New(diag.UnusedConditionRule, field.Head(),
		"these rules never run: the add-on manager fills in variables within manifests only, so no manifest matches; write `%s`", pattern).
		WithFix(setting(id, field.Name, pattern))
}

// isSpeltAlike reports whether an identifier has a manifest's name and namespace whatever a template makes of them.
func isSpeltAlike(id, metadata *source.Node) bool {
	return !slices.ContainsFunc([]string{"name", "namespace"}, func(key string) bool {
		a, b := id.Get(key), metadata.Get(key)
		return (a.Templated() || b.Templated()) && (a == nil || b == nil || a.Location().Text() != b.Location().Text())
	})
}

func lostOnTheWay(id *source.Node, lost *loss) diag.Diagnostic {
	d := diag.New(diag.UnusedConditionRule, id.Head(), "these rules never run: %s; %s", lost.reason, lost.advice)
	if name := id.Get("name"); lost.wildcardHelps && !name.Templated() {
		return d.WithFix(setting(id, "name", name.Str()+"*"))
	} else if lost.mergedInto != nil {
		return d.WithRelated(Entry{lost.mergedInto}.Identifier().Head(), "this entry comes first")
	}
	return d
}

func setting(id *source.Node, key, value string) diag.Fix {
	return diag.Fix{Title: "Set " + key + " to " + source.Quote(value), Edits: id.SetField(key, value)}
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
	switch pattern := asWildcard(differs.Actual); {
	case m.ofAddOn && pattern != differs.Actual:
		d.Message, differs.Actual = d.Message+"filled in for each cluster, and `"+pattern+"` matches it on all", pattern
	case m.moved && (differs.Key == "namespace" || m.Namespace == "" && differs.Key == "name"):
		d.Message += "`" + differs.Actual + "`, the install namespace that an AddOnDeploymentConfig gives it"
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
	return d.WithRelated(m.Node.Head(), "the nearest manifest").WithFix(setting(id, differs.Key, differs.Actual))
}

// unusedInRule reports the parts of a rule that OCM passes over.
func unusedInRule(r *policy.Review, rule *source.Node, targets []Manifest) {
	condition, isKnown := rule.Get("condition").Known()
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
