package kyverno

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// clusterPolicyHost compiles `validate.cel` as the API server does a ValidatingAdmissionPolicy.
var clusterPolicyHost = &policy.Host{
	Runner: "Kyverno", Failure: "fails the rule with %q", Order: policy.AsAdmission, Subjects: ruleSubjects, Check: checkRules,
	Libraries: func(int) *cel.Env { return clusterPolicyLibraries() },
	Dialect:   policy.Dialect{Bundled: true, PlainOrValue: true, Webhook: true},
	Kinds:     []*policy.Kind{withCELRules(kinds.KyvernoClusterPolicy), withCELRules(kinds.KyvernoPolicy)},
}

func withCELRules(kind kinds.Kind) *policy.Kind {
	precondition := *model.MatchConditions.Slots[0].Role
	precondition.Name, precondition.Inputs = "precondition", model.Validation.Inputs
	expressions := model.Validations
	expressions.Path = "expressions.*"
	return &policy.Kind{
		Kind: kind, Version: "v1", Words: []string{" cel:", `"cel":`}, Owners: policy.OwnersAt("spec.rules.*.validate.cel"),
		Fields: clusterPolicyType, Choices: clusterPolicyChoices,
		Sections: []policy.Section{
			model.Variables,
			{Path: "^.^.celPreconditions.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: &precondition}}},
			expressions, model.AuditAnnotations,
		},
	}
}

// ruleSubjects lists the kinds in a rule's `match`.
func ruleSubjects(site *policy.Site, world *lookup.World) (subjects []*policy.Subject) {
	for _, described := range matchedBy(site.Owner.Parent.Parent) {
		operations := described.Get("operations").Strings()
		if len(operations) == 0 {
			operations = []string{"CREATE", "UPDATE"}
		}
		for _, entry := range described.Get("kinds").Items() {
			subjects = model.AddSubjects(subjects, kindSubjects(entry, world), operations)
		}
	}
	if subjects == nil {
		return model.UnknownSubjects()
	}
	return subjects
}

// matchedBy lists the descriptions of resources in a rule's `match`.
func matchedBy(rule *source.Node) (described []*source.Node) {
	for _, path := range []string{"match.resources", "match.any.*.resources", "match.all.*.resources"} {
		described = append(described, policy.Descend(rule, path)...)
	}
	return described
}

// kindSubjects reads an entry such as Pod, apps/v1/Deployment or Pod/exec. It is a kind of any group that has it.
func kindSubjects(entry *source.Node, world *lookup.World) []policy.Subject {
	parts := strings.Split(entry.Str(), "/")
	at := slices.IndexFunc(parts, func(part string) bool { return part != strings.ToLower(part) })
	if at < 0 || at > 2 || strings.Contains(parts[at], "*") {
		return []policy.Subject{{Entry: entry, Group: "*"}}
	}
	place := append([]string{"*", "*"}[:2-at], parts[:at]...)
	return model.SubjectsOfKind(world.Catalog, entry, place[0], place[1], parts[at], strings.Join(parts[at+1:], "/"))
}
