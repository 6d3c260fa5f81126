package search

import (
	"math"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// This evaluation only guides the search. It runs any node by itself, and tells where each value comes from.
// It may be wrong in the corners of CEL, which costs an example and never makes a false one.

// A term is a node, with all that its names stand for.
type term struct {
	*policy.Node
	scope
}

type scope struct {
	expression policy.Expression
	self       place // of a CRD's rule
	fault      *fault
	bound      *binding
}

// A fault is a mutant of one site. Sites with the same text share their nodes.
type fault struct {
	*mutant.Mutant
	site *source.Node
}

// shows reports whether the fault changes a value. One in a loop must not merely fail, or no item would be a good one.
func (f *fault) shows(original, faulty value) bool {
	isLoop := f.Replacement.Kind == policy.Macro && f.Node.Kind == policy.Macro
	return !original.sameAs(faulty) && (!isLoop || !faulty.failed())
}

// A binding is a loop's variable, or that of cel.bind, which has a definition.
type binding struct {
	name       string
	in         func(*draft) value
	definition *term
	outer      *binding
}

func (s scope) term(n *policy.Node) term {
	if s.fault != nil && s.fault.Node == n && s.fault.site == s.expression.Node {
		n = s.fault.Replacement
	}
	return term{n, s}
}

func (s scope) bind(name string, in func(*draft) value) scope {
	s.bound = &binding{name: name, in: in, outer: s.bound}
	return s
}

func (s scope) binding(name string) *binding {
	b := s.bound
	for b != nil && b.name != name {
		b = b.outer
	}
	return b
}

func (s scope) asRule() bool { return s.expression.OnSchema() }

func (t term) arg(i int) term { return t.term(t.Args[i]) }

func (t term) target() term { return t.term(t.Target) }

// operands are those of a call, with its target first.
func (t term) operands() []term {
	operands := make([]term, 0, len(t.Args)+1)
	if t.Target != nil {
		operands = append(operands, t.target())
	}
	for i := range t.Args {
		operands = append(operands, t.arg(i))
	}
	return operands
}

func (t term) isOperator(names ...string) bool {
	return t.Kind == policy.Operator && slices.Contains(names, t.Name)
}

// definition gives what a term merely stands for: a variable's expression, the body of cel.bind, or what dyn wraps.
func (d *draft) definition(t term) (term, bool) {
	switch {
	case t.Kind == policy.Ident && t.binding(t.Name) != nil && t.binding(t.Name).definition != nil:
		return *t.binding(t.Name).definition, true
	case t.IsBind():
		definition := t.arg(1)
		t.bound = &binding{name: t.Args[0].Name, definition: &definition, outer: t.bound}
		return t.arg(2), true
	case t.Kind == policy.Call && t.Name == "dyn" && len(t.Args) == 1:
		return t.arg(0), true
	}
	if t.IsVariable() {
		if variable, ok := d.generator.subjectOf(t.expression).variables[t.Name]; ok && variable.Node.Parent.Index < t.position() {
			return scope{expression: variable, fault: t.fault}.term(variable.Root), true
		}
	}
	return t, false
}

// position is that of a variable in its list. Any other expression comes after all of them.
func (s scope) position() int {
	if s.expression.Is(policy.Variable) {
		return s.expression.Node.Parent.Index
	}
	return math.MaxInt
}

type termKey struct {
	node  *policy.Node
	site  *policy.Site
	self  *any
	fault *fault
	bound *binding
}

// recall is eval for a term that is asked about again and again: a variable, or a condition of the search.
func (d *draft) recall(t term) value {
	key := termKey{node: t.Node, site: t.expression.Site, fault: t.fault, bound: t.bound}
	if t.self != nil {
		key.self = &t.self[0]
	}
	v, known := d.recalled[key]
	if known {
		return v
	} else if d.recalled == nil {
		d.recalled = map[termKey]value{}
	}
	if v = d.eval(t); d.generator.evaluations <= d.generator.mostEvaluations {
		d.recalled[key] = v
	}
	return v
}

func (d *draft) eval(t term) value {
	if d.generator.evaluations++; d.generator.evaluations > d.generator.mostEvaluations {
		return failure("too much work")
	}
	if definition, ok := d.definition(t); ok && definition.expression.Site != t.expression.Site {
		return d.recall(definition)
	} else if ok {
		return d.eval(definition)
	}
	switch t.Kind {
	case policy.Literal:
		return constant(t.Value)
	case policy.Ident:
		return d.ident(t)
	case policy.Select, policy.Index:
		if t.expression.Preset(t.Node) != nil {
			return d.preset(t)
		}
		return d.selection(t)
	case policy.List, policy.Map, policy.Struct:
		return d.literal(t)
	case policy.Macro:
		return d.macro(t)
	}
	switch {
	case t.IsLogical():
		absorbing := t.Name == operators.LogicalOr
		left := d.eval(t.arg(0))
		if left.is(absorbing) {
			return constant(left.Val)
		}
		if right := d.eval(t.arg(1)); right.is(absorbing) || !left.failed() {
			return constant(right.Val)
		}
		return constant(left.Val)
	case t.isOperator(operators.Conditional):
		condition := d.eval(t.arg(0))
		if condition.failed() {
			return constant(condition.Val)
		}
		return d.eval(t.branch(condition.is(true)))
	}
	return d.call(t)
}

func (t term) branch(condition bool) term {
	if condition {
		return t.arg(1)
	}
	return t.arg(2)
}

func (d *draft) ident(t term) value {
	if b := t.binding(t.Name); b != nil {
		return b.in(d)
	}
	switch t.Name {
	case objectRoot, oldRoot, requestRoot, namespaceRoot:
		return d.read(place{t.Name}, false)
	case "params":
		return d.read(place{d.paramsOf(d.generator.subjectOf(t.expression))}, false)
	case "authorizer":
		return value{Val: types.NullValue, question: &access{}}
	case "self":
		return d.read(t.self, true)
	case "oldSelf":
		old := d.read(append(place{oldRoot}, t.self[1:]...), true)
		if t.self[0] == oldRoot || d.root(oldRoot) == nil {
			old = failure("no old value")
		}
		if t.expression.OptionalOldSelf {
			return asOptional(old)
		}
		return old
	}
	for _, input := range t.expression.Role.Inputs {
		if input.Name == t.Name && input.Empty != nil {
			return constant(types.DefaultTypeAdapter.NativeToValue(input.Empty))
		}
	}
	if found, ok := t.expression.Env.CELTypeProvider().FindIdent(t.Name); ok {
		return constant(found)
	}
	if library := d.generator.librariesOf(t.expression)[t.Name]; library != nil {
		return constant(library)
	}
	return failure("no variable %s", t.Name)
}

// key gives what a selection or an index asks for.
func (d *draft) key(t term) ref.Val {
	if t.Kind == policy.Index {
		return d.eval(t.arg(0)).Val
	}
	if name, ok := apiservercel.Unescape(t.Name); ok && t.asRule() {
		return types.String(name)
	}
	return types.String(t.Name)
}

func (d *draft) selection(t term) value {
	if t.Target.IsRoot(requestRoot) && t.expression.Host.EmptyObjects && (t.Name == objectRoot || t.Name == oldRoot) {
		return d.read(place{t.Name}, false)
	}
	of := d.eval(t.target())
	if of.question != nil {
		return value{Val: types.NullValue, question: d.requestAccess()}
	}
	found := d.child(of, d.key(t), t.asRule())
	if t.Optional && !of.failed() && of.Val != types.NullValue {
		return asOptional(found)
	}
	return found
}

func (d *draft) literal(t term) value {
	var items []value
	entries := map[ref.Val]ref.Val{}
	for _, entry := range t.Args {
		item := d.eval(t.term(entry.Args[0]))
		if optional, ok := item.Val.(*types.Optional); ok && entry.Optional {
			if !optional.HasValue() {
				continue
			}
			item.Val = optional.GetValue()
		}
		key := ref.Val(types.String(entry.Name))
		if entry.Target != nil {
			key = d.eval(t.term(entry.Target)).Val
		}
		if item.failed() {
			return constant(item.Val)
		} else if !types.IsPrimitiveType(key) || key.Type() == types.BytesType {
			return failure("bad key")
		}
		items, entries[key] = append(items, item), item.Val
	}
	if t.Kind == policy.List {
		return listOf(items)
	}
	return constant(types.NewRefValMap(types.DefaultTypeAdapter, entries))
}

func (d *draft) call(t term) value {
	args := make([]value, 0, 4)
	if t.Target != nil {
		args = append(args, d.eval(t.target()))
	}
	for i := range t.Args {
		args = append(args, d.eval(t.arg(i)))
	}
	if len(args) == 0 {
		return constant(invoke(t, nil))
	}
	first := args[0]
	optional, isOptional := first.Val.(*types.Optional)
	switch {
	case first.question != nil:
		return d.ask(t.Name, *first.question, args[1:])
	case isOptional && (t.Name == "orValue" || t.Name == "or") && !optional.HasValue():
		if args[1].at == nil && args[1].items == nil {
			args[1].at = first.at
		}
		return args[1]
	case isOptional && t.Name == "or":
		return first
	case isOptional && (t.Name == "orValue" || t.Name == "value"):
		first.Val = optional.GetValue()
		return first
	case t.Name == "orValue" && t.expression.Host.PlainOrValue:
		return first
	case t.Name == "optional.of":
		return asOptional(first)
	}
	result := invoke(t, args)
	if t.isOperator(operators.Add) {
		return d.sum(t, result, args[0], args[1])
	}
	_, ofList := first.Val.(traits.Lister)
	_, ofMap := first.Val.(traits.Mapper)
	isNumber := slices.Contains([]ref.Type{types.IntType, types.UintType, types.DoubleType}, result.Type())
	if first.at == nil || ofList || ofMap || t.Kind == policy.Operator || result.Type() == types.BoolType || t.Name == "size" ||
		isNumber && !slices.Contains([]string{"int", "uint", "double", "asInteger", "asApproximateFloat"}, t.Name) {
		return constant(result)
	}
	separator := ""
	if t.Name == "split" && len(args) > 1 {
		separator, _ = args[1].text()
	}
	return d.derived(result, first, separator)
}

// sum keeps track of the items of joined lists, and of a text that a constant was joined to.
func (d *draft) sum(t term, result ref.Val, left, right value) value {
	if _, isList := result.(traits.Lister); isList {
		var items []value
		for _, operand := range []value{left, right} {
			members, _ := d.members(operand, t.asRule())
			for _, m := range members {
				items = append(items, m.item)
			}
		}
		return listOf(items)
	}
	if result.Type() != types.StringType || (left.at == nil) == (right.at == nil) {
		return constant(result)
	}
	placed := left
	if left.at == nil {
		placed = right
	}
	_, within := d.textAt(placed)
	if left.at == nil {
		within.prefix = string(left.Val.(types.String)) + within.prefix
	} else {
		within.suffix += string(right.Val.(types.String))
	}
	return value{Val: result, at: placed.at, part: &within}
}

// invoke calls the server's own function.
func invoke(t term, operands []value) (result ref.Val) {
	args := make([]ref.Val, 0, len(operands))
	for _, operand := range operands {
		if args = append(args, operand.Val); operand.failed() {
			return operand.Val
		}
	}
	// The interpreter checks the types of operands before it calls some functions, which otherwise panic.
	defer func() {
		if cause := recover(); cause != nil {
			result = types.NewErr("%v", cause)
		}
	}()
	switch t.Name {
	case operators.Equals, operators.NotEquals:
		return types.Bool(types.Equal(args[0], args[1]) == types.Bool(t.Name == operators.Equals))
	case "matches": // These would compile their pattern each time.
		return types.Bool(sample.Regexp(args[1].Value().(string)).MatchString(args[0].Value().(string)))
	case "findAll":
		if len(args) == 2 {
			return types.NewStringList(types.DefaultTypeAdapter,
				sample.Regexp(args[1].Value().(string)).FindAllString(args[0].Value().(string), -1))
		}
	}
	return t.expression.Call(t.Name, args...)
}
