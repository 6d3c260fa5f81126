package compare

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/meaning"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// mostBystanders bounds the unedited policies that are read, in case they cover an edited rule or an edit upstream trips them.
const mostBystanders = 64

// comparePolicies lists the suspects among the policies. It comes after compareDefinitions.
func (c *comparison) comparePolicies() {
	schemaDiffers := c.unproved || len(c.directions[0].suspects)+len(c.directions[1].suspects) > 0
	for _, d := range c.directions {
		for _, sort := range d.sorts {
			logic := meaning.New()
			own, other := reading{logic, d.own, sort}, reading{logic, d.other, sort}
			mutatesAlike := d.compareMutations(own, other)
			c.unproved = c.unproved || !mutatesAlike
			suspects := unimplied(logic, other.checksOf(false), own.checksOf(false))
			if len(suspects) > 0 {
				suspects = unimplied(logic, suspects, append(own.checksOf(false), own.checksOf(true)...))
			}
			for _, suspect := range suspects {
				if c.unproved = true; suspect.action != audit {
					d.suspectRule(suspect.unit, suspect.rule, sort).isBystander = false
				}
			}
			if mutatesAlike && !schemaDiffers {
				continue
			}
			// The rules see another object, so one that is the same may still answer otherwise.
			for _, bystander := range append(other.checksOf(false), other.checksOf(true)...) {
				if bystander.rule != nil && bystander.action != audit {
					d.suspectRule(bystander.unit, bystander.rule, sort)
				}
			}
		}
	}
}

// checksOf lists the checks of the edited units, or else of the first of those that both sides have.
func (r reading) checksOf(shared bool) (checks []check) {
	read := 0
	for _, u := range r.units {
		if u.isShared == shared && (!shared || read < mostBystanders) {
			found := r.checks(u)
			checks, read = append(checks, found...), read+min(len(found), 1)
		}
	}
	return checks
}

// unimplied keeps the checks that may act on a request on which none of some others takes the same action.
func unimplied(logic *meaning.Logic, checks, others []check) []check {
	const steps = 200_000
	type key struct {
		action string
		when   bdd.Cond
	}
	equal, union := map[key]bool{}, map[string]bdd.Cond{}
	logic.Refill(steps)
	for _, other := range others {
		equal[key{other.action, other.when}] = other.when != bdd.Undecided
		if either := logic.Or(union[other.action], other.when); either != bdd.Undecided {
			union[other.action] = either
		}
	}
	return slices.DeleteFunc(checks, func(c check) bool {
		return equal[key{c.action, c.when}] || !logic.Overlap(c.when, logic.Not(union[c.action]))
	})
}

// compareMutations suspects those of the other side that the own side lacks, or all if only their order differs.
func (d *direction) compareMutations(own, other reading) (alike bool) {
	spell := func(r reading) (spellings []string, units []*unit) {
		for _, u := range r.units {
			if spelling := r.mutation(u); spelling != "" {
				spellings, units = append(spellings, spelling), append(units, u)
			}
		}
		return spellings, units
	}
	ours, _ := spell(own)
	theirs, units := spell(other)
	if slices.Equal(ours, theirs) {
		return true
	}
	isReordered := slices.Equal(slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(theirs)))
	for i, u := range units {
		if isReordered || !slices.Contains(ours, theirs[i]) {
			for j, e := range u.expressionsFor(policy.ApplyConfiguration, policy.JSONPatch) {
				s := d.suspectRule(u, &e, other.Sort)
				s.isBystander = j > 0 && s.isUnedited()
			}
		}
	}
	return false
}

// suspectRule finds or adds the suspect for a rule, which is nil for what comes before the rules. A new one is a bystander.
func (d *direction) suspectRule(u *unit, rule *policy.Expression, sort search.Sort) *suspect {
	edit, cause := u.Doc.NameNode(), "the match conditions or the params"
	if rule != nil {
		edit, cause = rule.Node, explain.Name(rule.Site)
	}
	i := slices.IndexFunc(d.suspects, func(s *suspect) bool { return s.unit == u && s.edit == edit })
	if i < 0 {
		s := &suspect{
			doc: u.Doc, unit: u, rule: rule, edit: edit, isBystander: true,
			cause: diag.Related{Location: edit.Head(), Message: cause + " of " + u.Doc.Name},
		}
		s.pairWith(d.own.counterpartsOf(u, sort))
		i, d.suspects = len(d.suspects), append(d.suspects, s)
	}
	if s := d.suspects[i]; !slices.Contains(s.sorts, sort) {
		s.sorts = append(s.sorts, sort)
	}
	return d.suspects[i]
}

// counterpartsOf lists the units that one of the other side may have been edited from: its namesakes first.
func (s *side) counterpartsOf(u *unit, sort search.Sort) (namesakes []*unit) {
	var edited []*unit
	for _, own := range s.units {
		switch {
		case own.Mutates() != u.Mutates() || own.Doc.Name == u.Doc.Name && (own.Copy == nil) != (u.Copy == nil):
		case own.Doc.Name == u.Doc.Name && own.binding != nil && u.binding != nil && own.binding.Doc.Name == u.binding.Doc.Name:
			namesakes = slices.Insert(namesakes, 0, own)
		case own.Doc.Name == u.Doc.Name:
			namesakes = append(namesakes, own)
		case !own.isShared && (reading{meaning.New(), s, sort}).matches(own.Match()) != bdd.Never:
			edited = append(edited, own)
		}
	}
	return append(namesakes, edited...)
}
