package compare

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A divergence is one of the places where an expression differs from the other side's, as the mutant that would undo that.
// The search can steer towards it, where it would not find a way through two whole expressions.
type divergence struct {
	policy.Expression
	*mutant.Mutant
}

// pairRule looks for the suspect's rule among the own side's. Its neighbours are those of its own document.
func (s *suspect) pairRule(rules, neighbours []policy.Expression) bool {
	twin, found := mostLike(*s.rule, rules, neighbours)
	if found {
		s.twin, s.divergences = twin.Node, divergencesBetween(*s.rule, twin)
	}
	return found
}

// mostLike picks the candidate with the same text, name or message, or else with the most text in common.
// One that a neighbour has unedited is that neighbour's.
func mostLike(e policy.Expression, candidates, neighbours []policy.Expression) (best policy.Expression, found bool) {
	most := 0
	for _, other := range candidates {
		likeness := commonText(e.Text, other.Text)
		message := e.Node.Parent.Get("message").Str()
		switch {
		case e.Is(policy.Variable) && e.Name != other.Name:
			continue
		case other.Text == e.Text:
			return other, true
		case slices.ContainsFunc(neighbours, func(n policy.Expression) bool { return n.Text == other.Text && n.Name == other.Name }):
			continue
		case e.Name != "" && e.Name == other.Name, message != "" && message == other.Node.Parent.Get("message").Str():
			likeness += len(e.Text)
		}
		if likeness > most && 3*likeness > min(len(e.Text), len(other.Text)) {
			best, most, found = other, likeness, true
		}
	}
	return best, found
}

// commonText counts the runs of a few bytes that two texts share.
func commonText(a, b string) (count int) {
	const run = 4
	runs := map[string]int{}
	for i := range len(a) {
		runs[a[i:min(i+run, len(a))]]++
	}
	for i := range len(b) {
		if piece := b[i:min(i+run, len(b))]; runs[piece] > 0 {
			runs[piece]--
			count++
		}
	}
	return count - max(len(b)-len(a), 0)/run // Of two that have all of it, the shorter is more alike.
}

func divergencesBetween(e, other policy.Expression) (divergences []divergence) {
	for _, m := range align(e.Root, other.Root, nil) {
		divergences = append(divergences, divergence{e, m})
	}
	return divergences
}

// align lists the smallest parts in which two trees differ. names has what the first calls the loop variables of the second.
func align(a, b *policy.Node, names map[string]string) (mutants []*mutant.Mutant) {
	if a.IsLogical() || b.IsLogical() {
		if mutants, aligned := alignOperands(a, b, names); aligned {
			return mutants
		}
	}
	if !hasSameHead(a, b, names) {
		return []*mutant.Mutant{{Node: a, Replacement: renamed(b, names)}}
	}
	if a.Target != nil {
		mutants = align(a.Target, b.Target, names)
	}
	if variables := a.LoopVariables(); variables != nil {
		inner := map[string]string{}
		maps.Copy(inner, names)
		for i, variable := range variables {
			inner[b.Args[i].Name] = variable.Name
		}
		names = inner
	}
	for i := range a.Args {
		mutants = append(mutants, align(a.Args[i], b.Args[i], names)...)
	}
	return mutants
}

func hasSameHead(a, b *policy.Node, names map[string]string) bool {
	name := b.Name
	if b.Kind == policy.Ident && names[name] != "" {
		name = names[name]
	}
	hasOtherEntries := (a.Kind == policy.List || a.Kind == policy.Map || a.Kind == policy.Struct) &&
		!slices.EqualFunc(a.Args, b.Args, func(a, b *policy.Node) bool { return a.Name == b.Name && a.Optional == b.Optional })
	return a.Kind == b.Kind && a.Name == name && a.Optional == b.Optional && (a.Target == nil) == (b.Target == nil) &&
		len(a.Args) == len(b.Args) && !hasOtherEntries && (a.Kind != policy.Literal || a.Value.Equal(b.Value) == types.True)
}

// alignOperands matches up those of a chain of && or ||, whose tree changes shape when it gains or loses one.
func alignOperands(a, b *policy.Node, names map[string]string) (mutants []*mutant.Mutant, aligned bool) {
	for _, operator := range []string{a.Name, b.Name} {
		ours, theirs := operandsOf(a, operator), operandsOf(b, operator)
		count := len(ours)
		if count+len(theirs) == 2 {
			continue
		}
		ours = slices.DeleteFunc(ours, func(operand *policy.Node) bool {
			i := slices.IndexFunc(theirs, func(other *policy.Node) bool { return isEqual(operand, other, names) })
			if i >= 0 {
				theirs = slices.Delete(theirs, i, i+1)
			}
			return i >= 0
		})
		switch {
		case len(ours) == len(theirs) && count > 1:
			for i := range ours {
				mutants = append(mutants, align(ours[i], theirs[i], names)...)
			}
			return mutants, true
		case len(ours) == count:
			continue
		}
		for _, operand := range ours {
			neutral := &policy.Node{Kind: policy.Literal, Value: types.Bool(operator == operators.LogicalAnd)}
			mutants = append(mutants, &mutant.Mutant{Node: operand, Replacement: neutral})
		}
		return append(mutants, &mutant.Mutant{Node: a, Replacement: renamed(b, names)}), true
	}
	return nil, false
}

func operandsOf(n *policy.Node, operator string) []*policy.Node {
	if !n.IsLogical() || n.Name != operator {
		return []*policy.Node{n}
	}
	return append(operandsOf(n.Args[0], operator), operandsOf(n.Args[1], operator)...)
}

// isEqual compares node by node.
func isEqual(a, b *policy.Node, names map[string]string) bool {
	return slices.EqualFunc(slices.Collect(a.All()), slices.Collect(b.All()), func(a, b *policy.Node) bool {
		return hasSameHead(a, b, names)
	})
}

// renamed copies a tree, with other names for the loop variables around it.
func renamed(n *policy.Node, names map[string]string) *policy.Node {
	if n == nil {
		return nil
	}
	other := *n
	if other.Target, other.Args = renamed(n.Target, names), nil; n.Kind == policy.Ident && names[n.Name] != "" {
		other.Name = names[n.Name]
	}
	for _, arg := range n.Args {
		other.Args = append(other.Args, renamed(arg, names))
	}
	return &other
}
