package flow

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A lookupResult is the result of looking for a field, a key or an item.
type lookupResult struct {
	found   value
	missing cond
}

// read walks a.b, a.?b, a[b] and a[?b].
func (w *walker) read(n *policy.Node) value {
	if v, ok := w.readDeclared(n); ok {
		return v
	}
	var result value
	w.eachOperand(n, func(from, key variant) {
		optional := n.Optional || isOptional(from.CEL)
		l := w.lookUp(n, from, key, !optional)
		if !optional {
			result = append(result, l.found...)
			if w.untypedIs != nil {
				result = append(result, w.emptyRead(n, l.missing, from, key))
			} else if w.absentIsEmpty && from.Schema != nil && from.Schema.Kind != schema.List {
				name, _ := key.text()
				result = append(result, w.emptyValue(l.missing, cmp.Or(from.Schema.Field(name).Type(), from.Schema.Elem())))
			}
			return
		}
		for _, found := range l.found {
			if !found.unknown {
				found = some(found)
			}
			result = append(result, found)
		}
		result = append(result, none(l.missing))
	})
	return result
}

// has walks has(a.b), given a.b.
func (w *walker) has(n *policy.Node) value {
	if _, ok := w.readDeclared(n); ok {
		return unknown()
	}
	var found value
	yes, no := never, never
	w.eachOperand(n, func(from, key variant) {
		l := w.lookUp(n, from, key, false)
		found = append(found, l.found...)
		yes, no = w.or(yes, w.defined(l.found)), w.or(no, l.missing)
	})
	w.describe(n, w.normalize(found))
	if w.hasTypeError[w.at(n)] && w.meantPlaces[w.at(n)] == nil {
		return unknown()
	}
	return boolean(yes, no)
}

// readDeclared walks the names that look like fields and are not.
func (w *walker) readDeclared(n *policy.Node) (value, bool) {
	if n.Kind != policy.Select || n.Target.Kind != policy.Ident || !w.expr.Declares(n.Target.Name) || n.Target.Declaration() != nil {
		return nil, false
	}
	switch {
	case n.Target.Name == "authorizer" && n.Name == "requestResource":
		w.walk(n.Target)
		return w.opaque(always, library.ResourceCheckType, w.computed(n.Name)), true
	case n.Target.Name == "request" && w.dialect().EmptyObjects && (n.Name == "object" || n.Name == "oldObject"):
		w.walk(n.Target)
		return w.requestObject(n), true
	case n.Target.Name != "variables":
		return nil, false
	case w.presets[n.Name] != nil && !n.Optional:
		return w.presets[n.Name], true
	}
	variable, ok := w.variables[n.Name]
	if !ok || n.Optional {
		return unknown(), true
	}
	w.failures = append(w.failures, variable.failures...)
	return variable.value, true
}

// requestObject walks request.object or request.oldObject, which is null where the variable of that name is an empty map.
func (w *walker) requestObject(n *policy.Node) value {
	if n.Optional {
		return unknown()
	}
	v := slices.Clone(w.roots[n.Name])
	for i := range v {
		v[i].isEmptyMap = false
	}
	return v
}

// eachOperand walks the operands of a Select or an Index, and visits each pair of them.
func (w *walker) eachOperand(n *policy.Node, visit func(from, key variant)) {
	targets, keys := w.walk(n.Target), value{constant(always, types.String(n.Name))}
	if n.Kind == policy.Index {
		keys = w.walk(n.Args[0])
	} else if source.IsPlaceholder(n.Name) {
		keys = unknown()
	}
	for _, from := range targets {
		for _, key := range keys {
			pair := from
			if pair.when = w.and(from.when, key.when); pair.when != never {
				visit(pair, key)
			}
		}
	}
}

// lookUp looks for a key. If it is needed, a miss is a failure.
func (w *walker) lookUp(n *policy.Node, from, key variant, needed bool) lookupResult {
	if isOptional(from.CEL) && !from.unknown {
		if from.held == nil {
			return lookupResult{missing: from.when}
		}
		from = from.content()
	}
	name, _ := key.text()
	kind := from.CEL.Kind()
	switch {
	case from.unknown:
		w.acceptTypes(w.ownCheck(n), from.when)
		return lookupResult{w.under(from.when, unknown()), from.when}
	case from.isNull() && !needed:
		return lookupResult{missing: from.when}
	case isDyn(from.CEL) || kind == types.StructKind,
		kind == types.MapKind && canEqual(from.CEL.Parameters()[0], key.CEL),
		kind == types.ListKind && canEqual(types.IntType, key.CEL):
	case n.Kind == policy.Select:
		w.failOnTypes(w.ownCheck(n), from.when, cause{problem: NoFields, name: name}, from)
		return lookupResult{}
	default:
		w.failOnTypes(w.ownCheck(n), from.when, cause{problem: NoOverload}, from, key)
		return lookupResult{}
	}
	if from.contents != nil {
		l := w.lookUpMember(from, key)
		if keys, spelt := spelledKeys(from.contents); needed && spelt && isSpelt(n) && !slices.Contains(keys, name) {
			w.failOnTypes(w.ownCheck(n), from.when, cause{problem: UnknownField, name: name, choices: keys}, from)
		} else {
			w.acceptTypes(w.ownCheck(n), from.when)
		}
		return l
	}
	return w.lookUpPlace(n, from, key, needed)
}

// isSpelt reports whether a Select or an Index names its key in place.
func isSpelt(n *policy.Node) bool {
	if n.Kind == policy.Select {
		return true
	}
	key, ok := n.Args[0].StringValue()
	return ok && !source.IsPlaceholder(key)
}

// spelledKeys lists the keys of a map that is written out, and reports whether they are all known.
func spelledKeys(c *contents) (keys []string, known bool) {
	known = c.literal != nil && c.literal.Kind == policy.Map && len(c.members) > 0
	for _, m := range c.members {
		key, ok := m.key.text()
		keys, known = append(keys, key), known && ok
	}
	return keys, known
}

func (w *walker) lookUpMember(from, key variant) lookupResult {
	l := lookupResult{missing: from.when}
	for _, m := range from.contents.members {
		hit := w.and(l.missing, m.when)
		if from.contents.literal != nil {
			yes, _ := w.equal(m.key, key)
			hit = w.and(hit, yes)
		} else if len(from.contents.members) > 1 {
			hit = w.and(hit, w.fact(w.newTerm(len(w.groups)), "is this member"))
		}
		l.found = append(l.found, w.under(hit, m.value)...)
		l.missing = w.andNot(l.missing, hit)
	}
	if key.unknown {
		l.missing = from.when
	}
	return l
}

func (w *walker) lookUpPlace(n *policy.Node, from, key variant, needed bool) lookupResult {
	name, named := key.text()
	var field *schema.Field
	if from.Schema != nil && from.Schema.Kind == schema.Object && named {
		if field = from.Schema.Field(name); field == nil && !from.Schema.Open {
			if needed {
				w.failOnTypes(w.ownCheck(n), from.when, cause{problem: UnknownField, name: name, term: from.term}, from)
			} else {
				w.rejectTypes(w.ownCheck(n), from.when, cause{problem: UnknownField, name: name, term: from.term, got: []Type{from.Type}})
			}
			if meant := w.meantField(n, from, name); meant != nil && !needed {
				return lookupResult{w.valueAt(w.and(from.when, meant.present), meant), w.andNot(from.when, meant.present)}
			}
			return lookupResult{missing: from.when}
		}
	}
	w.acceptTypes(w.ownCheck(n), from.when)
	t := w.child(from.term, w.stepFor(key), field)
	w.describeRead(n, from.when, t)
	if key.unknown {
		return lookupResult{w.elementAt(from.when, from, t), from.when}
	}
	present := w.known(t)
	if from.Schema != nil && from.Schema.EveryKey && n.Name != operators.In {
		present = always
	}
	l := lookupResult{w.elementAt(w.and(from.when, present), from, t), w.andNot(from.when, present)}
	if written := w.written[t]; written != never {
		l.found, l.missing = w.elementAt(w.and(from.when, w.or(present, written)), from, t), w.andNot(l.missing, written)
	}
	switch {
	case !needed:
	case t.lacking != nil:
		w.mayFail(l.missing, cause{nodeRef: w.at(n), problem: NotInParam, term: t, name: name, choices: sampleKeys(t.lacking)})
	case field != nil || from.Schema != nil && from.Schema.Kind == schema.Map, w.isSparse(t):
		w.mayFail(l.missing, cause{nodeRef: w.at(n), problem: Absent, term: t, name: name})
	}
	return l
}

// stepFor gives the step to the child of a term that a key names.
func (w *walker) stepFor(key variant) any {
	switch constant := key.constant.(type) {
	case types.String:
		return string(constant)
	case types.Int:
		return int(constant)
	}
	if key.term == nil {
		return w.newTerm(len(w.groups))
	}
	return key.term
}

func (w *walker) describeRead(n *policy.Node, when cond, t *term) {
	if info := w.infoFor(n, when); info != nil {
		info.Optional = info.Optional || t.present != always && (t.parent.schema == nil || !t.parent.schema.EveryKey)
		if t.field != nil {
			info.Fields = appendNew(info.Fields, t.field)
		}
	}
	if t.root != w.object || t.field == nil || w.reachabilityWhen(when) != reachable {
		return
	}
	for _, read := range slices.Backward(w.expr.Reads) {
		if read.Subject != w.subject {
			break
		}
		if read.Path == t.schema.Path {
			return
		}
	}
	w.expr.Reads = append(w.expr.Reads, Read{n, w.subject, t.schema.Path})
}

func fieldNames(typ *schema.Type) []string {
	var names []string
	for _, field := range typ.Fields() {
		names = append(names, field.Name)
	}
	return names
}
