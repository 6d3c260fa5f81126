package flow

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A walker evaluates a unit's expressions for one subject, or for a version of a CRD.
type walker struct {
	*unit
	*conds
	subject      *policy.Subject // nil for a CRD
	reachability reachability

	terms  int
	visits int
	groups map[groupKey]int
	calls  map[string]*term
	// fixed has the places whose values the subject decides, by path. One that cannot exist has nil.
	fixed map[string]value

	roots     map[string]value
	variables map[string]outcome
	// presets are the fields of `variables` that the host defines.
	presets map[string]value
	locals  []local
	// object is the root that mutations change, and written says when an earlier one has set a place.
	object  *term
	written map[*term]cond
	// emptied are the lists and maps that the mutation being walked sets to empty, and dropped says when an earlier one left them so.
	emptied []placeWhen
	dropped map[*term]cond
	// settled says when an earlier operation has replaced a place, tested it, or taken something out of it.
	settled map[*term]cond
	// stored holds when the request is about an object that exists.
	stored cond
	// itemFacts are those of the match conditions, the variables and the expression being walked.
	itemFacts []itemFacts
	// compared are the strings that the subject's kind or resource was compared with.
	compared []string

	// tracesText is set where a JSON patch may be among the expressions, whose paths are put together from pieces.
	tracesText bool
	// absentIsEmpty makes a field that is absent read as its type's empty value.
	absentIsEmpty bool
	// untypedIs, if it is set, does so for any place, and is the type of those that have none.
	untypedIs *schema.Type

	expr  *Expression
	reach cond // holds when the node being walked is evaluated
	// walkUnreachable is set while code is walked although it is not reached and has been described.
	walkUnreachable bool
	failures        []failure
	typeChecks      []typeCheck
}

// An outcome is the value of a whole expression, and the ways in which it fails.
type outcome struct {
	value    value
	failures []failure
}

type local struct {
	name string
	outcome
}

func (u *unit) newWalker(subject *policy.Subject, reachability reachability) *walker {
	w := &walker{
		unit: u, conds: &conds{Builder: bdd.New(u.budget.allowance)}, subject: subject, reachability: reachability,
		groups: map[groupKey]int{}, calls: map[string]*term{}, fixed: map[string]value{},
		roots: map[string]value{}, variables: map[string]outcome{}, written: map[*term]cond{},
		dropped: map[*term]cond{}, settled: map[*term]cond{},
	}
	w.tracesText = slices.ContainsFunc(u.expressions, func(e *Expression) bool { return e.Is(policy.JSONPatch) })
	w.refill()
	return w
}

// run walks a whole expression, which is evaluated when reach holds.
func (w *walker) run(e *Expression, reach cond) outcome {
	if e.Root == nil {
		return outcome{value: unknown()}
	}
	w.expr, w.reach, w.failures = e, reach, nil
	w.refill()
	if !e.Is(policy.MatchCondition, policy.Variable) {
		defer func(shared int) { w.itemFacts = w.itemFacts[:shared] }(len(w.itemFacts))
	}
	result := w.walk(e.Root)
	if e.IsMutation() {
		w.mutate(result)
	}
	// The server checks the types in a CRD's rules against the same schema.
	for _, t := range w.typeChecks {
		if !e.OnSchema() {
			w.record(t, w.subject)
		}
	}
	w.typeChecks = w.typeChecks[:0]
	return outcome{result, w.mergeFailures(w.failures)}
}

// mergeFailures keeps variables that read variables from multiplying their failures.
func (w *walker) mergeFailures(failures []failure) []failure {
	var merged []failure
	index := map[*cause]int{}
	for _, f := range failures {
		if i, ok := index[f.cause]; ok {
			merged[i] = w.either(merged[i], f)
		} else if f.when != never {
			index[f.cause] = len(merged)
			merged = append(merged, f)
		}
	}
	return merged
}

func (w *walker) walk(n *policy.Node) value {
	w.visits++
	if info := w.expr.infos[n]; info != nil && w.reach == never && info.reachability > unreachable && !w.walkUnreachable {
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
	v = w.normalize(v)
	w.describe(n, v)
	varies := len(v) > 1 || len(v) == 1 && v[0].constant == nil
	if varies && w.reachability == reachable && (n.Parent == nil || n.IsLogical() || n.Parent.IsLogical()) {
		w.expr.varying[n] = true
	}
	if w.hasTypeError[w.at(n)] && (n.Kind != policy.Call || !w.isMisspeltHas(n)) {
		return w.mistaken(n)
	}
	return v
}

// branch walks a node that is evaluated only when reached holds, and whose failure counts only when counts does.
// The two differ behind a guard that is unknown.
func (w *walker) branch(n *policy.Node, reached, counts cond) value {
	outer, mark := w.reach, len(w.failures)
	w.reach = w.narrowReach(outer, reached)
	v := w.walk(n)
	w.reach = outer
	w.narrow(mark, len(w.failures), counts)
	return v
}

// narrow adds a condition to a run of the failures.
func (w *walker) narrow(from, to int, when cond) {
	for i := from; i < to; i++ {
		w.failures[i] = w.restrict(w.failures[i], when)
	}
}

func (w *walker) at(n *policy.Node) nodeRef { return nodeRef{w.expr, n} }

// mayFail notes that a node fails when a condition holds.
func (w *walker) mayFail(when cond, c cause) {
	if when != never {
		w.failures = append(w.failures, failure{cause: &c, when: when, bound: when, lostIn: w.expr})
	}
}

func (w *walker) reachabilityWhen(when cond) reachability {
	if !w.Overlap(w.reach, when) {
		return unreachable
	}
	return w.reachability
}

// acceptTypes notes that a node's types are right when a condition holds.
func (w *walker) acceptTypes(key checkKey, when cond) {
	w.typeChecks = append(w.typeChecks, typeCheck{key, w.reachabilityWhen(when), nil})
}

// rejectTypes notes that a node's types are wrong when a condition holds.
func (w *walker) rejectTypes(key checkKey, when cond, c cause) {
	c.nodeRef = key.nodeRef
	w.typeChecks = append(w.typeChecks, typeCheck{key, w.reachabilityWhen(when), &c})
}

// failOnTypes is rejectTypes for a node that then fails at run time. If an operand is a null of the request, that is blamed.
func (w *walker) failOnTypes(key checkKey, when cond, c cause, operands ...variant) {
	for _, operand := range operands {
		if operand.isNull() && operand.term != nil {
			w.mayFail(when, cause{nodeRef: key.nodeRef, problem: Null, term: operand.term})
			return
		}
		c.got = append(c.got, operand.Type)
	}
	c.nodeRef = key.nodeRef
	w.rejectTypes(key, when, c)
	if w.subject != nil {
		w.mayFail(when, c)
	}
}

// ownCheck asks whether a node takes its operands, and operandCheck whether its parent takes it.
func (w *walker) ownCheck(n *policy.Node) checkKey     { return checkKey{w.at(n), false} }
func (w *walker) operandCheck(n *policy.Node) checkKey { return checkKey{w.at(n), true} }

// infoFor gives the Info to which a visit may add, or nil if a more reachable visit has described the node.
func (w *walker) infoFor(n *policy.Node, when cond) *Info {
	reachability, info := w.reachabilityWhen(when), w.expr.infos[n]
	if info == nil || info.reachability < reachability {
		info = &Info{reachability: reachability}
		w.expr.infos[n] = info
	}
	if info.reachability > reachability {
		return nil
	}
	if w.subject != nil {
		info.subjects = appendNew(info.subjects, w.subject)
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
		info.mayBeTrue = info.mayBeTrue || one.constant != types.False
		info.mayBeFalse = info.mayBeFalse || one.constant != types.True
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
		if w.tracesText {
			v.pieces = []piece{{text: text, at: w.at(n)}}
		}
	}
	return value{v}
}

func (w *walker) ident(n *policy.Node) value {
	for _, local := range slices.Backward(w.locals) {
		if local.name == n.Name {
			w.failures = append(w.failures, local.failures...)
			return local.value
		}
	}
	if w.expr.Declares(n.Name) {
		if root, ok := w.roots[n.Name]; ok {
			return root
		}
		if typ := w.expr.TypeOf(n.Name); typ != nil {
			return w.opaque(always, typ, w.computed(n.Name))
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
			w.failOnTypes(w.operandCheck(n), one.when, cause{problem: NotBool}, one)
		} else {
			w.acceptTypes(w.operandCheck(n), one.when)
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
			yes, no = w.or(yes, w.and(one.when, holds)), w.or(no, w.andNot(one.when, holds))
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
			w.under(yes, w.branch(n.Args[1], yes, w.andNot(yes, no))),
			w.under(no, w.branch(n.Args[2], no, w.andNot(no, yes))))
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
	outer, firstFailure, firstCheck := w.reach, len(w.failures), len(w.typeChecks)
	leftDecides, leftYields := operand(n.Args[0], isOr)
	midFailure, midCheck := len(w.failures), len(w.typeChecks)
	w.reach = w.narrowReach(outer, w.not(w.andNot(leftDecides, leftYields)))
	guardsLate, walkUnreachable := outer != never && testsKind(n.Args[1]), w.walkUnreachable
	w.walkUnreachable = walkUnreachable || guardsLate
	rightDecides, rightYields := operand(n.Args[1], isOr)
	w.reach, w.walkUnreachable = outer, walkUnreachable

	if firstFailure < midFailure {
		w.narrow(firstFailure, midFailure, w.not(rightDecides))
	}
	if midFailure < len(w.failures) {
		w.narrow(midFailure, len(w.failures), w.not(leftDecides))
	}
	if guardsLate && w.andNot(outer, w.andNot(rightDecides, rightYields)) == never {
		for i := firstCheck; i < midCheck; i++ {
			w.typeChecks[i].reachability = unreachable // The guard comes second, and shuts this kind out.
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
