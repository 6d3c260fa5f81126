package main

import (
	"context"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// fixFiles applies the certain fixes at or under each path, and counts the files that it could not write.
func fixFiles(ctx context.Context, snapshot *analysis.Snapshot, paths []string, notices *report.Printer) (unwritten int, err error) {
	files, err := snapshot.Files(ctx, paths...)
	if err != nil {
		return 0, err
	}
	for _, path := range files {
		file, err := snapshot.File(path)
		if err != nil {
			continue // the report says why it cannot be read
		}
		text, count, err := snapshot.Fixed(ctx, path)
		if err != nil {
			return 0, err
		}
		if count == 0 {
			continue
		}
		if err := rewrite(file, text); err != nil {
			notices.Printf("preadmit: not fixed: %s\n", describe(err))
			unwritten++
			continue
		}
		fixed, err := snapshot.WithOverlay(path, text).File(path)
		if err != nil {
			return 0, err
		}
		notices.Printf("%s: fixed %s\n", report.Path(path), report.Count(count, "mistake"))
		printChanges(notices, analysis.WithoutSecrets(file), analysis.WithoutSecrets(fixed))
	}
	return unwritten, nil
}

// printChanges prints the lines that differ, each with its number in its own text.
func printChanges(p *report.Printer, before, after string) {
	was, is := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for _, change := range difflib.NewMatcher(was, is).GetOpCodes() {
		if change.Tag == 'e' {
			continue
		}
		for i := change.I1; i < change.I2; i++ {
			p.ChangedLine(i+1, "-", was[i], report.Red)
		}
		for i := change.J1; i < change.J2; i++ {
			p.ChangedLine(i+1, "+", is[i], report.Green)
		}
	}
}
