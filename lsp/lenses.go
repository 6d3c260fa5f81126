package lsp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// A lens is a command at a place. For clients that show no lenses it is a code action too.
type lens struct {
	at            analysis.Location
	title, action string
	command       string
	argument      selection
}

func (l lens) toCommand(title string) protocol.Command {
	return protocol.Command{Title: title, Command: l.command, Arguments: []protocol.LSPAny{rawJSON(l.argument)}}
}

func (s *server) codeLenses(ctx context.Context, st *state, params *protocol.CodeLensParams) ([]protocol.CodeLens, error) {
	file := st.fileOrManifest(params.TextDocument.URI)
	if file == nil {
		s.shownLenses.Delete(pathOf(params.TextDocument.URI))
		return nil, nil
	}
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return nil, err
	}
	lenses, err := st.lenses(ctx, file.Path, listings)
	if err != nil {
		return nil, err
	}
	s.shownLenses.Store(file.Path, titles(lenses))
	if s.current() != st {
		s.workspaceJob.again(settleDelay) // it may have compared the titles before these were stored
	}
	c := s.converter(st)
	converted := make([]protocol.CodeLens, len(lenses))
	for i, l := range lenses {
		l.at = c.inBuffer(l.at)
		// Clients indent a lens to its start, and want it on one line.
		line := l.at.File.LineAround(l.at.Span.Start)
		text := l.at.File.Text[line.Start:line.End]
		line.Start += len(text) - len(strings.TrimLeft(text, " \t"))
		converted[i] = protocol.CodeLens{Range: c.rangeIn(l.at.File, line), Command: l.toCommand(l.title)}
	}
	return converted, nil
}

func titles(lenses []lens) string {
	var all strings.Builder
	for _, l := range lenses {
		all.WriteString(l.title + "\n")
	}
	return all.String()
}

func (st *state) lenses(ctx context.Context, path string, listings testRuns) ([]lens, error) {
	policies, err := st.snapshot.Policies(ctx, path)
	if err != nil {
		return nil, err
	}
	covered, err := st.coverage(ctx, path)
	if err != nil {
		return nil, err
	}
	lenses, err := st.baselineLenses(ctx, path)
	if err != nil {
		return nil, err
	}
	for _, policy := range policies {
		lenses = append(lenses, st.policyLenses(policy, listings, covered)...)
	}
	verdicts, err := st.manifestLenses(ctx, path)
	if err != nil {
		return nil, err
	}
	lenses = slices.Concat(lenses, st.headLenses(policies), verdicts)
	if listing := listings[path]; listing != nil {
		lenses = append(lenses, st.testLenses(listing)...)
	}
	return lenses, nil
}

func (st *state) policyLenses(policy analysis.Policy, listings testRuns, covered []analysis.PolicyCoverage) (lenses []lens) {
	this := selection{URI: st.uriOf(policy.Location.File.Path), Policy: policy.Name}
	add := func(title, action, command string) {
		lenses = append(lenses, lens{policy.Location, title, action, command, this})
	}
	tests := listings.sorted(func(listing *analysis.TestRun) bool { return st.selects(this, listing) })
	results := st.tally(tests)
	if len(tests) > 0 {
		add(results.title(), "Run this policy's tests", commandRunTests)
	} else if policy.CanScaffold && len(policy.Costs) > 0 {
		add(st.untestedLens(policy.Location.File.Path, listings))
	}
	for _, c := range covered {
		if met, total := c.Score(); total > 0 && c.Kind == policy.Kind && c.Name == policy.Name {
			add(coverageTitle(c, covered, policy.Location.File.Path), "Show what is untested", commandShowCoverage)
			if met < total && policy.CanScaffold && results.broken == nil {
				add("Add missing cases", "Add the cases that the tests lack", commandAddTests)
			}
		}
	}
	if len(policy.Costs) > 0 {
		costliest := costliest(policy)
		add("cost "+share(costliest.Estimate, costliest.Limit)+" of the limit", "Show the costliest expression", commandShowCost)
	}
	if len(policy.Costs) > 0 && st.showsValuesIn(policy.Location.File.Path) {
		add("Hide the values of “"+oneLine(st.shown.name)+"”", "Hide values", commandHideValues)
	}
	return lenses
}

func costliest(policy analysis.Policy) analysis.Cost {
	return slices.MaxFunc(policy.Costs, func(a, b analysis.Cost) int {
		return cmp.Compare(float64(a.Estimate)/float64(a.Limit), float64(b.Estimate)/float64(b.Limit))
	})
}

func share(cost, limit uint64) string {
	switch percent := 100 * float64(cost) / float64(limit); {
	case percent < 0.1:
		return "<0.1%"
	case percent < 10:
		return fmt.Sprintf("%.1f%%", percent)
	case percent < 10000:
		return fmt.Sprintf("%.0f%%", percent)
	}
	return ">100×"
}

func (st *state) testLenses(listing *analysis.TestRun) []lens {
	if listing.Label.File == nil {
		return nil
	}
	uri, run := st.uriOf(listing.Path), st.runs[listing.Path]
	title := st.tally([]*analysis.TestRun{listing}).title()
	lenses := []lens{{listing.Label, title, "Run this file's tests", commandRunTests, selection{URI: uri}}}
	results := resultsByName(run)
	for _, c := range listing.Cases {
		this := selection{URI: uri, Cases: []string{c.Name}}
		lenses = append(lenses,
			lens{c.Label, caseTitle(results[c.Name]), "Run this case", commandRunTests, this},
			lens{c.Label, "Show values", "Show this case's values", commandShowValues, this},
		)
	}
	return lenses
}

func caseTitle(result *analysis.TestResult) string {
	switch {
	case result == nil:
		return "Run"
	case result.Status == analysis.TestPassed:
		return strings.TrimSuffix("✓ passed: "+oneLine(result.Summary), ": ")
	case result.Status == analysis.TestFailed:
		return "✗ failed: " + oneLine(result.Failures[0].Message)
	}
	return "✗ cannot run: " + oneLine(result.Failures[0].Message)
}

// oneLine makes a user's text fit in a lens or a hint.
func oneLine(text string) string {
	const most = 72
	line := firstLine(text)
	if runes := []rune(line); len(runes) > most {
		line = string(runes[:most-1]) + "…"
	}
	return report.Safe(line)
}

// tally counts the results of some test files.
type tally struct {
	cases, passed, failed int
	outdated              bool
	// broken is the first file that cannot run, in whole or in part.
	broken *analysis.TestRun
}

// tally counts the last results of the cases that are listed now.
func (st *state) tally(listings []*analysis.TestRun) (t tally) {
	for _, listing := range listings {
		run := st.runs[listing.Path]
		t.add(listing, run)
		t.outdated = t.outdated || run != nil && run.Outdated(st.snapshot)
	}
	return t
}

func (t *tally) add(listing, run *analysis.TestRun) {
	results := resultsByName(run)
	isBroken := len(listing.Problems) > 0 || len(listing.Cases) == 0
	if t.cases += len(listing.Cases); isBroken && t.broken == nil {
		t.broken = listing
	}
	for _, c := range listing.Cases {
		if result := results[c.Name]; result != nil && result.Status == analysis.TestPassed {
			t.passed++
		} else if result != nil && (result.Status == analysis.TestFailed || !isBroken) {
			t.failed++
		}
	}
}

func (t tally) title() (title string) {
	switch {
	case t.failed > 0 && t.broken != nil:
		title = fmt.Sprintf("✗ %d of %d failed, and %s", t.failed, t.cases, cannotRun)
	case t.failed > 0:
		title = fmt.Sprintf("✗ %d of %d failed", t.failed, t.cases)
	case t.broken != nil:
		return "✗ " + cannotRun
	case t.passed == 0:
		return "Run " + report.Count(t.cases, "test")
	case t.passed < t.cases:
		title = fmt.Sprintf("%d passed, %d not run", t.passed, t.cases-t.passed)
	default:
		title = fmt.Sprintf("✓ %d passed", t.passed)
	}
	if t.outdated {
		title += " (edited since)"
	}
	return title
}
