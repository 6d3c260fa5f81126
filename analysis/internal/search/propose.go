package search

import (
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// mostSteps is how many edits one test may take, as when a field must be there before it can be compared.
const mostSteps = 3

// adjusted tries the edits that a term suggests, and gives those after which it is as wanted.
// An edit that gets it past a failure, or into another branch, is followed by more.
func (s *search) adjusted(d *draft, t term, wanted func(*draft) bool, steps int) drafts {
	return func(yield func(*draft) bool) {
		before := d.eval(t)
		if !before.failed() && d.followsObject() && d.comparesWithOld(t) {
			d = d.forked()
		}
		var promising []*draft
		note := func(next *draft) {
			if len(promising) < 3 && steps > 1 {
				promising = append(promising, next)
			}
		}
		for next := range s.proposals(d, t) {
			if wanted(next) {
				if !yield(next) {
					return
				}
			} else if before.failed() && before.cause() != next.eval(t).cause() {
				note(next)
			}
		}
		for next := range s.turnedBranches(d, t) {
			if !wanted(next) {
				note(next)
			} else if !yield(next) {
				return
			}
		}
		each(slices.Values(promising), func(d *draft) drafts { return s.adjusted(d, t, wanted, steps-1) })(yield)
	}
}

// parts yields a term and what its value now depends on, the outermost first. It does not enter loops or conditions.
func (d *draft) parts(t term) func(yield func(term) bool) {
	var visit func(t term, yield func(term) bool) bool
	seen := map[*policy.Site]bool{}
	visit = func(t term, yield func(term) bool) bool {
		if definition, ok := d.definition(t); ok {
			site := definition.expression.Site
			again := site != t.expression.Site && seen[site]
			seen[site] = true
			return again || visit(definition, yield)
		}
		inner := t.operands()
		_, isLoop := loopOf(t)
		switch {
		case t.isOperator(operators.Conditional):
			inner = []term{t.branch(d.eval(t.arg(0)).is(true))}
		case t.IsLogical():
			inner = nil
		case isLoop:
			inner = inner[:1]
		case t.Kind == policy.Macro && t.Target != nil:
			inner = []term{t.target(), t.unwrapped()}
		}
		return yield(t) && !slices.ContainsFunc(inner, func(t term) bool { return !visit(t, yield) })
	}
	return func(yield func(term) bool) {
		clear(seen)
		visit(t, yield)
	}
}

// reads lists the longest places that a term's value depends on.
func (d *draft) reads(t term) (read []value) {
	for part := range d.parts(t) {
		if part.Kind != policy.Ident && part.Kind != policy.Select && part.Kind != policy.Index {
			continue
		}
		v := d.eval(part)
		if v.at != nil && !slices.ContainsFunc(read, func(other value) bool { return startsWith(other.at, v.at) }) {
			read = append(read, v)
		}
	}
	return read
}

func startsWith(whole, prefix place) bool {
	return len(prefix) <= len(whole) && slices.Equal(whole[:len(prefix)], prefix)
}

func (d *draft) comparesWithOld(t term) bool {
	from := func(root string) bool {
		return slices.ContainsFunc(d.reads(t), func(v value) bool { return v.at[0] == root })
	}
	return from(oldRoot) && from(objectRoot)
}

// turnedBranches sends each condition within a term the other way.
func (s *search) turnedBranches(d *draft, whole term) drafts {
	return each(d.parts(whole), func(t term) drafts {
		l, isLoop := loopOf(t)
		switch {
		case t.isOperator(operators.Conditional):
			t = t.arg(0)
		case isLoop && (l.transform != nil || l.Name == "filter"):
			return inTurn(first(2, s.grown(d, t)), first(2, s.shrunk(d, t)), s.inItems(d, l))
		case t.Node == whole.Node || !t.IsLogical() && !isLoop:
			return these()
		}
		return first(breadth, s.is(t, !d.eval(t).is(true)).met(d))
	})
}

// inItems edits what a loop computes from its first item.
func (s *search) inItems(d *draft, l loop) drafts {
	rounds, _ := d.rounds(l)
	if len(rounds) == 0 || l.transform == nil {
		return these()
	}
	return chain(s.proposals(d, rounds[0].term(l.transform)), s.turnedBranches(d, rounds[0].term(l.transform)))
}

// proposals are the edits that may change a term: first those that its calls suggest, then any other value for what it reads.
func (s *search) proposals(d *draft, whole term) drafts {
	suggested := each(d.parts(whole), func(t term) drafts {
		if t.Kind != policy.Call && t.Kind != policy.Operator {
			return these()
		}
		return s.suggestedBy(d, t)
	})
	return chain(suggested, later(func() drafts {
		var ways []drafts
		for _, v := range d.reads(whole) {
			ways = append(ways, s.replaced(d, v))
		}
		return inTurn(ways...)
	}))
}

// replaced gives a place other values, or none.
func (s *search) replaced(d *draft, v value) drafts {
	if !s.mayEdit(d, v.at) {
		return these()
	}
	if text, isText := v.text(); isText && v.part != nil {
		return s.writing(d, v, texts(append([]string{sample.Name, "1"}, sample.Variations(text)...))...)
	}
	current, isSet := d.get(v.at)
	written, isWritten := lookup(d.root(v.at[0].(string)).written, v.at[1:])
	if isWritten {
		current = written
	}
	others := sample.Others(d.typeAt(v.at), current)
	if isSet {
		others = slices.Insert(others, min(len(others), 2), any(absent{}))
	}
	ways := each(slices.Values(others), func(other any) drafts { return s.allowed(d, d.set(v.at, other)) })
	if _, isList := current.([]any); isList {
		return chain(s.appended(d, v.at, 1), ways)
	} else if isObject(current) && !isWritten {
		return chain(ways, s.displaced(d, v.at))
	}
	// The server drops a map that is left empty, so a key may have to give way to another.
	if holder, key := v.at[:len(v.at)-1], v.at[len(v.at)-1]; isSet && sizeOf(d.read(holder, false)) == 1 {
		if typ := d.typeAt(holder); typ != nil && typ.Kind == schema.Map {
			return chain(ways, s.allowed(d, d.set(holder, map[string]any{sample.OtherKey(typ, key): current})))
		}
	}
	return ways
}

// displaced gives a volume a source, in place of the emptyDir that it has for want of any.
func (s *search) displaced(d *draft, at place) drafts {
	holder := at[:len(at)-1]
	return each(slices.Values(d.typeAt(holder).Fields()), func(f *schema.Field) drafts {
		if !sample.IsVolumeSource(f.Type()) {
			return these()
		}
		return s.allowed(d, d.set(holder.Child(f.JSONName), sample.Value(f.Type())))
	})
}

// writing tries each of some values.
func (s *search) writing(d *draft, v value, values ...ref.Val) drafts {
	if !s.mayEdit(d, v.at) {
		return these()
	}
	return each(slices.Values(values), func(wanted ref.Val) drafts { return s.allowed(d, d.write(v, wanted)) })
}

func texts(all []string) (values []ref.Val) {
	for _, text := range all {
		values = append(values, types.String(text))
	}
	return values
}

func (s *search) suggestedBy(d *draft, t term) drafts {
	operands := t.operands()
	if len(operands) == 0 {
		return these()
	}
	subject, last := operands[0], operands[len(operands)-1]
	if name := t.expression.Host.ListTests[t.Name]; name != "" {
		return s.replaced(d, d.child(d.eval(subject), types.String(name), false))
	}
	switch t.Name {
	case operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
		"compareTo", "isLessThan", "isGreaterThan", "containsIP", "containsCIDR", "sets.equivalent":
		if len(operands) == 2 {
			return inTurn(s.near(d, subject, d.eval(last)), s.near(d, last, d.eval(subject)))
		}
	case operators.In:
		members, _ := d.members(d.eval(last), t.asRule())
		var choices []ref.Val
		for _, m := range members {
			if choices = append(choices, m.item.Val); m.key.Type() == types.StringType {
				choices[len(choices)-1] = m.key
			}
		}
		item := d.eval(subject)
		return chain(s.writing(d, item, choices...), s.withoutMember(d, last, item.Val), s.withMember(d, last, item.Val))
	case "sets.contains", "sets.intersects":
		return inTurn(s.sharing(d, subject, last), s.sharing(d, last, subject))
	case "startsWith", "endsWith", "contains", "indexOf", "lastIndexOf", "replace", "split", "substring":
		return s.aroundPiece(d, t, subject, operands[min(1, len(operands)-1)])
	case "matches", "find", "findAll":
		return s.aroundPattern(d, subject, operands[1])
	case "validate":
		return s.writing(d, d.eval(last), texts(formatTexts)...)
	case "allowed":
		return s.allowed(d, d.withAccessToggled(d.eval(subject).question))
	}
	return s.writing(d, d.eval(subject), texts(parsedTexts(t.Name))...)
}

// sharing gives a list each of another's items, or takes it away.
func (s *search) sharing(d *draft, list, other term) drafts {
	members, _ := d.members(d.eval(other), list.asRule())
	return chain(each(slices.Values(members), func(m member) drafts {
		return chain(s.withoutMember(d, list, m.item.Val), first(2, s.withMember(d, list, m.item.Val)))
	}), s.writing(d, d.eval(list), d.eval(other).Val))
}

// near makes a term equal to a value, or just different from it on either side.
func (s *search) near(d *draft, t term, other value) drafts {
	v := d.eval(t)
	if optional, ok := other.Val.(*types.Optional); ok && optional.HasValue() {
		other.Val = optional.GetValue()
	}
	if limit, isInt := other.Val.(types.Int); isInt && v.at == nil {
		now, _ := v.Val.(types.Int)
		return each(slices.Values([]types.Int{limit, limit + 1, limit - 1}), func(wanted types.Int) drafts {
			return s.shifted(d, t, int(wanted-now))
		})
	}
	if text, isText := other.text(); isText {
		return chain(s.writing(d, v, other.Val), first(3, s.replaced(d, v)),
			s.writing(d, v, texts([]string{strings.ToUpper(text), " " + text, text + "2", "~"})...))
	}
	return s.writing(d, v, neighbours(other.Val)...)
}

// shifted adds to a number that is computed.
func (s *search) shifted(d *draft, t term, by int) drafts {
	if definition, ok := d.definition(t); ok {
		return s.shifted(d, definition, by)
	}
	v := d.eval(t)
	now, _ := v.Val.(types.Int)
	switch {
	case by == 0:
	case v.at != nil:
		return s.writing(d, v, now+types.Int(by))
	case t.Kind == policy.Call && t.Name == "size":
		return s.resized(d, t.operands()[0], by)
	case t.isOperator(operators.Add):
		return inTurn(s.shifted(d, t.arg(0), by), s.shifted(d, t.arg(1), by))
	case t.isOperator(operators.Subtract):
		return inTurn(s.shifted(d, t.arg(0), by), s.shifted(d, t.arg(1), -by))
	case t.isOperator(operators.Modulo):
		return s.shifted(d, t.arg(0), by)
	case t.isOperator(operators.Divide):
		divisor, _ := d.eval(t.arg(1)).Val.(types.Int)
		return s.shifted(d, t.arg(0), by*int(divisor))
	case t.isOperator(operators.Multiply):
		return each(slices.Values([]int{0, 1}), func(i int) drafts {
			factor, _ := d.eval(t.arg(1 - i)).Val.(types.Int)
			if factor == 0 {
				return these()
			}
			return chain(s.shifted(d, t.arg(i), by/int(factor)), s.shifted(d, t.arg(i), by/int(factor)+1))
		})
	case t.isOperator(operators.Conditional):
		return s.shifted(d, t.branch(d.eval(t.arg(0)).is(true)), by)
	case t.Kind == policy.Call && t.Target != nil: // such as sum or max
		members, _ := d.members(d.eval(t.target()), t.asRule())
		return each(slices.Values(members), func(m member) drafts {
			item, _ := m.item.Val.(types.Int)
			return s.writing(d, m.item, item+types.Int(by))
		})
	}
	return these()
}

// neighbours gives a value, and the nearest round ones above and below it.
func neighbours(v ref.Val) []ref.Val {
	switch v := v.(type) {
	case types.Bool:
		return []ref.Val{v, !v}
	case types.Int:
		return []ref.Val{v, v + 1, v - 1}
	case types.Uint:
		return neighbours(types.Int(v))
	case types.Double:
		return []ref.Val{v, v + 0.5, v - 0.5, v + 1, v - 1}
	case types.Timestamp:
		return []ref.Val{v, types.Timestamp{Time: v.Time.Add(time.Second)}, types.Timestamp{Time: v.Time.Add(-time.Second)}}
	case types.Duration:
		step := time.Second
		if v.Duration%step != 0 {
			step = time.Millisecond
		}
		return []ref.Val{v, types.Duration{Duration: v.Duration + step}, types.Duration{Duration: v.Duration - step}}
	case apiservercel.Quantity:
		step := resource.MustParse("1m")
		if v.Format == resource.BinarySI && v.CmpInt64(1<<20) > 0 {
			step = resource.MustParse("1Mi")
		} else if v.CmpInt64(1000) >= 0 {
			step = resource.MustParse("1")
		}
		above, below := v.DeepCopy(), v.DeepCopy()
		above.Add(step)
		below.Sub(step)
		return []ref.Val{v, apiservercel.Quantity{Quantity: &above}, apiservercel.Quantity{Quantity: &below}}
	case apiservercel.CIDR:
		return []ref.Val{v, apiservercel.IP{Addr: v.Addr().Next()}}
	}
	return []ref.Val{v}
}
