package coverage

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Policy is the coverage of a policy or a CRD under test.
type Policy struct {
	Kind, Name string
	Location   source.Location // of its name
	Rules      []Rule          // every expression, by file and position
}

// Rule is the coverage of one expression.
type Rule struct {
	Name string // as in a sentence: "validations[1]"
	Path string // its field, as in spec.validations[1].expression
	// Field is what a CRD's rule stands on, as in ".spec.hosts[]", or "." for the whole object. It is empty for a policy.
	Field string
	// Copies counts the later rules of the CRD that are the same as this one. Their runs count here, and they have no Goals.
	Copies   int
	Location source.Location // of the whole expression
	Label    source.Location // a short part of that
	Tally
	// HighestCost is the most that one run cost, and CostLimit the most that it may.
	HighestCost, CostLimit uint64
	// Goals are the ways that tests should make it go: its own results first, then its branches.
	// One that no valid request can meet is left out. A rule counts as false only where that decides a case.
	Goals []Goal
	// Untripped is set for a validation or a CRD's rule that decided no case, and a mutation that never changed anything.
	Untripped bool
}

// A Goal is one way that an expression, or a condition in it, can go.
type Goal struct {
	Location source.Location
	// Condition is the text of the operand of &&, || or ?:, and empty for the expression's own result.
	Condition string
	// Way is "true" or "false", or "changing the object" for a mutation.
	Way   string
	Count int
}

// Changing is the Way of a mutation's own goal.
const Changing = "changing the object"

// Score counts the goals that were met, and all of them.
func (p Policy) Score() (met, total int) {
	for _, rule := range p.Rules {
		for _, goal := range rule.Goals {
			met, total = met+min(goal.Count, 1), total+1
		}
	}
	return met, total
}

// A place is where a node stands, whichever version of its file it was read from.
type place struct{ file, document, path, text string }

func placeOf(node *source.Node) place {
	doc := node.Doc.Written()
	return place{doc.File.Path, doc.Kind + "/" + doc.Name, node.Path(), node.Str()}
}

// Paths yields the files that the hits are in, some of them more than once.
func (h Hits) Paths(yield func(string) bool) {
	for _, node := range h.subjects {
		if !yield(node.Doc.File.Path) {
			return
		}
	}
	for node := range h.sites {
		if !yield(node.Doc.File.Path) {
			return
		}
	}
}

// Report sums the hits of many requests, for every policy and CRD that they had under test.
func Report(all []Hits) []Policy {
	byNode, testedBy := map[*source.Node]*siteHits{}, map[*source.Node]*Hits{}
	var subjects []*source.Node
	for _, hits := range all {
		for node, site := range hits.sites {
			byNode[node] = byNode[node].merge(site)
		}
		for _, subject := range hits.subjects {
			if testedBy[subject] == nil {
				subjects, testedBy[subject] = append(subjects, subject), &hits
			}
		}
	}
	sums := map[place]*siteHits{}
	for node, site := range byNode {
		sums[placeOf(node)] = sums[placeOf(node)].merge(site)
	}
	var policies []Policy
	reported := map[place]bool{}
	for _, subject := range subjects {
		if !reported[placeOf(subject)] {
			reported[placeOf(subject)], policies = true, append(policies, testedBy[subject].reportPolicy(subject, sums))
		}
	}
	policies = slices.DeleteFunc(policies, func(p Policy) bool { return len(p.Rules) == 0 })
	slices.SortFunc(policies, func(a, b Policy) int { return a.Location.Compare(b.Location) })
	return policies
}

func (h *Hits) reportPolicy(subject *source.Node, sums map[place]*siteHits) Policy {
	written := subject.Doc.Written().Root
	name := written.Nearest("metadata", "name")
	p := Policy{Kind: written.Get("kind").Str(), Name: name.Str(), Location: name.Head()}
	expressions := Expressions(subject.Doc, h.hosts...)
	slices.SortStableFunc(expressions, func(a, b policy.Expression) int { return a.Node.Location().Compare(b.Node.Location()) })
	copies := crd.Copies(expressions)
	for _, e := range expressions {
		hits := new(siteHits{branches: map[source.Span]Tally{}}).merge(sums[placeOf(e.Node)])
		same, isOriginal := copies[e.Site]
		for _, other := range same {
			hits.merge(sums[placeOf(other.Node)])
		}
		rule := Rule{
			Name: explain.Name(e.Site), Path: e.Node.Path(), Location: e.Node.Location(), Label: e.Node.Head(), Copies: len(same),
			Tally: hits.Tally, HighestCost: hits.cost, CostLimit: e.Role.CostLimit,
		}
		if e.OnSchema() {
			rule.Field = cmp.Or(schema.PathTo(e.Owner), ".")
		}
		for _, way := range Ways(e) {
			possible := func(e policy.Expression) bool { return !h.prover.Excludes(e, way, h.definitions) }
			if count := hits.count(e, way); isOriginal && (count > 0 || possible(e) || slices.ContainsFunc(same, possible)) {
				rule.add(e, way, count)
			}
		}
		p.Rules = append(p.Rules, rule)
	}
	return p
}

func (r *Rule) add(e policy.Expression, way Way, count int) {
	goal := Goal{Location: e.Location(way.Node.Span), Way: strconv.FormatBool(way.Outcome), Count: count}
	switch {
	case way.Node != e.Root:
		goal.Condition = explain.Source(e, way.Node)
	case e.IsMutation():
		goal.Way, r.Untripped = Changing, count == 0
	case !way.Outcome && !e.Is(policy.MatchCondition):
		r.Untripped = count == 0
	}
	r.Goals = append(r.Goals, goal)
}
