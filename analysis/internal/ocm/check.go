package ocm

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func check(r *policy.Review) {
	work := workOf(r.Doc)
	for _, refusal := range work.Refusals() {
		// What a patch or a template lacks may come from elsewhere.
		if !refusal.Node.Templated() && (!r.Doc.Partial || refusal.Node.Kind != source.Mapping) {
			d := diag.New(diag.InvalidDocument, refusal.Node.Head(), "%s", refusal.Message)
			d.Fixes = refusal.Fixes
			r.Report(d)
		}
	}
	manifests := work.installed(r.World)
	for _, entry := range work.Entries() {
		targets := slices.DeleteFunc(slices.Clone(manifests), func(m Manifest) bool { return !entry.Matches(m) })
		unusedEntry(r, work, entry, manifests, targets)
		for _, rule := range entry.Rules() {
			unusedInRule(r, rule, targets)
		}
		manifestWithoutSchema(r, entry, targets)
	}
}

func manifestWithoutSchema(r *policy.Review, entry Entry, targets []Manifest) {
	i := slices.IndexFunc(targets, func(m Manifest) bool { return m.Type == nil })
	if i < 0 || targets[i].Node.Get("apiVersion").Templated() || targets[i].Node.Get("kind").Templated() ||
		!slices.ContainsFunc(r.Expressions, func(e policy.Expression) bool { return e.Owner == entry.Node }) {
		return
	}
	kind := targets[i].Kind
	r.Report(diag.New(diag.NoSchema, entry.Identifier().Get("resource").Head(),
		"there is no schema for %s of %s, so the fields that these rules read are not checked; %s",
		kind.Kind, kind.GroupVersion(), diag.SchemaAdvice))
}
