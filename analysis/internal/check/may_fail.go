package check

import (
	"slices"

	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// parsers are the functions that read text which the server does not look at until they run, each with what it takes.
var parsers = map[string]string{
	"quantity": "a number with a suffix such as `m`, `M`, `G`, `Mi` or `Gi`",
	"semver":   "all three numbers and no `v`, as in `1.30.0`",
	"ip":       "an address such as `10.0.0.1`",
	"cidr":     "an address and a prefix length, such as `10.0.0.0/8`",
	"url":      "an absolute URL, or a path that starts with `/`",
}

// badLiterals finds a parser that is given a literal which it refuses.
func badLiterals(x *expression) {
	for n := range x.Root.All() {
		takes, isParser := parsers[n.Name]
		if !isParser || n.Kind != policy.Call || n.Target != nil || len(n.Args) != 1 || len(x.Issues) > 0 {
			continue
		}
		if text, ok := n.Args[0].StringValue(); ok && !source.IsPlaceholder(text) && types.IsError(x.call(n.Name, types.String(text))) {
			x.add(x.diagnose(diag.MayFail, n.Args[0].Span, "`%s` fails whenever it runs; write %s", x.code(n.Span), takes).As(diag.Error))
		}
	}
}

// call runs a function of the expression's environment on one value. It gives nil if there is no such function.
func (x *expression) call(name string, arg ref.Val) ref.Val {
	bindings, _ := x.Function(name).Bindings()
	i := slices.IndexFunc(bindings, func(binding *functions.Overload) bool { return binding.Operator == name })
	switch {
	case i < 0:
		return nil
	case bindings[i].Unary != nil:
		return bindings[i].Unary(arg)
	}
	return bindings[i].Function(arg)
}
