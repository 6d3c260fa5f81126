package flow

import (
	"slices"
	"strings"

	"k8s.io/kubernetes/pkg/kubeapiserver/admission/exclusion"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Subject is one resource or subresource that a policy or a webhook matches.
type Subject struct {
	// Resource is nil if the catalog does not know it.
	Resource *schema.Resource
	// Type is nil if there is no schema.
	Type       *schema.Type
	Operations []string
	// Entry is the first item of a rule's resources that matches it. It is nil if no rule says what is matched.
	Entry *source.Node
	// Group is the API group of a Resource that is not known, or "*".
	Group string
	// Manifests are those of a ManifestWork that a condition rule runs on.
	Manifests []*source.Node
}

// Kind is that of the subject's objects, or "object" if it is not known.
func (s *Subject) Kind() string {
	if s.Resource == nil {
		return "object"
	}
	return s.Resource.Kind.Kind
}

// String names the subject in a message: "Deployment", or "Scale (deployments/scale)".
func (s *Subject) String() string {
	if s.Resource == nil || s.Resource.Subresource == "" {
		return s.Kind()
	}
	return s.Kind() + " (" + s.Resource.Path() + ")"
}

// isWildcard reports whether the subject stands for all the custom resources that a wildcard may match.
func (s *Subject) isWildcard() bool {
	return s.Resource == nil && strings.HasPrefix(s.Entry.Str(), "*")
}

var allOperations = []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}

// subjectsOf lists what the rules of a site's owner match. There is at least one, if only an unknown.
func subjectsOf(site *policy.Site, catalog *schema.Catalog) []*Subject {
	if site.Family == policy.ConditionRules {
		return manifestSubjects(site, catalog)
	}
	constraints := site.Owner.Get("matchConstraints")
	rules := constraints.Get("resourceRules")
	if site.Family == policy.Webhooks {
		rules = site.Owner.Get("rules")
	}
	var subjects []*Subject
	add := func(rule *source.Node, found Subject, served []string) {
		for _, operation := range served {
			excluded := func(rule *source.Node) bool {
				return rule.Get("resourceNames") == nil && found.Resource != nil && matches(rule, found.Resource, operation)
			}
			// Where a template names the operations, UPDATE stands for them: it has both objects.
			listed := lists(rule.Get("operations"), operation) || rule.Get("operations").Templated() && operation == "UPDATE"
			if !listed || operation == "DELETE" && site.Family == policy.Mutating ||
				slices.ContainsFunc(constraints.Get("excludeResourceRules").Items(), excluded) {
				continue
			}
			i := slices.IndexFunc(subjects, func(s *Subject) bool {
				return s.Resource == found.Resource && (s.Resource != nil || s.Group == found.Group && s.Entry.Str() == found.Entry.Str())
			})
			if i < 0 {
				i, subjects = len(subjects), append(subjects, &found)
			}
			subjects[i].Operations = appendNew(subjects[i].Operations, operation)
		}
	}
	for _, rule := range rules.Items() {
		for _, entry := range rule.Get("resources").Items() {
			for _, group := range rule.Get("apiGroups").Strings() {
				versions := rule.Get("apiVersions").Strings()
				if rule.Get("apiVersions").Templated() {
					versions = []string{"*"}
				}
				known := catalog.Match([]string{group}, versions, []string{entry.Str()})
				for _, r := range known {
					if inScope(rule, r) && !isExempt(r) {
						add(rule, Subject{Resource: r, Type: catalog.Type(r.Kind), Entry: entry}, r.Operations)
					}
				}
				if mayMatchUnknown(catalog, rule, group, entry.Str(), len(known) > 0) {
					add(rule, Subject{Entry: entry, Group: group}, allOperations[:3])
				}
			}
		}
	}
	if len(subjects) == 0 {
		return []*Subject{{Operations: []string{"UPDATE"}, Group: "*"}}
	}
	return subjects
}

// mayMatchUnknown reports whether an entry of a rule is about resources that the catalog lacks.
// One that names no resource in a built-in group is a mistake, and matches nothing.
func mayMatchUnknown(catalog *schema.Catalog, rule *source.Node, group, entry string, matchesKnown bool) bool {
	switch {
	case source.IsPlaceholder(group + " " + entry):
		return true
	case group == "*":
		return !matchesKnown || strings.HasPrefix(entry, "*")
	case matchesKnown:
		return false
	}
	return len((*schema.Catalog)(nil).Resources(group)) == 0 && (len(catalog.Resources(group)) == 0 || len(rule.Get("apiGroups").Items()) == 1)
}

// matches reports whether a resource rule selects an operation on a resource, in any version.
func matches(rule *source.Node, r *schema.Resource, operation string) bool {
	return lists(rule.Get("operations"), operation) && lists(rule.Get("apiGroups"), r.Group) && inScope(rule, r) &&
		slices.ContainsFunc(rule.Get("resources").Strings(), r.Matches)
}

func lists(list *source.Node, name string) bool {
	return slices.ContainsFunc(list.Items(), func(item *source.Node) bool { return item.Str() == name || item.Str() == "*" })
}

func inScope(rule *source.Node, r *schema.Resource) bool {
	scope := rule.Get("scope").Str()
	return (scope != "Namespaced" || r.Namespaced) && (scope != "Cluster" || !r.Namespaced)
}

// isExempt reports whether the server keeps a resource from policies.
func isExempt(r *schema.Resource) bool {
	return r.Group == "admissionregistration.k8s.io" && strings.Contains(r.Name, "admissionpolic") ||
		slices.Contains(exclusion.Excluded(), r.GVR().GroupResource())
}

// unmatchedSubjects finds the built-in kinds that expressions test for by name although the policy does not match
// them. The code behind such a test runs on no request, but it is still meant for that kind.
func unmatchedSubjects(names []string, matched []*Subject) []*Subject {
	var builtin *schema.Catalog
	var found []*Subject
	for _, name := range names {
		isNamed := func(r *schema.Resource) bool { return r != nil && (r.Kind.Kind == name || r.Name == name) }
		if slices.ContainsFunc(matched, func(s *Subject) bool { return isNamed(s.Resource) }) {
			continue
		}
		for _, r := range builtin.Resources("*") {
			if r.Subresource == "" && isNamed(r) {
				found = append(found, &Subject{Resource: r, Type: builtin.Type(r.Kind), Operations: r.Operations})
			}
		}
	}
	return found
}
