package gatekeeper

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// subjectsOf takes the kinds from the template's constraints. With none, all that is known of an object is its metadata.
func subjectsOf(site *policy.Site, world *lookup.World) (subjects []*policy.Subject) {
	template := model.OwnerOf(site)
	sent := template.Match().Rules()[0]
	operations, anything := sent.Get("operations").Strings(), policy.Subject{Entry: sent.Entries()[0], Group: "*"}
	for _, constraint := range template.Bindings(world) {
		for _, rule := range template.Rules(constraint) {
			for i, name := range rule.Names() {
				if !rule.ByKind() && i > 0 {
					break // The subresources are the webhook's choice, and not the author's.
				}
				unknown := anything
				if name != "*" {
					unknown.Entry = rule.Entries()[i]
				}
				subjects = model.AddSubjects(subjects, subjectsFor(rule, name, unknown, world), operations)
			}
		}
	}
	if subjects == nil {
		anything.Operations = operations
		return []*policy.Subject{&anything}
	}
	return subjects
}

// subjectsFor gives those of one kind in a rule, which are like the unknown one.
func subjectsFor(rule model.Rule, kind string, unknown policy.Subject, world *lookup.World) (found []policy.Subject) {
	for _, r := range rule.Resources(world.Catalog, kind) {
		if !r.GroupKind().IsWebhooks() {
			found = append(found, policy.Subject{Resource: r, Type: world.Catalog.Type(r.Kind), Entry: unknown.Entry})
		}
	}
	if found == nil || kind == "*" && slices.Contains(rule.Groups(), "*") {
		return append(found, unknown)
	}
	return found
}
