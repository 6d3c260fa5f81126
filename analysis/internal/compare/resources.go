package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// resources lists the main resource of each kind to compare: those that a policy names or a CRD defines. Of the others that
// an edited policy may match, it adds one for each way in which they are matched, and those that its expressions are about.
func (p *Pair) resources() []*schema.Resource {
	byKind := map[schema.GVK]*schema.Resource{}
	add := func(s *side, r *schema.Resource) {
		if main := s.catalog.Subresource(r, ""); main != nil {
			r = main
		} else if r.Subresource != "" {
			r = search.GuessResource(r.Group, r.Version, r.Name)
		}
		if known := byKind[r.Kind]; known == nil || known.Source == nil {
			byKind[r.Kind] = r
		}
	}
	logic, seen := meaning.New(), map[string]bool{"": true}
	for _, s := range []*side{p.next, p.old} {
		for _, r := range s.catalog.Resources("*") {
			if r.Source != nil {
				add(s, r)
			}
		}
		for _, u := range s.units {
			for _, r := range search.Resources(s.catalog, u.Policy, u.binding) {
				if add(s, r); !u.isShared {
					seen[p.matchesOf(logic, r)] = true
				}
			}
		}
	}
	for _, s := range []*side{p.next, p.old} {
		for _, u := range slices.DeleteFunc(slices.Clone(s.units), func(u *unit) bool { return u.isShared }) {
			var matched []*schema.Resource
			for _, r := range s.namedBy(u) {
				key := p.matchesOf(logic, r)
				if !seen[key] {
					add(s, r)
				}
				if seen[key] = true; key != "" && r.Subresource == "" {
					matched = append(matched, r)
				}
			}
			for _, isAbout := range s.topicsOf(u) {
				if i := slices.IndexFunc(matched, isAbout); i >= 0 && !slices.ContainsFunc(slices.Collect(maps.Values(byKind)), isAbout) {
					add(s, matched[i])
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKind), func(a, b *schema.Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind.Kind, b.Kind.Kind), cmp.Compare(a.Version, b.Version))
	})
}

// namedBy lists the resources that the rules and the exclusions of a unit name, in any version and group, and makes up those with no CRD.
func (s *side) namedBy(u *unit) (named []*schema.Resource) {
	everything := []string{"*"}
	for _, match := range u.matches() {
		for _, rule := range slices.Concat(match.Rules(), match.Exclusions()) {
			for _, entry := range rule.Names() {
				if rule.ByKind() {
					named = append(named, rule.Resources(s.catalog, entry)...)
					continue
				}
				groups := everything // An Event is served in two.
				if strings.HasPrefix(entry, "*") {
					groups = rule.Groups()
				}
				named = append(named, s.catalog.Match(groups, everything, []string{entry})...)
				for _, group := range rule.Groups() {
					if len(s.catalog.Resources(group)) == 0 {
						named = append(named, guesses(group, rule.Versions(), entry)...)
					}
				}
			}
		}
	}
	return slices.DeleteFunc(named, func(r *schema.Resource) bool { return !u.Sees(r) })
}

func guesses(group string, versions []string, entry string) (guessed []*schema.Resource) {
	if slices.Contains(versions, "*") {
		versions = []string{"v1", "v2"}
	}
	name, _, _ := strings.Cut(entry, "/")
	for _, version := range versions {
		guessed = append(guessed, guessedFamily(search.GuessResource(group, version, name))...)
	}
	return guessed
}

// guessedFamily lists what a resource with no CRD may come with: the subresources of any custom one, in either scope.
func guessedFamily(main *schema.Resource) (family []*schema.Resource) {
	for _, namespaced := range []bool{true, false} {
		for _, subresource := range []string{"", "status", "scale"} {
			r := *main
			if r.Namespaced, r.Subresource = namespaced, subresource; subresource != "" {
				r.Operations = []string{"UPDATE"}
			}
			if subresource == "scale" {
				r.Kind = schema.GVK{Group: "autoscaling", Version: "v1", Kind: "Scale"}
			}
			family = append(family, &r)
		}
	}
	return family
}

// topicsOf gives, for each API group that a wildcard policy spells and each field that it reads, a test of whether a resource has that.
func (s *side) topicsOf(u *unit) (topics []func(*schema.Resource) bool) {
	if !u.hasWildcard() {
		return nil
	}
	for _, e := range u.expressions() {
		for n := range e.Root.All() {
			if text, isText := n.StringValue(); isText && text != "" {
				topics = append(topics, func(r *schema.Resource) bool { return r.Group == text })
			} else if path := pathInObject(e, n); path != nil {
				topics = append(topics, func(r *schema.Resource) bool { return s.catalog.Type(r.Kind).At(path...) != nil })
			}
		}
	}
	return topics
}

func pathInObject(e policy.Expression, n *policy.Node) (path []any) {
	for ; n.Kind == policy.Select && !n.IsVariable(); n = n.Target {
		path = slices.Insert(path, 0, any(n.Name))
	}
	if !n.IsRoot("object") && !e.StandsFor(n, "object") {
		return nil
	}
	return path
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

// sortsOf lists the operations on a resource and its subresources, the plainest first.
func (s *side) sortsOf(r *schema.Resource) (sorts []search.Sort) {
	resources := s.catalog.Match([]string{r.Group}, []string{r.Version}, []string{r.Name + "/*"})
	if resources == nil && r.Source == nil {
		resources = guessedFamily(r)
	}
	slices.SortStableFunc(resources, func(a, b *schema.Resource) int { return cmp.Compare(a.Subresource, b.Subresource) })
	for _, resource := range resources {
		for _, operation := range resource.Operations {
			sorts = append(sorts, search.Sort{Resource: resource, Operation: operation})
		}
	}
	return sorts
}
