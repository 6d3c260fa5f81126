package gatekeeper

import (
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The checks here find where the ValidatingAdmissionPolicy that Gatekeeper generates answers otherwise than its own engine.

const (
	generated = "the native policy that Gatekeeper generates"
	turnOff   = "set `generateVAP: false`"
)

func generatesPolicy(template *model.Policy) bool {
	wish := template.Spec.Get("generateVAP")
	return wish.Value() != false && !wish.Templated()
}

// checkNativePolicy finds what makes the API server refuse it.
func checkNativePolicy(r *policy.Review, template *model.Policy) {
	written, err := decodeSource(template.Spec)
	if err != nil || !generatesPolicy(template) {
		return
	}
	report := func(at source.Location, cause, advice string) {
		r.Report(diag.New(diag.NativeDiffers, at, "the API server refuses %s, since %s; %s, or %s", generated, cause, advice, turnOff).
			WithFix(diag.Fix{Title: "Generate no native policy", Edits: template.Spec.SetField("generateVAP", false)}))
	}
	for _, e := range r.Expressions {
		if n := e.Root.Mention("variables"); n != nil && e.Is(policy.MatchCondition) {
			report(e.Location(n.Span), "there a match condition cannot read `variables`", "write the variable out")
		}
	}
	spec := written.asPolicy()
	spec.FailurePolicy = nil // It has been checked.
	value, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&v1.ValidatingAdmissionPolicy{Spec: spec})
	value["apiVersion"], value["kind"] = kinds.AdmissionGroup+"/v1", kinds.ValidatingPolicy.Kind
	var withheld []fieldpath.Path
	for _, e := range r.Expressions {
		list := strings.Replace(e.Node.Parent.Parent.Name, template.ConditionsKey(), "matchConditions", 1)
		withheld = append(withheld, fieldpath.Path{"spec", list, e.Node.Parent.Index, e.Node.Name})
	}
	for _, err := range kube.Validate(r.Context, value, withheld...) {
		// What Gatekeeper fills in is missing here, and a missing expression has its own finding.
		path := fieldpath.Parse(value, err.Field)
		if len(path) < 4 || path[3] == "expression" {
			continue
		}
		if path[1] == "matchConditions" {
			path[1] = template.ConditionsKey()
		}
		cause, advice := "`"+err.Field[len("spec."):]+"` is wrong there: "+err.Detail, "change it"
		switch err.Type {
		case field.ErrorTypeRequired:
			cause, advice = "there this needs a `"+err.Field[strings.LastIndex(err.Field, ".")+1:]+"`", "add one"
		case field.ErrorTypeDuplicate:
			cause = "an earlier entry has this name"
		}
		report(template.Spec.Nearest(path[1:]...).Head(), cause, advice)
	}
}

// checkNativeBinding finds the parts of a constraint's match that it follows in another way, where that decides a request.
func checkNativeBinding(r *policy.Review, template *model.Policy, constraint *model.Binding) {
	match := constraint.Match()
	if !generatesPolicy(template) || constraint.EnforcementAt(model.AtNative) == nil || match.Templated() {
		return
	}
	report := func(key, difference, advice string) {
		r.Report(diag.New(diag.NativeDiffers, match.Get(key).Key.Location(), "%s %s; %s", generated, difference, advice))
	}
	const orTurnOff = ", or " + turnOff + " in the template"
	matched := kindsMatched(r.World.Catalog, template, constraint)
	scope := match.Get("scope").Str()
	isOutside := func(one *schema.Resource) bool {
		return scope == "Cluster" && one.Namespaced || scope == "Namespaced" && !one.Namespaced
	}
	if i := slices.IndexFunc(matched, isOutside); i >= 0 {
		report("scope", "has no `scope`, so it also checks "+diag.Indefinite(matched[i].Kind.Kind),
			"list only the kinds that you mean"+orTurnOff)
	}
	if match.Get("source").Str() == "Generated" {
		report("source", "has no `source`, so it also checks the objects that clients send", "remove this"+orTurnOff)
	}
	isNamespace := func(one *schema.Resource) bool { return one.GroupKind() == kinds.Namespace }
	for _, key := range []string{model.Namespaces, model.ExcludedNamespaces} {
		if match.Patterns(key) != nil && scope != "Namespaced" && slices.ContainsFunc(matched, isNamespace) {
			report(key, "does not hold a Namespace itself to `"+key+"`, so it checks them all",
				"select them by the label `kubernetes.io/metadata.name` in a `namespaceSelector`"+orTurnOff)
		}
	}
	for _, key := range []string{"kinds", model.Namespaces} {
		if list := match.Get(key); list != nil && list.Kind == source.Sequence && len(list.Items()) == 0 {
			report(key, "takes an empty `"+key+"` for none, where Gatekeeper takes it for all", "remove it")
		}
	}
}

// kindsMatched lists the resources that a constraint's kinds select, whatever its scope.
func kindsMatched(catalog *schema.Catalog, template *model.Policy, constraint *model.Binding) (matched []*schema.Resource) {
	for _, rule := range template.Rules(constraint) {
		for _, name := range rule.Names() {
			matched = append(matched, rule.InAnyScope(catalog, name)...)
		}
	}
	return matched
}
