package policy

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/manifestwork"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The roles in a condition rule of Open Cluster Management (OCM). It looks at the type of a result only when it has
// one, so dyn will do.
var (
	ConditionRule = &Role{
		Name: "condition rule", Variables: []string{"object"}, Results: []*cel.Type{cel.BoolType, cel.DynType},
		CostLimit: celconfig.PerCallLimit, libraries: checkedConditionLibraries,
	}
	ConditionMessage = &Role{
		Name: "message expression", Variables: []string{"object", "result"}, Results: []*cel.Type{cel.StringType, cel.DynType},
		libraries: checkedConditionLibraries,
	}
)

// conditionRows has a row for each kind that holds a ManifestWork's spec. An owner is an entry of manifestConfigs.
func conditionRows() []kindRow {
	var rows []kindRow
	for _, kind := range manifestwork.Kinds {
		rows = append(rows, kindRow{kind.Group, kind.Name, ConditionRules, entriesWithRules, []listRow{
			{"conditionRules.*", "condition", []fieldRow{{"celExpressions.*", ConditionRule}, {"messageExpression", ConditionMessage}}},
		}})
	}
	return rows
}

func entriesWithRules(root *source.Node) []Site {
	if root == nil {
		return nil
	}
	var owners []Site
	for _, entry := range manifestwork.Of(root.Doc).Entries() {
		owners = append(owners, Site{Owner: entry.Node})
	}
	return owners
}

// isIgnored reports whether an expression of a list's item is never compiled, as that of a well-known rule is not.
func isIgnored(item *source.Node, role *Role) bool {
	return role == ConditionRule && item.Get("type").Str() == manifestwork.WellKnown
}

// ConditionLibraries is what OCM's agent gives a condition rule, less the variables. No version changes it.
var ConditionLibraries = sync.OnceValue(func() *cel.Env {
	return mustEnv(cel.NewEnv(
		cel.OptionalTypes(), ext.Strings(),
		library.Lists(), library.Regex(), library.URLs(), library.Quantity(), library.IP(), library.CIDR(), library.Format(), library.SemverLib(),
		cel.Function("hasConditions",
			cel.FunctionDocs("Whether the value is a map whose conditions are a list with items. It is false for any other value, but reading the argument can still fail."),
			cel.Overload("hasConditions_dyn", []*cel.Type{cel.DynType}, cel.BoolType, cel.UnaryBinding(hasConditions))),
	))
})

// checkedConditionLibraries also refuses the literals that the agent compiles, and then fails on whenever it runs them.
func checkedConditionLibraries(int) *cel.Env { return withLiteralChecks() }

var withLiteralChecks = sync.OnceValue(func() *cel.Env {
	return mustEnv(ConditionLibraries().Extend(cel.ASTValidators(
		cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals())))
})

func mustEnv(env *cel.Env, err error) *cel.Env {
	if err != nil {
		panic(err) // The options are fixed.
	}
	return env
}

func hasConditions(value ref.Val) ref.Val {
	fields, isMap := value.(traits.Mapper)
	if !isMap {
		return types.False
	}
	found, _ := fields.Find(types.String("conditions"))
	conditions, isList := found.(traits.Lister)
	return types.Bool(isList && conditions.Size() != types.IntZero)
}
