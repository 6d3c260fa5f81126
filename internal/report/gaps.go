package report

import "github.com/preadmit/preadmit/analysis"

// A Gap is something that no test makes a rule do.
type Gap struct {
	Location analysis.Location
	// Condition is the part of the rule that it is about, or "" for the whole.
	Condition string
	// What continues a sentence about that: "was never false". Brief does so in at most 22 characters.
	What, Brief string
}

// Gaps lists a rule's unmet goals, but for those that follow from others.
func Gaps(rule analysis.RuleCoverage) (gaps []Gap) {
	if rule.Runs() == 0 && len(rule.Goals) > 0 {
		return []Gap{{rule.Label, "", "never ran", "never ran"}}
	}
	var unreached analysis.Span // what is inside it need not be listed too
	for i, goal := range rule.Goals {
		if goal.Count > 0 || unreached.Covers(goal.Location.Span) {
			continue
		}
		gap := Gap{goal.Location, goal.Condition, "was never " + goal.Way, "was never " + goal.Way}
		switch {
		case goal.Condition == "" && goal.Way == "false" && rule.False > 0:
			gap.What, gap.Brief = "was false only in cases that something else decides", "never decided a case"
		case i+1 < len(rule.Goals) && rule.Goals[i+1].Count == 0 && rule.Goals[i+1].Location == goal.Location &&
			(goal.Condition != "" || rule.False == 0):
			gap.What, gap.Brief, unreached = "was never true or false", "never had a result", goal.Location.Span
		case goal.Way != "true" && goal.Way != "false":
			gap.What, gap.Brief = "never changed the object", "never made a change"
		}
		gaps = append(gaps, gap)
	}
	return gaps
}
