package search

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

const ephemeral = "ephemeralcontainers"

// wildcardSamples is how many resources stand for a rule with a wildcard.
const wildcardSamples = 2

// Resources lists those for which a generator would make requests to a policy. The binding may be nil.
func Resources(catalog *schema.Catalog, p *model.Policy, binding *model.Binding) (resources []*schema.Resource) {
	for _, s := range policySeeds(catalog, newSubject(p.Doc, p, binding).compiled()) {
		resources = append(resources, s.Resource)
	}
	return resources
}

// policySeeds has one for each resource and operation that a policy's rules match. The first operation on a resource is
// typical, and so is an update if the policy compares with the old object.
func policySeeds(catalog *schema.Catalog, subject *Subject) (seeds []*seed) {
	var narrower []model.Rule
	if subject.binding != nil {
		narrower = subject.binding.Match().Rules()
	}
	var named []string
	readsOld := false
	for _, e := range subject.Expressions {
		readsOld = readsOld || e.Root.Mention(oldRoot) != nil
		for n := range e.Root.All() {
			if text, ok := n.StringValue(); ok {
				named = append(named, text)
			} else if n.Name == "ephemeralContainers" && subject.policy.BindingsAreParams() {
				named = append(named, ephemeral)
			}
		}
	}
	for _, wider := range subject.policy.Match().Rules() {
		// A policy for any resource leaves the choice to its binding.
		rules := []model.Rule{wider}
		if len(narrower) > 0 && slices.Contains(wider.Get("resources").Strings(), "*") {
			rules = narrower
		}
		for _, rule := range rules {
			resources, guessed := matchedResources(catalog, subject.policy, rule, named)
			for _, r := range resources {
				for _, operation := range model.Operations {
					isSame := func(s *seed) bool { return s.GVR() == r.GVR() && s.Subresource == r.Subresource }
					isKnown := slices.ContainsFunc(seeds, func(s *seed) bool { return isSame(s) && s.operation == operation })
					if !isKnown && slices.Contains(r.Operations, operation) &&
						rule.HasOperation(operation) && wider.HasOperation(operation) {
						seeds = append(seeds, &seed{
							Resource: r, operation: operation, name: rule.At("resourceNames", 0).Str(), guessed: guessed,
							typical: !slices.ContainsFunc(seeds, isSame) || readsOld && operation == "UPDATE",
						})
					}
				}
			}
		}
	}
	// Plain requests make the plainest examples.
	slices.SortStableFunc(seeds, func(a, b *seed) int { return a.rank() - b.rank() })
	return seeds
}

func (s *seed) rank() int {
	switch {
	case !s.typical:
		return 2
	case s.Subresource != "":
		return 1
	}
	return 0
}

// matchedResources lets a wildcard stand for a few resources, and for those that the policy names.
func matchedResources(catalog *schema.Catalog, p *model.Policy, rule model.Rule, named []string,
) (matched []*schema.Resource, guessed bool) {
	groups, versions, entries := rule.Groups(), rule.Versions(), rule.Names()
	if p.BindingsAreParams() && !rule.ByKind() {
		entries = entries[:1] // The subresources that follow the wildcard are the webhook's choice, and not the author's.
	}
	for _, entry := range entries {
		candidates := slices.DeleteFunc(rule.Resources(catalog, entry), func(r *schema.Resource) bool {
			return len(r.Operations) == 0 || !p.Sees(r)
		})
		slices.SortStableFunc(candidates, func(a, b *schema.Resource) int {
			return cmp.Or(familiarity(b)-familiarity(a), strings.Compare(a.Group, b.Group), strings.Compare(a.Path(), b.Path()),
				version.CompareKubeAwareVersionStrings(b.Version, a.Version))
		})
		candidates = slices.CompactFunc(candidates, func(a, b *schema.Resource) bool { return a.Group == b.Group && a.Path() == b.Path() })
		if strings.Contains(entry, "*") {
			samples := slices.Clone(candidates[:min(len(candidates), wildcardSamples)])
			candidates = slices.DeleteFunc(candidates, func(r *schema.Resource) bool {
				return !slices.Contains(samples, r) && (r.Subresource != "" && !slices.Contains(named, r.Subresource) ||
					!slices.Contains(named, r.Kind.Kind) && !slices.Contains(named, r.Name))
			})
		}
		matched = append(matched, candidates...)
		// A rule by kind also gets the Pod that is sent to a subresource.
		for _, r := range candidates {
			if sub := catalog.Subresource(r, ephemeral); sub != nil && rule.ByKind() && slices.Contains(named, ephemeral) {
				matched = append(matched, sub)
			}
		}
	}
	if matched != nil || len(groups) == 0 || len(versions) == 0 || len(catalog.Resources(groups[0])) > 0 {
		return matched, false
	}
	for _, entry := range entries {
		switch version := strings.Replace(versions[0], "*", "v1", 1); {
		case entry == "" || strings.Contains(entry, "/"):
		case rule.ByKind() && entry != "*":
			matched = append(matched, GuessKind(schema.GVK{Group: groups[0], Version: version, Kind: entry}))
		default:
			matched = append(matched, GuessResource(groups[0], version, entry))
		}
	}
	return matched, true
}

func familiarity(r *schema.Resource) int {
	return slices.Index([]string{"namespaces", "configmaps", "deployments", "pods"}, r.Path())
}

// GuessKind makes up a resource for a kind that has no CRD in the workspace.
func GuessKind(kind schema.GVK) *schema.Resource {
	guess := GuessResource(kind.Group, kind.Version, strings.ToLower(kind.Kind)+"s")
	guess.Kind = kind
	return guess
}

// GuessResource makes up a kind for a resource that has no CRD in the workspace. The name may be a wildcard.
func GuessResource(group, version, plural string) *schema.Resource {
	plural = cmp.Or(strings.Replace(plural, "*", "", 1), "examples")
	singular := strings.TrimSuffix(plural, "s")
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		singular = stem + "y"
	} else if stem, ok := strings.CutSuffix(plural, "sses"); ok {
		singular = stem + "ss"
	}
	singular = cmp.Or(singular, plural)
	return &schema.Resource{
		Group: group, Version: version, Name: plural, Namespaced: true, Operations: []string{"CREATE", "UPDATE", "DELETE"},
		Kind: schema.GVK{Group: group, Version: version, Kind: strings.ToUpper(singular[:1]) + singular[1:]},
	}
}
