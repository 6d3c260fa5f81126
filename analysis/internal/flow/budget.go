package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"
)

// A budget bounds the work on one expression, for one subject. Past it the walk goes on with less detail: every
// node still gets its types, and a failure that can be neither shown nor ruled out makes the expression Incomplete.
type budget struct {
	// steps are those of operations on conditions. Once they are used up, each operation still has an allowance.
	steps, allowance int
	// visits counts nodes. Until they are used up, a loop is walked once for each member of its range.
	visits int
	// large is the number of steps beyond which one operation is taken to give a large diagram.
	large int
	// part is the number of validations that are walked together.
	part int
}

var defaultBudget = budget{steps: 250_000, allowance: 64, visits: 50_000, large: 500, part: 4}

// refill starts on a new budget.
func (w *walker) refill() {
	w.Refill(w.budget.steps)
	w.visits = 0
}

func (w *walker) outOfVisits() bool { return w.visits > w.budget.visits }

// narrowReach is `and` for the condition under which code runs. That may be too wide and must stay of use,
// so if it is too large to build, the innermost guard that is known stands for it.
func (w *walker) narrowReach(outer, guard cond) cond {
	switch both := w.and(outer, guard); {
	case both != undecided:
		return both
	case guard != undecided:
		return guard
	}
	return outer
}

// restrict narrows a failure to a condition. One that is undecided can still be ruled out, by a guard that excludes its bound.
func (w *walker) restrict(f failure, when cond) failure {
	if f.when != undecided {
		f.bound, f.lostIn = f.when, w.expr
	}
	if f.when = w.and(f.when, when); f.when == undecided {
		if !w.Overlap(f.bound, when) {
			f.when = never
		} else if both := w.and(f.bound, when); both != undecided {
			f.bound = both
		}
	}
	return f
}

// either is the failure of a cause that is reached in two ways.
func (w *walker) either(a, b failure) failure {
	a, b = w.restrict(a, always), w.restrict(b, always)
	if a.when != undecided {
		a.lostIn = b.lostIn
	}
	a.when, a.bound = w.or(a.when, b.when), w.or(a.bound, b.bound)
	return a
}

// summarize keeps one variant of each type. A scalar becomes an unknown one. What has parts becomes undecided
// as well, since the guards that were met on the way say nothing of the parts of a new value.
func (w *walker) summarize(v value, depth int) value {
	var groups []value
	for _, one := range v {
		i := slices.IndexFunc(groups, func(group value) bool { return sameType(group[0], one) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		if len(groups) > maxVariants || depth > maxDepth {
			return w.opaque(undecided, types.DynType, w.newTerm(len(w.groups)))
		}
		groups[i] = append(groups[i], one)
	}
	var summary value
	for _, group := range groups {
		summary = append(summary, w.summarizeType(group, depth)...)
	}
	return summary
}

func sameType(a, b variant) bool {
	return a.Schema == b.Schema && a.unknown == b.unknown && a.CEL.Kind() == b.CEL.Kind() && a.CEL.TypeName() == b.CEL.TypeName() &&
		(a.held == nil) == (b.held == nil) && (a.contents == nil) == (b.contents == nil)
}

func (w *walker) summarizeType(group value, depth int) value {
	first := group[0]
	first.when = w.defined(group)
	switch {
	case first.unknown || first.isNull() || isOptional(first.CEL) && first.held == nil:
		return value{first}
	case first.held != nil:
		held, _ := w.unwrap(group)
		return w.wrap(w.summarize(held, depth+1), false)
	case first.contents != nil:
		return value{w.collection(first.when, w.summarizeMembers(group, depth+1), first.CEL.Kind() != types.ListKind)}
	case len(group) == 1:
		return group
	}
	summary := variant{when: first.when, Type: commonType(group), term: w.newTerm(len(w.groups))}
	if summary.term.schema = first.Schema; hasParts(first) {
		summary.when = undecided
	}
	return value{summary}
}

func hasParts(v variant) bool {
	return isCollection(v) || v.contents != nil || v.held != nil && hasParts(*v.held)
}

// summarizeMembers gives one member that stands for all those of some lists or maps.
func (w *walker) summarizeMembers(collections value, depth int) *contents {
	var keys, values value
	for _, collection := range collections {
		for _, m := range w.contentsOf(collection).members {
			keys, values = append(keys, m.key), append(values, w.under(undecided, m.value)...)
		}
	}
	if len(keys) == 0 {
		return &contents{}
	}
	key := variant{when: always, Type: commonType(keys), term: w.newTerm(len(w.groups))}
	return &contents{members: []member{{when: undecided, key: key, value: w.summarize(values, depth)}}, more: undecided}
}

// summarizeRanges leaves a loop one range of one member, so that its body is walked once.
func (w *walker) summarizeRanges(ranges value) value {
	iterable := func(v variant) bool { return !v.unknown && (isCollection(v) || isDyn(v.CEL)) }
	merged := slices.DeleteFunc(slices.Clone(ranges), func(v variant) bool { return !iterable(v) })
	if len(merged) == 0 {
		return ranges
	}
	one := w.collection(w.defined(merged), w.summarizeMembers(merged, 0), merged[0].CEL.Kind() == types.MapKind)
	return append(slices.DeleteFunc(slices.Clone(ranges), iterable), one)
}
