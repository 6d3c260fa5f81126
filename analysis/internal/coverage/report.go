package coverage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Policy is the coverage of a policy or a CRD under test.
type Policy struct {
	Kind, Name string
	Location   source.Location // of its name
	Rules      []Rule          // every expression, in the order of the file
}

// Rule is the coverage of one expression.
type Rule struct {
	Name     string          // as in a sentence: "validations[1]"
	Path     string          // its field, as in spec.validations[1].expression
	Location source.Location // of the whole expression
	Label    source.Location // a short part of that
	Tally
	// HighestCost is the most that one run cost, and CostLimit the most that it may.
	HighestCost, CostLimit uint64
	// Goals are the ways that tests should make it go: its own results first, then its branches.
	Goals []Goal
	// Untripped is set for a validation or a CRD's rule that was never false, and a mutation that never changed anything.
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
	return place{node.Doc.File.Path, node.Doc.Kind + "/" + node.Doc.Name, node.Path(), node.Str()}
}

// Report sums the hits of many requests, for every policy and CRD that they had under test.
func Report(all []Hits) []Policy {
	byNode, tested := map[*source.Node]*siteHits{}, map[*source.Node]bool{}
	var subjects []*source.Node
	for _, hits := range all {
		for node, site := range hits.sites {
			byNode[node] = byNode[node].merge(site)
		}
		for _, subject := range hits.subjects {
			if !tested[subject] {
				subjects, tested[subject] = append(subjects, subject), true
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
			reported[placeOf(subject)], policies = true, append(policies, reportPolicy(subject, sums))
		}
	}
	policies = slices.DeleteFunc(policies, func(p Policy) bool { return len(p.Rules) == 0 })
	slices.SortFunc(policies, func(a, b Policy) int {
		return cmp.Or(strings.Compare(a.Location.File.Path, b.Location.File.Path), a.Location.Span.Start-b.Location.Span.Start)
	})
	return policies
}

func reportPolicy(subject *source.Node, sums map[place]*siteHits) Policy {
	name := subject.Nearest("metadata", "name")
	p := Policy{Kind: subject.Get("kind").Str(), Name: name.Str(), Location: name.Head()}
	sites := slices.DeleteFunc(policy.Hosts{model.Host, crd.Host}.Sites(subject.Doc), func(site *policy.Site) bool {
		// Nothing can be sent to a version that is not served, and a CRD's messages are not traced.
		return site.Version.Get("served").Value() == false || site.OnSchema() && site.Is(policy.Message)
	})
	for _, e := range policy.Compile(sites, 0) {
		if e.Root != nil {
			p.Rules = append(p.Rules, reportRule(e, cmp.Or(sums[placeOf(e.Node)], &siteHits{})))
		}
	}
	slices.SortStableFunc(p.Rules, func(a, b Rule) int { return a.Location.Span.Start - b.Location.Span.Start })
	return p
}

func reportRule(e policy.Expression, hits *siteHits) Rule {
	rule := Rule{
		Name: explain.Name(e.Site), Path: e.Node.Path(), Location: e.Node.Location(), Label: e.Node.Head(),
		Tally: hits.Tally, HighestCost: hits.cost, CostLimit: e.Role.CostLimit,
	}
	bothWays := func(n *policy.Node, condition string, tally Tally) {
		for _, way := range []bool{true, false} {
			goal := Goal{e.Location(n.Span), condition, strconv.FormatBool(way), tally.False}
			if way {
				goal.Count = tally.True
			}
			if n.Kind != policy.Literal || n.Value.Value() == way {
				rule.Goals = append(rule.Goals, goal)
			}
		}
	}
	switch {
	case e.IsMutation():
		rule.Goals, rule.Untripped = []Goal{{e.Location(e.Root.Span), "", Changing, hits.True}}, hits.True == 0
	case e.Is(policy.Validation, policy.Rule, policy.MatchCondition):
		bothWays(e.Root, "", hits.Tally)
		rule.Untripped = !e.Is(policy.MatchCondition) && hits.False == 0 && rule.Goals[len(rule.Goals)-1].Way == "false"
	case !e.Is(policy.Variable):
		return rule // messages and audit annotations decide nothing
	}
	for _, condition := range conditionsOf(e.Root) {
		bothWays(condition, explain.Source(e, condition), hits.branches[condition.Span])
	}
	return rule
}
