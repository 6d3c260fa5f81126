package main

import (
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/analysis"
)

func TestProgressShowsOnlyOnceARunIsLong(t *testing.T) {
	var terminal strings.Builder
	line := newProgressLine(&terminal)
	line.next = time.Now().Add(time.Hour)
	line.update(analysis.TestProgress{Files: 2, Cases: 1})
	line.clear()
	line.next = time.Time{}
	line.update(analysis.TestProgress{Files: 2, FilesDone: 1, Cases: 7, Failed: 3})
	line.clear()
	if got, want := terminal.String(), clearLine+"1 of 2 files, 7 cases, 3 failing"+clearLine; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgressBarOfAnExport(t *testing.T) {
	for now, want := range map[analysis.ObjectProgress]string{
		{Reading: true, Done: 1, Total: 10}: "[===                           ]  10% reading",
		{Done: 150, Total: 300}:             "[===============               ]  50% 150 of 300 objects",
	} {
		var terminal strings.Builder
		line := newProgressLine(&terminal)
		line.next = time.Time{}
		if line.updateObjects(now); terminal.String() != clearLine+want {
			t.Errorf("got %q, want %q", terminal.String(), want)
		}
	}
}
