package lsp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// coverage gives what the last runs exercised of a file's policies.
func (st *state) coverage(ctx context.Context, path string) ([]analysis.PolicyCoverage, error) {
	policies, err := st.snapshot.Coverage(ctx, st.runs.sorted(func(run *analysis.TestRun) bool { return run.Uses(path) }))
	declared, _ := st.snapshot.Policies(ctx, path) // A Go file's CRDs are in other files.
	return slices.DeleteFunc(policies, func(covered analysis.PolicyCoverage) bool {
		return covered.Location.File.Path != path && (!isGo(path) ||
			!slices.ContainsFunc(declared, func(policy analysis.Policy) bool { return policy.Name == covered.Name }))
	}), err
}

// measuredCost is the most that the expression at an offset of a file cost in any test.
func measuredCost(policies []analysis.PolicyCoverage, path string, offset int) (cost uint64, ran bool) {
	for _, policy := range policies {
		for _, rule := range policy.Rules {
			if rule.Location.File.Path == path && rule.Location.Span.Contains(offset) {
				return rule.HighestCost, rule.Runs() > 0
			}
		}
	}
	return 0, false
}

func goalLabel(goal analysis.CoverageGoal) string {
	return strings.TrimSpace(oneLine(goal.Condition) + " " + goal.Way)
}

func (c *converter) fileCoverage(policies []analysis.PolicyCoverage) (files []fileCoverage) {
	for _, policy := range policies {
		if !c.canOpen(policy.Location) {
			continue
		}
		for _, rule := range policy.Rules {
			uri := c.uriOf(rule.Location.File.Path)
			at := slices.IndexFunc(files, func(file fileCoverage) bool { return file.URI == uri })
			if at < 0 {
				at, files = len(files), append(files, fileCoverage{URI: uri})
			}
			converted := coveredRule{Range: c.rangeOf(rule.Location), Count: rule.Runs()}
			for _, goal := range rule.Goals {
				converted.Branches = append(converted.Branches,
					coveredBranch{Label: goalLabel(goal), Range: c.rangeOf(goal.Location), Count: goal.Count})
			}
			files[at].Rules = append(files[at].Rules, converted)
		}
	}
	return files
}

// coverageTitle also has the figure of the coverage view, which is for a file, where that is another.
func coverageTitle(policy analysis.PolicyCoverage, all []analysis.PolicyCoverage, path string) string {
	var file analysis.PolicyCoverage
	for _, other := range all {
		for _, rule := range other.Rules {
			if rule.Location.File.Path == path {
				file.Rules = append(file.Rules, rule)
			}
		}
	}
	title := "coverage " + percentMet(policy)
	if _, total := file.Score(); total > 0 && percentMet(file) != percentMet(policy) {
		title += " (file " + percentMet(file) + ")"
	}
	return title
}

// percentMet rounds as VS Code's coverage view does.
func percentMet(policy analysis.PolicyCoverage) string {
	met, total := policy.Score()
	return fmt.Sprintf("%v%%", math.Round(10000*float64(met)/float64(total))/100)
}

// A gapCursor is the gap in coverage that was shown last.
type gapCursor struct {
	mu   sync.Mutex
	last report.Gap
}

// advance gives the index of the gap after the last, or 0 if that is not among them.
func (c *gapCursor) advance(gaps []report.Gap) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := (1 + slices.IndexFunc(gaps, func(gap report.Gap) bool {
		return gap.What == c.last.What && gap.Location.Span == c.last.Location.Span && gap.Location.File.Path == c.last.Location.File.Path
	})) % len(gaps)
	c.last = gaps[next]
	return next
}

// showCoverage goes to something that no case does yet, and to the next each time. A toast has room for no more than one.
func (s *server) showCoverage(ctx context.Context, st *state, argument selection) (any, error) {
	policies, err := st.coverage(ctx, pathOf(argument.URI))
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(policies, func(policy analysis.PolicyCoverage) bool { return policy.Name == argument.Policy })
	if at < 0 {
		return nil, fmt.Errorf("no test of %q has run", argument.Policy)
	}
	var gaps []report.Gap
	for _, rule := range policies[at].Rules {
		gaps = append(gaps, report.Gaps(rule)...)
	}
	if gaps == nil {
		s.show(protocol.MessageTypeInfo, "preadmit: the tests take every rule and branch each way")
		return nil, nil
	}
	i := s.shownGap.advance(gaps)
	gap, subject, rest := gaps[i], "the rule", ""
	if len(gaps) > 1 {
		rest = fmt.Sprintf(" (%d of %d)", i+1, len(gaps))
	}
	if gap.Condition != "" {
		subject, rest = "a condition", rest+": "+oneLine(gap.Condition)
	}
	s.reveal(s.converter(st).location(gap.Location))
	s.show(protocol.MessageTypeInfo, "preadmit: %s on line %d %s%s", subject, report.Line(gap.Location), gap.Brief, rest)
	return nil, nil
}
