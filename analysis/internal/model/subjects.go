package model

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// SubjectsOfKind is for the engines that match by kind, and not by resource. The group and the version may be "*", and
// the subresource "". It gives one that is unknown if the catalog lacks the kind. They have no operations yet.
func SubjectsOfKind(catalog *schema.Catalog, entry *source.Node, group, version, kind, subresource string) (subjects []policy.Subject) {
	for _, r := range catalog.Resources(group) {
		if r.Kind.Kind != kind || r.Subresource != "" || version != "*" && r.Version != version {
			continue
		}
		if subresource != "" {
			r = catalog.Subresource(r, subresource)
		}
		if r != nil {
			subjects = append(subjects, policy.Subject{Resource: r, Type: catalog.Type(r.Kind), Entry: entry})
		}
	}
	if subjects == nil {
		return []policy.Subject{{Entry: entry, Group: group}}
	}
	return subjects
}

// AddSubjects adds those of some operations that each found subject takes, and the subject itself if it is new.
func AddSubjects(subjects []*policy.Subject, found []policy.Subject, operations []string) []*policy.Subject {
	for _, subject := range found {
		served := Operations[:3]
		if subject.Resource != nil {
			served = subject.Resource.Operations
		}
		for _, operation := range served {
			if !includes(operations, operation) {
				continue
			}
			i := slices.IndexFunc(subjects, func(s *policy.Subject) bool {
				return s.Resource == subject.Resource &&
					(s.Resource != nil || s.Group == subject.Group && s.Entry.Str() == subject.Entry.Str())
			})
			if i < 0 {
				subject.Operations = nil
				i, subjects = len(subjects), append(subjects, &subject)
			}
			if !slices.Contains(subjects[i].Operations, operation) {
				subjects[i].Operations = append(subjects[i].Operations, operation)
			}
		}
	}
	return subjects
}

// SubjectsOf lists what the policy of an expression matches. A patch that has no rules gets those of the policy that it is for.
func SubjectsOf(site *policy.Site, world *lookup.World) []*policy.Subject {
	p := OwnerOf(site)
	if p.Doc.IsFragment() && len(p.Match().Rules()) == 0 {
		p = cmp.Or(PolicyOf(world.CompleteCopy(p.Doc)), p)
	}
	return p.Subjects(world.Catalog)
}

// Subjects lists what its rules match. There is at least one, if only an unknown.
func (p *Policy) Subjects(catalog *schema.Catalog) []*policy.Subject {
	var subjects []*policy.Subject
	add := func(rule Rule, found policy.Subject) {
		seen := slices.DeleteFunc(slices.Clone(Operations), func(operation string) bool { return !p.sees(rule, found.Resource, operation) })
		subjects = AddSubjects(subjects, []policy.Subject{found}, seen)
	}
	for _, rule := range p.Match().Rules() {
		for _, entry := range rule.Entries() {
			for _, group := range rule.Groups() {
				known := catalog.Match([]string{group}, rule.Versions(), []string{entry.Str()})
				for _, r := range known {
					if rule.InScope(r) && p.Sees(r) {
						add(rule, policy.Subject{Resource: r, Type: catalog.Type(r.Kind), Entry: entry})
					}
				}
				if rule.mayMatchUnknown(catalog, group, entry.Str(), len(known) > 0) {
					add(rule, policy.Subject{Entry: entry, Group: group})
				}
			}
		}
	}
	if len(subjects) == 0 {
		return UnknownSubjects()
	}
	return subjects
}

// UnknownSubjects stands for what is matched where nothing tells. Its operation is UPDATE, which has both objects.
func UnknownSubjects() []*policy.Subject {
	return []*policy.Subject{{Operations: []string{"UPDATE"}, Group: "*"}}
}
