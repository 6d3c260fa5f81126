package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// A findingGroup is a finding, and the places of its copies.
type findingGroup struct {
	analysis.Finding
	copies []analysis.Location
}

func (g findingGroup) isNote() bool {
	return g.Severity != analysis.Error && g.Severity != analysis.Warning
}

func (f *lintFlags) group(findings []analysis.Finding) []findingGroup {
	copies := map[int][]analysis.Location{}
	for i, finding := range findings {
		if finding.Original != i && !f.verbose {
			copies[finding.Original] = append(copies[finding.Original], finding.Location)
		}
	}
	var groups []findingGroup
	for i, finding := range findings {
		if finding.Original == i || f.verbose {
			groups = append(groups, findingGroup{finding, copies[i]})
		}
	}
	return groups
}

// printReport puts the notes first, so that errors and warnings are what a terminal or a log ends with.
func (f *lintFlags) printReport(p *report.Printer, result *analysis.LintReport) {
	groups := f.group(result.Findings)
	f.printNotes(p, groups)
	var last analysis.Code
	for _, group := range groups {
		if !group.isNote() {
			f.printGroup(p, group)
			last = group.Code
		}
	}
	if last == "" && len(groups) > 0 {
		last = groups[0].Code
	}
	if last != "" {
		p.Printf("%s\n", p.Paint(report.Dim, "For a code's page, with examples: preadmit explain "+string(last)))
	}
	printBaselined(p, result)
	p.Printf("%s in %s%s; %s\n", countFindings(groups), report.Count(result.Files, "file"),
		countCopies(len(result.Findings)-len(groups)), f.countTests(result.Tests))
}

// printNotes prints the infos and hints, or a sample of each code if they would drown the rest.
func (f *lintFlags) printNotes(p *report.Printer, groups []findingGroup) {
	const mostNotes, sample = 15, 3
	notes := slices.DeleteFunc(slices.Clone(groups), func(group findingGroup) bool { return !group.isNote() })
	shown, left := map[analysis.Code]int{}, map[analysis.Code]int{}
	for _, note := range notes {
		if f.verbose || len(notes) <= mostNotes || shown[note.Code] < sample {
			f.printGroup(p, note)
			shown[note.Code]++
		} else {
			left[note.Code]++
		}
	}
	var more []string
	for _, code := range slices.Sorted(maps.Keys(left)) {
		more = append(more, fmt.Sprintf("%d %s", left[code], code))
	}
	if more != nil {
		p.Printf("More notes, which --verbose shows: %s\n\n", strings.Join(more, ", "))
	}
}

func (f *lintFlags) printGroup(p *report.Printer, group findingGroup) {
	p.Diagnostic(group.Diagnostic)
	p.Copies(group.copies)
	if group.Example != nil {
		p.Example("for example", group.Example)
	} else if f.options.Examples && analysis.CanShow(group.Diagnostic) {
		p.Printf("  %s\n", p.Paint(report.Dim, "no example was found"))
	}
	p.Printf("\n")
}

func printBaselined(p *report.Printer, result *analysis.LintReport) {
	if result.Baselined > 0 {
		p.Printf("The baseline leaves out %s, which --no-baseline shows\n", report.Count(result.Baselined, "finding"))
	}
}

func countFindings(groups []findingGroup) string {
	counts := map[analysis.Severity]int{}
	for _, group := range groups {
		counts[group.Severity]++
	}
	text := report.Count(counts[analysis.Error], "error") + ", " + report.Count(counts[analysis.Warning], "warning")
	if notes := counts[analysis.Info] + counts[analysis.Hint]; notes > 0 {
		text += ", " + report.Count(notes, "note")
	}
	return text
}

func countCopies(copies int) string {
	if copies == 0 {
		return ""
	}
	return ", repeated in " + report.Count(copies, "more place")
}

func (f *lintFlags) countTests(tests map[analysis.TestStatus]int) string {
	ran := tests[analysis.TestPassed] + tests[analysis.TestFailed]
	text := report.Count(ran, "test") + " ran"
	if f.options.NoTests {
		text += " (--no-tests)"
	}
	if ran > 0 {
		text += fmt.Sprintf(", %d passed", tests[analysis.TestPassed])
	}
	if invalid := tests[analysis.TestInvalid]; invalid > 0 {
		text += fmt.Sprintf(", %d could not run", invalid)
	}
	return text
}
