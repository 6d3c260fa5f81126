package main

import "github.com/preadmit/preadmit/internal/report"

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
