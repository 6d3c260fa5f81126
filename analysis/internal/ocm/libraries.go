package ocm

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// libraries are what the agent gives a condition rule, less the variables.
var libraries = sync.OnceValue(func() *cel.Env {
	return policy.MustEnv(cel.NewEnv(
		cel.OptionalTypes(), ext.Strings(),
		library.Lists(), library.Regex(), library.URLs(), library.Quantity(), library.IP(),
		library.CIDR(), library.Format(), library.SemverLib(),
		cel.Function("hasConditions",
			cel.FunctionDocs(
				"Whether the value is a map whose conditions are a list with items. It is false for any other value, "+
					"but reading the argument can still fail."),
			cel.Overload("hasConditions_dyn", []*cel.Type{cel.DynType}, cel.BoolType, cel.UnaryBinding(hasConditions))),
	))
})

// withLiteralChecks also refuses the literals that the agent compiles, and then fails on whenever it runs them.
var withLiteralChecks = sync.OnceValue(func() *cel.Env {
	return policy.MustEnv(libraries().Extend(cel.ASTValidators(
		cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals())))
})

func hasConditions(value ref.Val) ref.Val {
	fields, isMap := value.(traits.Mapper)
	if !isMap {
		return types.False
	}
	found, _ := fields.Find(types.String("conditions"))
	conditions, isList := found.(traits.Lister)
	return types.Bool(isList && conditions.Size() != types.IntZero)
}
