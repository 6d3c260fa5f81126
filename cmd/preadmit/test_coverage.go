package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/report"
)

type coverageFlags struct {
	show    bool
	minimum percentage
	profile string
	// paths are searched for policies that no test names. A watch has none, since it runs only some of the tests.
	paths []string

	// Of the latest runs.
	policies  []analysis.PolicyCoverage
	estimates map[analysis.Location]uint64
}

func (f *coverageFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.show, "coverage", false, "list the rules and branches that no case exercises")
	cmd.Flags().Var(&f.minimum, "min-coverage", "fail if coverage is under this `percent`; implies --coverage")
	cmd.Flags().StringVar(&f.profile, "coverprofile", "", "write coverage to this `file`, as LCOV")
}

func (f *coverageFlags) shown() bool  { return f.show || f.minimum > 0 }
func (f *coverageFlags) wanted() bool { return f.shown() || f.profile != "" }

func scoreOf(policies ...analysis.PolicyCoverage) (sum score) {
	for _, policy := range policies {
		met, total := policy.Score()
		sum = score{sum.met + met, sum.total + total}
	}
	return sum
}

func (f *coverageFlags) measure(ctx context.Context, snapshot *analysis.Snapshot, runs []*analysis.TestRun) (err error) {
	if f.profile != "" {
		if err := checkProfilePath(f.profile, runs); err != nil {
			return fmt.Errorf("--coverprofile: %w", err)
		}
	}
	if f.wanted() {
		f.policies, err = snapshot.Coverage(ctx, runs)
	}
	if f.wanted() && err == nil && f.paths != nil {
		var untested []analysis.PolicyCoverage
		untested, err = snapshot.Untested(ctx, runs, f.paths)
		// A policy that a test sees only as Kustomize renders it is not counted twice.
		f.policies = append(f.policies, slices.DeleteFunc(untested, func(policy analysis.PolicyCoverage) bool {
			return slices.ContainsFunc(f.policies, func(tested analysis.PolicyCoverage) bool {
				return tested.Kind == policy.Kind && tested.Name == policy.Name
			})
		})...)
	}
	if f.shown() {
		f.estimates = estimatesOf(ctx, snapshot, f.policies)
	}
	return cmp.Or(err, ctx.Err())
}

// report follows the report of the cases. It returns errFindings if coverage is under the minimum.
func (f *coverageFlags) report(cmd *cobra.Command, format string) error {
	if f.profile != "" {
		if err := newfile.Put(f.profile, []byte(lcov(f.policies))); err != nil {
			return fmt.Errorf("--coverprofile: %w", err)
		}
	}
	p := scorePrinter(cmd, format)
	if f.shown() && format != "json" {
		printCoverage(p, f.policies, f.estimates)
	}
	return f.minimum.demand(p, scoreOf(f.policies...), "--min-coverage", "coverage")
}

// estimatesOf gives the estimated cost of each expression, by its place.
func estimatesOf(ctx context.Context, snapshot *analysis.Snapshot, policies []analysis.PolicyCoverage) map[analysis.Location]uint64 {
	found := map[analysis.Location]uint64{}
	paths := map[string]bool{}
	for _, covered := range policies {
		for _, rule := range covered.Rules {
			paths[rule.Location.File.Path] = true
		}
	}
	for path := range paths {
		checked, _ := snapshot.Policies(ctx, path) // what a program rendered has no estimates
		for _, policy := range checked {
			for _, cost := range policy.Costs {
				found[cost.Location] = max(found[cost.Location], cost.Estimate)
			}
		}
	}
	return found
}

func printCoverage(p *report.Printer, policies []analysis.PolicyCoverage, estimates map[analysis.Location]uint64) {
	for _, policy := range policies {
		sum, colour := scoreOf(policy), report.Yellow
		if sum.met == sum.total {
			colour = report.Green
		}
		p.Printf("\n%s %s  %s\n", p.Paint(report.Bold, policy.Name), p.Paint(colour, sum.String()),
			p.Paint(report.Dim, report.Place(policy.Location)))
		for _, rule := range policy.Rules {
			printMissing(p, rule)
		}
		costliest := slices.MaxFunc(policy.Rules, func(a, b analysis.RuleCoverage) int { return cmp.Compare(a.HighestCost, b.HighestCost) })
		if costliest.HighestCost == 0 {
			continue
		}
		bounds := fmt.Sprintf("limit %d", costliest.CostLimit)
		if estimate := estimates[costliest.Location]; estimate > 0 {
			bounds = fmt.Sprintf("estimate %d, %s", estimate, bounds)
		}
		p.Printf("  %s\n", p.Paint(report.Dim, fmt.Sprintf("highest cost %d (%s) in %s", costliest.HighestCost, bounds, costliest.Name)))
	}
	p.Printf("\ncoverage: %s\n", scoreOf(policies...).String())
}

func printMissing(p *report.Printer, rule analysis.RuleCoverage) {
	for _, gap := range report.Gaps(rule) {
		subject := cmp.Or(gap.Condition, rule.Name)
		if rule.Field != "" {
			subject = rule.Field + ": " + subject
		}
		p.Printf("  %s: %s %s\n", report.Place(gap.Location), subject, gap.What)
	}
}
