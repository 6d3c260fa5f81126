package cost

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// Sizes are assumed for what no schema bounds.
type Sizes struct {
	// Containers is for each of a Pod's lists of containers, Items for other lists and for maps.
	Containers, Items, Characters int
}

// OrDefaults fills in the sizes that are zero.
func (s Sizes) OrDefaults() Sizes {
	return Sizes{Containers: cmp.Or(s.Containers, 8), Items: cmp.Or(s.Items, 32), Characters: cmp.Or(s.Characters, 64)}
}

// Types is what is known of the expressions' values.
type Types interface {
	// Schemas gives those that a node's value may have; none if they are not known.
	Schemas(site *policy.Site, node *policy.Node) []*schema.Type
	// Derived lasts for as long as the text and the schemas of an expression, and of the variables that it reads, do. It may be nil.
	Derived(site *policy.Site) *cache.Memo
}

// Policy estimates the expressions that no schema bounds, and gives the budgets that they share.
func Policy(expressions []policy.Expression, releases release.Set, sizes Sizes, known Types) ([]Estimate, []Budget) {
	m := &estimator{sizes: sizes, known: known, variables: map[string]Estimate{}, variableSizes: map[string]uint64{}}
	var estimates []Estimate
	for _, e := range expressions {
		counted := &costing{recost: func(r resizing) uint64 { return m.cost(e, r) }}
		if memo := known.Derived(e.Site); memo != nil {
			counted.costs = cache.Once(memo, sizes, func() *cache.Memo { return &cache.Memo{} })
		}
		if e.Host.Estimate != nil {
			own := e.Host.Estimate(e)
			counted.recost = func(resizing) uint64 { return own }
		} else if e.Host.FollowsCluster() {
			counted.differences = inRuns
		}
		estimate := newEstimate(e, e.Role.CostLimit, releases, counted)
		estimates = append(estimates, estimate)
		if e.Is(policy.Variable) && e.Checked != nil {
			m.variables[e.Name], m.variableSizes[e.Name] = estimate, m.size(e, e.Root)
		}
	}
	return estimates, m.budgets(estimates)
}

type estimator struct {
	sizes         Sizes
	known         Types
	variables     map[string]Estimate
	variableSizes map[string]uint64
}

func (m *estimator) cost(e policy.Expression, r resizing) uint64 {
	if e.Checked == nil {
		return 0
	}
	calls := estimate(m.withRanges(e), r, func(node checker.AstNode) *checker.SizeEstimate {
		if written := writtenAs(e, node.Expr()); written != nil {
			return atMost(m.size(e, written))
		}
		return atMost(m.sizeOfType(node.Type(), uint64(m.sizes.Characters)))
	})
	if calls > math.MaxInt64 {
		calls = 0 // cel-go takes a size that it cannot tell for infinite, which is no ground for a warning.
	}
	return add(calls, m.selections(e, e.Root, r.once))
}

// withRanges sizes lists.range(n), which cel-go does only for a literal n. An environment's
// own estimators come before any that are passed in, so it takes a new environment.
func (m *estimator) withRanges(e policy.Expression) policy.Expression {
	if !strings.Contains(e.Text, "range") {
		return e
	}
	env, err := e.Env.Extend(cel.CostEstimatorOptions(checker.OverloadCostEstimate("lists_range",
		func(_ checker.CostEstimator, _ *checker.AstNode, args []checker.AstNode) *checker.CallEstimate {
			size := atMost(m.count(e, writtenAs(e, args[0].Expr())))
			return &checker.CallEstimate{
				CostEstimate: size.AsCost().Add(checker.FixedCostEstimate(common.ListCreateBaseCost + 1)), ResultSize: size,
			}
		})))
	if err != nil {
		return e
	}
	compiled := *e.Compiled
	compiled.Env = env
	return policy.Expression{Site: e.Site, Compiled: &compiled}
}

// count is the most that an integer which counts items may be.
func (m *estimator) count(e policy.Expression, n *policy.Node) uint64 {
	switch {
	case n == nil:
	case n.Kind == policy.Literal:
		value, _ := n.Value.Value().(int64)
		return uint64(max(value, 0))
	case n.Kind == policy.Call && n.Name == "size" && n.Target != nil:
		return m.size(e, n.Target)
	case n.Kind == policy.Call && n.Name == "size":
		return m.size(e, n.Args[0])
	case n.Name == operators.Add:
		return add(m.count(e, n.Args[0]), m.count(e, n.Args[1]))
	case n.Name == operators.Subtract:
		return m.count(e, n.Args[0])
	}
	return uint64(m.sizes.Items)
}

// selections counts the fields read from dyn values. Each costs 1 at run time, and nothing in cel-go's estimate.
func (m *estimator) selections(e policy.Expression, n, once *policy.Node) uint64 {
	if n == nil {
		return 0
	}
	var count uint64
	for _, arg := range n.Args {
		count = add(count, m.selections(e, arg, once))
	}
	switch {
	case n.Kind == policy.Macro && n.Target != nil && n.Target != once:
		count = multiply(count, m.size(e, n.Target))
	case n.Kind == policy.Select && !n.Optional && typeOf(e, n.Target).Kind() == types.DynKind:
		count++
	}
	return add(count, m.selections(e, n.Target, once))
}

func typeOf(e policy.Expression, n *policy.Node) *types.Type {
	return e.Checked.NativeRep().GetType(n.ID)
}

// size is the number of items or characters in a node's value.
func (m *estimator) size(e policy.Expression, n *policy.Node) uint64 {
	size := func(n *policy.Node) uint64 { return m.size(e, n) }
	if text, ok := n.StringValue(); ok {
		return uint64(len(text))
	}
	if size, ok := m.variableSizes[n.Name]; ok && n.IsVariable() {
		return size
	}
	switch {
	case n.Kind == policy.List || n.Kind == policy.Map:
		return uint64(len(n.Args))
	case n.Name == operators.Add:
		return add(size(n.Args[0]), size(n.Args[1]))
	case n.Name == operators.Conditional:
		return max(size(n.Args[1]), size(n.Args[2]))
	case n.Kind == policy.Call && n.Name == "lists.range":
		return m.count(e, n.Args[0])
	case n.Kind == policy.Call && n.Name == "dyn":
		return size(n.Args[0])
	case (n.Kind == policy.Call || n.Kind == policy.Macro) && n.Target != nil:
		switch {
		case n.Name == "orValue" || n.Name == "or":
			return max(size(n.Target), size(n.Args[0]))
		case n.Name == "flatten":
			return multiply(size(n.Target), uint64(m.sizes.Items))
		case slices.Contains(keepSize, n.Name):
			return size(n.Target)
		}
	}
	var largest uint64
	for _, t := range m.known.Schemas(e.Site, n) {
		largest = max(largest, m.sizeOfSchema(t))
	}
	if largest > 0 {
		return largest
	}
	if n.Kind == policy.Select && holdsContainers(n.Name) {
		return uint64(m.sizes.Containers)
	}
	return m.sizeOfType(typeOf(e, n), m.sizeByUse(n))
}

var keepSize = []string{"filter", "map", "transformList", "transformMap", "sortBy", "sort", "distinct", "reverse", "value"}

func holdsContainers(field string) bool {
	return slices.Contains([]string{"containers", "initContainers", "ephemeralContainers"}, field) ||
		strings.HasSuffix(field, "ontainerStatuses")
}

func (m *estimator) sizeOfSchema(t *schema.Type) uint64 {
	switch {
	case t == nil || t.Kind == schema.Any:
		return 0
	case t.MaxSize >= 0 && t.Kind != schema.Object:
		return uint64(t.MaxSize)
	case t.Kind == schema.List && holdsContainers(t.Path[strings.LastIndex(t.Path, ".")+1:]):
		return uint64(m.sizes.Containers)
	case t.Kind == schema.List || t.Kind == schema.Map:
		return uint64(m.sizes.Items)
	case t.Kind == schema.Object:
		return uint64(len(t.Fields()))
	case t.Kind == schema.String || t.Kind == schema.IntOrString:
		return uint64(m.sizes.Characters)
	}
	return 1
}

func (m *estimator) sizeOfType(t *types.Type, unknown uint64) uint64 {
	switch t.Kind() {
	case types.ListKind, types.MapKind:
		return uint64(m.sizes.Items)
	case types.StringKind, types.BytesKind:
		return uint64(m.sizes.Characters)
	case types.DynKind, types.AnyKind, types.TypeParamKind:
		return unknown
	case types.OpaqueKind:
		if parameters := t.Parameters(); len(parameters) == 1 {
			return m.sizeOfType(parameters[0], unknown)
		}
	}
	return 1
}

// sizeByUse takes a value of unknown type for a string, unless it is used as a list or kept for later.
func (m *estimator) sizeByUse(n *policy.Node) uint64 {
	for n.Parent != nil && (n.Parent.Name == "orValue" || n.Parent.Name == operators.Conditional) {
		n = n.Parent
	}
	user := n.Parent
	if user == nil || user.Kind == policy.Macro && user.Target == n || user.Name == operators.In && user.Args[1] == n {
		return uint64(m.sizes.Items)
	}
	return uint64(m.sizes.Characters)
}

// budgets groups expressions as the server does when it evaluates them for one
// binding. A variable is paid for once by each group that reads it.
func (m *estimator) budgets(estimates []Estimate) []Budget {
	var budgets []Budget
	for _, part := range estimates {
		shared := part.Expression.Role.Budget
		if shared == nil {
			continue
		}
		i := slices.IndexFunc(budgets, func(b Budget) bool {
			return b.Budget == *shared && !b.PerExpression && (b.PerDocument || b.Parts[0].Expression.Owner == part.Expression.Owner)
		})
		if i < 0 {
			i, budgets = len(budgets), append(budgets, Budget{Budget: *shared})
		}
		budgets[i].Parts = m.withVariables(budgets[i].Parts, part)
	}
	return budgets
}

func (m *estimator) withVariables(parts []Estimate, part Estimate) []Estimate {
	if slices.ContainsFunc(parts, func(p Estimate) bool { return p.Expression.Site == part.Expression.Site }) {
		return parts
	}
	parts = append(parts, part)
	for _, name := range part.Expression.VariablesRead() {
		if variable, ok := m.variables[name]; ok {
			parts = m.withVariables(parts, variable)
		}
	}
	return parts
}
