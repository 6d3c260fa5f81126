package meaning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// An evaluation is at some place in one expression.
type evaluation struct {
	*Logic
	*Scope
	expression policy.Expression
	locals     []local
	// depth counts the loops around it whose items are not known.
	depth int
}

type local struct {
	name string
	value
}

func (e evaluation) with(variable *policy.Node, v value) evaluation {
	e.locals = append(slices.Clip(e.locals), local{variable.Name, v})
	return e
}

func (e evaluation) test(n *policy.Node) Truth { return e.truth(e.eval(n)) }

func (e evaluation) eval(n *policy.Node) value {
	e.visits++
	switch {
	case n.Kind == policy.Literal:
		return only(e.constant(n.Value))
	case n.Kind == policy.Ident:
		return e.ident(n.Name)
	case e.expression.Preset(n) != nil && !n.Optional:
		return e.preset(n.Name)
	case n.IsVariable():
		return e.variable(n)
	case n.Kind == policy.Select || n.Kind == policy.Index:
		return e.strictly(func(t ...*term) value { return e.read(t[0], t[1], n.Optional) }, e.eval(n.Target), e.key(n))
	case n.Kind == policy.Macro:
		return e.macro(n)
	case n.Name == operators.LogicalNot:
		return e.boolean(e.test(n.Args[0]).not())
	case n.Name == operators.LogicalAnd:
		return e.boolean(e.Both(e.test(n.Args[0]), e.test(n.Args[1])))
	case n.Name == operators.LogicalOr:
		return e.boolean(e.Both(e.test(n.Args[0]).not(), e.test(n.Args[1]).not()).not())
	case n.Name == operators.Conditional:
		condition := e.test(n.Args[0])
		return e.merged(append(e.under(condition.True, e.eval(n.Args[1])), e.under(condition.False, e.eval(n.Args[2]))...))
	case n.Kind == policy.Call && n.Target != nil && len(n.Args) == 1 &&
		(n.Name == "or" || n.Name == "orValue" && !e.expression.Host.PlainOrValue):
		return e.alternative(n)
	case n.Kind == policy.Call || n.Kind == policy.Operator:
		return e.call(n)
	}
	return e.literal(n)
}

func (e evaluation) ident(name string) value {
	for _, l := range slices.Backward(e.locals) {
		if l.name == name {
			return l.value
		}
	}
	return e.root(name)
}

func (e evaluation) root(name string) value {
	identity := e.Identities[name]
	if e.expression.Is(policy.MatchCondition) && name == "namespaceObject" {
		identity = "null"
	}
	if name == "variables" { // It is not read by name here.
		return only(e.unique())
	}
	t := e.term("name " + name + " " + identity)
	t.path, t.plain = name, name != "oldSelf"
	return only(t)
}

func (e evaluation) preset(name string) value {
	switch operation := e.Texts["request.operation"]; {
	case name != policy.AnyObject || operation == "":
		return e.root("variables." + name)
	case operation == "DELETE":
		return e.root("oldObject")
	}
	return e.root("object")
}

func (e evaluation) variable(n *policy.Node) value {
	i := slices.IndexFunc(e.Variables, func(v policy.Expression) bool { return v.Name == n.Name || v.Site == e.expression.Site })
	if i < 0 || n.Optional || e.Variables[i].Site == e.expression.Site || e.expression.Is(policy.MatchCondition) {
		return only(e.unique())
	}
	variable := e.Variables[i]
	if _, known := e.values[variable.Site]; !known {
		if e.values == nil {
			e.values = map[*policy.Site]value{}
		}
		e.values[variable.Site] = evaluation{Logic: e.Logic, Scope: e.Scope, expression: variable}.eval(variable.Root)
	}
	return e.values[variable.Site]
}

// key gives what a selection or an index asks for.
func (e evaluation) key(n *policy.Node) value {
	if n.Kind == policy.Index {
		return e.eval(n.Args[0])
	}
	return only(e.constant(types.String(n.Name)))
}

func (e evaluation) none() *term { return e.term("none") }

func (e evaluation) some(held *term) *term {
	t := e.term("some", held)
	t.held = held
	return t
}

// read knows that a name can be read only where has() finds it, which lets a guard and an optional read mean the same.
func (e evaluation) read(from, key *term, optional bool) value {
	name, isName := key.constant.(types.String)
	switch {
	case from == e.none() && isName:
		return only(from)
	case from.held != nil && from.held.plain && isName:
		return e.read(from.held, key, true)
	case !from.plain || !isName:
		t := e.term(fmt.Sprint("index ", optional), from, key)
		t.plain = from.plain && !optional
		return only(t)
	}
	field, has := e.term("field", from, key), e.has(from, key)
	if field.plain = true; from.path != "" && !strings.Contains(string(name), ".") {
		field.path = from.path + "." + string(name)
	}
	if text, isKnown := e.Texts[field.path]; isKnown {
		field = e.constant(types.String(text))
	}
	if !optional {
		return e.merged(value{{has.True, field}})
	}
	return e.merged(value{{has.True, e.some(field)}, {has.False, e.none()}})
}

func (e evaluation) has(holder, key *term) Truth {
	if name, isName := key.constant.(types.String); isName && holder.path != "" && !strings.Contains(string(name), ".") {
		place := holder.path + "." + string(name)
		for known := range e.Texts {
			if known == place || strings.HasPrefix(known, place+".") {
				return Truth{True: bdd.Always}
			}
		}
	}
	return e.truthOf(e.term("has", holder, key))
}

// alternative evaluates its argument only if the optional is empty.
func (e evaluation) alternative(n *policy.Node) value {
	otherwise := e.eval(n.Args[0])
	return e.strictly(func(t ...*term) value {
		switch optional := t[0]; {
		case optional == e.none() && n.Name == "orValue":
			return otherwise
		case optional.held != nil && n.Name == "orValue":
			return only(optional.held)
		}
		return only(e.term(n.Name, t[0], e.collapse(otherwise)))
	}, e.eval(n.Target))
}

func (e evaluation) call(n *policy.Node) value {
	var operands []value
	function := n.Name
	if n.Target != nil {
		if operands = append(operands, e.eval(n.Target)); function != "size" {
			function = "." + function
		}
	}
	for _, arg := range n.Args {
		operands = append(operands, e.eval(arg))
	}
	return e.strictly(func(t ...*term) value {
		if truth, isTest := e.comparison(function, t); isTest {
			return e.boolean(truth)
		}
		result := e.term(function, t...)
		result.plain = function == operators.Add && t[0].plain && t[1].plain
		return only(result)
	}, operands...)
}

// comparison spells each in one way.
func (e evaluation) comparison(function string, t []*term) (_ Truth, isTest bool) {
	switch function {
	case operators.Equals:
		return e.equal(t[0], t[1]), true
	case operators.NotEquals:
		return e.equal(t[0], t[1]).not(), true
	case operators.Less:
		return e.less(t[0], t[1]), true
	case operators.Greater:
		return e.less(t[1], t[0]), true
	case operators.LessEquals:
		return e.less(t[1], t[0]).not(), true
	case operators.GreaterEquals:
		return e.less(t[0], t[1]).not(), true
	case ".hasValue":
		return Truth{bdd.Of(t[0].held != nil), bdd.Of(t[0] == e.none())}, t[0].held != nil || t[0] == e.none()
	case operators.In:
		isAbsent := Truth{True: bdd.Always}
		for _, item := range t[1].items {
			isAbsent = e.Both(isAbsent, e.equal(t[0], item).not())
		}
		return isAbsent.not(), len(t[1].items) > 0 // An empty list would hide a failure of the item.
	}
	return Truth{}, false
}

func (e evaluation) equal(a, b *term) Truth {
	switch {
	case a.constant != nil && b.constant != nil:
		return e.truthOf(e.constant(types.Equal(a.constant, b.constant)))
	case a.constant != nil: // Two lists are not swapped, since the left one decides whether order matters.
		a, b = b, a
	}
	return e.truthOf(e.term(operators.Equals, a, b))
}

func (e evaluation) less(a, b *term) Truth {
	if ordered, ok := a.constant.(traits.Comparer); ok && b.constant != nil && a.constant.Type() == b.constant.Type() {
		return e.truthOf(e.constant(types.Bool(ordered.Compare(b.constant) == types.IntNegOne)))
	}
	return e.truthOf(e.term(operators.Less, a, b))
}

// literal evaluates a list, a map or an object that is written out.
func (e evaluation) literal(n *policy.Node) value {
	shape, parts, plain := fmt.Sprint("literal ", n.Kind, " ", n.Name), []*term{}, true
	for _, entry := range n.Args {
		shape += fmt.Sprint(" ", entry.Name, ":", entry.Optional)
		if entry.Target != nil {
			parts = append(parts, e.collapse(e.eval(entry.Target)))
		}
		part := e.collapse(e.eval(entry.Args[0]))
		parts, plain = append(parts, part), plain && part.plain && !entry.Optional
	}
	t := e.term(shape, parts...)
	isUnknown := func(part *term) bool { return part.constant == nil }
	if t.plain = plain; plain && n.Kind == policy.List && !slices.ContainsFunc(parts, isUnknown) {
		t.items = parts
	}
	return only(t)
}

func (e evaluation) macro(n *policy.Node) value {
	switch {
	case n.IsBind():
		return e.with(n.Args[0], e.eval(n.Args[1])).eval(n.Args[2])
	case n.Name == "has" && n.Args[0].IsVariable():
		return only(e.term("has variable", e.collapse(e.eval(n.Args[0]))))
	case n.Name == "has":
		return e.strictly(func(t ...*term) value { return e.boolean(e.has(t[0], t[1])) }, e.eval(n.Args[0].Target), e.key(n.Args[0]))
	case n.Target == nil:
		return only(e.unique())
	}
	return e.strictly(func(t ...*term) value { return e.loop(n, t[0]) }, e.eval(n.Target))
}

// loop unrolls all and exists over a list of constants. Any other loop is a term, which is known by its range and its body.
func (e evaluation) loop(n *policy.Node, over *term) value {
	variables, quantifies := n.LoopVariables(), n.Name == "all" || n.Name == "exists"
	asAll := func(t Truth) Truth {
		if n.Name == "exists" {
			return t.not()
		}
		return t
	}
	if e.visits > mostVisits {
		return only(e.unique())
	} else if quantifies && over.items != nil && len(variables) == 1 {
		all := Truth{True: bdd.Always}
		for _, item := range over.items {
			all = e.Both(all, asAll(e.with(variables[0], only(item)).test(n.Args[1])))
		}
		return e.boolean(asAll(all))
	}
	inside := e
	inside.depth++
	for i, variable := range variables {
		item := e.term(fmt.Sprint("item ", e.depth, i, over.plain))
		item.plain = over.plain
		inside = inside.with(variable, only(item))
	}
	function, parts := fmt.Sprint("loop ", len(variables)), []*term{over}
	if quantifies {
		body := e.collapse(e.boolean(asAll(inside.test(n.Args[len(variables)]))))
		return e.boolean(asAll(e.truthOf(e.term(function+" all", over, body))))
	}
	for _, body := range n.Args[len(variables):] {
		parts = append(parts, e.collapse(inside.eval(body)))
	}
	t := e.term(function+" "+n.Name, parts...)
	t.plain = over.plain && (n.Name == "filter" || n.Name == "map" && parts[len(parts)-1].plain)
	return only(t)
}
