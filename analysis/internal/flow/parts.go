package flow

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A division walks a long policy in parts of a few validations each, so that an edit leaves most parts as they were.
// Validations do not guard each other. All that one does for another is to excuse a failure, by refusing the same
// requests, so a part with a failure is walked again beside the validations that are about the same places.
type division struct {
	*unit
	setting *setting
	// shared are the match conditions and the variables. A rule is a validation with its message, or an audit annotation.
	shared []*Expression
	rules  [][]*Expression
}

// A part is some rules, by their indexes. It is walked with the match conditions, and the variables that it reads.
type part struct {
	first, end int
	// beside are validations of other parts, of which only the refusals count.
	beside []int
	// named are kinds that the policy tests for and does not match.
	named []string
}

func (u *unit) divide() *division {
	d := &division{unit: u, setting: u.setting()}
	if d.Earlier == nil {
		d.Earlier = cache.After(nil) // A part that has nothing beside it is walked once.
	}
	for _, e := range u.expressions {
		switch last := len(d.rules) - 1; {
		case e.Is(policy.MatchCondition, policy.Variable):
			d.shared = append(d.shared, e)
		case e.Is(policy.Message) && last >= 0:
			d.rules[last] = append(d.rules[last], e)
		default:
			d.rules = append(d.rules, []*Expression{e})
		}
	}
	return d
}

func (d *division) parts() []part {
	size := d.budget.part
	if d.dialect().StopsAtFirst || slices.ContainsFunc(d.expressions, func(e *Expression) bool { return e.IsMutation() }) {
		size = len(d.rules) // Each depends on all before it.
	}
	parts := []part{{end: min(size, len(d.rules))}}
	for first := size; first < len(d.rules); first += size {
		parts = append(parts, part{first: first, end: min(first+size, len(d.rules))})
	}
	return parts
}

func (d *division) analyze(ctx context.Context) {
	parts := d.parts()
	walkAll := func() []*walk {
		return parallel.Map(ctx, parts, func(p part) *walk { return d.walk(ctx, p, len(parts) > 1) })
	}
	walks := walkAll()
	if len(parts) > 1 {
		var named []string
		for _, w := range walks {
			named = appendNew(named, w.unmatched...)
		}
		if len(named) > 0 { // A variable may be meant for a kind that only another part names.
			for i := range parts {
				parts[i].named = named
			}
			walks = walkAll()
		}
		refusals := d.refusalsIn(walks)
		for i, w := range walks {
			parts[i].beside = refusals.near(w.unexcused, parts[i], model.OwnerOf(d.expressions[0].Site).IgnoresFailure(nil))
		}
		if slices.ContainsFunc(parts, func(p part) bool { return len(p.beside) > 0 }) {
			walks = walkAll()
		}
	}
	if ctx.Err() == nil {
		for _, w := range walks {
			d.adopt(w)
		}
	}
}

// members lists what is walked for a part, in the order of the policy. The first part has every variable.
func (d *division) members(p part) (all []*Expression, isBeside []bool) {
	var rules []*Expression
	beside := map[*Expression]bool{}
	for i, rule := range d.rules {
		if p.first <= i && i < p.end {
			rules = append(rules, rule...)
		} else if slices.Contains(p.beside, i) {
			rules, beside[rule[0]] = append(rules, rule[0]), true
		}
	}
	read := map[string]bool{}
	for _, e := range slices.Backward(slices.Concat(d.shared, rules)) {
		if p.first == 0 || !e.Is(policy.Variable) || read[e.Name] {
			all, isBeside = append(all, e), append(isBeside, beside[e])
			for _, name := range e.VariablesRead() {
				read[name] = true
			}
		}
	}
	slices.Reverse(all)
	slices.Reverse(isBeside)
	return all, isBeside
}

// adopt takes over what a walk has found. A variable fails where it is read, so each part may add to its findings.
func (d *division) adopt(w *walk) {
	for i, e := range w.members {
		if w.isBeside[i] {
			continue
		}
		found := w.resultOf(i)
		if e.infos == nil {
			*e = *found
			continue
		}
		e.Incomplete = cmp.Or(e.Incomplete, found.Incomplete)
		for _, f := range found.Findings {
			e.Findings = d.withFinding(e.Findings, f)
		}
		sortFindings(e.Findings)
	}
}

// withFinding keeps one finding for a node and a problem. As in one walk, what does harm takes the place of what does none.
func (d *division) withFinding(findings []*Finding, f *Finding) []*Finding {
	i := slices.IndexFunc(findings, func(other *Finding) bool { return other.Node == f.Node && other.Problem == f.Problem })
	switch {
	case i < 0:
		return append(findings, f)
	case findings[i].Certain:
	case findings[i].Excuse != NoExcuse && f.Excuse == NoExcuse:
		findings[i] = f
	case findings[i].Excuse != NoExcuse || f.Excuse == NoExcuse:
		known := findings[i]
		if len(known.Subjects) > 0 && slices.Equal(known.Subjects[:1], f.Subjects[:min(len(f.Subjects), 1)]) {
			known.Operations = appendNew(slices.Clone(known.Operations), f.Operations...)
		}
		known.Subjects = appendNew(known.Subjects, f.Subjects...)
	}
	return findings
}

// ruleRefusals has the places that each rule's refusal is about, and the first rules about each place.
type ruleRefusals struct {
	places  [][]signature
	byPlace map[signature][]int
}

func (d *division) refusalsIn(walks []*walk) ruleRefusals {
	about := map[*Expression][]signature{}
	for _, w := range walks {
		for i, e := range w.members {
			about[e] = w.expressions[i].refusesBy
		}
	}
	r := ruleRefusals{byPlace: map[signature][]int{}}
	for i, rule := range d.rules {
		r.places = append(r.places, about[rule[0]])
		for _, place := range about[rule[0]] {
			if len(r.byPlace[place]) < maxPerAtom {
				r.byPlace[place] = append(r.byPlace[place], i)
			}
		}
	}
	return r
}

// near lists the rules outside a part that takeRefusals may ask about, for failures that depend on some places.
func (r ruleRefusals) near(places []signature, p part, laterToo bool) []int {
	found := map[int]bool{}
	for range 2 {
		var next []signature
		for _, place := range places {
			for _, i := range r.byPlace[place] {
				if !found[i] && (i < p.end || laterToo) {
					found[i], next = true, append(next, r.places[i]...)
				}
			}
		}
		places = next
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(found)), func(i int) bool { return p.first <= i && i < p.end })
}
