package flow

import (
	"slices"

	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// maxCombinations bounds the sets of arguments with which one call is tried.
const maxCombinations = 128

// call walks a function or an operator that needs all its operands.
func (w *walker) call(n *policy.Node) value {
	if v, ok := w.optionalCall(n); ok {
		return v
	}
	if w.isMisspeltHas(n) {
		return w.has(n.Args[0])
	}
	var operands []value
	if n.Target != nil {
		operands = append(operands, w.walk(n.Target))
	}
	for _, arg := range n.Args {
		operands = append(operands, w.walk(arg))
	}
	function := w.expr.Function(n.Name)
	if function == nil {
		w.noteKeysOf(n, operands)
		return unknown()
	}
	if indexes, ok := w.indexesOf(n); ok {
		return indexes
	}
	combinations := 1
	for i, operand := range operands {
		if operands[i] = w.withEmptyMaps(operand); combinations*len(operand) > maxCombinations {
			operands[i] = w.summarize(operands[i], 0)
		}
		combinations *= len(operands[i])
	}
	var result value
	var try func(when cond, args []variant)
	try = func(when cond, args []variant) {
		if len(args) == len(operands) {
			result = append(result, w.apply(n, function, when, args)...)
			return
		}
		for _, arg := range operands[len(args)] {
			if both := w.and(when, arg.when); both != never {
				try(both, append(args, arg))
			}
		}
	}
	try(always, make([]variant, 0, len(operands)))
	if n.Name == operators.Add && len(result) > 1 && !slices.ContainsFunc(result, orderMatters) {
		return value{w.mergeLists(result)}
	}
	return result
}

// withEmptyMaps shows an absent object as what it is, to a function that is not to fail on it.
func (w *walker) withEmptyMaps(v value) value {
	for i, one := range v {
		if one.isEmptyMap {
			v = slices.Clone(v)
			v[i] = w.collection(one.when, &contents{}, true)
		}
	}
	return v
}

// orderMatters is false only for a list none of whose items is built by the expression, as the operations of a patch are.
func orderMatters(list variant) bool {
	return list.contents == nil || slices.ContainsFunc(list.contents.members, func(m member) bool {
		return slices.ContainsFunc(m.value, func(v variant) bool { return v.contents != nil })
	})
}

// mergeLists makes one list of the variants of a sum of optional lists, so that a loop over it takes each part once.
func (w *walker) mergeLists(lists value) variant {
	merged := &contents{}
	for _, list := range lists {
		earlier := len(merged.members)
		for _, m := range list.contents.members {
			m.when = w.and(m.when, list.when)
			i := slices.IndexFunc(merged.members[:earlier], func(other member) bool {
				return other.key.same(m.key) &&
					slices.EqualFunc(other.value, m.value, func(a, b variant) bool { return a.when == b.when && a.same(b) }) &&
					!w.Overlap(other.when, m.when)
			})
			if i >= 0 {
				merged.members[i].when = w.or(merged.members[i].when, m.when)
			} else {
				merged.members = append(merged.members, m)
			}
		}
		merged.more, merged.sources = w.or(merged.more, w.and(list.when, list.contents.more)),
			appendNew(merged.sources, list.contents.sources...)
	}
	return w.collection(w.defined(lists), merged, false)
}

// apply calls a function on one variant of each operand.
func (w *walker) apply(n *policy.Node, function *decls.FunctionDecl, when cond, args []variant) value {
	typ := resultType(function, n.Target != nil, args)
	isUnknown := slices.ContainsFunc(args, func(arg variant) bool { return arg.unknown })
	if typ == nil && isUnknown {
		return w.under(when, unknown())
	}
	if typ == nil {
		w.failOnTypes(w.ownCheck(n), when, cause{problem: NoOverload}, args...)
		return nil
	}
	w.acceptTypes(w.ownCheck(n), when)
	if isUnknown {
		return value{{when: when, Type: Type{CEL: typ}, unknown: true}}
	}
	if len(args) > 0 {
		if v := w.interpret(n.Name, when, args); v != nil {
			return v
		}
	}
	v := w.opaque(when, typ, w.computed(n.Name, args...))
	switch folded := fold(function, args); {
	case isSmallScalar(folded):
		v = value{constant(when, folded)}
	case types.IsError(folded) && w.absentIsEmpty:
		return nil
	}
	if w.tracesText && typ.Kind() != types.BoolKind {
		v[0].pieces = piecesOf(n.Name, args, v[0])
	}
	return v
}

// interpret computes the calls whose results keep something of their arguments, and gives nil for any other.
func (w *walker) interpret(name string, when cond, args []variant) value {
	first, last := args[0], args[len(args)-1]
	first.when = when
	if len(args) == 2 {
		if holds, ok := w.order(name, first, last); ok {
			return boolean(w.and(when, holds), w.andNot(when, holds))
		}
	}
	isList := first.CEL.Kind() == types.ListKind
	switch {
	case w.expr.Host.ListTests[name] != "":
		return w.testList(first, w.expr.Host.ListTests[name])
	case name == "dyn":
		return value{first}
	case name == "type" && !isDyn(first.CEL) && first.CEL.Kind() != types.DoubleKind && w.subject != nil:
		return value{constant(when, first.CEL)}
	case name == "size" && isCollection(first):
		return w.size(first)
	case name == operators.Add && (isList || last.CEL.Kind() == types.ListKind):
		a, b := w.contentsOf(first), w.contentsOf(last)
		return value{w.collection(when, &contents{
			members: slices.Concat(a.members, b.members), more: w.or(a.more, b.more),
			sources: appendNew(slices.Clone(a.sources), b.sources...),
		}, false)}
	case !isList:
	case name == "distinct" || name == "reverse" || name == "slice" || name == "sort":
		c := *w.contentsOf(first)
		c.literal = nil
		return value{w.collection(when, &c, false)}
	case name == "flatten" && len(args) == 1:
		return value{w.flatten(first)}
	case name == "first" || name == "last":
		list := w.collection(when, &contents{members: w.contentsOf(first).members}, false)
		if list.contents == nil {
			return nil
		}
		l := w.lookUpMember(list, constant(always, types.IntZero))
		result := value{none(l.missing)}
		for _, found := range l.found {
			result = append(result, some(found))
		}
		return result
	case name == "indexOf" && last.term != nil && last.term.parent == first.term:
		if index, ok := last.term.step.(*term); ok {
			return w.opaque(when, types.IntType, index)
		}
	}
	return nil
}

func (w *walker) flatten(list variant) variant {
	outer := w.contentsOf(list)
	flat := &contents{more: outer.more, sources: outer.sources}
	for _, m := range outer.members {
		for _, item := range w.under(m.when, m.value) {
			if item.CEL.Kind() != types.ListKind || item.unknown || len(flat.members) > maxMembers {
				flat.members = append(flat.members, member{item.when, m.key, value{item}, m.at})
				continue
			}
			inner := w.contentsOf(item)
			flat.more = w.or(flat.more, w.and(item.when, inner.more))
			for _, m := range inner.members {
				m.when = w.and(m.when, item.when)
				flat.members = append(flat.members, m)
			}
		}
	}
	return w.collection(list.when, flat, false)
}

// resultType gives nil if no overload takes the arguments at run time.
func resultType(function *decls.FunctionDecl, isMethod bool, args []variant) *types.Type {
	var result *types.Type
	for _, overload := range function.OverloadDecls() {
		if overload.IsMemberFunction() != isMethod || len(overload.ArgTypes()) != len(args) {
			continue
		}
		var bound bindings
		matches := true
		for i, parameter := range overload.ArgTypes() {
			matches = matches && bound.accept(parameter, args[i].CEL)
		}
		if !matches {
			continue
		}
		typ := bound.substitute(overload.ResultType())
		if result != nil && !result.IsExactType(typ) {
			return types.DynType
		}
		result = typ
	}
	return result
}

// Accepts reports whether a parameter of an overload takes an argument of a type at run time.
func Accepts(parameter, arg *types.Type) bool { return new(bindings).accept(parameter, arg) }

// bindings give types to an overload's type parameters. At run time those take anything, so two types make dyn.
type bindings map[string]*types.Type

func (b *bindings) accept(parameter, arg *types.Type) bool {
	if parameter.Kind() == types.TypeParamKind {
		if *b == nil {
			*b = bindings{}
		}
		if earlier := (*b)[parameter.TypeName()]; earlier != nil && !earlier.IsExactType(arg) {
			arg = types.DynType
		}
		(*b)[parameter.TypeName()] = arg
		return true
	}
	if isDyn(parameter) || isDyn(arg) {
		return true
	}
	if parameter.TypeName() != arg.TypeName() || len(parameter.Parameters()) != len(arg.Parameters()) {
		return false
	}
	for i, inner := range parameter.Parameters() {
		if !b.accept(inner, arg.Parameters()[i]) {
			return false
		}
	}
	return true
}

func (b bindings) substitute(typ *types.Type) *types.Type {
	switch {
	case typ.Kind() == types.TypeParamKind && b[typ.TypeName()] != nil:
		return b[typ.TypeName()]
	case isDyn(typ) || typ.Kind() == types.TypeKind:
		return types.DynType
	case typ.Kind() == types.ListKind:
		return types.NewListType(b.substitute(typ.Parameters()[0]))
	case typ.Kind() == types.MapKind:
		return types.NewMapType(b.substitute(typ.Parameters()[0]), b.substitute(typ.Parameters()[1]))
	case isOptional(typ):
		return types.NewOptionalType(b.substitute(typ.Parameters()[0]))
	}
	return typ
}

// unfolded are the functions whose result is too large to compute, or differs from call to call.
var unfolded = []string{"lists.range", "random", "random.random"}

// fold runs a function on constants, so that object.kind.endsWith('Set') tells kinds apart. It gives nil if it cannot.
func fold(function *decls.FunctionDecl, args []variant) ref.Val {
	values := make([]ref.Val, len(args))
	for i, arg := range args {
		_, isDouble := arg.constant.(types.Double)
		if values[i] = arg.constant; !isSmallScalar(arg.constant) && !isDouble {
			return nil
		}
	}
	overloads, err := function.Bindings()
	if err != nil || len(args) == 0 || slices.Contains(unfolded, function.Name()) {
		return nil
	}
	for _, overload := range overloads {
		if overload.Operator != function.Name() || overload.OperandTrait != 0 && !values[0].Type().HasTrait(overload.OperandTrait) {
			continue
		}
		var result ref.Val
		switch {
		case len(values) == 1 && overload.Unary != nil:
			result = overload.Unary(values[0])
		case len(values) == 2 && overload.Binary != nil:
			result = overload.Binary(values[0], values[1])
		case overload.Function != nil:
			result = overload.Function(values...)
		}
		if result != nil {
			return result
		}
	}
	return nil
}

func isSmallScalar(v ref.Val) bool {
	switch v := v.(type) {
	case types.String:
		return len(v) <= maxText
	case types.Int, types.Bool:
		return true
	}
	return false
}
