package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

const clearLine = "\r\x1b[K"

// progressLine keeps one line of a terminal up to date during a long run.
type progressLine struct {
	printer *report.Printer
	next    time.Time
	shown   bool
}

// newProgressLine stays silent for the first half second, which most runs do not outlast.
func newProgressLine(terminal io.Writer) *progressLine {
	return &progressLine{printer: report.NewPrinter(terminal), next: time.Now().Add(500 * time.Millisecond)}
}

func (l *progressLine) update(now analysis.TestProgress) {
	l.show(fmt.Sprintf("%d of %s, %s, %d failing", now.FilesDone, report.Count(now.Files, "file"),
		report.Count(now.Cases, "case"), now.Failed))
}

// updateObjects draws a bar for each of the two passes over an export.
func (l *progressLine) updateObjects(now analysis.ObjectProgress) {
	const width = 30
	filled := width * now.Done / now.Total
	bar := fmt.Sprintf("[%-*s] %3d%%", width, strings.Repeat("=", filled), 100*now.Done/now.Total)
	if now.Reading {
		l.show(bar + " reading")
	} else {
		l.show(fmt.Sprintf("%s %d of %s", bar, now.Done, report.Count(now.Total, "object")))
	}
}

func (l *progressLine) show(text string) {
	if time.Now().After(l.next) {
		l.next, l.shown = time.Now().Add(100*time.Millisecond), true
		l.printer.Printf(clearLine+"%s", text)
	}
}

func (l *progressLine) clear() {
	if l.shown {
		l.shown = false
		l.printer.Printf(clearLine)
	}
}
