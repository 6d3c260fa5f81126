package flow

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func (w *walker) macro(n *policy.Node) value {
	switch n.Name {
	case "has":
		return w.has(n.Args[0])
	case "optMap", "optFlatMap":
		return w.mapOptional(n)
	}
	if n.IsBind() {
		return w.bindName(n)
	}
	var result value
	ranges := w.walk(n.Target)
	if w.outOfVisits() {
		ranges = w.summarizeRanges(ranges)
	}
	for _, over := range ranges {
		switch {
		case over.unknown:
			w.acceptTypes(w.operandCheck(n.Target), over.when)
			w.walkBodyOnly(n, over.when)
			result = append(result, w.under(over.when, unknown())...)
		case isCollection(over) || isDyn(over.CEL):
			w.acceptTypes(w.operandCheck(n.Target), over.when)
			result = append(result, w.loop(n, over)...)
		case over.isNull() && over.term != nil:
			w.mayFail(over.when, cause{nodeRef: w.at(n), problem: Null, term: over.term})
		default:
			w.failOnTypes(w.operandCheck(n.Target), over.when, cause{problem: NotIterable}, over)
		}
	}
	if w.expr.infos[n.Args[0]] == nil {
		w.walkBodyOnly(n, always)
	}
	return result
}

// walkBodyOnly walks the body of a loop of whose items nothing is known, for the sake of what else it reads.
func (w *walker) walkBodyOnly(n *policy.Node, when cond) {
	depth, variables := len(w.locals), n.LoopVariables()
	for _, variable := range variables {
		w.bind(variable, unknown())
	}
	for _, body := range n.Args[len(variables):] {
		w.branch(body, when, never)
	}
	w.locals = w.locals[:depth]
}

func (w *walker) bind(variable *policy.Node, v value) {
	w.describe(variable, v)
	w.locals = append(w.locals, local{variable.Name, outcome{value: v}})
}

// bindName walks cel.bind. Its value is computed when it is first read, so its failures count where it is.
func (w *walker) bindName(n *policy.Node) value {
	first := len(w.failures)
	w.bind(n.Args[0], w.walk(n.Args[1]))
	w.locals[len(w.locals)-1].failures, w.failures = slices.Clone(w.failures[first:]), w.failures[:first]
	defer func() { w.locals = w.locals[:len(w.locals)-1] }()
	return w.walk(n.Args[2])
}

// An iteration is the body of a loop, walked for one member.
type iteration struct {
	member
	yes, no cond  // of the predicate; always and never if there is none
	result  value // of the transform
}

// loop walks a macro over one list or map.
func (w *walker) loop(n *policy.Node, over variant) value {
	c, firstFailure := w.contentsOf(over), len(w.failures)
	iterations := make([]iteration, len(c.members))
	for i, m := range c.members {
		iterations[i] = w.iteration(n, over, m)
	}
	// The members that were walked stand for the rest: one of those can decide the result if a walked one can.
	others := func(can func(iteration) cond) cond {
		possible := never
		for _, it := range iterations {
			possible = w.or(possible, can(it))
		}
		if possible == never || possible == undecided || c.more == never {
			return w.and(c.more, possible)
		}
		return w.and(c.more, w.or(bdd.Of(possible == always), w.fact(over.term, possible)))
	}
	switch n.Name {
	case "all", "exists":
		if yes, no, ok := w.keyTest(n, over); ok {
			return boolean(yes, no)
		}
		if n.Name == "exists" {
			for i, it := range iterations {
				iterations[i].yes, iterations[i].no = it.no, it.yes
			}
		}
		failed := others(func(it iteration) cond { return it.no })
		passed := w.not(failed)
		for _, it := range iterations {
			passed, failed = w.andNot(passed, w.andNot(it.when, it.yes)), w.or(failed, w.and(it.when, it.no))
		}
		w.narrow(firstFailure, len(w.failures), w.not(failed))
		w.notePassed(over, passed)
		if n.Name == "exists" {
			passed, failed = failed, passed
		}
		return w.under(over.when, boolean(passed, failed))
	}
	kept, defined := w.gather(n, over, iterations)
	kept.more, kept.sources = others(func(it iteration) cond { return it.yes }), c.sources
	if n.Name == "exists_one" || n.Name == "existsOne" {
		_, one := w.counts(kept)
		one = w.or(one, w.and(kept.more, w.fact(w.newTerm(over.term.group), "has exactly one")))
		return boolean(w.and(defined, one), w.andNot(defined, one))
	}
	if n.Name == "transformMapEntry" {
		return w.opaque(defined, types.NewMapType(types.DynType, types.DynType), w.newTerm(over.term.group))
	}
	return value{w.collection(defined, kept, n.Name == "transformMap")}
}

// gather gives the members that a filter or a transform keeps, and when it does not fail.
func (w *walker) gather(n *policy.Node, over variant, iterations []iteration) (kept *contents, defined cond) {
	kept, defined = &contents{}, over.when
	for _, it := range iterations {
		m := it.member
		switch {
		case n.Name == "map" || strings.HasPrefix(n.Name, "transform"):
			m.value, m.at = it.result, nodeRef{}
		case over.CEL.Kind() == types.MapKind:
			m.value = value{m.key}
		}
		defined = w.andNot(defined, w.andNot(it.when, w.or(it.no, w.and(it.yes, w.defined(m.value)))))
		// Behind a filter that is unknown, so is what the items have.
		if both := w.and(it.yes, it.no); both != never && both != undecided {
			m.value = w.asUnknown(m.value)
		}
		m.when = w.and(it.when, it.yes)
		kept.members = append(kept.members, m)
	}
	return kept, defined
}

func (w *walker) iteration(n *policy.Node, over variant, m member) iteration {
	outer, depth, firstFailure := w.reach, len(w.locals), len(w.failures)
	here := w.and(over.when, m.when)
	w.reach = w.narrowReach(outer, here)
	m.key.when = always
	variables := n.LoopVariables()
	switch {
	case len(variables) == 2:
		w.bind(variables[0], w.keyOf(over, m))
		w.bind(variables[1], m.value)
	case over.CEL.Kind() == types.MapKind:
		w.bind(variables[0], value{m.key})
	default:
		w.bind(variables[0], m.value)
	}
	if key := m.key.term; key != nil && key.item != nil {
		key.item.of.loops++
		defer func() { key.item.of.loops-- }()
	}

	it := iteration{member: m, yes: always}
	bodies := n.Args[len(variables):]
	transforms := n.Name == "map" || n.Name == "sortBy" || strings.HasPrefix(n.Name, "transform")
	if !transforms || len(bodies) == 2 {
		it.yes, it.no = w.truth(bodies[0], w.walk(bodies[0]))
	}
	if transforms {
		it.result = w.branch(bodies[len(bodies)-1], it.yes, w.andNot(it.yes, it.no))
	}
	w.reach, w.locals = outer, w.locals[:depth]
	w.narrow(firstFailure, len(w.failures), here)
	return it
}

// keyOf gives the first variable of a loop with two. Filtering and joining lists moves their items.
func (w *walker) keyOf(over variant, m member) value {
	if over.CEL.Kind() == types.ListKind && over.contents != nil && over.contents.literal == nil {
		return w.opaque(always, types.IntType, w.newTerm(over.term.group))
	}
	return value{m.key}
}

// keyTest recognises m.exists(k, k == 'a') and m.all(k, k != 'a'), which test for a key as `in` does.
func (w *walker) keyTest(n *policy.Node, over variant) (yes, no cond, ok bool) {
	body, wanted := n.Args[len(n.Args)-1], operators.Equals
	if n.Name == "all" {
		wanted = operators.NotEquals
	}
	if over.CEL.Kind() != types.MapKind || over.contents != nil || body.Kind != policy.Operator || body.Name != wanted {
		return never, never, false
	}
	i := slices.IndexFunc(body.Args, func(arg *policy.Node) bool { return arg.Declaration() == n.Args[0] })
	if i < 0 {
		return never, never, false
	}
	name, ok := body.Args[1-i].StringValue()
	if !ok || source.IsPlaceholder(name) {
		return never, never, false
	}
	present := w.child(over.term, name, over.Schema.Field(name)).present
	yes, no = w.and(over.when, present), w.andNot(over.when, present)
	if n.Name == "all" {
		return no, yes, true
	}
	return yes, no, true
}

// indexesOf recognises lists.range(size(list)), so that list[i] is the item of any other loop over that list.
func (w *walker) indexesOf(n *policy.Node) (indexes value, ok bool) {
	if n.Name != "lists.range" || len(n.Args) != 1 || n.Args[0].Kind != policy.Call || n.Args[0].Name != "size" {
		return nil, false
	}
	sized := n.Args[0].Target
	if sized == nil && len(n.Args[0].Args) == 1 {
		sized = n.Args[0].Args[0]
	}
	// Only a path is walked again, since that takes no time.
	for step := sized; step == nil || step.Kind != policy.Ident; step = step.Target {
		if step == nil || step.Kind != policy.Select {
			return nil, false
		}
	}
	for _, list := range w.walk(sized) {
		if list.CEL.Kind() != types.ListKind || list.unknown || list.contents != nil {
			return nil, false
		}
		c := w.contentsOf(list)
		c.members[0].value, c.sources = value{c.members[0].key}, nil
		indexes = append(indexes, w.collection(list.when, c, false))
	}
	return indexes, true
}
