package check

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A textParser is a function that fails on text of the wrong form.
type textParser struct{ takes, test string }

var parsers = map[string]textParser{
	"quantity":  {"a number with a suffix such as `m`, `M`, `G`, `Mi` or `Gi`", "isQuantity()"},
	"semver":    {"all three numbers and no `v`, as in `1.30.0`", "isSemver()"},
	"ip":        {"an address such as `10.0.0.1`", "isIP()"},
	"cidr":      {"an address and a prefix length, such as `10.0.0.0/8`", "isCIDR()"},
	"url":       {"an absolute URL, or a path that starts with `/`", "isURL()"},
	"int":       {"a whole number", "matches('^[0-9]{1,18}$')"},
	"double":    {"a number", "matches()"},
	"duration":  {"a duration such as `1h30m`", "matches()"},
	"timestamp": {"a time such as `2026-01-31T12:00:00Z`", "matches()"},
}

var (
	textTests = []string{
		"matches", "contains", "startsWith", "endsWith", "indexOf", "lastIndexOf", "find", "validate", "type", operators.In,
		"isQuantity", "isSemver", "isIP", "isCIDR", "isURL",
	}
	arithmetic  = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo}
	comparisons = append([]string{operators.Equals, operators.NotEquals}, orderings...)
)

// mayFail finds calls, indexes and divisions that fail on some values. Any test of such a value, anywhere in the document, counts
// as a guard.
func mayFail(x *expression) {
	// A call that does not compile may be meant as the test.
	if slices.ContainsFunc(x.Issues, func(issue policy.Issue) bool {
		return issue.Stage != policy.Checking || issue.Node == nil || issue.Node.Kind != policy.Select && issue.Node.Kind != policy.Ident
	}) {
		return
	}
	for n := range x.Root.All() {
		var d *diag.Diagnostic
		switch _, parses := parsers[n.Name]; {
		case parses && n.Kind == policy.Call && n.Target == nil && len(n.Args) == 1:
			d = cmp.Or(x.badLiteral(n), x.intOrString(n), x.parseOfAnyText(n))
		case n.Kind == policy.Index && !n.Optional:
			d = x.pastTheEnd(n)
		case n.Name == operators.Divide || n.Name == operators.Modulo:
			d = cmp.Or(x.divisionByZero(n), x.intOrString(n))
		case n.Kind == policy.Operator || n.Kind == policy.Call:
			d = x.intOrString(n)
		}
		// A message that fails gives way to another, and runs only after its rule has run.
		if d != nil && (d.Severity == diag.Error || x.Info(n).Reached() && !x.Is(policy.Message)) {
			x.add(*d)
		}
	}
}

func (x *expression) failing(n *policy.Node, format string, args ...any) *diag.Diagnostic {
	return new(x.diagnose(diag.MayFail, n.Span, format, args...))
}

func (x *expression) badLiteral(call *policy.Node) *diag.Diagnostic {
	text, ok := call.Args[0].StringValue()
	if !ok || source.IsPlaceholder(text) || !types.IsError(x.call(call.Name, types.String(text))) {
		return nil
	}
	return new(x.failing(call.Args[0], "`%s` fails whenever it runs; write %s", x.code(call.Span), parsers[call.Name].takes).As(diag.Error))
}

// untested finds a place in the object that a node stands for, and that no expression passes to any of some functions.
func (x *expression) untested(e *flow.Expression, n *policy.Node, tests []string, fits func(*schema.Type) bool) *schema.Type {
	isTested := func(mention *policy.Node) bool {
		return isOperandOf(mention, tests...) || isOperandOf(mention, "string") && isOperandOf(mention.Parent, tests...)
	}
	if !slices.ContainsFunc(e.Info(n).Types, func(t flow.Type) bool { return t.Schema != nil && fits(t.Schema) }) {
		return nil
	}
	for _, typ := range schemasOf(e, n) {
		if fits(typ) && x.isInObject(typ) && !x.Reaches(n, "params") && !slices.ContainsFunc(x.pass.mentionsOf(typ.Path), isTested) {
			return typ
		}
	}
	return nil
}

// isInObject reports whether a user writes a place. Params and requests are taken to be well formed.
func (x *expression) isInObject(typ *schema.Type) bool {
	for typ.Parent != nil && typ.Parent.Kind != schema.Object {
		typ = typ.Parent
	}
	return x.OnSchema() || slices.ContainsFunc(x.pass.Flow.Expressions, func(e *flow.Expression) bool {
		return slices.ContainsFunc(e.Reads, func(read flow.Read) bool { return read.Path == typ.Path })
	})
}

// isFreeText reports whether a schema sets no form for a string.
func isFreeText(typ *schema.Type) bool {
	return typ.Kind == schema.String && typ.Format == "" && len(typ.Enum) == 0 &&
		typ.Node.Get("pattern") == nil && typ.Node.Get("x-kubernetes-validations") == nil
}

// parseOfAnyText leaves a CRD's rules alone, where a parse that fails is a usual way to refuse text.
func (x *expression) parseOfAnyText(call *policy.Node) *diag.Diagnostic {
	isNumeric := call.Name == "int" || call.Name == "double"
	typ := x.untested(x.Expression, call.Args[0], textTests, func(typ *schema.Type) bool {
		// Kubernetes validates most of its own fields, but not the values of maps.
		isValidated := typ.Node == nil && (typ.Parent == nil || typ.Parent.Kind != schema.Map)
		isValidated = isValidated || typ.Parent != nil && typ.Parent.Path == "metadata.labels" && x.pass.selectsByLabel()
		return isNumeric && typ.Format == "quantity" || isFreeText(typ) && !isValidated && !x.OnSchema()
	})
	switch {
	case typ == nil:
		return nil
	case typ.Format == "quantity":
		return x.failing(call, "a quantity can have a suffix, as `500m` has, and `%s()` fails on that; read it with `quantity()`",
			call.Name)
	}
	return x.failing(call, "`%s()` fails unless the text is %s, and a user can write any; test it with `%s` first",
		call.Name, parsers[call.Name].takes, parsers[call.Name].test)
}

// intOrString finds a value that may be either, where only one will do.
func (x *expression) intOrString(n *policy.Node) *diag.Diagnostic {
	needsNumber := slices.Contains(orderings, n.Name) || slices.Contains(arithmetic, n.Name) || n.Name == "int"
	needsText := slices.Contains([]string{"quantity", "isQuantity", "matches", "startsWith", "endsWith", "contains", "split"}, n.Name)
	if !needsNumber && !needsText {
		return nil
	}
	isEither := func(typ *schema.Type) bool { return typ.Kind == schema.IntOrString }
	isInteger := func(arg *policy.Node) bool {
		found := x.Info(arg).Types
		return len(found) == 1 && found[0].CEL.Kind() == types.IntKind
	}
	for _, operand := range append([]*policy.Node{n.Target}, n.Args...) {
		if operand == nil {
			continue
		}
		typ := x.untested(x.Expression, operand, []string{"type"}, isEither)
		switch {
		case typ == nil || x.isTriedOtherwise(n, typ) || x.repeatsQuantityFault(n, typ):
		case needsText:
			d := x.failing(operand, "`%s` can be an integer too, and `%s` fails on one; pass it through `string()`",
				x.code(operand.Span), n.Name)
			return new(d.WithFix(x.fix("Convert it with string()", false, surround(operand.Span, "string(", ")")...)))
		case n.Name == "int" || slices.ContainsFunc(n.Args, isInteger):
			advice := "test `type(...) == int` first"
			if held, _ := amountOf(typ); held == quantities {
				advice = "read it with `quantity(string(...))`"
			}
			return x.failing(operand, "`%s` can be a string too, and this fails on one; %s", x.code(operand.Span), advice)
		}
	}
	return nil
}

// repeatsQuantityFault reports whether isQuantity() and quantity() both fail on a place, and the other came first. That is one mistake.
func (x *expression) repeatsQuantityFault(call *policy.Node, typ *schema.Type) bool {
	if call.Name != "quantity" && call.Name != "isQuantity" || !x.Info(call).Reached() || x.Is(policy.Message) {
		return false
	}
	if x.pass.quantityFaults[typ] == "" {
		x.pass.quantityFaults[typ] = call.Name
	}
	return x.pass.quantityFaults[typ] != call.Name
}

// isTriedOtherwise reports whether another side of a || or ?: reads the same place, and so may absorb a failure.
func (x *expression) isTriedOtherwise(n *policy.Node, typ *schema.Type) bool {
	for ; n.Parent != nil; n = n.Parent {
		if n.Parent.Name != operators.LogicalOr && n.Parent.Name != operators.Conditional {
			continue
		}
		for other := range n.Parent.All() {
			if !n.Span.Covers(other.Span) && !isOperandOf(other, "has") && slices.Contains(schemasOf(x.Expression, other), typ) {
				return true
			}
		}
	}
	return false
}

// pastTheEnd finds a constant index into the parts of a text, or into a list that may be shorter.
func (x *expression) pastTheEnd(n *policy.Node) *diag.Diagnostic {
	index, ok := n.Args[0].Value.(types.Int)
	if !ok {
		return nil
	}
	e, list := x.definition(n.Target)
	isOptional := func(entry *policy.Node) bool { return entry.Optional }
	switch {
	case list.Kind == policy.List && !x.Node.Doc.Partial && !slices.ContainsFunc(list.Args, isOptional) && int(index) >= len(list.Args):
		return new(x.failing(n, "the list has %d items, counted from 0, so this fails whenever it runs; lower the index", len(list.Args)).
			As(diag.Error))
	case list.Kind == policy.Call && list.Name == "split" && list.Target != nil:
		isWritten := func(typ *schema.Type) bool {
			isOfAnyRequest := x.Host.Order == policy.Together // Such conditions see every user and every name.
			return isFreeText(typ) && (typ.Node != nil || isImage(typ) || typ.Parent.Kind == schema.Map || isOfAnyRequest)
		}
		if index > 0 && !x.OnSchema() && !x.pass.countsParts() && x.untested(e, list.Target, textTests, isWritten) != nil {
			return x.failing(n, "the text may have fewer than %d parts, and then this fails; test it with `contains` first, or use `[?%d]`",
				index+1, index)
		}
	default:
		// Kubernetes does not store an empty list in its own fields, and needs a container.
		mayBeShort := func(typ *schema.Type) bool {
			return typ.Kind == schema.List && typ.MinSize <= int64(index) && (index > 0 || typ.Node != nil)
		}
		tests := []string{"size", operators.NotEquals, operators.Equals}
		if index == 0 {
			tests = append(tests, "exists", "exists_one")
		}
		if x.untested(e, list, tests, mayBeShort) != nil {
			d := x.failing(n, "`%s` may have no item %d, and then this fails; test its `size()` first, or use `[?%[2]d]`",
				x.code(n.Target.Span), index)
			if x.demandsItem(n) {
				d.Message, d.Severity = d.Message+"; the rule would refuse such an object anyway", diag.Info
			}
			return d
		}
	}
	return nil
}

// demandsItem recognises `has(list[0].a)` and `list[0].a != ""` where a CRD's rule with a message needs them to hold.
// They are false of an empty item, so whenever their failure decides the rule, the verdict and the message would be the same.
func (x *expression) demandsItem(n *policy.Node) bool {
	if !x.OnSchema() || !x.Is(policy.Rule) || x.Node.Parent.Get("message").Str() == "" {
		return false
	}
	for n.Parent != nil && n.Parent.Kind == policy.Select {
		n = n.Parent
	}
	if !isOperandOf(n, "has") && (!isOperandOf(n, operators.NotEquals) || n.Parent.Args[1].Value != types.String("")) {
		return false
	}
	top, negated := polarity(n.Parent)
	return top.Parent == nil && !negated
}

// countsParts reports whether an expression asks for the size of a text that it has split, or of a variable.
func (p *pass) countsParts() bool {
	for _, e := range p.Flow.Expressions {
		for n := range e.Root.All() {
			if (n.Name == "split" || n.IsVariable()) && isOperandOf(n, "size") {
				return true
			}
		}
	}
	return false
}

func (x *expression) divisionByZero(n *policy.Node) *diag.Diagnostic {
	divisor := n.Args[1]
	if divisor.Value == types.IntZero {
		return new(x.failing(divisor, "a division by zero fails whenever it runs; correct the divisor").As(diag.Error))
	}
	mayBeZero := func(typ *schema.Type) bool {
		minimum, _ := typ.Node.Get("minimum").Value().(int64)
		isBounded := minimum > 0 || typ.Node.Get("exclusiveMinimum") != nil || typ.Node.Get("x-kubernetes-validations") != nil
		return typ.Kind == schema.Int && len(typ.Enum) == 0 && !isBounded
	}
	if x.untested(x.Expression, divisor, comparisons, mayBeZero) == nil {
		return nil
	}
	return x.failing(divisor, "`%s` can be 0, and a division by zero fails; test that first", x.code(divisor.Span))
}

// call runs a function of the expression's environment on one value. It gives nil if there is no such function.
func (x *expression) call(name string, arg ref.Val) ref.Val {
	if x.Overload(name) == nil {
		return nil
	}
	return x.Call(name, arg)
}
