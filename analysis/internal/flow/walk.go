package flow

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A walker evaluates a unit's expressions for one subject, or for a version of a CRD.
type walker struct {
	*unit
	*logic
	subject *Subject // nil for a CRD
	tier    tier

	terms  int
	visits int
	groups map[groupKey]int
	calls  map[string]*term
	// pinned has the places whose values the subject decides, by path. One that cannot exist has nil.
	pinned map[string]value

	roots     map[string]value
	variables map[string]outcome
	locals    []local
	// object is the root that mutations change, and written says when an earlier one has set a place.
	object  *term
	written map[*term]cond
	// stored holds when the request is about an object that exists.
	stored cond
	// proofs are those of the match conditions, the variables and the expression being walked.
	proofs []proof
	// named are the strings that the subject's kind or resource was compared with.
	named []string

	// absentIsEmpty makes a field that is absent read as its type's empty value.
	absentIsEmpty bool

	expr  *Expression
	reach cond // holds when the node being walked is evaluated
	// thorough is set while code is walked although it is not reached and has been described.
	thorough bool
	hazards  []hazard
	trials   []trial
}

// An outcome is the value of a whole expression, and the ways in which it fails.
type outcome struct {
	value   value
	hazards []hazard
}

type local struct {
	name  string
	value value
}

func (u *unit) newWalker(subject *Subject, tier tier) *walker {
	w := &walker{
		unit: u, logic: newLogic(u.budget.allowance), subject: subject, tier: tier,
		groups: map[groupKey]int{}, calls: map[string]*term{}, pinned: map[string]value{},
		roots: map[string]value{}, variables: map[string]outcome{}, written: map[*term]cond{},
	}
	w.refill()
	return w
}

// run walks a whole expression, which is evaluated when reach holds.
func (w *walker) run(e *Expression, reach cond) outcome {
	if e.Root == nil {
		return outcome{value: unknown()}
	}
	w.expr, w.reach, w.hazards = e, reach, nil
	w.refill()
	if e.Role != policy.MatchCondition && e.Role != policy.Variable {
		defer func(shared int) { w.proofs = w.proofs[:shared] }(len(w.proofs))
	}
	result := w.walk(e.Root)
	if e.Role == policy.ApplyConfiguration || e.Role == policy.JSONPatch {
		w.mutate(result)
	}
	// The server checks the types in a CRD's rules against the same schema.
	for _, t := range w.trials {
		if e.Family != policy.CRD {
			w.enter(t, w.subject)
		}
	}
	w.trials = w.trials[:0]
	return outcome{result, w.mergeHazards(w.hazards)}
}

// mergeHazards keeps variables that read variables from multiplying their hazards.
func (w *walker) mergeHazards(hazards []hazard) []hazard {
	var merged []hazard
	index := map[*flaw]int{}
	for _, h := range hazards {
		if i, ok := index[h.flaw]; ok {
			merged[i] = w.either(merged[i], h)
		} else if h.when != never {
			index[h.flaw] = len(merged)
			merged = append(merged, h)
		}
	}
	return merged
}

func (w *walker) walk(n *policy.Node) value {
	w.visits++
	if info := w.expr.infos[n]; info != nil && w.reach == never && info.tier > dead && !w.thorough {
		return nil
	}
	var v value
	switch n.Kind {
	case policy.Literal:
		v = w.literal(n)
	case policy.Ident:
		v = w.ident(n)
	case policy.Select, policy.Index:
		v = w.read(n)
	case policy.Operator:
		v = w.operator(n)
	case policy.Call:
		v = w.call(n)
	case policy.Macro:
		v = w.macro(n)
	case policy.List, policy.Map, policy.Struct:
		v = w.compose(n)
	}
	v = w.tidy(v)
	w.describe(n, v)
	if w.broken[w.at(n)] {
		return unknown()
	}
	return v
}

// branch walks a node that is evaluated only when reached holds, and whose failure counts only when counts does.
// The two differ behind a guard that is unknown.
func (w *walker) branch(n *policy.Node, reached, counts cond) value {
	outer, mark := w.reach, len(w.hazards)
	w.reach = w.narrowReach(outer, reached)
	v := w.walk(n)
	w.reach = outer
	w.narrow(mark, len(w.hazards), counts)
	return v
}

// narrow adds a condition to a run of the hazards.
func (w *walker) narrow(from, to int, when cond) {
	for i := from; i < to; i++ {
		w.hazards[i] = w.restrict(w.hazards[i], when)
	}
}

func (w *walker) at(n *policy.Node) spot { return spot{w.expr, n} }

// risk notes that a node fails when a condition holds.
func (w *walker) risk(when cond, f flaw) {
	if when != never {
		w.hazards = append(w.hazards, hazard{flaw: &f, when: when, bound: when, lostIn: w.expr})
	}
}

func (w *walker) tierWhen(when cond) tier {
	if !w.overlap(w.reach, when) {
		return dead
	}
	return w.tier
}

// pass notes that a node's types are right when a condition holds.
func (w *walker) pass(q question, when cond) {
	w.trials = append(w.trials, trial{q, w.tierWhen(when), nil})
}

// miss notes that a node's types are wrong when a condition holds.
func (w *walker) miss(q question, when cond, f flaw) {
	f.spot = q.spot
	w.trials = append(w.trials, trial{q, w.tierWhen(when), &f})
}

// fail is miss for a node that then fails. If the cause is a null in the request, that is the flaw.
func (w *walker) fail(q question, when cond, f flaw, operands ...variant) {
	for _, operand := range operands {
		if operand.isNull() && operand.term != nil {
			w.risk(when, flaw{spot: q.spot, problem: Null, term: operand.term})
			return
		}
		f.got = append(f.got, operand.Type)
	}
	f.spot = q.spot
	w.miss(q, when, f)
	if w.subject != nil {
		w.risk(when, f)
	}
}

func (w *walker) works(n *policy.Node) question { return question{w.at(n), false} }
func (w *walker) suits(n *policy.Node) question { return question{w.at(n), true} }

// infoFor gives the Info to which a visit may add, or nil if a visit that counts for more has been.
func (w *walker) infoFor(n *policy.Node, when cond) *Info {
	tier, info := w.tierWhen(when), w.expr.infos[n]
	if info == nil || info.tier < tier {
		info = &Info{tier: tier}
		w.expr.infos[n] = info
	}
	if info.tier > tier {
		return nil
	}
	if w.subject != nil {
		info.Subjects = appendNew(info.Subjects, w.subject)
	}
	return info
}

func (w *walker) describe(n *policy.Node, v value) {
	if len(v) == 0 {
		w.infoFor(n, never)
	}
	for _, one := range v {
		info := w.infoFor(n, one.when)
		// That a value may be null or an empty optional is a matter of presence, not of type.
		if info == nil || len(v) > 1 && (one.isNull() || isOptional(one.CEL) && one.held == nil) {
			continue
		}
		if !slices.ContainsFunc(info.Types, func(t Type) bool { return t.Schema == one.Schema && t.CEL.IsExactType(one.CEL) }) {
			info.Types = append(info.Types, one.Type)
		}
		if one.held != nil {
			one = *one.held
		}
		if text, ok := one.text(); ok {
			info.Constants = appendNew(info.Constants, text)
		}
		if one.term != nil {
			info.Samples = appendNew(info.Samples, one.term.samples...)
			info.Keys = appendNew(info.Keys, sampleKeys(one.term.samples...)...)
		}
		if one.contents != nil {
			if keys, known := spelledKeys(one.contents); known {
				info.Keys = appendNew(info.Keys, keys...)
			}
		}
		if one.Schema != nil {
			info.Keys = appendNew(info.Keys, one.Schema.Keys...)
		}
	}
}

func sampleKeys(samples ...*source.Node) []string {
	var keys []string
	for _, sample := range samples {
		for _, field := range sample.Fields() {
			keys = append(keys, field.Name)
		}
	}
	return keys
}

func (w *walker) literal(n *policy.Node) value {
	v := constant(always, n.Value)
	if text, ok := v.text(); ok {
		if source.IsPlaceholder(text) {
			return value{{when: always, Type: v.Type, unknown: true}}
		}
		if w.expr.Family == policy.Mutating {
			v.pieces = []piece{{text: text, at: w.at(n)}}
		}
	}
	return value{v}
}

func (w *walker) ident(n *policy.Node) value {
	for _, local := range slices.Backward(w.locals) {
		if local.name == n.Name {
			return local.value
		}
	}
	if w.expr.Declares(n.Name) {
		if root, ok := w.roots[n.Name]; ok {
			return root
		}
		if n.Name == "authorizer" {
			return w.opaque(always, library.AuthorizerType, w.computed(n.Name))
		}
	}
	if typ, ok := w.expr.Env.CELTypeProvider().FindIdent(n.Name); ok {
		return value{constant(always, typ)}
	}
	return unknown()
}

// truth tells when a condition is true and when it is false. When neither holds, it has failed.
func (w *walker) truth(n *policy.Node, v value) (yes, no cond) {
	for _, one := range v {
		if one.CEL.Kind() != types.BoolKind && !isDyn(one.CEL) {
			w.fail(w.suits(n), one.when, flaw{problem: NotBool}, one)
		} else {
			w.pass(w.suits(n), one.when)
		}
	}
	return w.outcomes(v)
}

func (w *walker) outcomes(v value) (yes, no cond) {
	for _, one := range v {
		switch {
		case one.unknown:
			yes, no = w.or(yes, one.when), w.or(no, one.when)
		case one.constant == types.True:
			yes = w.or(yes, one.when)
		case one.constant == types.False:
			no = w.or(no, one.when)
		case one.constant == nil && one.term != nil:
			holds := w.is(one.term, types.True)
			yes, no = w.or(yes, w.and(one.when, holds)), w.or(no, w.unless(one.when, holds))
		}
	}
	return yes, no
}

func (w *walker) operator(n *policy.Node) value {
	switch n.Name {
	case operators.LogicalAnd, operators.LogicalOr:
		return w.logical(n)
	case operators.LogicalNot:
		yes, no := w.truth(n.Args[0], w.walk(n.Args[0]))
		return boolean(no, yes)
	case operators.Conditional:
		yes, no := w.truth(n.Args[0], w.walk(n.Args[0]))
		return slices.Concat(
			w.under(yes, w.branch(n.Args[1], yes, w.unless(yes, no))),
			w.under(no, w.branch(n.Args[2], no, w.unless(no, yes))))
	case operators.Equals, operators.NotEquals:
		return w.equality(n)
	case operators.In:
		return w.membership(n)
	}
	return w.call(n)
}

// logical walks && and ||. An operand that decides the result absorbs a failure of the other, on either side.
func (w *walker) logical(n *policy.Node) value {
	operand := func(n *policy.Node, isOr bool) (decides, yields cond) {
		yes, no := w.truth(n, w.walk(n))
		if isOr {
			return yes, no
		}
		return no, yes
	}
	isOr := n.Name == operators.LogicalOr
	outer, firstHazard, firstTrial := w.reach, len(w.hazards), len(w.trials)
	leftDecides, leftYields := operand(n.Args[0], isOr)
	midHazard, midTrial := len(w.hazards), len(w.trials)
	w.reach = w.narrowReach(outer, w.not(w.unless(leftDecides, leftYields)))
	guardsLate, thorough := outer != never && testsKind(n.Args[1]), w.thorough
	w.thorough = thorough || guardsLate
	rightDecides, rightYields := operand(n.Args[1], isOr)
	w.reach, w.thorough = outer, thorough

	if firstHazard < midHazard {
		w.narrow(firstHazard, midHazard, w.not(rightDecides))
	}
	if midHazard < len(w.hazards) {
		w.narrow(midHazard, len(w.hazards), w.not(leftDecides))
	}
	if guardsLate && w.unless(outer, w.unless(rightDecides, rightYields)) == never {
		for i := firstTrial; i < midTrial; i++ {
			w.trials[i].tier = dead // The guard comes second, and shuts this kind out.
		}
	}
	decided, yielded := w.or(leftDecides, rightDecides), w.and(leftYields, rightYields)
	if isOr {
		return boolean(decided, yielded)
	}
	return boolean(yielded, decided)
}

// testsKind reports whether a condition is about nothing but what tells subjects apart.
func testsKind(n *policy.Node) bool {
	found := false
	for node := range n.All() {
		if node.Kind == policy.Select && !slices.Contains(kindFields, node.Name) {
			return false
		}
		found = found || node.Kind == policy.Select
	}
	return found
}

var kindFields = []string{"kind", "apiVersion", "resource", "group", "version", "requestKind", "requestResource"}

// compose walks a list, a map or an object that is written out.
func (w *walker) compose(n *policy.Node) value {
	c, defined := &contents{literal: n}, always
	for i, entry := range n.Args {
		keys := value{constant(always, types.Int(i))}
		switch n.Kind {
		case policy.Struct:
			keys = value{constant(always, types.String(entry.Name))}
		case policy.Map:
			keys = w.walk(entry.Target)
		}
		v := w.walk(entry.Args[0])
		defined = w.and(defined, w.and(w.defined(keys), w.defined(v)))
		there := always
		if entry.Optional {
			v, _ = w.unwrap(v)
			there = w.defined(v)
		}
		for _, key := range keys {
			c.members = append(c.members, member{w.and(there, key.when), key, v, w.at(entry)})
		}
	}
	v := w.collection(defined, c, n.Kind != policy.List)
	if n.Kind == policy.Struct {
		v.Type = Type{CEL: types.NewObjectType(n.Name), Schema: w.typeNamed(n), name: n.Name}
	}
	return value{v}
}
