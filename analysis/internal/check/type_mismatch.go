package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// generalAdvice ends a message for which no particular remedy is found.
const generalAdvice = "; check that this is the value you mean, or convert it"

const notACondition = "a condition must be a bool, and this is %s; compare it with a value"

// typeMismatches takes all that is left, so that nothing that the server refuses goes unsaid.
func typeMismatches(x *expression) {
	var last *policy.Node
	for _, issue := range x.issues {
		// In a list of mixed types, every item after the first may have an issue.
		if n := issue.Node; n == nil || last == nil || !sameLiteral(n, last) {
			x.add(x.refusedType(issue))
		}
		last = issue.Node
	}
	for _, f := range x.takeFindings(flow.WrongDefault) {
		x.add(x.wrongDefault(f))
	}
	for _, f := range x.findings {
		d := graded(x.mismatch(f), f)
		if !f.Certain && f.Problem != flow.NotInEnum {
			d.Message = "for " + x.affected(f) + ", " + d.Message
		}
		x.add(d)
	}
}

// wrongDefault is an error if the call around it fails on the default, and replaces that finding. Else the default may be a sentinel.
func (x *expression) wrongDefault(f *flow.Finding) diag.Diagnostic {
	call, held := f.Node.Parent, f.Got[0].String()
	d := x.mistyped(f.Node.Span, "the default is %s, but the value that it stands in for is %s",
		indefinite(f.Got[1].String()), indefinite(held))
	failures := take(&x.findings, func(other *flow.Finding) bool {
		return !other.Certain && (other.Node == call || other.Node == call.Parent)
	})
	if len(failures) == 0 || len(f.Subjects) < len(x.Info(call).Kinds()) {
		d = d.As(diag.Warning)
	}
	return x.converted(d, f.Node, held)
}

func sameLiteral(a, b *policy.Node) bool {
	return a.Parent != nil && b.Parent != nil && a.Parent.Kind == policy.Entry && a.Parent.Parent == b.Parent.Parent
}

func (x *expression) mistyped(span source.Span, format string, args ...any) diag.Diagnostic {
	return x.diagnose(diag.TypeMismatch, span, format, args...)
}

func (x *expression) mismatch(f *flow.Finding) diag.Diagnostic {
	n := f.Node
	_, path := splitPath(f.Path)
	switch f.Problem {
	case flow.NoFields:
		return x.noFields(n, f.Got[0].String())
	case flow.NeverEqual:
		d := x.mistyped(x.callSpan(n), "%s never equals %s, so this is always %t",
			indefinite(f.Got[0].String()), indefinite(f.Got[1].String()), n.Name == operators.NotEquals)
		return x.withConversion(d, n)
	case flow.NotBool:
		return x.mistyped(n.Span, notACondition, indefinite(f.Got[0].String()))
	case flow.NotIterable:
		return x.mistyped(n.Span, "only a list or a map can be looped over, and this is %s"+generalAdvice, indefinite(f.Got[0].String()))
	case flow.WrongValue:
		d := x.mistyped(n.Span, "`%s` takes %s, and this is %s", path, indefinite(f.Got[1].String()), indefinite(f.Got[0].String()))
		return x.converted(d, n, f.Got[1].String())
	case flow.WrongTypeName:
		return x.rename(x.mistyped(n.NameSpan, "a type is named after the path to it, or the server refuses the mutation when it runs"),
			f.Name, true, n.NameSpan)
	case flow.NotInEnum:
		return x.suggestValue(x.mistyped(n.Span, "`%s` cannot be `%s`, so the mutated object is refused", path, f.Name), n, f.Choices)
	case flow.NoListKey:
		return x.mistyped(n.NameSpan, "an item of `%s` is merged by its `%s`, which this does not set; set it", path, f.Name)
	}
	var got []string
	for _, typ := range f.Got {
		got = append(got, typ.String())
	}
	return x.noOverload(n, got)
}

// callSpan is all of a call if that is short, and else its name.
func (x *expression) callSpan(n *policy.Node) source.Span {
	if at := x.Location(n.Span); at.FirstLines() != at {
		return n.NameSpan
	}
	return n.Span
}

func (x *expression) noFields(n *policy.Node, typ string) diag.Diagnostic {
	d := x.mistyped(n.NameSpan, "`%s` is %s, which has no fields", x.code(n.Target.Span), indefinite(typ))
	switch {
	case n.Name == "length" || n.Name == "size" || n.Name == "count":
		return x.rename(d, "size()", typ == "string" || strings.HasPrefix(typ, "list"), n.NameSpan)
	case strings.HasPrefix(typ, "list"):
		d.Message += "; reach its items with `all`, `exists` or `map`"
	case typ == "Quantity" || typ == "Semver":
		d.Message += "; leave the field out, and compare it with `compareTo`"
	default:
		d.Message += generalAdvice
	}
	return d
}

func (x *expression) noOverload(n *policy.Node, got []string) diag.Diagnostic {
	span := x.callSpan(n)
	switch {
	case n.Kind == policy.Index && len(got) == 2:
		return x.mistyped(span, "%s cannot be indexed by %s"+generalAdvice, indefinite(got[0]), indefinite(got[1]))
	case n.Name == operators.Conditional && len(got) == 3 && got[0] != "bool":
		return x.mistyped(n.Args[0].Span, notACondition, indefinite(got[0]))
	case n.Name == operators.Conditional && len(got) == 3:
		return x.mistyped(span, "both results of `?:` must have one type, and these are %s and %s; convert one, or wrap both in `dyn()`",
			got[1], got[2])
	case n.Kind == policy.Operator:
		d := x.mistyped(span, "`%s` does not work on %s", x.code(n.NameSpan), strings.Join(got, " and "))
		if slices.ContainsFunc(got, func(typ string) bool { return strings.HasPrefix(typ, "optional") }) {
			d.Message += "; take the optional's value with `orValue`"
			return d
		}
		return x.withConversion(d, n)
	}
	d := x.mistyped(span, "there is no `%s`", signature(n.Name, n.Target != nil, got))
	if x.Host.Typed && n.Target.IsRoot("oldSelf") && !x.OptionalOldSelf && slices.Contains(optionalMethods, n.Name) {
		d.Message += "; `oldSelf` is an optional only in a rule whose `optionalOldSelf` is true"
		return d
	}
	var forms []string
	if function := x.Function(n.Name); function != nil {
		for _, overload := range function.OverloadDecls() {
			var parameters []string
			for _, parameter := range overload.ArgTypes() {
				parameters = append(parameters, flow.Type{CEL: parameter}.String())
			}
			forms = append(forms, signature(n.Name, overload.IsMemberFunction(), parameters))
		}
	}
	if n.Name == "contains" && len(got) == 2 && (strings.HasPrefix(got[0], "list") || strings.HasPrefix(got[0], "map")) && n.Target != nil {
		return x.rename(d, "("+x.code(n.Args[0].Outer)+" in "+x.code(n.Target.Outer)+")", strings.HasPrefix(got[0], "list"), n.Span)
	}
	if len(got) == 2 && got[1] == "string" && n.Target != nil && slices.Contains(comparisonMethods, n.Name) {
		return x.withParser(d, got[0], n.Args[0])
	}
	// Methods of other types are beside the point, if this type has the method.
	isForeign := func(form string) bool { return n.Target != nil && !strings.HasPrefix(form, got[0]+".") }
	if own := slices.DeleteFunc(slices.Clone(forms), isForeign); len(own) > 0 {
		forms = own
	}
	d.Message += someOf(", only ", forms) + conversionAdvice(got)
	return d
}

var (
	comparisonMethods = []string{"compareTo", "isGreaterThan", "isLessThan"}
	optionalMethods   = []string{"hasValue", "value", "orValue", "or"}
)

// withParser offers to make text into what it is compared with: a quantity or a version.
func (x *expression) withParser(d diag.Diagnostic, typ string, text *policy.Node) diag.Diagnostic {
	if typ != "Quantity" && typ != "Semver" {
		d.Message += "; it compares two values from `quantity()`, or two from `semver()`"
		return d
	}
	parser := strings.ToLower(typ)
	d.Message += "; pass the string through `" + parser + "()`"
	return d.WithFix(x.fix("Convert it with "+parser+"()", false, surround(text.Span, parser+"(", ")")...))
}

// conversionAdvice is for operands of some types that do not go together.
func conversionAdvice(types []string) string {
	if len(types) == 2 && strings.HasPrefix(types[0], "map(") && types[1] == "null" {
		return "; if it can be null, wrap it in `dyn()`"
	}
	if len(types) == 2 && strings.HasPrefix(types[0], "map(") && !strings.HasPrefix(types[1], "map(") {
		return "; to use one entry of the map, add `.name` or `['name']`"
	}
	return generalAdvice
}

func signature(name string, isMethod bool, types []string) string {
	if isMethod && len(types) > 0 {
		name, types = types[0]+"."+name, types[1:]
	}
	return name + "(" + strings.Join(types, ", ") + ")"
}

// withConversion offers to bring one operand of an operator to the type of the other.
func (x *expression) withConversion(d diag.Diagnostic, n *policy.Node) diag.Diagnostic {
	isUntyped := func(arg *policy.Node) bool { return len(x.Info(arg).Types) == 0 }
	if len(n.Args) != 2 || n.Name == operators.In || slices.ContainsFunc(n.Args, isUntyped) {
		d.Message += generalAdvice
		return d
	}
	var names [2]string
	for i, arg := range n.Args {
		types := x.Info(arg).Types
		if names[i] = types[0].String(); names[i] == "Quantity" || names[i] == "Semver" {
			d.Message += "; compare two of those with `isGreaterThan`, `isLessThan` or `compareTo`"
			if n.Name == operators.GreaterEquals || n.Name == operators.LessEquals {
				d.Message += ", as in `a.compareTo(b) " + x.code(n.NameSpan) + " 0`"
			}
			return d
		} else if types[0].Schema != nil && types[0].Schema.Format == "quantity" {
			d.Message += "; a quantity is a string here, so compare it through `quantity()`"
			return d
		} else if types[0].Schema != nil && types[0].Schema.Format == "date-time" && names[i] == "string" {
			d.Message += "; a time is a string here, so pass it through `timestamp()`"
			return d
		}
	}
	for i, arg := range n.Args {
		other := names[1-i]
		joinsText := n.Name == operators.Add && other == "string" && slices.Contains([]string{"int", "double", "bool"}, names[i])
		if joinsText {
			d.Message += "; convert it with `string()`"
			return d.WithFix(x.fix("Convert it with string()", false, surround(arg.Span, "string(", ")")...))
		}
		if fixed := x.converted(d, arg, other); n.Name != operators.Add && len(fixed.Fixes) > 0 {
			return fixed
		}
	}
	if i := slices.Index(names[:], "int"); i >= 0 && names[1-i] == "double" && n.Args[i].Kind == policy.Literal {
		return x.rename(d, fmt.Sprintf("%d.0", n.Args[i].Value.Value()), false, n.Args[i].Span)
	}
	if i := slices.Index(names[:], "string"); i >= 0 && names[1-i] == "int" && n.Name != operators.Add && n.Args[i].Kind != policy.Literal {
		d.Message += "; convert it with `int()`"
		return d.WithFix(x.fix("Convert it with int()", false, surround(n.Args[i].Span, "int(", ")")...))
	}
	d.Message += conversionAdvice(names[:])
	return d
}

// converted offers to respell a literal as another type.
func (x *expression) converted(d diag.Diagnostic, n *policy.Node, want string) diag.Diagnostic {
	text, isString := n.StringValue()
	_, notNumber := strconv.Atoi(text)
	switch {
	case isString && (want == "int" && notNumber == nil || want == "bool" && (text == "true" || text == "false")):
		return x.rename(d, text, false, n.Span)
	case n.Kind == policy.Literal && !isString && want == "string":
		return x.rename(d, celString(x.code(n.Span)), false, n.Span)
	}
	d.Message += generalAdvice
	return d
}
