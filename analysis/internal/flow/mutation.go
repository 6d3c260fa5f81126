package flow

import (
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// mutate checks the result of a mutation against the subject's schema, and notes what it sets for those after it.
func (w *walker) mutate(result value) {
	wrongResult := slices.ContainsFunc(w.expr.Issues, func(issue policy.Issue) bool { return issue.Stage == policy.Returning })
	if w.object.schema == nil || wrongResult {
		return
	}
	w.visits = 0
	for _, v := range result {
		if w.expr.Is(policy.JSONPatch) {
			w.applyPatches(v)
		} else {
			w.write(v, w.at(w.expr.Root), destination{place: w.object, merged: true, typeName: "Object"})
		}
	}
	w.dropEmptied()
}

type placeWhen struct {
	place *term
	when  cond
}

// noteWrite records that a mutation puts a value in a place.
func (w *walker) noteWrite(place *term, v variant) {
	w.written[place] = w.or(w.written[place], v.when)
	for i, emptied := range w.emptied {
		if emptied.place == place || emptied.place == place.parent {
			w.emptied[i].when = w.andNot(emptied.when, v.when)
		}
	}
	w.noteChange(place)
	isBuiltin := place.field != nil && place.schema.Node == nil && place.schema.Kind != schema.Object
	if isBuiltin && !w.dialect().Webhook && v.contents != nil && len(v.contents.members) == 0 {
		w.emptied = append(w.emptied, placeWhen{place, v.when})
	}
}

// noteChange adds the field that a place is, or is in, to the expression's Writes.
func (w *walker) noteChange(place *term) {
	for place != nil && place.field == nil {
		place = place.parent
	}
	if place != nil && place.schema.Kind != schema.Object {
		w.expr.Writes = appendNew(w.expr.Writes, place.schema)
	}
}

// dropEmptied does what the server does after each mutation: a built-in object goes through its Go type, and loses what is empty.
func (w *walker) dropEmptied() {
	for _, emptied := range w.emptied {
		w.written[emptied.place] = w.andNot(w.written[emptied.place], emptied.when)
		w.dropped[emptied.place] = w.or(w.dropped[emptied.place], emptied.when)
	}
	w.emptied = nil
}

// A destination is where a mutation puts a value.
type destination struct {
	place *term
	// merged is set where an apply configuration is merged with what is there.
	merged bool
	// typeName is what a Struct here must be called, or empty if any name will do.
	typeName string
}

// typeNamed finds the schema that the name of a Struct stands for, and describes its fields.
func (w *walker) typeNamed(n *policy.Node) *schema.Type {
	steps := strings.Split(n.Name, ".")
	if steps[0] != "Object" || w.object == nil {
		return nil
	}
	typ := w.object.schema
	for _, step := range steps[1:] {
		for typ = typ.Field(step).Type(); typ.Elem() != nil; {
			typ = typ.Elem()
		}
	}
	for _, entry := range n.Args {
		if info, field := w.infoFor(entry, always), typ.Field(entry.Name); info != nil && field != nil {
			info.Fields = appendNew(info.Fields, field)
			info.Types = append(info.Types, Type{CEL: celType(field.Type(), 0), Schema: field.Type()})
		}
	}
	return typ
}

// write checks one variant of the value at a node against its destination.
func (w *walker) write(v variant, at nodeRef, to destination) {
	w.visits++
	typ, key := to.place.schema, checkKey{at, true}
	if v.when == never {
		return
	}
	if w.outOfVisits() {
		w.incomplete[at] = w.expr
		return
	}
	w.noteWrite(to.place, v)
	if typ == nil || v.unknown || v.isNull() {
		w.acceptTypes(key, v.when)
		return
	}
	number, isDouble := v.constant.(types.Double)
	if !fits(v.CEL, typ) || isDouble && typ.Kind == schema.Int && float64(number) != math.Trunc(float64(number)) {
		w.failOnTypes(key, v.when, cause{problem: WrongValue, term: to.place}, v, variant{Type: Type{CEL: celType(typ, 0), Schema: typ}})
		return
	}
	w.acceptTypes(key, v.when)
	if text, ok := v.text(); ok && len(typ.Enum) > 0 && text != "" && !slices.Contains(typ.Enum, any(text)) {
		w.mayFail(v.when, cause{nodeRef: at, problem: NotInEnum, term: to.place, name: text, choices: EnumOf(typ)})
	}
	if v.contents == nil {
		if to.merged && v.term != nil && v.term.root == w.object {
			if atomic := w.atomicBelow(v.term, maxDepth/2); atomic != nil {
				w.mayFail(w.and(v.when, w.exists(atomic)), cause{nodeRef: at, problem: CopiesAtomic, term: atomic})
			}
		}
		return
	}
	if literal := v.contents.literal; literal != nil && literal.Kind == policy.Struct {
		if to.typeName == "" {
			to.typeName = literal.Name
		} else if named := w.ownCheck(literal); literal.Name != to.typeName {
			w.rejectTypes(named, v.when, cause{problem: WrongTypeName, name: to.typeName})
		}
	}
	for _, m := range v.contents.members {
		if m.when = w.and(m.when, v.when); m.when != never {
			w.writeMember(m, at, to)
		}
	}
}

func (w *walker) writeMember(m member, at nodeRef, to destination) {
	typ, inner := to.place.schema, to
	name, named := m.key.text()
	if m.at.node != nil {
		at = nodeRef{m.at.expr, m.at.node.Args[0]}
	}
	switch {
	case typ.Kind == schema.List:
		inner.place = w.child(to.place, -1, nil)
		w.checkListKeys(m, to)
	case typ.Kind != schema.Object:
		inner.place, inner.merged = w.child(to.place, w.stepFor(m.key), nil), false
	case !named || m.at.node == nil:
		return
	default:
		field, check := typ.Field(name), checkKey{m.at, false}
		if field == nil && !typ.Open {
			w.failOnTypes(check, m.when, cause{problem: UnknownField, name: name, term: to.place},
				variant{Type: Type{CEL: objectType, Schema: typ}})
			return
		}
		inner.place = w.child(to.place, name, field)
		if field != nil && to.merged && slices.ContainsFunc(m.value, func(v variant) bool { return setsAtomic(v, field.Type()) }) {
			w.failOnTypes(check, m.when, cause{problem: Atomic, term: inner.place},
				variant{Type: Type{CEL: objectType, Schema: field.Type()}})
			return
		}
		w.acceptTypes(check, m.when)
		if to.typeName != "" && m.at.node.Parent.Kind == policy.Struct {
			inner.typeName += "." + name
		}
	}
	for _, v := range w.under(m.when, m.value) {
		w.write(v, at, inner)
	}
}

// EnumOf lists the strings to which a schema confines a value, if it does.
func EnumOf(typ *schema.Type) []string {
	var choices []string
	if typ != nil {
		for _, choice := range typ.Enum {
			if text, ok := choice.(string); ok {
				choices = append(choices, text)
			}
		}
	}
	return choices
}

// setsAtomic reports whether a value for a field is, or lists, something that the server will not merge.
func setsAtomic(v variant, typ *schema.Type) bool {
	if typ.Atomic {
		return !v.isNull()
	}
	return typ.Kind == schema.List && typ.Elem().Atomic && !v.isNull() && (v.contents == nil || len(v.contents.members) > 0)
}

// atomicBelow finds an atomic field in a place, one of its own if it has any.
func (w *walker) atomicBelow(t *term, depth int) *term {
	if t.schema == nil || depth == 0 {
		return nil
	}
	if t.schema.Kind == schema.List {
		return w.atomicBelow(w.child(t, w.keyOfItem(t), nil), depth)
	}
	fields := t.schema.Fields()
	if i := slices.IndexFunc(fields, func(f *schema.Field) bool { return f.Type().Atomic }); i >= 0 {
		return w.child(t, nil, fields[i])
	}
	for _, field := range fields {
		if atomic := w.atomicBelow(w.child(t, nil, field), depth-1); atomic != nil {
			return atomic
		}
	}
	return nil
}

// checkListKeys finds an item that cannot be merged into a list, for want of the field that identifies it.
func (w *walker) checkListKeys(item member, list destination) {
	typ := list.place.schema
	for _, v := range w.under(item.when, item.value) {
		if !list.merged || v.contents == nil || v.contents.literal == nil || v.contents.literal.Kind != policy.Struct {
			continue
		}
		literal := v.contents.literal
		sets := func(name string) bool {
			return slices.ContainsFunc(literal.Args, func(entry *policy.Node) bool { return entry.Name == name })
		}
		misspelt := slices.ContainsFunc(literal.Args, func(entry *policy.Node) bool { return typ.Elem().Field(entry.Name) == nil })
		if len(typ.ListKeys) > 0 && !misspelt && !slices.ContainsFunc(typ.ListKeys, sets) {
			w.rejectTypes(w.ownCheck(literal), v.when, cause{problem: NoListKey, name: typ.ListKeys[0], term: list.place})
		}
	}
}

// fits reports whether a value of a type can be stored under a schema.
func fits(given *types.Type, typ *schema.Type) bool {
	if typ == nil || isDyn(given) {
		return true
	}
	switch kind := given.Kind(); typ.Kind {
	case schema.Object, schema.Map:
		return kind == types.MapKind || kind == types.StructKind
	case schema.List:
		return kind == types.ListKind
	case schema.String:
		return kind == types.StringKind || typ.Format == "quantity" && isNumber(given) ||
			typ.Format != "" && (kind == types.BytesKind || kind == types.TimestampKind || kind == types.DurationKind)
	case schema.Int, schema.Double:
		return isNumber(given)
	case schema.Bool:
		return kind == types.BoolKind
	case schema.IntOrString:
		return kind == types.StringKind || isNumber(given)
	}
	return true
}
