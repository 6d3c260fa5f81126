package gatekeeper

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkConstraint is silent on one whose template has only Rego, or is installed from elsewhere.
func checkConstraint(r *policy.Review, constraint *model.Binding) {
	template := constraint.Policy(r.World)
	if template == nil {
		checkKind(r, constraint)
	}
	if template == nil || template.Spec == nil {
		return
	}
	checkAcceptance(r, template)
	checkIgnoredFields(r, constraint)
	for _, rule := range constraint.Match().Rules() {
		for _, entry := range rule.Entries() {
			checkMatchedKind(r, rule, entry)
		}
	}
	checkNativeBinding(r, template, constraint)
}

// checkKind reports only one typo away from a template with CEL, since templates often come from a library.
func checkKind(r *policy.Review, constraint *model.Binding) {
	var defined []string
	for _, doc := range r.World.Near(r.Doc, kinds.ConstraintTemplate) {
		defined = append(defined, model.PolicyOf(doc).BindingKind().Kind)
	}
	meant := diag.NearMiss(r.Doc.Kind, defined)
	isNumbered := func(kind string) bool { return strings.TrimRight(kind, "0123456789") != kind } // as a second version is
	// Where the kind is defined, it is the template's name that is wrong.
	if meant == "" || slices.Contains(defined, r.Doc.Kind) || isNumbered(meant) || isNumbered(r.Doc.Kind) {
		return
	}
	if template := r.World.Named(kinds.ConstraintTemplate, strings.ToLower(meant)); template != nil && model.CodeOf(template) != nil {
		r.Report(diag.New(diag.UnknownPolicy, constraint.PolicyName().Head(), "no template in the workspace defines the kind `%s`",
			r.Doc.Kind).Suggesting(constraint.PolicyName(), meant, false))
	}
}

func checkAcceptance(r *policy.Review, template *model.Policy) {
	s, _ := constraintSchemaOf(template.Doc, asKubectl)
	if node, _ := schema.ParametersSchema(template.Doc); s == nil || node.Templated() || template.ParamKindNode().Templated() {
		return // The template has the finding.
	}
	_, refusals := s.accept(r.Doc, template.BindingKind().Kind, false)
	for _, refused := range refusals {
		if refused.node.Templated() || r.Doc.Partial && (refused.isLack || strings.HasPrefix(refused.node.Text, "$")) {
			continue
		}
		d := diag.New(diag.InvalidDocument, refused.node.Head(), "%s", refused.message).Suggesting(refused.node, refused.meant, false)
		r.Report(d.WithRelated(template.Doc.Root.Nearest("spec", "crd", "spec", "validation").Head(), "the template"))
	}
}

// checkIgnoredFields finds what Gatekeeper accepts, and then passes over.
func checkIgnoredFields(r *policy.Review, constraint *model.Binding) {
	scope := constraint.Match().Get("scope")
	if word, isKnown := scope.Known(); isKnown && !slices.Contains(scopes, word) {
		idle := notAmong(scope, "`"+word+"` is no scope, so Gatekeeper matches all", scopes)
		r.Report(diag.New(diag.InvalidDocument, scope.Head(), "%s", idle.message).As(diag.Warning).Suggesting(scope, idle.meant, false))
	}
	scoped, action := constraint.Spec.Get("scopedEnforcementActions"), constraint.Spec.Get("enforcementAction")
	if len(scoped.Items()) > 0 && action.Str() != "scoped" && !r.Doc.Partial {
		r.Report(diag.New(diag.InvalidDocument, scoped.Head(), "these count only under `enforcementAction: scoped`; set that").
			As(diag.Warning))
	}
}

// checkMatchedKind needs a kind to be in just one of its rule's groups.
func checkMatchedKind(r *policy.Review, rule model.Rule, entry *source.Node) {
	kind, isKnown := entry.Known()
	if !isKnown || kind == "*" || rule.Get("apiGroups").Templated() || len(rule.InAnyScope(r.World.Catalog, kind)) > 0 {
		return
	}
	var choices, homes []string
	isForeign := false
	for _, group := range rule.Groups() {
		isForeign = isForeign || group == "*" || strings.Contains(group, ".") && len(schema.Builtin.Resources(group)) == 0
		for _, resource := range r.World.Catalog.Resources(group) {
			if choices = append(choices, resource.Kind.Kind); resource.Path() == kind || strings.EqualFold(resource.Kind.Kind, kind) {
				r.Report(diag.New(diag.UnknownResource, entry.Head(), "`%s` is no kind, so this matches nothing", kind).
					Suggesting(entry, resource.Kind.Kind, false))
				return
			}
		}
	}
	if isForeign {
		r.Report(diag.New(diag.NoSchema, entry.Head(), "there is no schema for %s, so the template's reads of it are not checked; %s",
			kind, diag.SchemaAdvice))
		return
	}
	for _, resource := range schema.Builtin.Resources("*") {
		if resource.Kind.Kind == kind {
			homes = append(homes, resource.Kind.Group)
		}
	}
	d := diag.New(diag.UnknownResource, entry.Head(), "no group of this entry has the kind `%s`, so it matches nothing", kind)
	if homes != nil {
		d.Message += "; add `" + source.Quote(homes[0]) + "` to `apiGroups`"
		r.Report(d.WithFix(diag.Fix{Title: "Add the group", Edits: rule.AppendItem("apiGroups", homes[0])}))
		return
	}
	r.Report(d.Suggesting(entry, diag.Suggest(kind, choices), false))
}
