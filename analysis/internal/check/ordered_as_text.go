package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var orderings = []string{operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals}

// An amount is a sort of number that is held in a string.
type amount struct {
	plural, parser string
	// less is the smaller of two such amounts, and the later one as text.
	less, more string
	form       func() *regexp.Regexp
}

var (
	quantities = &amount{"quantities", "quantity", "64Mi", "2Gi", pattern.Lazy(`^\d+(\.\d+)?([KMGTPE]i|[kMGTPE])$`)}
	durations  = &amount{"durations", "duration", "45m", "2h", pattern.Lazy(`^(\d+(\.\d+)?(ms|s|m|h))+$`)}
	seconds    = &amount{"durations", "duration", "9s", "10s", durations.form}
	integers   = &amount{"numbers", "int", "9", "10", pattern.Lazy(`^-?[1-9]\d*$`)}
	decimals   = &amount{"numbers", "double", "9.5", "10.5", pattern.Lazy(`^-?\d+(\.\d+)?$`)}
	amounts    = []*amount{quantities, durations, seconds, integers, decimals}

	date         = pattern.Lazy(`^(19|20)\d\d(\d{4})?$`)
	durationName = pattern.Lazy(`(?i)(timeout|interval|period|duration|ttl|delay)$`)
)

// orderedAsText finds < and > between strings that hold amounts.
func orderedAsText(x *expression) {
	isText := func(n *policy.Node) bool {
		found := x.Info(n).Types
		return len(found) > 0 && !slices.ContainsFunc(found, func(t flow.Type) bool { return t.CEL.Kind() != types.StringKind })
	}
	for n := range x.Root.All() {
		if n.Kind != policy.Operator || !slices.Contains(orderings, n.Name) || !isText(n.Args[0]) || !isText(n.Args[1]) {
			continue
		}
		if held := x.amountIn(n); held != nil {
			d := x.diagnose(diag.OrderedAsText, x.callSpan(n),
				"this compares %s as text, in which `%s` is more than `%s`; use `%s()` on both",
				held.plural, held.less, held.more, held.parser)
			x.add(d.WithFix(x.fix("Compare them as "+held.plural, false, x.parsing(n, held)...)))
		}
	}
}

// amountIn tells from schemas, or else from a literal, what a comparison is about. It gives nil if text may be meant.
func (x *expression) amountIn(comparison *policy.Node) *amount {
	var schemas []*schema.Type
	var literal string
	for _, arg := range comparison.Args {
		schemas = append(schemas, schemasOf(x.Expression, arg)...)
		if text, ok := arg.StringValue(); ok {
			literal = text
		}
	}
	if len(schemas) == 0 || literal == "0" || date().MatchString(literal) { // Whatever is not zero sorts after it.
		return nil
	}
	for _, typ := range schemas {
		if slices.ContainsFunc(x.pass.mentionsOf(typ.Path), isHeldToOneWidth) {
			return nil
		}
		if held, known := amountOf(typ); known &&
			(held == nil || literal == "" || !types.IsError(x.call(held.parser, types.String(literal)))) {
			return held
		}
	}
	return amountLike(literal)
}

// isHeldToOneWidth recognises text.matches('^[0-9]{4}$').
func isHeldToOneWidth(text *policy.Node) bool {
	if !isOperandOf(text, "matches") {
		return false
	}
	form, ok := text.Parent.Args[len(text.Parent.Args)-1].StringValue()
	return ok && !strings.ContainsAny(form, "+*?,")
}

func amountLike(text string) *amount {
	if i := slices.IndexFunc(amounts, func(a *amount) bool { return a.form().MatchString(text) }); i >= 0 {
		return amounts[i]
	}
	return nil
}

// amountOf tells what a schema says of a string. Text of a fixed width is known to be no amount, since it sorts well.
func amountOf(typ *schema.Type) (held *amount, known bool) {
	if form, err := regexp.Compile(typ.Node.Get("pattern").Str()); err == nil && !form.MatchString("text") {
		for _, a := range []*amount{quantities, durations, seconds, decimals, integers} {
			if form.MatchString(a.less) && form.MatchString(a.more) && !form.MatchString("7d") { // CEL cannot read days.
				return a, true
			}
		}
		return nil, true
	}
	if text := typ.Node.Get("default").Str(); text != "" && text != "0" && typ.Format == "" {
		return amountLike(text), true
	}
	switch {
	case typ.Format == "quantity":
		return quantities, true
	case typ.Format == "duration" || typ.Format == "" && durationName().MatchString(typ.Path):
		return durations, true
	}
	return nil, typ.Format != "" || len(typ.Enum) > 0
}

// parsing rewrites a comparison of two strings as one of amounts. Quantities have no operators.
func (x *expression) parsing(n *policy.Node, held *amount) []source.Edit {
	left, right := n.Args[0].Outer, n.Args[1].Outer
	if held != quantities {
		return slices.Concat(surround(left, held.parser+"(", ")"), surround(right, held.parser+"(", ")"))
	}
	return []source.Edit{
		source.Insertion(left.Start, "quantity("),
		{Span: source.Span{Start: left.End, End: right.Start}, Text: ").compareTo(quantity("},
		source.Insertion(right.End, ")) "+x.code(n.NameSpan)+" 0"),
	}
}
