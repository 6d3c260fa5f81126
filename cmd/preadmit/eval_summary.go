package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// respellSummary spells the files of the rules as reports do, in place.
func respellSummary(sections []analysis.SummarySection) {
	for _, section := range sections {
		for i, rule := range section.Rules {
			if rule.File != "" {
				section.Rules[i].File = report.Path(rule.File)
			}
		}
	}
}

// summaryLines is how many namespaces of a rule, and how many owners in each, a summary has if it is not shown in full.
const summaryLines = 5

// printSummary takes sections that have been through respellSummary. A blank line follows each.
func printSummary(p *report.Printer, sections []analysis.SummarySection, full bool) {
	for _, section := range sections {
		p.Printf("%s\n", p.Paint(report.Bold, strings.ToUpper(section.Heading[:1])+section.Heading[1:]+": "+
			report.Count(section.Objects, "object")))
		width := len(strconv.Itoa(section.Objects)) + 2
		line := func(depth, objects int, text any) {
			p.Printf("%*d  %s%s\n", width, objects, strings.Repeat("  ", depth), text)
		}
		// shown gives how many of some lines to print. One more takes no more room than to say that it is left out.
		shown := func(lines int) int {
			if full || lines <= summaryLines+1 {
				return lines
			}
			return summaryLines
		}
		rest := func(depth, objects, lines int, format string) {
			if lines > 0 {
				line(depth, objects, p.Paint(report.Dim, fmt.Sprintf(format, lines)))
			}
		}
		for _, rule := range section.Rules {
			line(0, rule.Objects, describeRule(rule))
			namespaces, elsewhere := rule.Namespaces[:shown(len(rule.Namespaces))], rule.Objects
			for _, namespace := range namespaces {
				line(1, namespace.Objects, p.Paint(report.Dim, "in "+cmp.Or(namespace.Name, "no namespace")))
				owners, others := namespace.Owners[:shown(len(namespace.Owners))], namespace.Objects
				for _, owner := range owners {
					line(2, owner.Objects, describeOwner(namespace.Name, owner))
					others -= owner.Objects
				}
				rest(2, others, len(namespace.Owners)-len(owners), "of %d more owners")
				elsewhere -= namespace.Objects
			}
			rest(1, elsewhere, len(rule.Namespaces)-len(namespaces), "in %d more namespaces")
		}
		p.Printf("\n")
	}
}

// describeRule gives "host (p.yaml:9): no host network", on one line.
func describeRule(rule analysis.SummaryRule) string {
	text := cmp.Or(rule.Policy, "the API server")
	if rule.Plugin != "" {
		text = "the " + rule.Plugin + " plugin"
	}
	if rule.File != "" {
		text += fmt.Sprintf(" (%s:%d)", rule.File, rule.Line)
	}
	if rule.MessagesDiffer {
		text += ", for example"
	}
	if rule.Message != "" {
		text += ": " + oneLine(rule.Message)
	}
	return text
}

// describeOwner gives "Deployment shop/web: itself, 30 Pods", or the one object that has no owner.
func describeOwner(namespace string, group analysis.SummaryOwner) string {
	owner, first := group.Owner, group.Kinds[0]
	isOwner := func(kind analysis.SummaryKind) bool {
		return kind.Objects == 1 && kind.Kind == owner.Kind && kind.First == owner.Name
	}
	if group.Objects == 1 && (isOwner(first) || owner == analysis.Owner{}) {
		return first.Kind + " " + objectName(namespace, first.First)
	}
	var self, parts []string
	for _, kind := range group.Kinds {
		if isOwner(kind) {
			self = []string{"itself"}
		} else {
			parts = append(parts, countKind(kind.Objects, kind.Kind))
		}
	}
	return cmp.Or(owner.String(), "no owner") + ": " + strings.Join(append(self, parts...), ", ")
}

func countKind(n int, kind string) string {
	switch stem, endsInY := strings.CutSuffix(kind, "y"); {
	case n == 1:
	case endsInY && strings.TrimRight(stem, "aeiou") == stem:
		kind = stem + "ies"
	case strings.HasSuffix(kind, "ss"):
		kind += "es"
	case !strings.HasSuffix(kind, "s"):
		kind += "s"
	}
	return fmt.Sprint(n, " ", kind)
}
