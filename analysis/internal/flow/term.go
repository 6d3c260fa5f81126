package flow

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A term is an unknown value with an identity: a place in the request, or the result of a call.
// However an expression gets to a place, it gets the same term, and so the same facts.
type term struct {
	id     int
	group  int // of its atoms
	parent *term
	root   *term
	step   any    // from the parent: a name, an index, the *term of a computed key, or an *item
	path   string // "object.spec.containers[].name"; empty for what is computed
	schema *schema.Type
	field  *schema.Field

	signature signature
	// certain is the least presence that counts as certain below a root.
	certain schema.Presence
	// present holds when the place exists, given that its parent does.
	present cond
	// samples are the values at this place in the bound param objects, and lacking is a parent without one.
	samples []*source.Node
	lacking *source.Node
	// item is set on the index or key of a loop's item.
	item *item
	// loops counts the loops over the term that are being walked.
	loops int

	children map[any]*term
	atoms    map[any]cond
	values   map[any]cond // when it equals each constant that it has been compared with
	confined bool
	unlisted cond // when it equals none of them
	// numbers are the first numeric constants among those, and bounds the limits that it has been compared with.
	numbers []float64
	bounds  []boundFact
}

// An item stands for any one item of a list or map. Loops that follow each other share it, so that what one proves
// of all items holds in the next; a loop inside another over the same list has its own.
type item struct {
	of    *term
	depth int
}

func (w *walker) newTerm(group int) *term {
	w.terms++
	t := &term{id: w.terms, group: group, present: always, unlisted: always}
	t.root = t
	return t
}

func (w *walker) newRoot(name string, typ *schema.Type, certain schema.Presence) *term {
	t := w.newTerm(w.groupOf(groupKey{step: typ}))
	t.path, t.schema, t.certain, t.signature = name, typ, certain, unnamed.then(name)
	return t
}

// A groupKey is a place, whichever root it is below. The facts about a field then stand next to those about its
// old value, which keeps the diagram of a comparison of the two small.
type groupKey struct {
	parent int
	step   any
}

func (w *walker) groupOf(key groupKey) int {
	if w.groups[key] == 0 {
		w.groups[key] = len(w.groups) + 1
	}
	return w.groups[key]
}

// groupOfChild gives one group to a key in all maps, since policies go through a list of labels and compare each in several.
func (w *walker) groupOfChild(parent *term, step any) int {
	if index, ok := step.(*term); ok && index.item != nil {
		step = index.item.depth
	} else if _, named := step.(string); named && (parent.schema == nil || parent.schema.Kind == schema.Map) {
		return keyGroups + w.groupOf(groupKey{step: step})
	}
	if parent.group >= keyGroups {
		return parent.group
	}
	return w.groupOf(groupKey{parent.group, step})
}

// computed is the term for a function of some values: the same for the same values.
func (w *walker) computed(function string, args ...variant) *term {
	var key [128]byte
	name, group := append(key[:0], function...), 0
	for _, arg := range args {
		switch text, isText := arg.text(); {
		case isText:
			name = append(append(strconv.AppendInt(append(name, ' ', '"'), int64(len(text)), 10), ':'), text...)
		case arg.constant != nil:
			name = append(name, fmt.Sprintf(" %#v", arg.constant.Value())...)
		case arg.term != nil:
			name = strconv.AppendInt(append(name, ' ', '#'), int64(arg.term.id), 10)
			group = max(group, arg.term.group)
		default:
			return w.newTerm(len(w.groups))
		}
	}
	t := w.calls[string(name)]
	if t == nil {
		t = w.newTerm(group)
		w.calls[string(name)] = t
		if w.isPart {
			t.signature = signatureOfCall(function, args)
		}
	}
	return t
}

// child is the term for a field, key or item. field is nil unless the parent is an object that has it.
func (w *walker) child(parent *term, step any, field *schema.Field) *term {
	if field != nil {
		step = field.JSONName
	}
	if t := parent.children[step]; t != nil {
		return t
	}
	typ := parent.schema.Elem()
	if field != nil {
		typ = field.Type()
	}
	t := w.newTerm(w.groupOfChild(parent, step))
	t.parent, t.root, t.step, t.schema, t.field = parent, parent.root, step, typ, field
	if w.isPart {
		t.signature = parent.signature.step(step)
	}
	name, named := step.(string)
	switch {
	case parent.path == "":
	case !named:
		t.path = parent.path + "[]"
	case field != nil || parent.schema == nil:
		t.path = parent.path + "." + name
	default:
		t.path = parent.path + "['" + name + "']"
	}
	t.takeSamples()
	if fixed, ok := w.fixed[t.path]; ok {
		t.present = bdd.Of(fixed != nil)
	} else if w.isForbidden(t) {
		t.present = never
	} else if !t.isCertain() && !w.isSetByPlugins(t) {
		t.present = w.or(w.newAtom(t.group, atom{claim: isPresent, term: t}), w.implied(t))
	}
	if parent.children == nil {
		parent.children = map[any]*term{}
	}
	parent.children[step] = t
	return t
}

func (w *walker) field(of *term, name string) *term { return w.child(of, name, of.schema.Field(name)) }

func (t *term) takeSamples() {
	name, named := t.step.(string)
	for _, sample := range t.parent.samples {
		if !named {
			t.samples = slices.Concat(t.samples, sample.Items(), sample.Fields())
		} else if found := sample.Get(name); found != nil {
			t.samples = append(t.samples, found)
		} else if t.lacking == nil {
			t.lacking = sample
		}
	}
	if len(t.parent.samples) == 0 && named {
		t.lacking = t.parent.lacking
	}
}

func (t *term) isCertain() bool {
	parent := t.parent.schema
	switch step := t.step.(type) {
	case string:
		return t.field != nil && t.field.Presence >= t.root.certain ||
			parent != nil && slices.Contains(parent.Keys, step) ||
			len(t.samples) > 0 && t.lacking == nil
	case *term:
		if step.item != nil && step.item.of == t.parent {
			return true
		}
	}
	return parent != nil && parent.Kind == schema.List
}

// exists holds when the place and all above it are there.
func (w *walker) exists(t *term) cond {
	when := always
	for ; t != nil; t = t.parent {
		when = w.and(when, t.present)
		if key, ok := t.step.(*term); ok && key.item != nil {
			when = w.and(when, w.hasItems(t.parent))
		}
	}
	return when
}

// fact is an atom about a term, the same for the same question.
func (w *walker) fact(t *term, question any) cond {
	if known, ok := t.atoms[question]; ok {
		return known
	}
	if t.atoms == nil {
		t.atoms = map[any]cond{}
	}
	explained, _ := question.(claim)
	t.atoms[question] = w.newAtom(t.group, atom{claim: explained, term: t})
	return t.atoms[question]
}

func (w *walker) hasItems(t *term) cond {
	if t.schema != nil && t.schema.MinSize > 0 || w.neverEmpty(t) {
		return always
	}
	return w.fact(t, hasItems)
}

// keyOfItem is the index or key of the item that the next loop over a term stands on.
func (w *walker) keyOfItem(t *term) *term {
	step := item{t, t.loops}
	if t.children[step] == nil {
		if t.children == nil {
			t.children = map[any]*term{}
		}
		t.children[step] = w.newTerm(t.group)
		t.children[step].item, t.children[step].signature = &step, t.signature
	}
	return t.children[step]
}

// maxExclusive is how many constants exclude each other, for a term that is not confined to some. Those that
// follow are a list of names to test and no guard, and keeping them apart would make the diagrams large.
const maxExclusive = 4

// is holds when a term equals a constant.
func (w *walker) is(t *term, constant ref.Val) cond {
	if t.values == nil {
		t.values = map[any]cond{}
		choices := slices.DeleteFunc(choicesOf(t.schema), func(choice ref.Val) bool { return w.cannotBe(t, choice) })
		if len(choices) > 0 {
			w.confine(t, choices)
		}
	}
	key := constantKey(constant)
	if _, ok := t.values[key]; !ok {
		t.values[key] = never
		if t.unlisted != never && !w.cannotBe(t, constant) {
			equal := w.newAtom(t.group, atom{claim: hasValue, term: t, value: constant})
			if number, ok := key.(float64); ok && len(t.numbers) < maxBounds {
				equal, t.numbers = w.and(equal, w.withinBounds(t, number)), append(t.numbers, number)
			}
			if t.values[key] = w.and(equal, t.unlisted); len(t.values) <= maxExclusive || t.confined {
				t.unlisted = w.andNot(t.unlisted, equal)
			}
		}
	}
	return t.values[key]
}

// confine says that a term, not yet compared with anything, equals one of some constants.
func (w *walker) confine(t *term, choices []ref.Val) {
	t.values, t.confined = map[any]cond{}, true
	last := len(choices) - 1
	for _, choice := range choices[:last] {
		w.is(t, choice)
	}
	key := constantKey(choices[last])
	t.values[key], t.unlisted = w.or(t.values[key], t.unlisted), never
}

// choicesOf lists all the values of a type, if there are few. The enums of built-in types are not enforced as such.
func choicesOf(typ *schema.Type) []ref.Val {
	if typ == nil {
		return nil
	}
	if typ.Kind == schema.Bool {
		return []ref.Val{types.True, types.False}
	}
	var choices []ref.Val
	if typ.Kind == schema.String && typ.Node != nil {
		for _, text := range EnumOf(typ) {
			choices = append(choices, types.String(text))
		}
	}
	return choices
}

// constantKey is the same for equal constants.
func constantKey(constant ref.Val) any {
	switch value := constant.(type) {
	case types.Int:
		return float64(value)
	case types.Uint:
		return float64(value)
	case types.Double:
		return float64(value)
	case types.String, types.Bool, types.Null:
		return value
	case *types.Type:
		return [2]string{"type", value.TypeName()}
	}
	return fmt.Sprint(constant.Value())
}

// A Fact is one thing that is so in a request.
type Fact struct {
	// Steps lead from a variable, named first, to a place: a string for a field or key, an int for an item,
	// or nil for a key that is computed.
	Steps []any
	// Absent says that the place does not exist or is null; Empty, that it has no items; Filled, that it has some.
	Absent, Empty, Filled bool
	// Value is what the place equals, or with Differs what it does not. It is nil if the fact is not about that.
	Value   any
	Differs bool
}

func (a *atom) fact(holds bool) (Fact, bool) {
	if a.claim == unexplained || a.term.path == "" {
		return Fact{}, false
	}
	fact := Fact{Steps: a.term.steps(), Absent: a.claim == isPresent && !holds}
	switch a.claim {
	case hasItems:
		fact.Empty, fact.Filled = !holds, holds
	case hasValue:
		if fact.Absent = a.value == types.NullValue && holds; a.value != types.NullValue {
			fact.Value, fact.Differs = a.value.Value(), !holds
		}
	}
	return fact, true
}

func (t *term) steps() []any {
	if t.parent == nil {
		return []any{t.path}
	}
	step := t.step
	if key, ok := step.(*term); ok {
		if step = nil; key.item != nil && t.parent.schema != nil && t.parent.schema.Kind == schema.List {
			step = key.item.depth
		}
	}
	return append(t.parent.steps(), step)
}

// below gives the path from the root, which it leaves out.
func (t *term) below() string {
	return strings.TrimPrefix(strings.TrimPrefix(t.path, t.root.path), ".")
}
