package flow

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A value is all that a node can evaluate to. Where no variant's condition holds, evaluation fails.
type value []variant

// A variant is what a node evaluates to under one condition.
type variant struct {
	when cond
	Type
	term     *term
	constant ref.Val
	// unknown is set for a template's placeholder or a mistake. As a guard it is both true and false.
	unknown bool
	// isEmptyMap is set for the null that stands for an absent object, where that is an empty map. It has no fields either.
	isEmptyMap bool
	// positive is set for a number that is at least 1.
	positive bool
	// held is what an optional holds; nil if it is empty.
	held *variant
	// contents are those of a list, map or object that the expression builds.
	contents *contents
	// pieces are what a string is joined from.
	pieces []piece
}

type contents struct {
	members []member
	// more holds when there are other members, for which those listed stand.
	more cond
	// literal is the Struct or Map that spells them.
	literal *policy.Node
	// sources are the places whose items went into a list.
	sources []*term
}

// A member is an item, an entry or a field, which is there under a condition.
type member struct {
	when  cond
	key   variant
	value value
	at    nodeRef // the Entry, if it was written out
}

// A piece is part of a string: known text, or the text of a term.
type piece struct {
	text    string
	term    *term
	escaped bool
	at      nodeRef // the literal that the text is, if it is one
}

// Limits that keep values, and so the walk, small. Beyond them a value is summarized.
const (
	maxVariants = 32
	maxMembers  = 256
	maxText     = 1024
	maxDepth    = 8
)

var (
	dynType    = Type{CEL: types.DynType}
	objectType = types.NewMapType(types.StringType, types.DynType)
)

func unknown() value {
	return value{{when: always, Type: dynType, unknown: true}}
}

func constant(when cond, c ref.Val) variant {
	typ, _ := c.Type().(*types.Type)
	return variant{when: when, Type: Type{CEL: typ}, constant: c}
}

func boolean(yes, no cond) value {
	return value{constant(yes, types.True), constant(no, types.False)}
}

func some(v variant) variant {
	return variant{when: v.when, Type: Type{CEL: types.NewOptionalType(v.CEL), Schema: v.Schema}, held: &v}
}

func none(when cond) variant {
	return variant{when: when, Type: Type{CEL: types.NewOptionalType(types.DynType)}}
}

// content gives what an optional that is not empty holds.
func (v variant) content() variant {
	held := *v.held
	held.when = v.when
	return held
}

func (v variant) isNull() bool { return v.constant == types.NullValue }

func (v variant) text() (string, bool) {
	text, ok := v.constant.(types.String)
	return string(text), ok
}

func isOptional(typ *types.Type) bool {
	return typ.Kind() == types.OpaqueKind && typ.TypeName() == types.OptionalType.TypeName()
}

func isDyn(typ *types.Type) bool {
	return typ.Kind() == types.DynKind || typ.Kind() == types.AnyKind || typ.Kind() == types.TypeParamKind
}

// opaque is some value of a type, about which only its identity is known.
func (w *walker) opaque(when cond, typ *types.Type, t *term) value {
	if !isOptional(typ) {
		return value{{when: when, Type: Type{CEL: typ}, term: t}}
	}
	full := w.fact(t, "is not empty")
	held := variant{when: w.and(when, full), Type: Type{CEL: typ.Parameters()[0]}, term: t}
	return value{some(held), none(w.andNot(when, full))}
}

// valueAt is the value at a place.
func (w *walker) valueAt(when cond, t *term) value {
	if fixed := w.fixed[t.path]; fixed != nil {
		return w.under(when, fixed)
	}
	v := variant{when: when, Type: Type{CEL: celType(t.schema, 0), Schema: t.schema}, term: t}
	if t.schema == nil || !t.schema.Nullable || w.subject == nil || len(t.samples) > 0 || w.isSetByRegistry(t) {
		return value{v}
	}
	null := w.is(t, types.NullValue)
	v.when = w.andNot(when, null)
	return value{v, nullAt(w.and(when, null), t)}
}

func nullAt(when cond, t *term) variant {
	null := constant(when, types.NullValue)
	null.term = t
	return null
}

func celType(typ *schema.Type, depth int) *types.Type {
	if typ == nil || depth > maxDepth {
		return types.DynType
	}
	switch typ.Kind {
	case schema.Object:
		return objectType
	case schema.Map:
		return types.NewMapType(types.StringType, celType(typ.Elem(), depth+1))
	case schema.List:
		return types.NewListType(celType(typ.Elem(), depth+1))
	case schema.String:
		return types.StringType
	case schema.Int:
		return types.IntType
	case schema.Double:
		return types.DoubleType
	case schema.Bool:
		return types.BoolType
	case schema.Bytes:
		return types.BytesType
	case schema.Timestamp:
		return types.TimestampType
	case schema.Duration:
		return types.DurationType
	case schema.Opaque:
		return types.NewObjectType(typ.Name)
	}
	return types.DynType
}

var typeNames = strings.NewReplacer("optional_type", "optional", "null_type", "null", "kubernetes.authorization.", "", "kubernetes.", "",
	"google.protobuf.Timestamp", "timestamp", "google.protobuf.Duration", "duration", "google.protobuf.Any", "dyn")

func typeName(typ *types.Type) string { return typeNames.Replace(typ.String()) }

// under narrows a value to a condition.
func (w *walker) under(when cond, v value) value {
	narrowed := make(value, 0, len(v))
	for _, one := range v {
		if one.when = w.and(one.when, when); one.when != never {
			narrowed = append(narrowed, one)
		}
	}
	return narrowed
}

// defined holds when evaluation does not fail.
func (w *walker) defined(v value) cond {
	when := never
	for _, one := range v {
		when = w.or(when, one.when)
	}
	return when
}

// normalize drops impossible variants and merges those that are the same.
func (w *walker) normalize(v value) value {
	if len(v) == 1 && v[0].when != never || len(v) == 2 && v[0].when != never && v[1].when != never && !v[0].same(v[1]) {
		return v
	}
	merged := make(value, 0, len(v))
	for _, one := range v {
		if one.when == never {
			continue
		}
		if i := slices.IndexFunc(merged, one.same); i >= 0 {
			merged[i].when = w.or(merged[i].when, one.when)
		} else if merged = append(merged, one); len(merged) > maxVariants {
			return w.summarize(v, 0)
		}
	}
	return merged
}

func (v variant) same(other variant) bool {
	if v.held != nil && other.held != nil {
		return v.held.same(*other.held)
	}
	return v.term == other.term && v.contents == other.contents && v.held == other.held && v.unknown == other.unknown &&
		v.positive == other.positive && v.Schema == other.Schema && v.CEL.Kind() == other.CEL.Kind() &&
		slices.Equal(v.pieces, other.pieces) && (v.constant == nil) == (other.constant == nil) &&
		(v.constant == nil || v.constant.Equal(other.constant) == types.True)
}

// asUnknown makes a value unknown, as a template's placeholder is: it may guard anything.
func (w *walker) asUnknown(v value) value {
	return value{{when: w.defined(v), Type: commonType(v), unknown: true}}
}

// commonType is the one type of some variants, or dyn.
func commonType(v value) Type {
	v = slices.DeleteFunc(slices.Clone(v), variant.isNull)
	if len(v) == 0 || depthOf(v[0].CEL) > maxDepth {
		return dynType
	}
	common := v[0].Type
	for _, one := range v[1:] {
		if !one.CEL.IsExactType(common.CEL) {
			return dynType
		}
		if one.String() != common.String() {
			common = Type{CEL: common.CEL}
		}
	}
	return common
}

func depthOf(typ *types.Type) int {
	depth := 0
	for _, parameter := range typ.Parameters() {
		depth = max(depth, depthOf(parameter)+1)
	}
	return depth
}

// collection makes a list, or a map if keyed, of what the expression has put together.
func (w *walker) collection(when cond, c *contents, keyed bool) variant {
	var keys, values value
	for _, m := range c.members {
		keys, values = append(keys, m.key), append(values, m.value...)
	}
	elem := commonType(values)
	v := variant{when: when, contents: c, term: w.newTerm(len(w.groups))}
	if v.CEL, v.name = types.NewListType(elem.CEL), "list("+elem.String()+")"; keyed {
		key := commonType(keys)
		v.CEL, v.name = types.NewMapType(key.CEL, elem.CEL), "map("+key.String()+", "+elem.String()+")"
	}
	if len(c.members) > maxMembers && slices.ContainsFunc(values, hasParts) {
		v.contents = w.summarizeMembers(value{v}, 0)
	} else if len(c.members) > maxMembers {
		v.contents = nil
	}
	return v
}

// contentsOf gives the members of a list, map or object. For a place that is one item, which stands for any.
func (w *walker) contentsOf(v variant) *contents {
	if v.contents != nil {
		return v.contents
	}
	key := variant{when: always, Type: dynType, term: w.keyOfItem(v.term)}
	switch v.CEL.Kind() {
	case types.ListKind:
		key.CEL = types.IntType
	case types.MapKind:
		key.CEL = v.CEL.Parameters()[0]
	}
	filled := w.hasItems(v.term)
	c := &contents{sources: []*term{v.term}}
	c.members = []member{{when: filled, key: key, value: w.elementAt(always, v, w.child(v.term, key.term, nil))}}
	if v.Schema == nil || v.Schema.MaxSize != 1 {
		c.more = w.and(filled, w.fact(v.term, "has more items"))
	}
	return c
}

// elementAt is the value of an item of a list or map, which may have a type and no schema.
func (w *walker) elementAt(when cond, of variant, t *term) value {
	if parameters := of.CEL.Parameters(); of.Schema == nil && len(parameters) > 0 {
		return w.opaque(when, parameters[len(parameters)-1], t)
	}
	return w.valueAt(when, t)
}
