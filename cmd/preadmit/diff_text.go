package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// diffText writes a report for people.
type diffText struct {
	*analysis.Diff
	all, hasObjects bool
	// shown has the causes whose request has been printed, for any kind.
	shown map[shownCause]bool
}

type shownCause struct {
	analysis.Change
	analysis.Related
}

// shownRequests is how many of a kind's requests are printed for each change, unless all are asked for.
const shownRequests = 3

var effectColours = map[analysis.Effect]report.Colour{
	analysis.EffectStricter: report.Red, analysis.EffectLooser: report.Yellow,
	analysis.EffectBoth: report.Red, analysis.EffectChanged: report.Cyan,
}

func inWords[T ~string](word T) string { return strings.ReplaceAll(string(word), "-", " ") }

func (t *diffText) print(p *report.Printer, out io.Writer, objects io.Reader) error {
	printSummary(p, t.Summary, t.all)
	if copied, err := io.Copy(out, objects); err != nil {
		return err
	} else if copied > 0 {
		p.Printf("\n")
	}
	t.printRefusedUpdates(p)
	for _, kind := range t.Kinds {
		if len(kind.Differences)+len(kind.Unconfirmed) > 0 || kind.Effect.Differs() {
			p.Printf("%s: %s\n", p.Paint(report.Bold, kindName(kind)), p.Paint(effectColours[kind.Effect], inWords(kind.Effect)))
			t.printKind(p, kind)
			p.Printf("\n")
		}
	}
	t.printNotes(p)
	p.Printf("%s\n", t.total())
	return p.Err()
}

func kindName(kind analysis.KindDiff) string { return kind.Kind + " (" + kind.APIVersion + ")" }

func (t *diffText) printRefusedUpdates(p *report.Printer) {
	for _, refusal := range t.RefusedUpdates {
		p.Printf("%s: %s\n\n", p.Paint(report.Red, report.Place(refusal.Location)), refusal.Message)
	}
}

func (t *diffText) printNotes(p *report.Printer) {
	for _, note := range t.Notes {
		p.Printf("%s %s\n", p.Paint(report.Dim, "note:"), note)
	}
}

func (t *diffText) printKind(p *report.Printer, kind analysis.KindDiff) {
	if t.shown == nil {
		t.shown = map[shownCause]bool{}
	}
	if other := t.earlierVersionLike(kind); other != "" && !t.all {
		p.Printf("  as in %s\n", other)
		return
	}
	printed, hidden := map[analysis.Change]int{}, 0
	for _, d := range kind.Differences {
		cause, place := shownCause{d.Change, d.Cause}, p.Paint(report.Dim, "("+report.Place(d.Cause.Location)+")")
		switch {
		case d.Example == nil:
			p.Printf("  %s: %s %s\n", inWords(d.Change), d.Cause.Message, place)
		case !t.all && t.shown[cause]:
			p.Printf("  %s: %s, for the same reason %s\n", inWords(d.Change), d.Request, place)
		case !t.all && printed[d.Change] >= shownRequests:
			p.Printf("  %s: %s %s\n", inWords(d.Change), oneLine(d.Cause.Message), place)
			hidden++
		default:
			p.Printf("  %s: %s\n", p.Paint(report.Bold, inWords(d.Change)), d.Request)
			printDifference(p, d)
			t.shown[cause] = true
			printed[d.Change]++
		}
	}
	for _, edit := range kind.Unconfirmed {
		p.Printf("  edited, but no request was found that shows it: %s %s\n", oneLine(edit.Message),
			p.Paint(report.Dim, "("+report.Place(edit.Location)+")"))
	}
	if hidden > 0 {
		p.Printf("  %s\n", p.Paint(report.Dim, fmt.Sprintf("--all prints %s more", report.Count(hidden, "request"))))
	}
}

// earlierVersionLike names another version of a kind, which comes before it and differs in the same ways, or gives "".
func (t *diffText) earlierVersionLike(kind analysis.KindDiff) string {
	isAlike := func(a, b analysis.Difference) bool { return a.Change == b.Change && a.Cause.Message == b.Cause.Message }
	for _, other := range t.Kinds {
		if other.Kind == kind.Kind && other.APIVersion == kind.APIVersion {
			break
		} else if other.Kind == kind.Kind && len(kind.Differences) > 0 && len(other.Unconfirmed) == len(kind.Unconfirmed) &&
			slices.EqualFunc(other.Differences, kind.Differences, isAlike) {
			return other.APIVersion
		}
	}
	return ""
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func printDifference(p *report.Printer, d analysis.Difference) {
	const indent = "         "
	isAtCause := func(why analysis.Related) bool {
		return why.Location.File == d.Cause.Location.File && report.Line(why.Location) == report.Line(d.Cause.Location)
	}
	if !slices.ContainsFunc(slices.Concat(d.Old.Why, d.New.Why), isAtCause) {
		p.Printf("    %s: %s\n", report.Place(d.Cause.Location), oneLine(d.Cause.Message))
	}
	for i, side := range []analysis.Verdict{d.Old, d.New} {
		answer := "admitted"
		if !side.Allowed {
			answer = "refused: " + side.Message
		}
		p.Printf("    %s %s\n", p.Paint(report.Blue, []string{"old:", "new:"}[i]), report.Indent(answer, indent))
		for _, warning := range side.Warnings {
			p.Printf("%swarning: %s\n", indent, report.Indent(warning, indent))
		}
		for _, why := range side.Why {
			p.Printf("%s%s: %s\n", indent, report.Place(why.Location), report.Indent(why.Message, indent+"  "))
		}
	}
	for _, line := range d.Results {
		p.Printf("%s%s\n", indent, line)
	}
	for line := range strings.Lines(d.Example.Case) {
		p.Printf("    %s", p.Paint(report.Dim, line))
	}
}

func printObjectChange(p *report.Printer, o analysis.ObjectChange) error {
	p.Printf("%-14s %s %s (%s)\n", inWords(o.Change), o.Kind, objectName(o.Namespace, o.Name), report.Place(o.Location))
	return p.Err()
}

// total gives "3 kinds: 1 stricter, 2 same; 40 objects compared".
func (t *diffText) total() string {
	counts := map[analysis.Effect]int{}
	for _, kind := range t.Kinds {
		counts[kind.Effect]++
	}
	var parts []string
	for _, effect := range []analysis.Effect{
		analysis.EffectStricter, analysis.EffectLooser, analysis.EffectBoth, analysis.EffectChanged,
		analysis.EffectNoDifferenceFound, analysis.EffectSame,
	} {
		if counts[effect] > 0 {
			parts = append(parts, fmt.Sprint(counts[effect], " ", inWords(effect)))
		}
	}
	total := strings.TrimSuffix(report.Count(len(t.Kinds), "kind")+": "+strings.Join(parts, ", "), ": ")
	if len(t.RefusedUpdates) > 0 {
		total += "; an update of a CRD is refused"
	}
	if t.hasObjects {
		total += "; " + report.Count(t.Objects, "object") + " compared"
	}
	return total
}
