package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// lcov writes each goal as a branch of its line.
func lcov(policies []analysis.PolicyCoverage) string {
	byFile := map[string][]analysis.RuleCoverage{}
	for _, policy := range policies {
		for _, rule := range policy.Rules {
			if len(rule.Goals) > 0 {
				path := report.Path(rule.Location.File.Path)
				byFile[path] = append(byFile[path], rule)
			}
		}
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		fmt.Fprintf(&text, "TN:\nSF:%s\n", strings.NewReplacer("\n", " ", "\r", " ").Replace(path))
		runs := runsByLine(byFile[path])
		var branches score
		for block, rule := range byFile[path] {
			for i, goal := range rule.Goals {
				line, taken := report.Line(goal.Location), fmt.Sprint(goal.Count)
				if runs[line] == 0 {
					taken = "-"
				}
				fmt.Fprintf(&text, "BRDA:%d,%d,%d,%s\n", line, block, i, taken)
				branches = score{branches.met + min(goal.Count, 1), branches.total + 1}
			}
		}
		fmt.Fprintf(&text, "BRF:%d\nBRH:%d\n", branches.total, branches.met)
		hit := 0
		for _, line := range slices.Sorted(maps.Keys(runs)) {
			fmt.Fprintf(&text, "DA:%d,%d\n", line, runs[line])
			hit += min(runs[line], 1)
		}
		fmt.Fprintf(&text, "LF:%d\nLH:%d\nend_of_record\n", len(runs), hit)
	}
	return text.String()
}

// runsByLine counts, for each line with a goal, the runs of its busiest condition that met one. lcov 2 refuses a whole file
// in which a line is hit while none of its branches is, or the reverse.
func runsByLine(rules []analysis.RuleCoverage) map[int]int {
	runs := map[int]int{}
	for _, rule := range rules {
		byCondition := map[analysis.Location]int{}
		for _, goal := range rule.Goals {
			byCondition[goal.Location] += goal.Count
			line := report.Line(goal.Location)
			runs[line] = max(runs[line], byCondition[goal.Location])
		}
	}
	return runs
}
