package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// mostItems is the length of the longest list worth writing into a test.
const mostItems = 70

// inNewRound adds an item to what a loop goes through, and goes on with its round.
func (s *search) inNewRound(d *draft, l loop, then func(*draft, round) drafts) drafts {
	return later(func() drafts {
		before, _ := d.rounds(l)
		grown := s.grown(d, l.target())
		if over, isMap := s.mapBehind(d, l.target()); isMap {
			grown = each(slices.Values(s.keysFor(d, l)), func(key string) drafts { return s.withKey(d, over, key) })
		}
		var ways []drafts
		for next := range first(breadth+1, grown) {
			after, _ := next.rounds(l)
			isNew := func(r round) bool {
				return !slices.ContainsFunc(before, func(old round) bool {
					return slices.Equal(old.item.at, r.item.at) && (r.item.isWhole() || old.key == r.key)
				})
			}
			if i := slices.IndexFunc(after, isNew); i >= 0 {
				ways = append(ways, later(func() drafts { return then(next, after[i]) }))
			}
		}
		return inTurn(ways...)
	})
}

func (d *draft) isMap(v value) bool {
	_, isMap := v.Val.(traits.Mapper)
	return v.isWhole() && (isMap || d.typeAt(v.at) != nil && d.typeAt(v.at).Kind == schema.Map)
}

// mapBehind finds the map that a term gives, or would give if that were there, as `has(x.m) ? x.m : {}` does.
func (s *search) mapBehind(d *draft, t term) (value, bool) {
	v := d.eval(t)
	if _, isMap := v.Val.(traits.Mapper); isMap && v.at == nil {
		if next := firstOf(s.grown(d, t)); next != nil {
			d, v = next, next.eval(t)
		}
	}
	return v, d.isMap(v)
}

// keysFor finds keys that send the test of a loop over a map either way. It lets the search choose each as it would a field.
func (s *search) keysFor(d *draft, l loop) (keys []string) {
	if l.test == nil {
		return []string{sample.Name}
	}
	key, item := place{scratchRoot, fmt.Sprint("key", l.ID)}, place{scratchRoot, fmt.Sprint("item", l.ID)}
	scratch := map[string]any{key[1].(string): sample.Name, item[1].(string): sample.Name}
	if outer := d.roots[scratchRoot]; outer != nil {
		complete(scratch, outer.written)
	}
	in := l.enter(func(d *draft) value { return d.read(key, false) }, func(d *draft) value { return d.read(item, false) }, true)
	for _, outcome := range []bool{true, false} {
		for solved := range first(2, s.is(in.term(l.test), outcome).met(d.withRoot(scratchRoot, scratch))) {
			if text, ok := solved.read(key, false).text(); ok && !slices.Contains(keys, text) {
				keys = append(keys, text)
			}
		}
	}
	return append(keys, otherName)
}

func (s *search) withKey(d *draft, in value, key string) drafts {
	at := in.at.Child(key)
	if _, taken := d.get(at); taken {
		return these()
	}
	return s.allowed(d, d.set(at, valueOf(d.typeAt(at))))
}

// grown gives a list or a map one more member.
func (s *search) grown(d *draft, t term) drafts {
	if definition, ok := d.definition(t); ok {
		return s.grown(d, definition)
	}
	l, isLoop := loopOf(t)
	switch v := d.eval(t); {
	case t.isOperator(operators.Add):
		return inTurn(s.grown(d, t.arg(0)), s.grown(d, t.arg(1)))
	case t.isOperator(operators.Conditional):
		taken := d.eval(t.arg(0)).is(true)
		return chain(s.grown(d, t.branch(taken)), each(first(1, s.is(t.arg(0), !taken).met(d)), func(next *draft) drafts {
			if sizeOf(next.eval(t)) > sizeOf(v) {
				return these(next)
			}
			return s.grown(next, t.branch(!taken))
		}))
	case isLoop && l.test != nil:
		return s.oneMore(d, l, true)
	case isLoop:
		return s.grown(d, l.target())
	case d.isMap(v):
		return s.withKey(d, v, fmt.Sprint("key", sizeOf(v)+1))
	case v.isWhole():
		return s.appended(d, v.at, 1)
	case v.at != nil:
		return s.withPiece(d, t, v)
	case t.Kind == policy.Call && t.Target != nil: // such as distinct or flatten
		return s.grown(d, t.target())
	}
	return these()
}

// appended adds items to the list at a place: like its last one, which may have been hard to get right, or new ones.
func (s *search) appended(d *draft, at place, count int) drafts {
	if !s.mayEdit(d, at) {
		return these()
	}
	typ := d.typeAt(at)
	found, _ := lookup(d.root(at[0].(string)).written, at[1:])
	if found == nil {
		found, _ = d.get(at)
	}
	items, _ := found.([]any)
	models := []any{valueOf(typ.Elem())}
	if len(items) > 0 {
		if models = append(models, items[len(items)-1]); isObject(models[1]) {
			slices.Reverse(models)
		}
	}
	return each(slices.Values(models), func(model any) drafts {
		longer := slices.Clone(items)
		for range count {
			longer = append(longer, sample.Distinct(model, typ, longer))
		}
		return s.allowed(d, d.set(at, longer))
	})
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

// withPiece lengthens a text that is split, or in which matches are found.
func (s *search) withPiece(d *draft, t term, pieces value) drafts {
	additions := []string{pieces.part.separator + "a"}
	if t.Name == "findAll" && len(t.Args) > 0 {
		pattern, _ := d.eval(t.arg(0)).text()
		additions = sample.Matches(pattern)
	}
	text, within := d.textAt(pieces)
	return each(slices.Values(additions), func(addition string) drafts {
		return s.allowed(d, d.setText(pieces.at, text[:within.end]+addition+text[within.end:]))
	})
}

// sizeOf is 0 for what has no size.
func sizeOf(v value) int {
	if sized, ok := v.Val.(traits.Sizer); ok {
		size, _ := sized.Size().(types.Int)
		return int(size)
	}
	return 0
}

// resized changes the size of a text, a list or a map.
func (s *search) resized(d *draft, t term, by int) drafts {
	if definition, ok := d.definition(t); ok {
		return s.resized(d, definition, by)
	}
	v := d.eval(t)
	typ := (*schema.Type)(nil)
	if v.isWhole() {
		typ = d.typeAt(v.at)
	}
	text, isText := v.text()
	switch {
	case by == 0:
		return these(d)
	case isText && t.isOperator(operators.Add):
		return inTurn(s.resized(d, t.arg(1), by), s.resized(d, t.arg(0), by))
	case isText || typ != nil && typ.Kind == schema.String:
		return s.writing(d, v, texts(sample.Resized(text, len(text)+by))...)
	case sizeOf(v)+by > mostItems || sizeOf(v)+by < 0:
		return these()
	case by > 0 && v.isWhole() && !d.isMap(v):
		return s.appended(d, v.at, by)
	case by > 0 && v.part != nil && v.part.separator != "":
		whole, within := d.textAt(v)
		return s.allowed(d, d.setText(v.at, whole[:within.end]+strings.Repeat(within.separator+"a", by)+whole[within.end:]))
	}
	step, ways := 1, s.grown(d, t)
	if by < 0 {
		step, ways = -1, s.shrunk(d, t)
	}
	if ways = where(ways, func(d *draft) bool { return sizeOf(d.eval(t)) == sizeOf(v)+step }); by == step {
		return ways
	}
	return each(first(1, ways), func(d *draft) drafts { return s.resized(d, t, by-step) })
}

// shrunk takes one member from a list or a map.
func (s *search) shrunk(d *draft, t term) drafts {
	members, _ := d.members(d.eval(t), t.asRule())
	slices.Reverse(members)
	ways := each(slices.Values(members), func(m member) drafts { return s.allowed(d, d.remove(m.item)) })
	if l, isLoop := loopOf(t); isLoop && l.test != nil {
		return chain(s.oneMore(d, l, false), ways)
	}
	return ways
}

// withMember puts a value in a list, or a key in a map.
func (s *search) withMember(d *draft, t term, wanted ref.Val) drafts {
	if key, isKey := wanted.(types.String); isKey {
		if in, isMap := s.mapBehind(d, t); isMap {
			return s.withKey(d, in, string(key))
		}
	}
	place := func(d *draft, choose func([]member) []member) drafts {
		members, _ := d.members(d.eval(t), t.asRule())
		return each(slices.Values(choose(members)), func(m member) drafts { return s.writing(d, m.item, wanted) })
	}
	last := func(members []member) []member { return members[max(len(members)-1, 0):] }
	return inTurn(each(first(2, s.grown(d, t)), func(d *draft) drafts { return place(d, last) }), place(d, last))
}

// withoutMember takes a value out of a list, or a key out of a map.
func (s *search) withoutMember(d *draft, t term, unwanted ref.Val) drafts {
	in := d.eval(t)
	members, _ := d.members(in, t.asRule())
	return each(slices.Values(members), func(m member) drafts {
		switch {
		case d.isMap(in) && m.key.Equal(unwanted) == types.True:
			return s.allowed(d, d.remove(m.item))
		case !d.isMap(in) && m.item.Equal(unwanted) == types.True:
			return chain(s.allowed(d, d.remove(m.item)), s.replaced(d, m.item))
		}
		return these()
	})
}
