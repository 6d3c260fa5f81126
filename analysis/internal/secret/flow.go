package secret

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Shapes has the shape of each node of an expression. A nil one says that all are Public.
type Shapes map[*policy.Node]Shape

// Scope has the shapes of the names that expressions read, such as "object". A policy's variable x is "variables.x".
type Scope map[string]Shape

// Follow works out which pieces of an expression may be made of secret values. A verdict about a value, such as a
// comparison, is not: without those there would be no explanation.
func (s Scope) Follow(root *policy.Node) Shapes {
	if len(s) == 0 {
		return nil
	}
	f := follower{s, Shapes{}}
	f.follow(root)
	return f.shapes
}

type follower struct {
	scope  Scope
	shapes Shapes
}

func (f follower) follow(n *policy.Node) Shape {
	if n == nil {
		return Public
	}
	if n.IsBind() {
		f.shapes[n.Args[0]] = f.follow(n.Args[1])
		f.shapes[n] = f.follow(n.Args[2])
		return f.shapes[n]
	}
	target, variables := f.follow(n.Target), n.LoopVariables()
	for i, variable := range variables {
		f.shapes[variable] = loopVariable(n, target, i)
	}
	var args []Shape
	for _, arg := range n.Args[len(variables):] {
		args = append(args, f.follow(arg))
	}
	f.shapes[n] = f.shapeOf(n, target, args)
	return f.shapes[n]
}

func loopVariable(loop *policy.Node, walked Shape, index int) Shape {
	switch {
	case walked == Hidden, loop.Name == "optMap", loop.Name == "optFlatMap":
		return walked
	case index == 0:
		return Public // a key, since every shape in between is a map's
	}
	return walked.Any()
}

var (
	verdicts = []string{
		"has", "all", "exists", "exists_one", "existsOne", "hasValue", operators.In, operators.Equals, operators.NotEquals,
		operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
		operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot,
	}
	// passers give one of their operands as it is.
	passers = []string{"dyn", "or", "orValue", "value", "optional.of", "optional.ofNonZeroValue"}
)

func (f follower) shapeOf(n *policy.Node, target Shape, args []Shape) Shape {
	switch n.Kind {
	case policy.Ident:
		if declaration := n.Declaration(); declaration != nil {
			return f.shapes[declaration]
		}
		if n.Name == "variables" {
			return Hidden // taken whole, they may hold anything
		}
		return f.scope[n.Name]
	case policy.Select:
		if n.IsVariable() {
			return f.scope["variables."+n.Name]
		}
		if n.Target.IsRoot("request") { // Under some hosts it has the objects too.
			return f.scope[n.Name]
		}
		return target.Field(n.Name)
	case policy.Index:
		if key, constant := n.Args[0].StringValue(); constant {
			return target.Field(key)
		}
	case policy.Operator, policy.Call, policy.Macro:
		switch {
		case slices.Contains(verdicts, n.Name):
			return Public
		case n.Name == operators.Conditional:
			return either(args[1:]...)
		case slices.Contains(passers, n.Name):
			return either(append(args, target)...)
		case n.Name == "optMap" || n.Name == "optFlatMap":
			return args[0]
		case n.Name == "size" && either(append(args, target)...) != Hidden, n.Name == "filter" && target != Hidden:
			return Public // the keys, or their number
		case n.Kind == policy.Macro && target != Hidden:
			return args[len(args)-1].Any()
		}
	}
	return either(append(args, target)...).Any()
}

// either is the shape of a value that is one of several.
func either(shapes ...Shape) Shape {
	result := Public
	for _, shape := range shapes {
		if result == Public {
			result = shape
		} else if shape != Public && shape != result {
			return Hidden
		}
	}
	return result
}
