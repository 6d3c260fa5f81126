package scaffold

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A Plan is the cases to write, and the goals of coverage that they leave unmet.
type Plan struct {
	Examples []*search.Example
	Unmet    []Goal
}

// A Goal is a way for a rule to go.
type Goal = suite.Goal

func (p *Plan) add(more Plan) {
	p.Examples, p.Unmet = append(p.Examples, more.Examples...), append(p.Unmet, more.Unmet...)
}

// plan chooses the cases for a subject: its baselines, and then as few as it takes to notice each mutant and go each way.
func plan(ctx context.Context, g *search.Generator, subject *search.Subject, progress Progress) Plan {
	var aims []search.Aim
	for _, e := range distinctRules(subject) {
		for _, m := range mutant.Of(e) {
			aims = append(aims, search.Telling(e, m))
		}
		for _, way := range coverage.Ways(e) {
			aims = append(aims, search.Going(e, way))
		}
	}
	p := cover(ctx, g, slices.Concat(g.Baselines(ctx, subject), g.Surprises(ctx, subject), g.Unselected(ctx, subject)), aims, progress)
	if copies := g.Copies(subject); len(copies) > 0 {
		p.Examples = append(p.Examples, ofCopy(ctx, g, copies[0])...)
	}
	return p
}

// ofCopy shows that a policy also holds of what an engine copies it for: one object that it lets be, and one on which it acts.
func ofCopy(ctx context.Context, g *search.Generator, copied *search.Subject) (examples []*search.Example) {
	examples = g.Baselines(ctx, copied)
	examples = examples[:min(len(examples), 1)]
	for _, e := range copied.Expressions {
		if len(examples) == 0 || !e.IsMutation() && !e.Is(policy.Validation) {
			continue
		}
		aim := search.Going(e, coverage.Way{Node: e.Root, Outcome: e.IsMutation()})
		if g.Meets(examples[0], aim) {
			break
		} else if acting := g.Find(ctx, aim); acting != nil {
			return append(examples, acting)
		}
	}
	return examples
}

// distinctRules leaves out those that repeat a rule on the same field of an earlier version. A copy on another field stays,
// since nothing but a test shows that the field has it.
func distinctRules(subject *search.Subject) (rules []policy.Expression) {
	repeated := map[*policy.Site]bool{}
	for original, copies := range crd.Copies(subject.Expressions) {
		for _, e := range copies {
			repeated[e.Site] = e.Version != original.Version
		}
	}
	for _, e := range subject.Expressions {
		if !repeated[e.Site] && coverage.Decides(e) && !e.Is(policy.Variable) {
			rules = append(rules, e)
		}
	}
	// The cases of the rules are the plainer ones, and meet most aims of the variables too.
	for _, e := range subject.Expressions {
		if e.Is(policy.Variable) {
			rules = append(rules, e)
		}
	}
	return rules
}

// cover adds to some examples until they meet each aim that can be met. It then drops those of the added ones
// that later ones have made needless.
func cover(ctx context.Context, g *search.Generator, fixed []*search.Example, aims []search.Aim, progress Progress) (p Plan) {
	const patience = 6
	examples, missed := slices.Clone(fixed), map[*policy.Site]int{}
	meeting := make([][]*search.Example, len(aims))
	note := func(example *search.Example) {
		for i, aim := range aims {
			if g.Meets(example, aim) {
				meeting[i] = append(meeting[i], example)
			}
		}
	}
	for _, example := range fixed {
		note(example)
	}
	for i, aim := range aims {
		if progress.tell("searching", i, len(aims)); meeting[i] != nil || ctx.Err() != nil || g.IsHopeless(aim) {
			continue
		}
		// Most of the time goes to aims that nothing meets, and an expression with several such has many.
		aim.Brief = aim.IsMutant() && missed[aim.Expression.Site] >= patience
		example := g.Find(ctx, aim)
		if example == nil {
			missed[aim.Expression.Site]++
			continue
		}
		examples = append(examples, example)
		if note(example); meeting[i] == nil {
			meeting[i] = []*search.Example{example}
		}
	}
	for i, aim := range aims {
		if way, isWay := aim.Way(); isWay && meeting[i] == nil && ctx.Err() == nil && !g.IsHopeless(aim) {
			p.Unmet = append(p.Unmet, Goal{Expression: aim.Expression, Way: way})
		}
	}
	p.Examples = slices.DeleteFunc(examples, func(example *search.Example) bool {
		isAlone := func(all []*search.Example) bool { return len(all) == 1 && all[0] == example }
		if slices.Contains(fixed, example) || slices.ContainsFunc(meeting, isAlone) {
			return false
		}
		for i := range meeting {
			meeting[i] = slices.DeleteFunc(meeting[i], func(other *search.Example) bool { return other == example })
		}
		return true
	})
	return p
}

// Progress is told how far a stage of the work has got, one call at a time. It may be nil.
type Progress func(stage string, done, total int)

func (p Progress) tell(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}
