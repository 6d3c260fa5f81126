package model

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// MatchesCreate reports whether the policy's resource rules select the creation of a resource.
func (p *Policy) MatchesCreate(resource *schema.Resource) bool {
	return p.Sees(resource) && slices.ContainsFunc(p.Match().Rules(), func(rule Rule) bool {
		return rule.Matches(resource, "CREATE") && p.sees(rule, resource, "CREATE")
	})
}

// byMatchedGroup leaves out templates, which cannot be run.
var byMatchedGroup = &workspace.Index{Keys: func(doc *source.Document, _ workspace.Searcher) (groups []string) {
	for _, rule := range PolicyOf(doc).Match().Rules() {
		if !doc.Partial {
			groups = append(groups, rule.Groups()...)
		}
	}
	return groups
}}

// Matching finds the policies for which MatchesCreate holds: the nearest of each name. The resource may be nil.
func Matching(world *lookup.World, resource *schema.Resource) (policies []*Policy) {
	if resource == nil {
		return nil
	}
	for _, kind := range []kinds.Kind{kinds.MutatingPolicy, kinds.ValidatingPolicy} {
		named := map[string]bool{}
		for _, group := range []string{resource.Group, "*"} {
			q := workspace.Query{Kind: kind, By: byMatchedGroup, Key: group, Keep: workspace.NearestOfEachName}
			for _, doc := range world.Search(world.From, q) {
				if policy := PolicyOf(doc); !named[doc.Name] && policy.MatchesCreate(resource) {
					policies, named[doc.Name] = append(policies, policy), true
				}
			}
		}
	}
	return policies
}
