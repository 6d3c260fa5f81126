package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func unknownParamKeys(x *expression) {
	for chains := chainsOf(x.takeFindings(flow.NotInParam)); len(chains) > 0; {
		c := chains[0]
		f := c[0]
		var steps, reads []*policy.Node
		var spans []source.Span
		for _, step := range c {
			steps = append(steps, step.Node)
		}
		mentions := take(&chains, func(other chain) bool { return x.guards(c, other) })
		worst := gravest(slices.Concat(mentions...))
		for _, same := range mentions {
			reads, spans = append(reads, same[len(same)-1].Node), append(spans, nameSpan(same[0].Node))
		}
		_, path := splitPath(f.Path)
		param := f.Sample.Doc
		span := source.Span{Start: spans[0].Start, End: nameSpan(steps[len(steps)-1]).End}
		d := ranked(x.diagnose(diag.UnknownParamKey, span, "the bound %s `%s` has no `%s`, so %s %s",
			param.Kind, param.Name, path, x.affected(f), x.outcome(worst, "no such key")).
			WithRelated(f.Sample.Head(), "the keys that it has"), worst)
		best := diag.Suggest(f.Name, f.Choices)
		switch {
		case best == "" || x.Text[spans[0].Start:spans[0].End] != f.Name:
			d.Message += someOf("; it has ", f.Choices) + "; add the key there, or test for it first"
		case f.Node.Kind == policy.Select && len(policy.Tokens(best)) != 1:
			d.Message += "; did you mean `[" + celString(best) + "]`?"
		default: // It may as well be the param object that is wrong.
			d = x.rename(d, best, false, spans...)
		}
		x.add(x.withGuards(d, "`"+f.Name+"` is absent", x.presenceTests(steps...), reads...))
	}
}
