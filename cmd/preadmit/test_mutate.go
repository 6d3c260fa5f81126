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
		"mutation testing: make small changes to the rules, and list those that no case catches")
	cmd.Flags().Var(&f.minimum, "min-mutation-score", "fail if the cases catch under this `percent` of those changes; implies --mutate")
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
	p := scorePrinter(cmd, format)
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
	unshown := f.result.Unshown
	if len(unshown) > 0 {
		p.Printf("\nNo case notices these either, but no request was found whose answer they change:\n")
	}
	for _, fault := range unshown {
		p.Printf("  %s\n", p.Paint(report.Dim, report.Place(fault.Location)+": "+fault.Change))
	}
	score := f.score().String()
	if f.score().total == 0 {
		score = "none, since there is no fault to count"
	}
	if p.Printf("\nmutation score: %s", score); len(unshown) > 0 {
		p.Printf(", not counting %s with no known effect", report.Count(len(unshown), "fault"))
	}
	if p.Printf("\n"); len(survivors) > 0 {
		p.Printf("%s\n", p.Paint(report.Dim, "To append such cases to a policy's test file: preadmit init --add POLICY"))
	}
}

type jsonMutation struct {
	Killed    int            `json:"killed"`
	Total     int            `json:"total"`
	Survivors []jsonSurvivor `json:"survivors"`
	Unshown   []jsonSurvivor `json:"unshown"`
}

type jsonSurvivor struct {
	File    string         `json:"file"`
	Line    int            `json:"line"`
	Column  int            `json:"column"`
	Change  string         `json:"change"`
	Example map[string]any `json:"example,omitempty"`
}

// json gives the `mutation` of a JSON report, or nil if none was asked for.
func (f *mutationFlags) json() *jsonMutation {
	if f.result == nil {
		return nil
	}
	return &jsonMutation{f.result.Killed, f.score().total, jsonSurvivors(f.result.Survivors), jsonSurvivors(f.result.Unshown)}
}

func jsonSurvivors(faults []analysis.Survivor) []jsonSurvivor {
	written := make([]jsonSurvivor, len(faults))
	for i, fault := range faults {
		at := jsonPlaceOf(fault.Location, "")
		if written[i] = (jsonSurvivor{at.File, at.Line, at.Column, fault.Change, nil}); fault.Example != nil {
			written[i].Example = fault.Example.Fields
		}
	}
	return written
}
