package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// resources lists the main resource of each kind to compare: those that a policy names or a CRD defines, and for a wildcard,
// one of each set of resources that the edited policies match alike.
func (p *Pair) resources() []*schema.Resource {
	byKind := map[schema.GVK]*schema.Resource{}
	add := func(s *side, r *schema.Resource) {
		if main := s.catalog.Subresource(r, ""); main != nil {
			r = main
		}
		if known := byKind[r.Kind]; known == nil || known.Source == nil {
			byKind[r.Kind] = r
		}
	}
	logic, seen := meaning.New(), map[string]bool{}
	isNewSort := func(r *schema.Resource) bool {
		key := p.matchesOf(logic, r)
		isNew := key != "" && !seen[key]
		seen[key] = true
		return isNew
	}
	for _, s := range []*side{p.next, p.old} {
		for _, doc := range s.docs {
			if doc.GroupKind().IsCRD() {
				group, plural := doc.Root.At("spec", "group").Str(), doc.Root.At("spec", "names", "plural").Str()
				for _, r := range s.catalog.Match([]string{group}, []string{"*"}, []string{plural}) {
					add(s, r)
				}
			}
		}
		for _, u := range s.units {
			for _, r := range search.Resources(s.catalog, u.Policy, u.binding) {
				if add(s, r); !u.isShared {
					isNewSort(r)
				}
			}
		}
	}
	for _, s := range []*side{p.next, p.old} {
		for _, u := range s.units {
			for _, r := range s.allMatchedBy(u) {
				if isNewSort(r) {
					add(s, r)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKind), func(a, b *schema.Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Version, b.Version))
	})
}

// allMatchedBy lists every resource that the rules of an edited unit name, in any version.
func (s *side) allMatchedBy(u *unit) (matched []*schema.Resource) {
	if u.isShared {
		return nil
	}
	for _, rule := range u.Match().Rules() {
		matched = append(matched, s.catalog.Match(rule.Groups(), rule.Versions(), rule.Get("resources").Strings())...)
	}
	return slices.DeleteFunc(matched, model.IsExempt)
}

// matchesOf spells how the edited units match a resource. It gives "" if none does.
func (p *Pair) matchesOf(logic *meaning.Logic, r *schema.Resource) (key string) {
	for _, s := range []*side{p.old, p.next} {
		for _, u := range s.units {
			for _, operation := range r.Operations {
				if u.isShared {
					break
				}
				if selected := (reading{logic, s, search.Sort{Resource: r, Operation: operation}}).selects(u); selected != bdd.Never {
					key += fmt.Sprintf("%p %s %d ", u, operation, selected)
				}
			}
		}
	}
	return key
}
