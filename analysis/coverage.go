package analysis

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// PolicyCoverage is what tests exercise of a policy or a CRD.
type PolicyCoverage = coverage.Policy

// RuleCoverage is what tests exercise of one expression, and the most that it cost.
type RuleCoverage = coverage.Rule

// CoverageGoal is one way that an expression, or a condition in it, can go.
type CoverageGoal = coverage.Goal

// Coverage sums the runs that were made with TestOptions.Coverage, by file and position. The runs may be of earlier
// snapshots: their places are found again in this one's text, and left out where they are gone.
// What a program rendered keeps its place in the rendered text.
func (s *Snapshot) Coverage(ctx context.Context, runs []*TestRun) ([]PolicyCoverage, error) {
	var policies []PolicyCoverage
	for _, policy := range s.sumRuns(runs) {
		if _, err := s.workspace.Read(policy.Location.File.Path); err != nil || s.relocateCoverage(&policy) {
			policies = append(policies, policy)
		}
	}
	return policies, ctx.Err()
}

// Untested gives the coverage, which is none, of the admission policies and ManifestWorks at or under each path
// that none of the runs reads.
func (s *Snapshot) Untested(ctx context.Context, runs []*TestRun, paths []string) ([]PolicyCoverage, error) {
	files, err := s.yamlFiles(ctx, paths...)
	if err != nil {
		return nil, err
	}
	var subjects []*source.Node
	others := hosts.WithOwnTests()
	counts := func(name string) bool {
		return kinds.Named(name).IsRunnablePolicy() ||
			slices.ContainsFunc(others.Kinds(), func(kind *policy.Kind) bool { return kind.Kind.Kind == name })
	}
	for _, path := range files {
		if !slices.ContainsFunc(s.workspace.Kinds(path), counts) ||
			slices.ContainsFunc(runs, func(run *TestRun) bool { return run.Uses(path) }) {
			continue
		}
		file, err := s.workspace.Read(path)
		if err != nil {
			return nil, err
		}
		for _, doc := range file.Documents() {
			if doc.Err == nil && !doc.Partial && (admission.Forms(doc) != nil || others.Reads(doc)) {
				subjects = append(subjects, doc.Root)
			}
		}
	}
	return coverage.Report([]coverage.Hits{coverage.Untested(subjects, others)}), nil
}

func (r *TestRun) covered() bool {
	return slices.ContainsFunc(r.Results, func(result TestResult) bool { return result.result.Coverage.Recorded() })
}

func (s *Snapshot) relocateCoverage(policy *PolicyCoverage) bool {
	move := func(at *Location) (found bool) {
		*at, found = s.relocate(*at)
		return found
	}
	if !move(&policy.Location) {
		return false
	}
	var rules []RuleCoverage
	for _, rule := range policy.Rules {
		if !move(&rule.Location) || !move(&rule.Label) {
			continue
		}
		rule.Goals = slices.Clone(rule.Goals)
		for i := range rule.Goals {
			if !move(&rule.Goals[i].Location) {
				rule.Goals[i].Location = rule.Location
			}
		}
		rules = append(rules, rule)
	}
	policy.Rules = rules
	return true
}

// untestedRules hints at the rules that no case trips. It says nothing of a policy of which some case did not run.
func (s *Snapshot) untestedRules(ctx context.Context, runs []*TestRun) ([]Diagnostic, error) {
	policies, err := s.Coverage(ctx, runs)
	uncertain := map[TestedPolicy]bool{}
	for _, run := range runs {
		if !run.covered() || len(run.Results) < len(run.Cases) || len(run.Problems) > 0 ||
			slices.ContainsFunc(run.Results, func(result TestResult) bool { return result.Status == TestInvalid }) {
			for _, policy := range run.Policies {
				uncertain[policy] = true
			}
		}
	}
	tripped := map[Location]bool{} // A marker may serve several kinds.
	for _, policy := range policies {
		for _, rule := range policy.Rules {
			tripped[rule.Label] = tripped[rule.Label] || source.IsForeign(rule.Label.File) && len(rule.Goals) > 0 && !rule.Untripped
		}
	}
	var hints []Diagnostic
	for _, policy := range policies {
		if uncertain[TestedPolicy{policy.Location.File.Path, policy.Kind, policy.Name}] {
			continue
		}
		for _, rule := range policy.Rules {
			switch {
			case !rule.Untripped || tripped[rule.Label]:
			case rule.Runs() == 0:
				hints = append(hints, diag.New(diag.UntestedRule, rule.Label, "no test case reaches this expression: add one that does"))
			case rule.Goals[0].Way == coverage.Changing:
				hints = append(hints, diag.New(diag.UntestedRule, rule.Label,
					"this mutation changes the object in no test case: add one where it does"))
			case rule.False > 0 && !kinds.Named(policy.Kind).IsTestable():
				hints = append(hints, diag.New(diag.UntestedRule, rule.Label, "this expression is false only where that decides "+
					"nothing that a case expects, so the tests would pass without it: name its condition in the `expect` of such a case"))
			case rule.False > 0:
				hints = append(hints, diag.New(diag.UntestedRule, rule.Label, "this rule is false only in cases that something else "+
					"decides, so the tests would pass without it: add one that breaks it alone, or list it in `expect.violations`"))
			default:
				hints = append(hints, diag.New(diag.UntestedRule, rule.Label,
					"this rule is false in no test case, so the tests would pass without it: add one that breaks it"))
			}
		}
	}
	return hints, err
}
