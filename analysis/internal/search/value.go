package search

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// A value is what a node evaluates to in a draft, and where that comes from.
type value struct {
	ref.Val
	// at is the place that it was read or converted from, or would have been if that existed. It is nil for anything else.
	at place
	// part is set for what was made of a text: a piece of it, or its pieces.
	part *part
	// items are those of a computed list.
	items []value
	// question is set on the way from `authorizer` to a check.
	question *access
}

// A part is a range of the text at a place.
type part struct {
	start, end int
	// separator is what sets a piece apart from the one before. A piece that is missing comes after a new one.
	separator string
	missing   bool
	// prefix and suffix are what an expression has put around the text.
	prefix, suffix string
}

// missing is the failure to read a place.
type missing place

func (m missing) Error() string { return "no such key: " + place(m).String() }

func constant(v ref.Val) value { return value{Val: v} }

func failure(format string, args ...any) value { return constant(types.NewErr(format, args...)) }

func (v value) failed() bool { return types.IsError(v.Val) }

// cause is "" for a value that has not failed.
func (v value) cause() string {
	if err, failed := v.Val.(*types.Err); failed {
		return err.Error()
	}
	return ""
}

// asFailure is the result of using a value that will not do.
func (v value) asFailure() value {
	if v.failed() {
		return constant(v.Val)
	}
	return failure("a %s will not do", v.Type().TypeName())
}

func (v value) is(outcome bool) bool { return v.Val == types.Bool(outcome) }

func (v value) text() (string, bool) {
	text, ok := v.Val.(types.String)
	return string(text), ok
}

// isWhole reports whether the value is all that is at its place.
func (v value) isWhole() bool { return v.at != nil && v.part == nil }

// sameAs counts any two failures as the same.
func (v value) sameAs(other value) bool {
	if v.failed() || other.failed() {
		return v.failed() == other.failed()
	}
	return v.Equal(other.Val) == types.True
}

// read gives the value at a place. A CRD's rule sees times, durations and bytes where a policy sees text.
func (d *draft) read(at place, asRule bool) value {
	if alias := d.aliasOf(at); alias != nil {
		return d.read(alias, asRule)
	}
	if d.root(at[0].(string)) == nil && len(at) == 1 {
		return constant(types.NullValue)
	}
	if d.generator.onRead != nil {
		d.generator.onRead(at)
	}
	found, ok := d.get(at)
	if !ok {
		return value{Val: types.WrapErr(missing(at)), at: at}
	}
	v := value{Val: types.DefaultTypeAdapter.NativeToValue(found), at: at}
	if _, isText := found.(string); !asRule || !isText && v.Type() != types.IntType {
		return v
	}
	switch typ := d.typeAt(at); {
	case typ == nil:
	case typ.Kind == schema.Double:
		v.Val = v.ConvertToType(types.DoubleType)
	case typ.Kind != schema.String:
	case typ.Format == "date-time":
		v.Val = v.ConvertToType(types.TimestampType)
	case typ.Format == "date":
		v.Val = types.String(fmt.Sprint(found, "T00:00:00Z")).ConvertToType(types.TimestampType)
	case typ.Format == "duration":
		v.Val = v.ConvertToType(types.DurationType)
	case typ.Format == "byte":
		data, _ := base64.StdEncoding.DecodeString(fmt.Sprint(found))
		v.Val = types.Bytes(data)
	}
	return v
}

// child reads a field, a key or an item.
func (d *draft) child(of value, step ref.Val, asRule bool) value {
	if optional, ok := of.Val.(*types.Optional); ok {
		if of.Val = types.NewErr("none"); optional.HasValue() {
			of.Val = optional.GetValue()
		}
		return asOptional(d.child(of, step, asRule))
	}
	index, isIndex := step.(types.Int)
	switch key, isKey := step.(types.String); {
	case of.isWhole() && isKey:
		return d.read(of.at.Child(string(key)), asRule)
	case of.isWhole() && isIndex:
		return d.read(of.at.Child(int(index)), asRule)
	case isIndex && index >= 0 && int(index) < len(of.items):
		return of.items[index]
	case isIndex && of.part != nil:
		next := part{start: of.part.end, end: of.part.end, separator: of.part.separator, missing: true}
		return value{Val: types.NewErr("no piece %d of %d", index, len(of.items)), at: of.at, part: &next}
	}
	if indexer, ok := of.Val.(traits.Indexer); ok {
		return constant(indexer.Get(step))
	}
	return of.asFailure()
}

func asOptional(v value) value {
	if _, already := v.Val.(*types.Optional); already {
		return v
	}
	if v.failed() {
		v.Val = types.OptionalNone
	} else {
		v.Val = types.OptionalOf(v.Val)
	}
	return v
}

// A member is an item of a list with its index, or an entry of a map.
type member struct {
	key  ref.Val
	item value
}

func (d *draft) members(of value, asRule bool) (members []member, ok bool) {
	var keys []ref.Val
	switch collection := of.Val.(type) {
	case traits.Mapper:
		keys = interpret.SortedKeys(collection)
	case traits.Lister:
		for i := range collection.Size().(types.Int) {
			keys = append(keys, i)
		}
	default:
		return nil, false
	}
	for _, key := range keys {
		members = append(members, member{key, d.child(of, key, asRule)})
	}
	return members, true
}

func listOf(items []value) value {
	vals := make([]ref.Val, len(items))
	for i, item := range items {
		vals[i] = item.Val
	}
	return value{Val: types.NewRefValList(types.DefaultTypeAdapter, vals), items: items}
}

// textAt gives the whole text at a value's place, and the range that the value stands for.
func (d *draft) textAt(v value) (text string, within part) {
	found, _ := d.get(v.at)
	if text, _ = found.(string); d.holdsBytes(v.at) {
		data, _ := base64.StdEncoding.DecodeString(text)
		text = string(data)
	}
	if v.part == nil || v.part.end > len(text) {
		return text, part{end: len(text)}
	}
	return text, *v.part
}

// holdsBytes reports whether expressions see the text at a place decoded, as only a CRD's own rules do.
func (d *draft) holdsBytes(at place) bool {
	return d.subject.policy == nil && d.typeAt(at) != nil && d.typeAt(at).Format == "byte"
}

// setText is the reverse of textAt.
func (d *draft) setText(at place, text string) *draft {
	if d.holdsBytes(at) {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return d.set(at, text)
}

// derived places the result of a call on a text: at the piece of that text which it spells, or else at all of it.
func (d *draft) derived(result ref.Val, from value, separator string) value {
	text, within := d.textAt(from)
	v, cursor := value{Val: result, at: from.at, part: from.part}, within.start
	locate := func(piece ref.Val) *part {
		spelling, isText := piece.(types.String)
		offset := strings.Index(text[cursor:within.end], string(spelling))
		if !isText || offset < 0 {
			return from.part
		}
		found := &part{start: cursor + offset, end: cursor + offset + len(spelling), separator: separator}
		cursor = min(found.end+len(separator), within.end)
		return found
	}
	if list, isList := result.(traits.Lister); isList || separator != "" {
		for i := types.IntZero; isList && i < list.Size().(types.Int); i++ {
			v.items = append(v.items, value{Val: list.Get(i), at: from.at, part: locate(list.Get(i))})
		}
		v.part = &part{start: within.start, end: within.end, separator: separator}
	} else if result == types.String("") {
		v.part = &part{start: within.end, end: within.end}
	} else if result != types.String(text) {
		v.part = locate(result)
	}
	return v
}

// write edits the place of a value so that the value becomes another.
func (d *draft) write(v value, wanted ref.Val) *draft {
	if v.at == nil {
		return nil
	}
	plain, typ := asJSON(wanted), d.typeAt(v.at)
	current, _ := d.get(v.at)
	_, holdsText := current.(string)
	switch plain.(type) {
	case nil:
		return nil
	case []any, map[string]any:
		if v.part != nil {
			return nil
		}
		return d.set(v.at, plain)
	}
	// A number that was converted from text goes back as text.
	_, converted := v.Val.(types.String)
	if v.part == nil && (typ == nil || typ.Kind != schema.String) && (!holdsText || converted) {
		return d.set(v.at, plain)
	}
	text, within := d.textAt(v)
	piece := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(plain), within.prefix), within.suffix)
	if within.missing {
		piece = within.separator + piece
	}
	return d.setText(v.at, text[:within.start]+piece+text[within.end:])
}

// remove takes a value out of what holds it.
func (d *draft) remove(v value) *draft {
	if v.at == nil {
		return nil
	} else if v.part == nil {
		return d.set(v.at, absent{})
	}
	text, within := d.textAt(v)
	return d.setText(v.at, strings.TrimSuffix(text[:within.start], within.separator)+text[within.end:])
}

// asJSON spells a value as an object holds it, or gives nil if it cannot.
func asJSON(v ref.Val) any {
	switch v := v.(type) {
	case types.String, types.Bool, types.Int, types.Double:
		return v.Value()
	case types.Uint:
		return int64(v)
	case types.Bytes:
		return string(v)
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339)
	case types.Duration:
		return spellDuration(v.Duration)
	case apiservercel.Quantity:
		return v.DeepCopy().ToUnstructured()
	case apiservercel.URL, apiservercel.IP, apiservercel.CIDR, apiservercel.Semver:
		return v.(fmt.Stringer).String()
	case *types.Optional:
		if v.HasValue() {
			return asJSON(v.GetValue())
		}
	case traits.Mapper:
		fields := map[string]any{}
		for _, key := range interpret.SortedKeys(v) {
			fields[fmt.Sprint(key.Value())] = asJSON(v.Get(key))
		}
		maps.DeleteFunc(fields, func(_ string, field any) bool { return field == nil })
		return fields
	case traits.Lister:
		items := []any{}
		for i := range v.Size().(types.Int) {
			items = append(items, asJSON(v.Get(i)))
		}
		return slices.DeleteFunc(items, func(item any) bool { return item == nil })
	}
	return nil
}

// spellDuration uses one unit, since patterns often allow no more.
func spellDuration(d time.Duration) string {
	for _, unit := range []struct {
		time.Duration
		name string
	}{{time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if d != 0 && d%unit.Duration == 0 {
			return fmt.Sprint(int64(d/unit.Duration), unit.name)
		}
	}
	return d.String()
}
