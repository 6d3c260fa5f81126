package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/preadmit/preadmit/analysis"
)

// Diagnostic prints a finding with its source, its related places and its fixes.
func (p *Printer) Diagnostic(d analysis.Diagnostic) {
	colour := cmp.Or(map[analysis.Severity]Colour{analysis.Error: Red, analysis.Warning: Yellow}[d.Severity], Cyan)
	p.Printf("%s: %s: %s %s\n", p.Paint(Bold, Place(d.Location)), p.Paint(colour, string(d.Severity)),
		Indent(d.Message, "    "), p.Paint(Dim, "["+string(d.Code)+"]"))
	p.Excerpt(d.Location, "", colour)
	const mostAlike = 3 // A marker may have dozens of generated copies.
	alike, left := map[string]int{}, 0
	for _, related := range d.Related {
		if alike[related.Message]++; alike[related.Message] > mostAlike {
			left++
			continue
		}
		p.Printf("      %s %s: %s\n", p.Paint(Blue, "see"), Place(related.Location), Indent(related.Message, "        "))
	}
	if left > 0 {
		p.Printf("      %s\n", p.Paint(Dim, fmt.Sprintf("and %d more, which --format json lists", left)))
	}
	for _, fix := range d.Fixes {
		p.Printf("      %s %s\n", p.Paint(Green, "fix"), Indent(fix.Title, "        "))
	}
}

// Copies lists the other places of a finding, a file a line. They must be in order.
func (p *Printer) Copies(places []analysis.Location) {
	const mostInFile = 6
	for len(places) > 0 {
		count := 1
		for count < len(places) && places[count].File == places[0].File {
			count++
		}
		text := Place(places[0])
		for _, at := range places[1:min(count, mostInFile)] {
			start := at.File.Position(at.Span.Start)
			text += fmt.Sprintf(", %d:%d", start.Line, start.Column)
		}
		if count > mostInFile {
			text += fmt.Sprintf(" and %d more", count-mostInFile)
		}
		p.Printf("     %s %s\n", p.Paint(Blue, "also"), text)
		places = places[count:]
	}
}

// Example prints a test case, indented as under `cases`.
func (p *Printer) Example(label string, example *analysis.Example) {
	p.Printf("  %s\n", p.Paint(Blue, "# "+label+":"))
	for line := range strings.Lines(example.Case) {
		p.Printf("  %s", line)
	}
}

// ChangedLine prints one line of a diff.
func (p *Printer) ChangedLine(number int, sign, line string, colour Colour) {
	p.Printf("%5d %s\n", number, p.Paint(colour, sign+" "+head(strings.TrimRight(line, "\r\n"), 320)))
}

// Excerpt prints the first lines of a location, with its range underlined. It hides a Secret's values.
func (p *Printer) Excerpt(at analysis.Location, indent string, colour Colour) {
	const maxLines = 3
	if at.File == nil || at.File.Text == "" {
		return
	}
	if _, known := p.texts[at.File]; !known {
		p.texts[at.File] = analysis.WithoutSecrets(at.File)
	}
	first, last := at.File.Position(at.Span.Start).Line, at.File.Position(max(at.Span.End-1, at.Span.Start)).Line
	for number := first; number <= min(last, first+maxLines-1); number++ {
		line, text := at.File.Line(number), p.texts[at.File]
		start, end := min(max(at.Span.Start, line.Start), line.End), min(at.Span.End, line.End)
		if number > first {
			start = end - len(strings.TrimLeft(text[start:end], " \t"))
		}
		before, marked, after := shown(tail(text[line.Start:start], 100)), shown(head(text[start:max(start, end)], 160)),
			shown(head(text[max(start, end):line.End], 60))
		label := strconv.Itoa(number)
		gutter := strings.Repeat(" ", max(5-len(label), 0))
		p.Printf("%s%s %s\n", indent, p.Paint(Dim, gutter+label+" |"), before+marked+after)
		p.Printf("%s%s %s%s\n", indent, p.Paint(Dim, gutter+strings.Repeat(" ", len(label))+" |"),
			strings.Repeat(" ", cells(before)), p.Paint(colour, strings.Repeat("^", max(cells(marked), 1))))
	}
}

func shown(text string) string { return strings.ReplaceAll(Safe(text), "\t", "    ") }

// head and tail cut a long line, such as one of minified JSON, between characters.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for !utf8.RuneStart(text[limit]) && limit > 0 {
		limit--
	}
	return text[:limit] + "…"
}

func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
}

// cells is how wide text is on a terminal.
func cells(text string) int {
	total := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			total += 2
		default:
			total++
		}
	}
	return total
}
