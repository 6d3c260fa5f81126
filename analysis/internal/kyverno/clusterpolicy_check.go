package kyverno

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// celMappings are the places in a rule whose keys are checked. The rest of a ClusterPolicy is not ours.
var celMappings = []string{
	"validate.cel", "validate.cel.expressions.*", "validate.cel.variables.*", "validate.cel.auditAnnotations.*", "celPreconditions.*",
}

// checkRules finds the typos that would leave the CEL of a rule unread, or without a kind.
func checkRules(r *policy.Review) {
	for _, rule := range policy.Descend(r.Doc.Root, "spec.rules.*") {
		if rule.At("validate", "cel") == nil {
			continue
		}
		for _, path := range celMappings {
			for _, mapping := range policy.Descend(rule, path) {
				checkKeys(r, mapping)
			}
		}
		for _, described := range matchedBy(rule) {
			for _, entry := range described.Get("kinds").Items() {
				checkKind(r, entry)
			}
		}
	}
}

func checkKeys(r *policy.Review, mapping *source.Node) {
	var keys []string
	for _, field := range clusterPolicyType().At(mapping.Steps()...).Fields() {
		keys = append(keys, field.Name)
	}
	for _, field := range mapping.Fields() {
		if !slices.Contains(keys, field.Name) && !field.Key.Templated() {
			d := diag.New(diag.InvalidDocument, field.Key.Location(), "Kyverno knows no `%s` here, so this is neither run nor checked",
				field.Name)
			r.Report(d.Suggesting(field.Key, diag.Suggest(field.Name, keys), false))
		}
	}
}

// checkKind reports only one typo away from a built-in kind: any other may have a CRD elsewhere.
func checkKind(r *policy.Review, entry *source.Node) {
	name, isKnown := entry.Known()
	if !isKnown || slices.ContainsFunc(kindSubjects(entry, r.World), func(s policy.Subject) bool { return s.Resource != nil }) {
		return
	}
	var names []string
	for _, resource := range schema.Builtin.Resources("*") {
		names = append(names, resource.Kind.Kind)
	}
	if meant := diag.NearMiss(name, names); meant != "" && !slices.Contains(names, name) {
		r.Report(diag.New(diag.UnknownResource, entry.Head(), "no kind `%s` is known", name).Suggesting(entry, meant, false))
	}
}
