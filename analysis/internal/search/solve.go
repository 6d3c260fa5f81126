package search

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An effort is how hard one pass of a search tries.
type effort struct {
	// edits bounds the pass, and editsEach each of its starting points.
	edits, editsEach int
	// undos is how often a repair may break what held before.
	undos int
	// editsParams is for later passes: an example reads best with the params that the others have.
	editsParams bool
}

var (
	baselineEfforts = []effort{{edits: 1500, editsEach: 1000}, {edits: 4000, editsEach: 2000, undos: 3, editsParams: true}}
	aimEfforts      = []effort{{edits: 400, editsEach: 200}, {edits: 600, editsEach: 300, undos: 2, editsParams: true}}
	briefEfforts    = []effort{{edits: 100, editsEach: 100}, {edits: 150, editsEach: 150, undos: 2, editsParams: true}}
)

const (
	// evaluationsPerEdit is how many nodes a pass may evaluate, for each edit that it may make.
	evaluationsPerEdit = 250
	// runCost is what a run of the evaluator counts for, in edits, before a CRD's rules are added.
	runCost = 3
)

// A search looks for one request.
type search struct {
	*Generator
	ctx context.Context
	// confirm tells whether the evaluator agrees that the aim is met.
	confirm func(*draft) bool
	// tolerated are the runs that may be false or fail: the one that is aimed at, and those that nothing has satisfied.
	tolerated map[instance]tolerance
	// rules has the rule by which each confirmed draft meets the aim.
	rules map[cache.Digest]term

	// exact is set if a request that breaks other rules too is of no use.
	exact bool
	// contrasts is set if any request will do that is confirmed, whatever the generator's own rules make of it.
	contrasts bool

	effort
	spent, limit int
	visited      map[visit]bool
	// nearest meets the aim and is valid, but breaks other rules too.
	nearest *compromise
	// invalidated is the first draft that met the conditions, and had no fault but those of a mutation.
	invalidated *draft
}

// An instance is a rule, and for a CRD's the place of its self.
type instance struct {
	rule *source.Node
	self string
}

func instanceOf(e policy.Expression, self place) instance { return instance{e.Node, self.String()} }

type tolerance int

const (
	mayBeFalse tolerance = iota + 1
	mayFail
)

type visit struct {
	cache.Digest
	conditions int
}

type compromise struct {
	*draft
	conditions []condition
	obstacles  []obstacle
	// The search may since have turned to another rule or seed.
	confirm   func(*draft) bool
	tolerated map[instance]tolerance
}

// An obstacle is a run of a rule that stands in the way.
type obstacle struct {
	instance
	term
	admission.Evaluation
}

func (g *Generator) newSearch(ctx context.Context) *search {
	return &search{
		Generator: g, ctx: ctx, confirm: func(*draft) bool { return true },
		tolerated: map[instance]tolerance{}, rules: map[cache.Digest]term{},
	}
}

func (s *search) exhausted() bool {
	return s.spent >= s.limit || s.evaluations > s.mostEvaluations || s.ctx.Err() != nil
}

// allowed gives an edit, unless it changes nothing, is not possible, or is more than this pass may do.
func (s *search) allowed(from, edited *draft) drafts {
	return later(func() drafts {
		if edited == nil || s.exhausted() {
			return these()
		}
		if !s.editsParams && slices.ContainsFunc(s.params, func(p *param) bool { return from.roots[p.root] != edited.roots[p.root] }) {
			return these()
		}
		changed := len(from.grants) != len(edited.grants)
		for name, r := range edited.roots {
			before := from.root(name)
			changed = changed || before == nil || before != r && before.digest() != r.digest()
		}
		if s.spent++; !changed || !edited.decodes() {
			return these()
		}
		return these(edited)
	})
}

// mayEdit spares the work of making edits that would not be allowed.
func (s *search) mayEdit(d *draft, at place) bool {
	return len(at) > 1 && !d.isFixed(at) &&
		(s.editsParams || !slices.ContainsFunc(s.params, func(p *param) bool { return p.root == at[0] }))
}

// anyOf solves from each starting point in turn, with growing effort. If every solution breaks another rule, it gives
// the one that breaks the fewest. It gives nil if there is none.
func (s *search) anyOf(efforts []effort, starts iter.Seq2[*draft, []condition]) *draft {
	for _, s.effort = range efforts {
		s.begin()
		for start, conditions := range starts {
			s.limit, s.visited = min(s.spent+s.editsEach, s.edits), map[visit]bool{}
			found := s.solve(start, conditions, s.undos)
			if s.limit = min(s.spent+s.editsEach, s.edits); found != nil {
				return found
			} else if s.exhausted() {
				break
			}
		}
	}
	if s.nearest == nil {
		return nil
	}
	return s.polish(*s.nearest)
}

func (s *search) begin() {
	s.spent, s.limit, s.visited = 0, s.editsEach, map[visit]bool{}
	s.evaluations, s.mostEvaluations = 0, s.edits*evaluationsPerEdit
}

// polish removes those obstacles that can be, one at a time.
func (s *search) polish(c compromise) *draft {
	needed := maps.Clone(c.tolerated)
	s.confirm, s.tolerated = c.confirm, c.tolerated
	for _, o := range c.obstacles {
		s.tolerated[o.instance] = mayFail
	}
	for _, o := range c.obstacles[1:] { // The first one has been tried.
		s.begin()
		delete(s.tolerated, o.instance)
		if found := s.solve(c.draft, c.conditions, 1); found != nil {
			c.draft = found
		} else {
			s.tolerated[o.instance] = mayFail
		}
	}
	s.tolerated = needed
	return c.draft
}

// solve repairs the first condition that does not hold, and so on. Once all hold, the evaluator has its say.
func (s *search) solve(d *draft, conditions []condition, undos int) *draft {
	key := visit{d.digest(), len(conditions)}
	if s.visited[key] || s.exhausted() {
		return nil
	}
	s.visited[key] = true
	for _, c := range conditions {
		if !c.holds(d) {
			return s.follow(d, where(c.repairs(d), c.holds), conditions, undos)
		}
	}
	return s.settle(d, conditions, undos)
}

// follow goes on from some repairs, those that break nothing first.
func (s *search) follow(d *draft, repairs drafts, conditions []condition, undos int) *draft {
	const mostRepairs, mostUndoing = 24, 3
	held := slices.DeleteFunc(slices.Clone(conditions), func(c condition) bool { return !c.holds(d) })
	var undoing []*draft
	for next := range first(mostRepairs, repairs) {
		if slices.ContainsFunc(held, func(c condition) bool { return !c.holds(next) }) {
			undoing = append(undoing, next)
		} else if found := s.solve(next, conditions, undos); found != nil {
			return found
		}
	}
	for i := 0; undos > 0 && i < min(len(undoing), mostUndoing); i++ {
		if found := s.solve(undoing[i], conditions, undos-1); found != nil {
			return found
		}
	}
	return nil
}

// settle runs a draft, and deals with the first thing that is wrong with it.
func (s *search) settle(d *draft, conditions []condition, undos int) *draft {
	var obstacles []obstacle
	for _, probe := range d.probes() {
		trace := s.run(probe.of(d))
		if trace == nil {
			return nil
		} else if len(trace.Invalid) > 0 {
			if s.invalidated == nil && probe.root == objectRoot && len(trace.Invalid) == len(trace.Result.Invalidating) {
				s.invalidated = d
			}
			return s.follow(d, s.fixed(d, probe, trace.Invalid), conditions, undos)
		}
		if obstacles = s.obstaclesIn(trace, probe.root); len(obstacles) > 0 && probe.root == oldRoot {
			return s.overcome(d, obstacles[0], conditions, undos)
		}
	}
	confirmed := s.confirm(d)
	switch {
	case confirmed && (len(obstacles) == 0 || s.contrasts):
		return d
	case s.contrasts:
		return s.getPast(d, obstacles, conditions, undos)
	case len(obstacles) == 0:
		return s.follow(d, s.withoutToken(d), conditions, undos)
	case confirmed && !s.exact && (s.nearest == nil || len(obstacles) < len(s.nearest.obstacles)):
		s.nearest = &compromise{d, conditions, obstacles, s.confirm, maps.Clone(s.tolerated)}
	}
	return s.overcome(d, obstacles[0], conditions, undos)
}

func (s *search) run(d *draft) *admission.Trace {
	trace := s.examine(s.ctx, d)
	if s.spent += runCost; trace != nil {
		s.spent += len(trace.Rules) / 2
	}
	return trace
}

func (s *search) overcome(d *draft, o obstacle, conditions []condition, undos int) *draft {
	wanted := s.works(o.term)
	if o.Is(policy.Validation, policy.Rule) && s.tolerated[o.instance] != mayBeFalse {
		wanted = s.is(o.term, true)
	}
	if wanted.holds(d) {
		return s.follow(d, chain(s.patchable(d, o.term), s.withoutToken(d)), conditions, undos)
	}
	if self := o.term.self; self != nil { // A rule has nothing to say once its value is gone.
		holds, repairs := wanted.holds, wanted.repairs
		wanted.holds = func(d *draft) bool { _, exists := d.get(self); return !exists || holds(d) }
		wanted.repairs = func(d *draft) drafts { return chain(repairs(d), s.allowed(d, d.set(self, absent{}))) }
	}
	return s.solve(d, append(slices.Clip(conditions), wanted), undos)
}

// obstaclesIn lists the runs that are false or fail, and may not. Of an old object, only a CRD's rules are asked.
func (s *search) obstaclesIn(trace *admission.Trace, root string) (obstacles []obstacle) {
	runs := trace.Rules
	if root != oldRoot {
		runs = trace.Evaluations()
	}
	for _, run := range runs {
		objects := run.Err != nil || run.Is(policy.Validation, policy.Rule) && run.Broken()
		if !objects || run.Is(policy.Variable, policy.Message) || s.byKey[keyOf(run.Expression)] == nil {
			continue
		}
		if root == oldRoot && run.OptionalOldSelf {
			continue // The old object may have got so by updates.
		}
		t := s.termOf(run, root)
		o := obstacle{instanceOf(t.expression, t.self), t, run}
		if tolerance := s.tolerated[o.instance]; tolerance != mayFail && (tolerance != mayBeFalse || run.Err != nil) {
			obstacles = append(obstacles, o)
		}
	}
	return obstacles
}

// termOf gives the expression of a run, whose self is in a root.
func (g *Generator) termOf(run admission.Evaluation, root string) term {
	in := scope{expression: g.subjectOf(run.Expression).byNode[run.Node]}
	if in.expression.Site == nil {
		panic(fmt.Sprintf("the expression %s ran, and is not its policy's", run.Node.Path()))
	}
	if run.OnSchema() {
		in.self = append(place{root}, run.Path...)
	}
	return in.term(in.expression.Root)
}

// matching says that a policy's match conditions hold, but for one that may be nil.
func (s *search) matching(subject *Subject, except *source.Node) (conditions []condition) {
	for _, e := range subject.Expressions {
		if e.Is(policy.MatchCondition) && e.Node != except {
			conditions = append(conditions, s.is(scope{expression: e}.term(e.Root), true))
		}
	}
	return conditions
}
