package main

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// watchInterval is how often the disk is looked at. Polling also works on network and container mounts, which send no events.
const watchInterval = 200 * time.Millisecond

// watchTests runs the tests, and then those that each change affects, until it is interrupted.
func (f *testFlags) watchTests(cmd *cobra.Command, snapshot *analysis.Snapshot, paths []string) error {
	ctx, notices := cmd.Context(), report.NewPrinter(cmd.ErrOrStderr())
	latest := map[string]*analysis.TestRun{}
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for seen := (*analysis.Snapshot)(nil); ctx.Err() == nil; snapshot = snapshot.Refresh() {
		if snapshot != seen {
			ran, err := f.runOutdated(cmd, snapshot, paths, latest)
			if err != nil && !errors.Is(err, errFindings) && ctx.Err() == nil {
				notices.Printf("preadmit: %s\n", err)
			}
			if ran || seen == nil {
				notices.Printf("%s in all. Waiting for a change; Ctrl-C stops.\n\n", tallyOf(slices.Collect(maps.Values(latest))...))
			}
			seen = snapshot
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	return nil
}

// runOutdated runs and reports the test files that are new or whose latest run is outdated.
func (f *testFlags) runOutdated(cmd *cobra.Command, snapshot *analysis.Snapshot, paths []string,
	latest map[string]*analysis.TestRun) (ran bool, err error) {
	files, err := findTestFiles(cmd.Context(), snapshot, paths)
	if err != nil {
		return false, err
	}
	maps.DeleteFunc(latest, func(path string, run *analysis.TestRun) bool {
		return !slices.Contains(files, path) || run.Outdated(snapshot)
	})
	files = slices.DeleteFunc(files, func(path string) bool { return latest[path] != nil })
	if len(files) == 0 {
		return false, nil
	}
	runs, err := f.runTests(cmd, snapshot, files)
	if err != nil {
		return false, err
	}
	for _, run := range runs {
		latest[run.Path] = run
	}
	return true, f.report(cmd, runs)
}
