package ocm

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A proposer makes up the cases that a work's tests lack. The search suggests objects, and the agent's evaluation judges them.
type proposer struct {
	*testSuite
	suite.Proposal
	ctx context.Context
	// met and checked are what the cases so far exercise, and the conditions of manifests that they expect.
	met     []coverage.Hits
	checked []condition
}

func (s *testSuite) lacking(ctx context.Context, passed []*suite.Result) suite.Proposal {
	p := &proposer{testSuite: s, ctx: ctx}
	for _, result := range passed {
		if got, ok := result.Actual.(answer); ok {
			p.learn(got, got.namedIn(result.Case.Node.Get("expect")))
		}
	}
	for _, entry := range s.work.Entries() {
		for _, d := range p.deliveriesOf(entry) {
			p.coverEntry(entry, d)
		}
	}
	for _, e := range coverage.Expressions(s.work.spec.Doc, Host) {
		for _, way := range coverage.Ways(e) {
			if !p.isMet(e, way) && !p.isHopeless(e, way) {
				p.Unmet = append(p.Unmet, suite.Goal{Expression: e, Way: way})
			}
		}
	}
	return p.Proposal
}

func (p *proposer) learn(got answer, expected []condition) {
	p.met = append(p.met, p.hits(p.ctx, got, expected))
	for _, c := range expected {
		p.checked = append(p.checked, c.origins()...)
	}
}

func (p *proposer) isMet(e policy.Expression, way coverage.Way) bool {
	return slices.ContainsFunc(p.met, func(hits coverage.Hits) bool { return hits.Meets(e, way) })
}

func (p *proposer) isHopeless(e policy.Expression, way coverage.Way) bool {
	return p.prover.Excludes(e, way, p.counter().Definitions)
}

// deliveriesOf lists a few of the manifests that get an entry's rules. A rule that reads their names may need more than one.
func (p *proposer) deliveriesOf(entry Entry) (deliveries []delivery) {
	const most = 3
	for _, m := range p.cluster.Manifests() {
		if !entry.Matches(m) || m.Name == "" || len(deliveries) == most {
			continue
		}
		d := p.deliver(m, entry)
		if supplier, _ := p.work.EntryFor(d.Manifest); supplier == entry {
			deliveries = append(deliveries, d)
		}
	}
	return deliveries
}

func (p *proposer) coverEntry(entry Entry, d delivery) {
	if !slices.ContainsFunc(p.checked, func(c condition) bool { return slices.Contains(entry.Rules(), c.rule) }) {
		p.add(d, d.value, d.value, nil)
	}
	for _, rule := range entry.Rules() {
		if rule.Get("type").Str() == WellKnown {
			p.coverWellKnown(rule, d)
		} else if d.editor != nil {
			p.coverRule(rule, d)
		}
	}
}

// wellKnownStates are the statuses for which the well-known rule of a kind is false and true.
var wellKnownStates = map[string][]map[string]any{
	jobKind.Kind: {{}, {"conditions": []any{map[string]any{"type": "Complete", "status": "True"}}}},
	podKind.Kind: {{"phase": "Running"}, {"phase": "Succeeded"}},
}

func (p *proposer) coverWellKnown(rule *source.Node, d delivery) {
	for _, state := range wellKnownStates[d.Kind.Kind] {
		object := runtime.DeepCopyJSON(d.value)
		status := map[string]any{}
		if initial, ok := object["status"].(map[string]any); ok {
			status = initial
		}
		maps.Copy(status, state)
		object["status"] = status
		got, isSet := p.conditionOn(d, object, rule)
		isAlike := func(c condition) bool { return c.rule == rule && c.Status == got.Status && !c.errored() }
		if isSet && !slices.ContainsFunc(p.checked, isAlike) {
			p.add(d, object, d.value, rule)
		}
	}
}

func (p *proposer) conditionOn(d delivery, object map[string]any, rule *source.Node) (condition, bool) {
	return answer{p.conditionsOf(p.ctx, liveObject{d.Manifest, object})}.find(rule.Get("condition").Str())
}

// coverRule finds an object of which a rule holds, and then those near it that go each other way or tell a mutant.
func (p *proposer) coverRule(rule *source.Node, d delivery) {
	var all []policy.Expression
	for _, node := range rule.Get("celExpressions").Items() {
		e, found := p.expressions()[node]
		if !found || e.Checked == nil {
			break // Nothing after it runs.
		}
		all = append(all, e)
	}
	if len(all) == 0 {
		return
	}
	last := len(all) - 1
	if p.holdsOn(rule) == nil {
		p.aim(rule, d, search.Going(all[last], coverage.Way{Node: all[last].Root, Outcome: true}), all[:last],
			func(c condition) bool { return c.Status == statusTrue })
	}
	for i, e := range all {
		others := slices.Delete(slices.Clone(all), i, i+1)
		// A case notices a change to one expression only while the others hold.
		notice := func(aim search.Aim, shows func(condition) bool) {
			notices := func(c condition) bool {
				return c.rule == rule && !c.errored() && shows(c) && p.allHold(others, c.object)
			}
			if !slices.ContainsFunc(p.checked, notices) {
				p.aim(rule, d, aim, others, notices)
			}
		}
		notice(search.Going(e, coverage.Way{Node: e.Root}), func(c condition) bool { return c.Status == statusFalse })
		for _, way := range coverage.Ways(e) {
			if !p.isMet(e, way) && !p.isHopeless(e, way) {
				p.aim(rule, d, search.Going(e, way), all[:i], func(c condition) bool {
					return p.hits(p.ctx, answer{[]condition{c}}, []condition{c}).Meets(e, way)
				})
			}
		}
		for _, m := range mutant.Of(e) {
			aim := search.Telling(e, m)
			notice(aim, func(c condition) bool { return d.editor.Tells(p.ctx, c.object, aim) })
		}
	}
}

// holdsOn gives the first object of a case for which a rule is true, or nil.
func (p *proposer) holdsOn(rule *source.Node) map[string]any {
	if i := slices.IndexFunc(p.checked, func(c condition) bool { return c.rule == rule && c.Status == statusTrue }); i >= 0 {
		return p.checked[i].object
	}
	return nil
}

func (p *proposer) allHold(expressions []policy.Expression, object map[string]any) bool {
	return !slices.ContainsFunc(expressions, func(e policy.Expression) bool {
		holds, _ := (&pass{object: object, budget: manifestBudget}).holds(p.ctx, e.Text, e.Node, &condition{})
		return !holds
	})
}

// aim adds a case for an object whose condition is as wanted, if one is found. What changes in a cluster is mostly the status,
// so the rest is edited only if it must be.
func (p *proposer) aim(rule *source.Node, d delivery, aim search.Aim, holding []policy.Expression, wanted func(condition) bool) {
	starts := []map[string]any{d.value}
	if near := p.holdsOn(rule); near != nil && objectdiff.Equal(withoutStatus(near), withoutStatus(d.value)) {
		starts = slices.Insert(starts, 0, near)
	}
	for _, statusOnly := range []bool{true, false} {
		accept := func(stored map[string]any) bool {
			object := d.tidy(stored)
			if statusOnly && !objectdiff.Equal(withoutStatus(object), withoutStatus(d.value)) {
				return false
			}
			c, _ := p.conditionOn(d, object, rule)
			return !c.errored() && wanted(c)
		}
		for _, start := range starts {
			if found := d.editor.Find(p.ctx, start, aim, holding, accept); found != nil {
				p.add(d, withLikelyConditions(d.tidy(found), accept), start, rule)
				return
			}
		}
	}
}

func withoutStatus(object map[string]any) map[string]any {
	return objectdiff.Without(object, fieldpath.Pointer{"status"})
}

// add proposes a case for an object that was made from another. It expects the condition of one rule, or with nil of all.
func (p *proposer) add(d delivery, object, from map[string]any, rule *source.Node) {
	got := answer{p.conditionsOf(p.ctx, liveObject{d.Manifest, object})}
	// An error that is not expected would be a note on every run.
	expected := slices.DeleteFunc(slices.Clone(got.Conditions), func(c condition) bool {
		return rule != nil && c.rule != rule && !c.errored()
	})
	if len(expected) == 0 {
		return
	}
	p.learn(got, expected)
	i := slices.IndexFunc(p.Cases, func(earlier suite.ProposedCase) bool { return objectdiff.Equal(earlier.Object, object) })
	isNew := i < 0
	if isNew {
		i = len(p.Cases)
		p.Cases = append(p.Cases, suite.ProposedCase{Name: "a new " + d.String(), Object: object, Base: d.value, Expect: map[string]any{}})
	}
	proposed := &p.Cases[i]
	for _, c := range expected {
		if proposed.Expect[c.Type] = expectationFor(c, nil); isNew && c.rule == rule {
			proposed.Name = caseName(d, c, from)
		} else if isNew && c.errored() && rule == nil {
			proposed.Remark = "The rule for " + c.Type + " fails on it: " + c.Message
		}
	}
}
