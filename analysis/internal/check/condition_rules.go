package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/manifestwork"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// conditionRules checks what is particular to the rules of a ManifestWork. It comes after the expressions' checks.
func conditionRules(p *pass) {
	if !manifestwork.Is(p.doc) {
		return
	}
	work := manifestwork.Of(p.doc)
	for _, refusal := range work.Refusals() {
		// What a patch or a template lacks may come from elsewhere.
		if !refusal.Node.Templated() && (!p.doc.Partial || refusal.Node.Kind != source.Mapping) {
			d := diag.New(diag.InvalidDocument, refusal.Node.Head(), "%s", refusal.Message)
			d.Fixes = refusal.Fixes
			p.report(d)
		}
	}
	manifests := work.In(p.catalog).Manifests()
	for _, entry := range work.Entries() {
		targets := slices.DeleteFunc(slices.Clone(manifests), func(m manifestwork.Manifest) bool { return !entry.Matches(m) })
		p.unusedEntry(work, entry, manifests, targets)
		for _, rule := range entry.Rules() {
			p.unusedInRule(rule, targets)
		}
		p.manifestWithoutSchema(entry, targets)
	}
	if p.Flow != nil {
		for _, e := range p.Flow.Expressions {
			p.conditionResult(e)
		}
	}
}

func (p *pass) manifestWithoutSchema(entry manifestwork.Entry, targets []manifestwork.Manifest) {
	i := slices.IndexFunc(targets, func(m manifestwork.Manifest) bool { return m.Type == nil })
	if i < 0 || targets[i].Node.Get("apiVersion").Templated() || targets[i].Node.Get("kind").Templated() ||
		!slices.ContainsFunc(p.expressions, func(e policy.Expression) bool { return e.Owner == entry.Node }) {
		return
	}
	kind := targets[i].Kind
	p.report(diag.New(diag.NoSchema, entry.Identifier().Get("resource").Head(),
		"there is no schema for %s of %s, so the fields that these rules read are not checked; %s", kind.Kind, kind.GroupVersion(), schemaAdvice))
}

// conditionResult finds the results that compile, as dyn, and that the manifest's schema shows to be of another type.
func (p *pass) conditionResult(e *flow.Expression) {
	isRule := e.Role == policy.ConditionRule
	if blank := strings.TrimSpace(e.Text) == ""; blank && !e.Node.IsNull() && !e.Node.Templated() && (isRule || e.Text != "") {
		p.report(diag.New(diag.CELSyntax, e.Node.Head(), "this %s is blank, which does not compile: write an expression or remove it", e.Role.Name))
	}
	if e.Root == nil || len(e.Issues) > 0 {
		return
	}
	got := e.Info(e.Root).Types
	fits := func(t flow.Type) bool {
		return t.CEL == nil || slices.ContainsFunc(e.Role.Results, func(want *cel.Type) bool { return want.Kind() == t.CEL.Kind() })
	}
	if len(got) == 0 || slices.ContainsFunc(got, fits) {
		return
	}
	advice := "convert it with `string()`"
	if isRule {
		advice = "compare it with a value, or test for it with `has()`"
	}
	p.report(diag.New(diag.TypeMismatch, firstLines(e.Location(e.Root.Span)), "a %s must give a %s, but this gives %s; %s",
		e.Role.Name, e.Role.Results[0], got[0], advice))
}
