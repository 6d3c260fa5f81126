package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type jsonScore struct {
	Percent float64 `json:"percent"`
	Met     int     `json:"met"`
	Total   int     `json:"total"`
}

type jsonCoverage struct {
	jsonScore
	Policies []jsonPolicyCoverage `json:"policies"`
}

type jsonPolicyCoverage struct {
	File string `json:"file"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	jsonScore
	Rules []jsonRuleCoverage `json:"rules"`
}

type jsonRuleCoverage struct {
	Path        string     `json:"path"`
	Field       string     `json:"field,omitempty"`
	Copies      int        `json:"copies,omitempty"`
	File        string     `json:"file,omitempty"`
	Line        int        `json:"line"`
	True        int        `json:"true"`
	False       int        `json:"false"`
	Failed      int        `json:"failed"`
	HighestCost uint64     `json:"highestCost"`
	Estimate    uint64     `json:"estimate,omitempty"`
	Goals       []jsonGoal `json:"goals"`
}

type jsonGoal struct {
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	Condition string `json:"condition,omitempty"`
	Way       string `json:"way"`
	Count     int    `json:"count"`
}

// json gives the `coverage` of a JSON report, or nil if none was asked for.
func (f *coverageFlags) json() *jsonCoverage {
	if !f.shown() {
		return nil
	}
	whole := &jsonCoverage{scoreOf(f.policies...).json(), []jsonPolicyCoverage{}}
	for _, policy := range f.policies {
		covered := jsonPolicyCoverage{
			report.Path(policy.Location.File.Path), policy.Kind, policy.Name, scoreOf(policy).json(), []jsonRuleCoverage{},
		}
		for _, rule := range policy.Rules {
			goals := []jsonGoal{}
			for _, goal := range rule.Goals {
				at := goal.Location.File.Position(goal.Location.Span.Start)
				goals = append(goals, jsonGoal{at.Line, at.Column, goal.Condition, goal.Way, goal.Count})
			}
			var marked string
			if rule.Location.File.Path != policy.Location.File.Path {
				marked = report.Path(rule.Location.File.Path)
			}
			covered.Rules = append(covered.Rules, jsonRuleCoverage{
				rule.Path, rule.Field, rule.Copies, marked, report.Line(rule.Location), rule.True, rule.False, rule.Failed,
				rule.HighestCost, f.estimates[rule.Location], goals,
			})
		}
		whole.Policies = append(whole.Policies, covered)
	}
	return whole
}

func (s score) json() jsonScore { return jsonScore{s.percent(), s.met, s.total} }

// lcov writes an expression as a line, and each of its goals as a branch.
func lcov(policies []analysis.PolicyCoverage) string {
	byFile := map[string][]analysis.RuleCoverage{}
	for _, policy := range policies {
		for _, rule := range policy.Rules {
			path := report.Path(rule.Location.File.Path)
			byFile[path] = append(byFile[path], rule)
		}
	}
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		fmt.Fprintf(&text, "TN:\nSF:%s\n", strings.NewReplacer("\n", " ", "\r", " ").Replace(path))
		runs := map[int]int{}
		var branches score
		for block, rule := range byFile[path] {
			for i, goal := range rule.Goals {
				taken := fmt.Sprint(goal.Count)
				if rule.Runs() == 0 {
					taken = "-"
				}
				fmt.Fprintf(&text, "BRDA:%d,%d,%d,%s\n", report.Line(goal.Location), block, i, taken)
				branches = score{branches.met + min(goal.Count, 1), branches.total + 1}
				// Readers want a line record for every line that has a branch.
				runs[report.Line(goal.Location)] = max(runs[report.Line(goal.Location)], rule.Runs())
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
