package kyverno

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func subjectsOf(site *policy.Site, world *lookup.World) []*policy.Subject {
	owner := model.OwnerOf(site)
	switch kind := owner.Doc.GroupKind().Clusterwide(); {
	case kind == kinds.KyvernoException:
		return exceptedSubjects(owner.Doc, world)
	case kind == kinds.KyvernoDeleting:
		return storedSubjects(owner.Match(), world)
	case modeOf(owner.Spec) == jsonMode || hasTargets(owner.Spec):
		// Some of the expressions of a policy with targets are about the request's object, and some about those.
		return model.UnknownSubjects()
	}
	subjects := model.SubjectsOf(site, world)
	// Kyverno gives the trigger of a generation the metadata of its request, which the options of a CONNECT lack.
	if owner.Doc.GroupKind().Clusterwide() == kinds.KyvernoGenerating &&
		slices.ContainsFunc(subjects, func(s *policy.Subject) bool { return slices.Contains(s.Operations, "CONNECT") }) {
		return model.UnknownSubjects()
	}
	return subjects
}

// storedSubjects lists the resources of rules that have no operations, since they pick objects and not requests.
func storedSubjects(match model.Match, world *lookup.World) (subjects []*policy.Subject) {
	for _, rule := range match.Rules() {
		for _, entry := range rule.Entries() {
			resources := rule.Resources(world.Catalog, entry.Str())
			for _, r := range resources {
				subject := &policy.Subject{Resource: r, Type: world.Catalog.Type(r.Kind), Entry: entry, Operations: []string{"UPDATE"}}
				subjects = append(subjects, subject)
			}
			if len(resources) == 0 {
				subjects = append(subjects, &policy.Subject{Entry: entry, Group: "*", Operations: []string{"UPDATE"}})
			}
		}
	}
	if subjects == nil {
		return model.UnknownSubjects()
	}
	return subjects
}

// exceptedSubjects lists what the policies of an exception match, and their copies too: autogen does not rewrite an exception.
func exceptedSubjects(doc *source.Document, world *lookup.World) (subjects []*policy.Subject) {
	for _, reference := range model.PolicyRefsOf(doc) {
		p := model.PolicyOf(reference.Policy(world))
		if p == nil || modeOf(p.Spec) != kubernetesMode {
			return model.UnknownSubjects()
		}
		for _, copied := range append([]*policy.Copy{nil}, copiesOf(p.Doc)...) {
			for _, subject := range p.As(copied).Subjects(world.Catalog) {
				subjects = model.AddSubjects(subjects, []policy.Subject{*subject}, subject.Operations)
			}
		}
	}
	if subjects == nil {
		return model.UnknownSubjects()
	}
	return subjects
}
