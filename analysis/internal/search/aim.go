package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An Aim is what a request is to do to one expression of a Subject.
type Aim struct {
	Expression policy.Expression
	// Accept may ask more of an example. It may be nil.
	Accept func(*Example) bool
	// Brief gives up sooner.
	Brief bool
	// Breaking, if it is set, is a rule that must also be false or fail, and the only one that counts.
	Breaking *policy.Expression

	node    *policy.Node
	going   bool
	outcome bool
	fault   *fault
	failing bool
	// result is what is asked of a whole mutation.
	result func(*Example) bool
}

// Going aims at a way that an expression can go.
func Going(e policy.Expression, way coverage.Way) Aim {
	aim := Aim{Expression: e, node: way.Node, going: true, outcome: way.Outcome}
	if e.IsMutation() && way.Node == e.Root {
		aim.result = func(example *Example) bool { return example.hits().Meets(e, way) }
	}
	return aim
}

// Way gives that of an aim which Going made.
func (a Aim) Way() (coverage.Way, bool) {
	return coverage.Way{Node: a.node, Outcome: a.outcome}, a.going
}

// Mutating aims at some result of a mutation, which may be that it cannot be applied.
func Mutating(e policy.Expression, result func(*Example) bool) Aim {
	return Aim{Expression: e, node: e.Root, result: result}
}

// Telling aims at a request on which a mutant gives another result. The search can only expect that it does:
// to be sure, have Accept run the mutant.
func Telling(e policy.Expression, m *mutant.Mutant) Aim {
	return Aim{Expression: e, node: m.Node, fault: &fault{m, e.Node}}
}

// Failing aims at a node that fails, and so makes the rule fail.
func Failing(e policy.Expression, n *policy.Node) Aim {
	return Aim{Expression: e, node: n, failing: true}
}

// IsMutant reports whether the aim is to tell a mutant.
func (a Aim) IsMutant() bool { return a.fault != nil }

// A link is a node on the way from the root of a rule down to an aim's node. The way may lead through variables.
type link struct {
	policy.Expression
	node *policy.Node
}

// routes lists the ways to a node, one for each rule that may depend on it.
func (s *Subject) routes(e policy.Expression, n *policy.Node) (routes [][]link) {
	const most = 6
	var within []link
	for ; n != nil; n = n.Parent {
		within = slices.Insert(within, 0, link{e, n})
	}
	if !e.Is(policy.Variable) {
		return [][]link{within}
	}
	later := s.Expressions[slices.IndexFunc(s.Expressions, func(other policy.Expression) bool { return other.Node == e.Node })+1:]
	for _, reader := range later {
		for use := range reader.Root.All() {
			if use.IsVariable() && use.Name == e.Name && coverage.Decides(reader) && len(routes) < most {
				for _, route := range s.routes(reader, use) {
					routes = append(routes, slices.Concat(route, within))
				}
			}
		}
	}
	return routes[:min(len(routes), most)]
}

// Find gives a request that meets an aim, and that breaks no other rule if it can help it. It gives nil if it finds none,
// which does not prove that there is none.
func (g *Generator) Find(ctx context.Context, aim Aim) *Example {
	if g.IsHopeless(aim) {
		return nil
	}
	subject, s := g.subjectOf(aim.Expression), g.newSearch(ctx)
	starts := func(yield func(*draft, []condition) bool) {
		for _, seed := range g.seedsOf(subject) {
			for _, route := range subject.routes(aim.Expression, aim.node) {
				in := scope{expression: route[0].Expression}
				if aim.Breaking != nil && !in.expression.Is(policy.MatchCondition) && in.expression.Node != aim.Breaking.Node {
					continue
				}
				from, conditions := s.startFor(seed, &in)
				if from == nil {
					continue
				}
				s.aimAt(aim, seed, in.term(in.expression.Root))
				for d, more := range s.focus(from, route, in, aim) {
					if !yield(d, slices.Concat(conditions, more, s.breaking(aim, in))) {
						return
					}
				}
			}
		}
	}
	// Where another rule refuses the request anyway, a fault within this one changes no verdict.
	s.exact = aim.fault != nil && aim.node != aim.Expression.Root
	s.contrasts = g.contrast != nil
	efforts := aimEfforts
	if aim.Brief {
		efforts = briefEfforts
	}
	return s.finish(s.anyOf(efforts, starts))
}

// finish makes an example of a solution. It accepts nil.
func (s *search) finish(found *draft) *Example {
	if found != nil && s.ctx.Err() == nil {
		found = s.shrink(found)
	}
	if found == nil || s.ctx.Err() != nil {
		return nil
	}
	example := s.example(s.ctx, found)
	example.rule = s.rules[found.digest()]
	return example
}

// IsHopeless reports whether it is proved that no valid request meets an aim.
func (g *Generator) IsHopeless(aim Aim) bool {
	never := func(outcome bool) bool {
		return g.prover.Excludes(aim.Expression, coverage.Way{Node: aim.node, Outcome: outcome}, g.definitions)
	}
	switch {
	case aim.failing || aim.result != nil || g.contrast != nil:
		return false
	case aim.fault == nil:
		return never(aim.outcome)
	}
	// A condition that is left out may also differ by failing, but no case is written to pin a failure.
	constant, isConstant := aim.fault.Replacement.Value.(types.Bool)
	return isConstant && never(!bool(constant)) || never(true) && never(false)
}

// aimAt says what the search is to confirm and to tolerate.
func (s *search) aimAt(aim Aim, from *seed, rule term) {
	clear(s.tolerated)
	for _, o := range s.obstaclesIn(from.baseline.Trace, objectRoot) {
		if s.contrast == nil {
			s.tolerated[o.instance] = mayFail
		}
	}
	if s.tolerated[instanceOf(rule.expression, rule.self)] = mayBeFalse; aim.failing || aim.result != nil {
		s.tolerated[instanceOf(rule.expression, rule.self)] = mayFail
	}
	if rule.expression.Is(policy.Message) {
		s.tolerated[instanceOf(from.subject.ruleOf(rule.expression), nil)] = mayBeFalse
	}
	s.confirm = func(d *draft) bool {
		example := s.example(s.ctx, d)
		if example == nil || s.contrast == nil && !s.meets(example, aim) || aim.Accept != nil && !aim.Accept(example) {
			return false
		}
		s.rules[d.digest()] = rule
		return true
	}
}

// startFor gives a seed's baseline, with a value for a CRD's rule to run on, and what must stay true of it. It completes the scope.
func (s *search) startFor(from *seed, in *scope) (*draft, []condition) {
	e := in.expression
	if e.OnSchema() && !from.runs(e) {
		return nil, nil
	}
	defer s.resume(s.evaluations, s.mostEvaluations)
	if from.admitted(s.ctx) == nil {
		return nil, nil
	} else if !e.OnSchema() {
		conditions := s.matching(from.subject, e.Node)
		if e.Is(policy.Message) {
			rule := from.subject.ruleOf(e)
			conditions = append(conditions, s.is(scope{expression: rule}.term(rule.Root), false))
		}
		return from.baseline.draft, conditions
	}
	self := from.baseline.placeOf(e.Owner)
	exists := condition{
		holds:   func(d *draft) bool { _, exists := d.get(self); return exists },
		repairs: func(d *draft) drafts { return these(d.set(self, valueOf(d.typeAt(self)))) },
	}
	if _, known := from.withSelf[e.Owner]; !known {
		settling := s.newSearch(s.ctx)
		for _, o := range settling.obstaclesIn(from.baseline.Trace, objectRoot) {
			settling.tolerated[o.instance] = mayFail
		}
		from.withSelf[e.Owner] = cmp.Or(settling.anyOf(baselineEfforts, func(yield func(*draft, []condition) bool) {
			yield(from.baseline.draft, []condition{exists})
		}), firstOf(exists.met(from.baseline.draft)))
	}
	in.self = self
	return from.withSelf[e.Owner], []condition{exists}
}

// ruleOf gives the validation that a message expression is for.
func (s *Subject) ruleOf(message policy.Expression) policy.Expression {
	return s.byNode[message.Node.Parent.Get("expression")]
}

// resume gives a search its own count back, after another has run within it.
func (s *search) resume(evaluations, most int) { s.evaluations, s.mostEvaluations = evaluations, most }

// placeOf gives the first place that a node of a CRD's schema describes.
func (d *draft) placeOf(node *source.Node) place {
	self := place{objectRoot}
	for _, step := range schema.StepsTo(node) {
		switch members, _ := d.members(d.read(self, false), false); {
		case step.IsProperty:
			self = self.Child(step.Name)
		case len(members) > 0:
			self = members[0].item.at
		case step.From.Get("items") != nil:
			self = self.Child(0)
		default:
			self = self.Child(sample.Name)
		}
	}
	return self
}

// focus steers the evaluation down a route. It gives drafts that get to its end, each with the conditions that keep it so,
// that meet the aim there, and that carry the result back up to the rule.
func (s *search) focus(d *draft, route []link, in scope, aim Aim) func(yield func(*draft, []condition) bool) {
	return func(yield func(*draft, []condition) bool) {
		if route[0].Node != in.expression.Node {
			in = scope{expression: route[0].Expression}
		}
		t := in.term(route[0].node)
		if len(route) == 1 {
			yield(d, s.atEnd(t, aim))
			return
		}
		more := true
		descend := func(d *draft, inner scope, before ...condition) drafts {
			for d, below := range s.focus(d, route[1:], inner, aim) {
				if more = more && yield(d, slices.Concat(before, below, s.onWayUp(t, route[1].node, aim))); !more {
					return these(d)
				}
			}
			return these()
		}
		past := func(guard condition) {
			firstOf(each(first(2, guard.met(d)), func(d *draft) drafts { return descend(d, in, guard) }))
		}
		l, isLoop := loopOf(t)
		switch next := route[1].node; {
		case t.IsLogical() && next == t.Args[1]:
			past(s.is(t.arg(0), t.Name == operators.LogicalAnd))
		case t.isOperator(operators.Conditional) && next != t.Args[0]:
			past(s.is(t.arg(0), next == t.Args[1]))
		case isLoop && next != t.Target:
			inRound := func(d *draft, r round) drafts {
				if next == l.transform && l.test != nil {
					passes := s.is(r.term(l.test), true)
					return each(first(1, passes.met(d)), func(d *draft) drafts { return descend(d, r.scope, passes) })
				}
				return descend(d, r.scope)
			}
			rounds, _ := d.rounds(l)
			firstOf(chain(each(slices.Values(rounds[:min(len(rounds), breadth)]), func(r round) drafts { return inRound(d, r) }),
				s.inNewRound(d, l, inRound)))
		case t.IsBind() && next == t.Args[2]:
			body, _ := d.definition(t)
			descend(d, body.scope)
		case t.Kind == policy.Macro && t.Target != nil && next != t.Target:
			descend(d, t.unwrapped().scope)
		default:
			descend(d, in)
		}
	}
}

func (s *search) atEnd(t term, aim Aim) []condition {
	switch {
	case aim.fault != nil:
		return []condition{s.differs(t.Node, t.scope, aim.fault)}
	case aim.failing:
		return []condition{s.fails(t)}
	case aim.result != nil:
		return []condition{s.results(t, aim.result)}
	}
	return []condition{s.is(t, aim.outcome)}
}

// onWayUp says that what happens in a child decides its parent.
func (s *search) onWayUp(parent term, child *policy.Node, aim Aim) []condition {
	var carried condition
	switch {
	case parent.Kind == policy.Entry || aim.fault == nil && !aim.failing:
		return nil
	case aim.failing:
		carried = condition{func(d *draft) bool { return d.eval(parent).failed() }, func(*draft) drafts { return these() }}
	default:
		carried = s.differs(parent.Node, parent.scope, aim.fault)
	}
	if parent.IsLogical() && child == parent.Args[0] {
		others := carried.repairs
		neutral := s.is(parent.arg(1), parent.Name == operators.LogicalAnd)
		carried.repairs = func(d *draft) drafts { return chain(neutral.met(d), later(func() drafts { return others(d) })) }
	}
	return []condition{carried}
}

// Meets reports whether an example does what an aim asks, in a way that its test case would notice.
func (g *Generator) Meets(example *Example, aim Aim) bool {
	g.evaluations, g.mostEvaluations = 0, aimEfforts[0].edits*evaluationsPerEdit
	return g.meets(example, aim) && (aim.Accept == nil || aim.Accept(example))
}

// meets is Meets without Accept. A case notices any change if it breaks no rule, and else only a change in those that it breaks.
func (g *Generator) meets(example *Example, aim Aim) bool {
	e, runs := aim.Expression, example.runs
	if !slices.ContainsFunc(runs, func(run admission.Evaluation) bool { return run.Node == e.Node }) {
		return false
	}
	switch {
	case aim.failing:
		return slices.ContainsFunc(runs, func(run admission.Evaluation) bool { return run.Node == e.Node && run.Err != nil })
	case aim.result != nil:
		return aim.result(example)
	case aim.fault == nil:
		return example.hits().Meets(e, coverage.Way{Node: aim.node, Outcome: aim.outcome})
	}
	breaksRule := slices.ContainsFunc(runs, func(run admission.Evaluation) bool {
		return run.Is(policy.Validation, policy.Rule) && run.Broken()
	})
	return slices.ContainsFunc(runs, func(run admission.Evaluation) bool {
		if run.Node != e.Node && (!e.Is(policy.Variable) || run.Node.Doc != e.Node.Doc) || run.Is(policy.Variable) ||
			!coverage.Decides(run.Expression) || run.Err != nil || breaksRule && run.Value != types.False {
			return false
		}
		original := g.termOf(run, objectRoot)
		in := original.scope
		in.fault = aim.fault
		was, would := example.eval(original), example.eval(in.term(in.expression.Root))
		switch {
		case !aim.fault.shows(was, would) || !run.IsMutation() && was.Val != run.Value:
			return false
		case run.Is(policy.Rule) && run.Root.Mention("oldSelf") == nil && example.isRatcheted(original.self):
			return would.failed()
		}
		return true
	})
}

// isRatcheted reports whether an update leaves a place as it was, so that a rule there may be false.
func (d *draft) isRatcheted(self place) bool {
	return d.root(oldRoot) != nil && d.read(self, false).sameAs(d.read(append(place{oldRoot}, self[1:]...), false))
}
