package flow

import (
	"maps"
	"slices"
)

// A refusal is the condition under which a rule turns a request down.
type refusal struct {
	rule *Expression
	when cond
	// test is the part of when that the rule itself spells.
	test cond
}

// A refusalIndex finds the refusals that are about some facts. It is built only once there is a failure to weigh.
type refusalIndex struct {
	list []refusal
	// atoms has those of each refusal that is indexed so far. byAtom has under nil the refusals that hold of everything.
	atoms  []map[*atom]bool
	byAtom map[*atom][]int
	byRule map[*Expression]int
}

// A refusalSet is the first count refusals of an index.
type refusalSet struct {
	*refusalIndex
	count int
}

func (x *refusalIndex) add(r refusal)              { x.list = append(x.list, r) }
func (x *refusalIndex) first(count int) refusalSet { return refusalSet{x, count} }
func (x *refusalIndex) all() refusalSet            { return x.first(len(x.list)) }

// maxPerAtom keeps the work in line with the number of rules. A fact that more of them mention, such as that
// there are labels, tells nothing about which of them matters.
const maxPerAtom = 32

func (w *walker) buildIndex(x *refusalIndex) {
	if x.byAtom == nil {
		x.byAtom, x.byRule = map[*atom][]int{}, map[*Expression]int{}
	}
	for i := len(x.atoms); i < len(x.list); i++ {
		r, atoms := x.list[i], map[*atom]bool{}
		if w.support(r.test, atoms); r.test == always {
			atoms[nil] = true
		}
		for a := range atoms {
			if len(x.byAtom[a]) < maxPerAtom {
				x.byAtom[a] = append(x.byAtom[a], i)
			}
		}
		if _, known := x.byRule[r.rule]; !known {
			x.byRule[r.rule] = i
		}
		x.atoms = append(x.atoms, atoms)
	}
}

// unrefused narrows the condition of a failure in own by the rules that are about the same facts, and then by those
// about theirs. If nothing is left of it, it also gives a rule to name for that: own itself, if that is enough.
func (w *walker) unrefused(when, applies cond, set refusalSet, own *Expression) (cond, *Expression) {
	// One request that no rule refuses settles it, and is much cheaper to find than all of them.
	left, by, isPart := w.takeRefusals(when, applies, set, own, true)
	if left == never && isPart {
		left, by, _ = w.takeRefusals(when, applies, set, own, false)
	}
	return left, by
}

// takeRefusals does the work of unrefused. If it may, it goes on with one path of a diagram that has grown large, and says so.
func (w *walker) takeRefusals(when, applies cond, set refusalSet, own *Expression, mayNarrow bool) (_ cond, by *Expression, isPart bool) {
	about, used := map[*atom]bool{nil: true}, map[int]bool{}
	w.support(when, about)
	if when = w.and(when, applies); set.count == 0 {
		return when, nil, isPart
	}
	w.buildIndex(set.refusalIndex)
	isEnough := func(i int) bool { return i < set.count && !w.Overlap(when, w.not(set.list[i].when)) }
	if i, ok := set.byRule[own]; ok && isEnough(i) {
		return never, own, isPart
	}
	for range 2 {
		var related []int
		for a := range about {
			for _, i := range set.byAtom[a] {
				if i < set.count && !used[i] {
					used[i], related = true, append(related, i)
				}
			}
		}
		slices.Sort(related)
		// One rule is often enough, and all of them together may have no small diagram.
		if i := slices.IndexFunc(related, isEnough); i >= 0 {
			return never, set.list[related[i]].rule, isPart
		}
		for _, i := range related {
			before := w.Spent()
			if when = w.andNot(when, set.list[i].when); when == never {
				return never, set.list[i].rule, isPart
			}
			if mayNarrow && w.Spent()-before > w.budget.large {
				when, isPart = w.OnePath(when), true
			}
			maps.Copy(about, set.atoms[i])
		}
	}
	return when, nil, isPart
}
