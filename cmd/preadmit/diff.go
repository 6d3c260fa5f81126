package main

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

type diffFlags struct {
	cluster              clusterFlags
	base, format, failOn string
	server               string
	against              []string
	all                  bool
}

func newDiffCommand() *cobra.Command {
	flags := diffFlags{failOn: "any"}
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH]}",
		Short: "Show what a change to policies or CRDs newly refuses or admits",
		Long: `Compare two sets of policies, bindings, params and CRDs, each a file or a folder. For each kind it says whether the new set
is the same, stricter, looser, both or changed, with a request that shows each difference. No cluster is contacted.`,
		Example: `  preadmit diff old.yaml new.yaml
  preadmit diff --base origin/main policies/                      what does this branch change?
  kubectl get pods -A -o json | preadmit diff --base HEAD --against -   and which Pods would it refuse?
  preadmit diff --base origin/main --format markdown              a comment for a pull request`,
		RunE: flags.run,
	}
	flags.cluster.add(cmd)
	addServerFlag(cmd, &flags.server)
	addFormatFlag(cmd, &flags.format, "markdown")
	set, effects := cmd.Flags(), []string{"stricter", "looser", "any", "none"}
	set.StringVar(&flags.base, "base", "", "take the old side from this git commit, branch or tag (`REF`)")
	set.StringArrayVar(&flags.against, "against", nil, "a `PATH` with objects that exist, such as an export of a cluster (repeatable)")
	set.Var(choice{&flags.failOn, effects}, "fail-on", "the differences that end with status 1: stricter, looser, any or none")
	completeWith(cmd, "fail-on", effects)
	set.BoolVar(&flags.all, "all", false, "print every request, every owner and every object, and not only the first few")
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command, paths []string) error {
	switch {
	case f.base == "" && len(paths) != 2, f.base != "" && len(paths) > 1:
		return errors.New("diff takes OLD and NEW, or else --base REF and at most one PATH")
	case len(paths) == 0:
		paths = []string{"."}
	}
	defer f.cluster.workspace.takeExports()()
	snapshot, err := f.open(cmd, paths)
	if err != nil {
		return err
	}
	options := analysis.DiffOptions{
		New: paths[len(paths)-1], Base: f.base, Cluster: f.cluster.paths, Namespace: f.cluster.namespace, Against: f.against,
		Server: f.server,
	}
	if f.base == "" {
		options.Old = paths[0]
	}
	objects, progress := &spool{}, newProgressLine(cmd.ErrOrStderr())
	defer objects.close()
	if report.IsTerminal(cmd.ErrOrStderr()) {
		options.Progress = progress.updateObjects
	}
	if f.format == "json" {
		options.Each = spoolObjectsAsJSON(objects)
	} else if p := report.NewPrinter(objects); f.all {
		options.Each = func(object analysis.ObjectChange) error { return printObjectChange(p, object) }
	}
	diff, err := snapshot.Diff(cmd.Context(), options)
	if progress.clear(); err != nil {
		return err
	}
	respellSummary(diff.Summary)
	spooled, err := objects.contents()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	if err := f.write(out, report.NewPrinter(cmd.OutOrStdout()).To(out), diff, spooled); err != nil {
		return err
	}
	return cmp.Or(out.Flush(), f.verdict(diff))
}

// open makes the paths absolute, in place. A side may be a pipe, as in <(helm template).
func (f *diffFlags) open(cmd *cobra.Command, sides []string) (*analysis.Snapshot, error) {
	for _, paths := range [][]string{sides, f.cluster.paths} {
		for i, path := range paths {
			// Git knows a file only by its own name.
			if actual, err := filepath.EvalSymlinks(path); err == nil && f.base != "" {
				paths[i] = actual
			}
		}
	}
	snapshot, err := f.cluster.open(cmd, sides, f.against)
	for i := 0; i < len(sides) && err == nil; i++ {
		if info, _ := os.Stat(sides[i]); info == nil || info.Mode()&fs.ModeNamedPipe == 0 {
			continue
		}
		var data []byte
		var text string
		if data, err = os.ReadFile(sides[i]); err == nil {
			text, err = analysis.Decode(data)
			snapshot = snapshot.WithOverlay(sides[i], text)
		}
	}
	return snapshot, err
}

func (f *diffFlags) write(out io.Writer, p *report.Printer, diff *analysis.Diff, objects io.Reader) error {
	text := &diffText{Diff: diff, all: f.all, hasObjects: len(f.against) > 0}
	switch f.format {
	case "json":
		return writeDiffJSON(out, diff, objects)
	case "markdown":
		return text.writeMarkdown(out)
	}
	return text.print(p, out, objects)
}

// verdict counts a loss of data, and an update that the server refuses, as stricter.
func (f *diffFlags) verdict(diff *analysis.Diff) error {
	has := func(effects ...analysis.Effect) bool {
		return slices.ContainsFunc(diff.Kinds, func(kind analysis.KindDiff) bool { return slices.Contains(effects, kind.Effect) })
	}
	prunes := slices.ContainsFunc(diff.Summary, func(s analysis.SummarySection) bool { return s.Heading == string(analysis.Pruned) })
	stricter := has(analysis.EffectStricter, analysis.EffectBoth) || len(diff.RefusedUpdates) > 0 || prunes
	looser := has(analysis.EffectLooser, analysis.EffectBoth)
	if map[string]bool{"stricter": stricter, "looser": looser, "any": stricter || looser || has(analysis.EffectChanged)}[f.failOn] {
		return errFindings
	}
	return nil
}
