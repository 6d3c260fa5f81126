package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// evalText holds the requests' lines back until the end, since the summary leads.
type evalText struct {
	out          io.Writer
	printer      *report.Printer
	lines        *spool
	onlySummary  bool
	phase        string
	hasManifests bool
}

func (t *evalText) render(request analysis.EvalRequest) ([]byte, error) {
	var text bytes.Buffer
	printRequest(t.printer.To(&text), request)
	return text.Bytes(), nil
}

var phaseHeadings = map[string]string{
	"plan": "InstallPlan", "csv": "ClusterServiceVersion", "deployment": "Deployments", "pod": "Pods", "": "Manifests",
}

func (t *evalText) add(phase string, rendered []byte) error {
	if phase != t.phase {
		rendered = append([]byte(t.printer.Paint(report.Bold, phaseHeadings[phase])+"\n"), rendered...)
	}
	t.phase, t.hasManifests = phase, t.hasManifests || phase == ""
	_, err := t.lines.Write(rendered)
	return err
}

func (t *evalText) finish(evaluation *analysis.Evaluation) error {
	p, counts := t.printer, evaluation.Counts
	// One request is its own summary, and so is an install, which stops at the first refusal.
	if t.onlySummary || counts.Requests > 1 && t.hasManifests {
		printSummary(p, evaluation.Summary, t.onlySummary)
	}
	lines, err := t.lines.contents()
	if err == nil {
		_, err = io.Copy(t.out, lines)
	}
	if err != nil {
		return err
	}
	for _, install := range evaluation.Installs {
		printInstall(p, install)
	}
	if lines.Size() > 0 || len(evaluation.Installs) > 0 {
		p.Printf("\n")
	}
	for _, note := range evaluation.Notes {
		p.Printf("%s %s\n", p.Paint(report.Dim, "note:"), note)
	}
	p.Printf("%s: %d admitted, %d refused, ", report.Count(counts.Requests, "request"), counts.Admitted, counts.Refused)
	if counts.Invalid > 0 {
		p.Printf("%d invalid, ", counts.Invalid)
	}
	p.Printf("%d mutated, %d with warnings", counts.Mutated, counts.Warned)
	if counts.Audited > 0 {
		p.Printf(", %d audited", counts.Audited)
	}
	p.Printf("\n")
	return p.Err()
}

func printRequest(p *report.Printer, request analysis.EvalRequest) {
	const indent = "        "
	verdict, colour, details := request.Outcome, report.Yellow, []string{report.Place(request.Location)}
	switch {
	case request.Invalid != nil:
		verdict, colour = "invalid", report.Red
	case !request.Allowed:
		colour = report.Red
	case verdict == "skip":
		verdict, colour, details = "allow", report.Green, []string{"no policy ran"}
	case verdict == "allow":
		colour = report.Green
	case verdict == "error":
		details = append(details, "admitted all the same")
	}
	if request.Operation == "UPDATE" {
		details = append(details, "update")
	}
	if request.Derived && request.Phase == "" {
		details = append(details, "by the "+request.User[strings.LastIndex(request.User, ":")+1:])
	}
	p.Printf("%s %s %s %s\n", p.Paint(colour, fmt.Sprintf("%-7s", verdict)), request.Kind, objectName(request.Namespace, request.Name),
		p.Paint(report.Dim, "("+strings.Join(details, ", ")+")"))
	var plugins []string
	for _, change := range request.Plugins {
		if !slices.Contains(plugins, change.Plugin) {
			plugins = append(plugins, change.Plugin)
		}
	}
	if plugins != nil {
		p.Printf("%s%s\n", indent, p.Paint(report.Dim, "changed by plugins: "+strings.Join(plugins, ", ")))
	}
	for i, mutation := range request.Mutations {
		if i == 0 || mutation.Policy != request.Mutations[i-1].Policy {
			p.Printf("%smutated by %s\n", indent, mutation.Policy)
		}
		for _, change := range mutation.Changes {
			p.Printf("%s  %s\n", indent,
				p.Paint(map[byte]report.Colour{'+': report.Green, '-': report.Red, '~': report.Yellow}[change[0]], change))
		}
	}
	for _, warning := range request.Warnings {
		p.Printf("%s%s %s\n", indent, p.Paint(report.Yellow, "warning:"), report.Indent(warning, indent))
	}
	if request.Message != "" {
		p.Printf("%s%s\n", indent, report.Indent(request.Message, indent))
	}
	for _, why := range request.Why {
		p.Printf("%s%s %s: %s\n", indent, p.Paint(report.Blue, "see"), report.Place(why.Location), report.Indent(why.Message, indent+"  "))
	}
}

func printInstall(p *report.Printer, install analysis.OperatorInstall) {
	if f := install.Failure; f == nil {
		p.Printf("\n%s\n", p.Paint(report.Green, install.CSV+" installs."))
	} else {
		p.Printf("\n%s It stops at %s %s (%s).\n%s\n",
			p.Paint(report.Red, install.CSV+" does not install."), f.Kind, f.Name, report.Place(f.Location), f.Consequence)
	}
	p.Printf("\nNot simulated:\n")
	for _, item := range install.NotSimulated {
		p.Printf("  - %s\n", item)
	}
}
