package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/heapfloor"
	"github.com/preadmit/preadmit/internal/report"
)

type mutationFlags struct {
	show    bool
	minimum percentage

	result *analysis.MutationReport // nil unless it was asked for
}

func (f *mutationFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.show, "mutate", false,
		"plant small faults in the rules, and list each that no case notices, with a case that would")
	cmd.Flags().Var(&f.minimum, "min-mutation-score", "fail if the cases notice under this `percent` of those faults; implies --mutate")
	cmd.MarkFlagsMutuallyExclusive("mutate", "watch")
	cmd.MarkFlagsMutuallyExclusive("min-mutation-score", "watch")
}

func (f *mutationFlags) measure(cmd *cobra.Command, snapshot *analysis.Snapshot, runs []*analysis.TestRun, paths []string) (err error) {
	if !f.show && f.minimum == 0 || len(runs) == 0 {
		return nil
	}
	heapfloor.FavourSpeed()
	var progress func(done, total int)
	if report.IsTerminal(cmd.ErrOrStderr()) {
		line := newProgressLine(cmd.ErrOrStderr())
		defer line.clear()
		progress = func(done, total int) { line.show(fmt.Sprintf("%d of %d faults", done, total)) }
	}
	f.result, err = snapshot.Mutate(cmd.Context(), runs, paths, progress)
	return err
}

func (f *mutationFlags) score() score {
	return score{f.result.Killed, f.result.Killed + len(f.result.Survivors)}
}

// report follows that of coverage. It returns errFindings if the score is under the minimum.
func (f *mutationFlags) report(cmd *cobra.Command, format string) error {
	if f.result == nil {
		return nil
	}
	p := report.NewPrinter(cmd.OutOrStdout())
	if format != "text" {
		p = report.NewPrinter(cmd.ErrOrStderr()) // standard output is for a program
	}
	if format != "json" {
		f.print(p)
	}
	if f.result.Unused > 0 {
		p.Printf("left out: %s, since only AdmissionTest cases that pass can notice a fault\n", report.Count(f.result.Unused, "case"))
	}
	return f.minimum.demand(p, f.score(), "--min-mutation-score", "a mutation score")
}

func (f *mutationFlags) print(p *report.Printer) {
	survivors := f.result.Survivors
	for i, first := range survivors {
		sharesCase := func(other analysis.Survivor) bool { return other.Example == first.Example }
		if slices.IndexFunc(survivors, sharesCase) < i {
			continue
		}
		p.Printf("\n")
		for _, survivor := range survivors[i:] {
			if sharesCase(survivor) {
				p.Printf("%s: no case fails if %s\n", p.Paint(report.Bold, report.Place(survivor.Location)), survivor.Change)
			}
		}
		p.Example("this one would", first.Example)
	}
	p.Printf("\nmutation score: %s", f.score().String())
	if f.result.Harmless > 0 {
		p.Printf("; not counted: %s that changed no answer to any request tried", report.Count(f.result.Harmless, "fault"))
	}
	if p.Printf("\n"); len(survivors) > 0 {
		p.Printf("%s\n", p.Paint(report.Dim, "To append such cases to a policy's test file: preadmit init --add POLICY"))
	}
}

type jsonMutation struct {
	Killed    int            `json:"killed"`
	Total     int            `json:"total"`
	Harmless  int            `json:"harmless"`
	Survivors []jsonSurvivor `json:"survivors"`
}

type jsonSurvivor struct {
	File    string         `json:"file"`
	Line    int            `json:"line"`
	Column  int            `json:"column"`
	Change  string         `json:"change"`
	Example map[string]any `json:"example"`
}

// json gives the `mutation` of a JSON report, or nil if none was asked for.
func (f *mutationFlags) json() *jsonMutation {
	if f.result == nil {
		return nil
	}
	whole := &jsonMutation{f.result.Killed, f.score().total, f.result.Harmless, []jsonSurvivor{}}
	for _, survivor := range f.result.Survivors {
		at := jsonPlaceOf(survivor.Location, "")
		whole.Survivors = append(whole.Survivors, jsonSurvivor{at.File, at.Line, at.Column, survivor.Change, survivor.Example.Fields})
	}
	return whole
}
