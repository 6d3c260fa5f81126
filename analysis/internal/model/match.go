package model

import (
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kubernetes/pkg/kubeapiserver/admission/exclusion"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Operations are all that go through admission.
var Operations = []string{"CREATE", "UPDATE", "DELETE", "CONNECT"}

// A Match is a policy's matchConstraints, a binding's matchResources, the same fields in a webhook, or a constraint's match.
// Its node may be nil.
type Match struct {
	*source.Node
	rulesKey string
}

// Rules lists the rules that select requests.
func (m Match) Rules() []Rule { return rulesIn(m.Get(m.rulesKey)) }

// Exclusions lists the rules that take requests out again.
func (m Match) Exclusions() []Rule { return rulesIn(m.Get(exclusionsKey)) }

// ObjectSelector is the label selector for the object, or nil.
func (m Match) ObjectSelector() *source.Node {
	if m.ByKind() {
		return m.Get("labelSelector")
	}
	return m.Get("objectSelector")
}

// NamespaceSelector is the label selector for the object's Namespace, or nil.
func (m Match) NamespaceSelector() *source.Node { return m.Get("namespaceSelector") }

// ByKind reports whether its rules name kinds, and not resources. They have no versions and no operations then.
func (m Match) ByKind() bool { return m.rulesKey == kindsKey }

const exclusionsKey, kindsKey = "excludeResourceRules", "kinds"

func rulesIn(list *source.Node) []Rule {
	var rules []Rule
	for _, node := range list.Items() {
		rules = append(rules, Rule{node})
	}
	return rules
}

// A Rule selects the product of its groups, versions, resources and operations.
type Rule struct{ *source.Node }

// RuleAround gives the rule in one of whose lists a node is, if there is one.
func RuleAround(node *source.Node) (Rule, bool) {
	if node.Parent == nil || node.Parent.Kind != source.Sequence || node.Parent.Parent == nil {
		return Rule{}, false
	}
	rule := node.Parent.Parent
	return Rule{rule}, rule.Parent != nil && slices.Contains([]string{"resourceRules", exclusionsKey, "rules"}, rule.Parent.Name)
}

// IsExclusion reports whether the rule is among a Match's Exclusions.
func (r Rule) IsExclusion() bool { return r.Parent.Name == exclusionsKey }

// ByKind is that of its Match.
func (r Rule) ByKind() bool { return r.Parent.Name == kindsKey }

// list reads one of its lists. In a rule by kind an empty one stands for all.
func (r Rule) list(key string) []string {
	if r.ByKind() && len(r.Get(key).Items()) == 0 {
		return []string{"*"}
	}
	return r.Get(key).Strings()
}

// Groups lists its API groups.
func (r Rule) Groups() []string { return r.list("apiGroups") }

// Versions lists its API versions, or all where a template decides them.
func (r Rule) Versions() []string {
	if r.Get("apiVersions").Templated() {
		return []string{"*"}
	}
	return r.list("apiVersions")
}

// Entries lists the items of its resources, such as "pods/*", or of its kinds.
func (r Rule) Entries() []*source.Node { return r.Get(r.entriesKey()).Items() }

// Names has the text of its Entries, or "*" where having none means all.
func (r Rule) Names() []string { return r.list(r.entriesKey()) }

func (r Rule) entriesKey() string {
	if r.ByKind() {
		return kindsKey
	}
	return "resources"
}

// Resources lists what one of its entries selects, exempt or not.
func (r Rule) Resources(catalog *schema.Catalog, entry string) []*schema.Resource {
	return slices.DeleteFunc(r.InAnyScope(catalog, entry), func(resource *schema.Resource) bool { return !r.InScope(resource) })
}

// InAnyScope is Resources, whatever its scope says.
func (r Rule) InAnyScope(catalog *schema.Catalog, entry string) []*schema.Resource {
	if r.ByKind() {
		return resourcesOfKind(catalog, r.Groups(), entry)
	}
	return catalog.Match(r.Groups(), r.Versions(), []string{entry})
}

// HasOperation reports whether it selects an operation.
func (r Rule) HasOperation(operation string) bool {
	return includes(r.list("operations"), operation)
}

// HasKind reports whether a rule by kind selects one.
func (r Rule) HasKind(kind schema.GVK) bool {
	return includes(r.Groups(), kind.Group) && includes(r.Names(), kind.Kind)
}

// InScope reports whether its scope lets it select a resource.
func (r Rule) InScope(resource *schema.Resource) bool {
	scope := r.Get("scope").Str()
	if r.ByKind() {
		scope = r.Parent.Parent.Get("scope").Str()
	}
	return (scope != "Namespaced" || resource.Namespaced) && (scope != "Cluster" || !resource.Namespaced)
}

// Matches reports whether it selects an operation on a resource, in any version.
func (r Rule) Matches(resource *schema.Resource, operation string) bool {
	if r.ByKind() {
		return r.HasKind(resource.Kind) && r.InScope(resource)
	}
	return r.HasOperation(operation) && includes(r.Groups(), resource.Group) && r.InScope(resource) &&
		slices.ContainsFunc(r.Get("resources").Strings(), resource.Matches)
}

func includes(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

// mayMatchUnknown reports whether an entry of a rule is about resources that the catalog lacks.
// One that names no resource in a built-in group is a mistake, and matches nothing.
func (r Rule) mayMatchUnknown(catalog *schema.Catalog, group, entry string, matchesKnown bool) bool {
	switch {
	case source.IsPlaceholder(group + " " + entry):
		return true
	case group == "*":
		return !matchesKnown || strings.HasPrefix(entry, "*")
	case matchesKnown:
		return false
	}
	return len(schema.Builtin.Resources(group)) == 0 && (len(catalog.Resources(group)) == 0 || len(r.Groups()) == 1)
}

// IsExempt reports whether the server keeps a resource from policies, so that none can lock a cluster's administrators out.
func IsExempt(r *schema.Resource) bool { return Exempts(r.GroupKind(), r.GVR().GroupResource()) }

// Exempts is IsExempt for a resource that may be in no catalog.
func Exempts(kind kinds.Kind, resource kubeschema.GroupResource) bool {
	return kind.IsNative() || slices.Contains(exclusion.Excluded(), resource)
}
