package kyverno

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// celKeys are the keys that each mapping below a rule's `validate.cel` can have. The rest of a ClusterPolicy is not ours.
var celKeys = []struct {
	path string
	keys []string
}{
	{"validate.cel", []string{"expressions", "variables", "auditAnnotations", "paramKind", "paramRef", "generate"}},
	{"validate.cel.expressions.*", []string{"expression", "message", "messageExpression", "reason"}},
	{"validate.cel.variables.*", []string{"name", "expression"}},
	{"validate.cel.auditAnnotations.*", []string{"key", "valueExpression"}},
	{"celPreconditions.*", []string{"name", "expression"}},
}

// checkRules finds the slips that would leave the CEL of a rule unread, or without a kind.
func checkRules(r *policy.Review) {
	for _, rule := range policy.Descend(r.Doc.Root, "spec.rules.*") {
		if rule.At("validate", "cel") == nil {
			continue
		}
		for _, known := range celKeys {
			for _, mapping := range policy.Descend(rule, known.path) {
				checkKeys(r, mapping, known.keys)
			}
		}
		for _, described := range matchedBy(rule) {
			for _, entry := range described.Get("kinds").Items() {
				checkKind(r, entry)
			}
		}
	}
}

func checkKeys(r *policy.Review, mapping *source.Node, keys []string) {
	for _, field := range mapping.Fields() {
		if !slices.Contains(keys, field.Name) && !field.Key.Templated() {
			d := diag.New(diag.InvalidDocument, field.Key.Location(), "Kyverno knows no `%s` here, so this is neither run nor checked",
				field.Name)
			r.Report(d.Suggesting(field.Key, diag.Suggest(field.Name, keys), false))
		}
	}
}

// checkKind reports only a slip away from a built-in kind: any other may have a CRD elsewhere.
func checkKind(r *policy.Review, entry *source.Node) {
	name, isKnown := entry.Known()
	if !isKnown || slices.ContainsFunc(kindSubjects(entry, r.World), func(s policy.Subject) bool { return s.Resource != nil }) {
		return
	}
	var builtin *schema.Catalog
	var names []string
	for _, resource := range builtin.Resources("*") {
		names = append(names, resource.Kind.Kind)
	}
	if meant := diag.NearMiss(name, names); meant != "" && !slices.Contains(names, name) {
		r.Report(diag.New(diag.UnknownResource, entry.Head(), "no kind `%s` is known", name).Suggesting(entry, meant, false))
	}
}
