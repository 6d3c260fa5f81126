package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// tally counts results by status.
type tally map[analysis.TestStatus]int

func tallyOf(runs ...*analysis.TestRun) tally {
	counts := tally{}
	for _, run := range runs {
		for _, result := range reportedResults(run) {
			counts[result.Status]++
		}
	}
	return counts
}

func (t tally) allPassed() bool { return t[analysis.TestFailed]+t[analysis.TestInvalid] == 0 }

func (t tally) String() string {
	text := fmt.Sprintf("%d passed", t[analysis.TestPassed])
	if n := t[analysis.TestFailed]; n > 0 {
		text += fmt.Sprintf(", %d failed", n)
	}
	if n := t[analysis.TestInvalid]; n > 0 {
		text += fmt.Sprintf(", %d invalid", n)
	}
	return text
}

// reportedResults adds a nameless invalid result for the problems of a file that no case carries, so that a file
// with no cases is never a success.
func reportedResults(run *analysis.TestRun) []analysis.TestResult {
	unreported := slices.DeleteFunc(slices.Clone(run.Problems), func(problem analysis.TestFailure) bool {
		return slices.ContainsFunc(run.Results, func(result analysis.TestResult) bool {
			return slices.ContainsFunc(result.Failures, func(failure analysis.TestFailure) bool { return sameFailure(failure, problem) })
		})
	})
	if len(unreported) == 0 {
		return run.Results
	}
	at := unreported[0].Location
	whole := analysis.TestResult{TestCase: analysis.TestCase{Location: at, Label: at}, Status: analysis.TestInvalid, Failures: unreported}
	return append(slices.Clip(run.Results), whole)
}

func sameFailure(a, b analysis.TestFailure) bool {
	return a.Location == b.Location && a.Message == b.Message
}

func printTestRuns(p *report.Printer, runs []*analysis.TestRun, verbose bool) {
	files := 0
	for _, run := range runs {
		if results := reportedResults(run); len(results) > 0 {
			printTestRun(p, run, results, verbose)
			files++
		}
	}
	if total := tallyOf(runs...); files > 1 {
		p.Printf("\n%s in %d files\n", p.Paint(verdictColour(total), total.String()), files)
	}
}

func verdictColour(counts tally) report.Colour {
	if counts.allPassed() {
		return report.Green
	}
	return report.Red
}

func printTestRun(p *report.Printer, run *analysis.TestRun, results []analysis.TestResult, verbose bool) {
	var notes []string
	for i := 0; i < len(results); i++ {
		result := results[i]
		for _, note := range result.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
		// One fault in a policy makes every case invalid, and is told once.
		alike := 0
		for ; result.Status == analysis.TestInvalid && i+1 < len(results) &&
			slices.EqualFunc(results[i+1].Failures, result.Failures, sameFailure); i++ {
			alike++
		}
		if verbose || result.Status != analysis.TestPassed || len(result.Warnings) > 0 {
			printHeading(p, result, alike)
			printDetails(p, result)
			p.Printf("\n")
		}
	}
	counts, word := tallyOf(run), "ok  "
	if !counts.allPassed() {
		word = "FAIL"
	}
	p.Printf("%s %s: %s\n", p.Paint(verdictColour(counts), word), report.Path(run.Path), counts)
	for _, note := range notes {
		p.Printf("     %s\n", p.Paint(report.Dim, "note: "+note))
	}
}

func printHeading(p *report.Printer, result analysis.TestResult, alike int) {
	place := fmt.Sprintf("%s:%d", report.Path(result.Location.File.Path), report.Line(result.Location))
	status := p.Paint(verdictColour(tally{result.Status: 1}), "--- "+strings.ToUpper(string(result.Status)))
	p.Printf("%s %s", status, place)
	if result.Name != "" {
		p.Printf(": %s", p.Paint(report.Bold, report.Indent(result.Name, "    ")))
	}
	switch {
	case alike > 0:
		p.Printf(", and %s", report.Count(alike, "more case"))
	case result.Status == analysis.TestPassed:
		p.Printf(" (%s)", result.Summary)
	}
	p.Printf("\n")
}

func printDetails(p *report.Printer, result analysis.TestResult) {
	shown := map[analysis.Location]bool{}
	printAt := func(at analysis.Location, message string, colour report.Colour) {
		p.Printf("  %s: %s\n", p.Paint(report.Bold, report.Place(at)), report.Indent(message, "    "))
		if !shown[at] {
			shown[at] = true
			p.Excerpt(at, "  ", colour)
		}
	}
	for _, failure := range result.Failures {
		printAt(failure.Location, failure.Message, report.Red)
		for _, related := range failure.Related {
			printAt(related.Location, related.Message, report.Blue)
		}
	}
	for _, why := range result.Why {
		printAt(why.Location, why.Message, report.Blue)
	}
	for _, warning := range result.Warnings {
		p.Printf("  %s %s\n", p.Paint(report.Yellow, "warning:"), report.Indent(warning, "    "))
	}
}
