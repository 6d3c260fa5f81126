package lsp

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// showCoverage says what no case does yet, and goes to the first such place.
func (s *server) showCoverage(ctx context.Context, st *state, argument selection) (any, error) {
	policies, err := st.coverage(ctx, pathOf(argument.URI))
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(policies, func(policy analysis.PolicyCoverage) bool { return policy.Name == argument.Policy })
	if at < 0 {
		return nil, fmt.Errorf("no test of %q has run", argument.Policy)
	}
	var missing []string
	for _, rule := range policies[at].Rules {
		for _, goal := range rule.Goals {
			if goal.Count > 0 {
				continue
			}
			if missing == nil {
				s.reveal(s.converter(st).location(goal.Location))
			}
			missing = append(missing, fmt.Sprintf("line %d %s", report.Line(goal.Location), goalLabel(goal)))
		}
	}
	const most = 4
	switch {
	case missing == nil:
		s.show(protocol.MessageTypeInfo, "preadmit: the tests take every rule and branch each way")
	case len(missing) > most:
		missing = append(missing[:most], fmt.Sprintf("%d more", len(missing)-most))
		fallthrough
	default:
		s.show(protocol.MessageTypeInfo, "preadmit: no case has %s", strings.Join(missing, "; "))
	}
	return nil, nil
}
