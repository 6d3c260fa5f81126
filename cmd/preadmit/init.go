package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/heapfloor"
	"github.com/preadmit/preadmit/internal/newfile"
	"github.com/preadmit/preadmit/internal/report"
)

type initFlags struct {
	workspace      workspaceFlags
	output, format string
	add            bool
}

func newInitCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init POLICY",
		Short: "Generate tests for a policy, a CRD or a ManifestWork",
		Long: `Write a test file that runs as it is: an admitted object for each kind that the policy matches, with the params
and the Namespace that it needs, and then the cases that exercise each rule. Each case expects what happens now.
No file is ever overwritten. With --add, the cases that the tests lack go after those of the test file.`,
		Example: `  preadmit init replicas.yaml                                   writes replicas.test.yaml
  preadmit init replicas.yaml --add                             adds to it, after the policy has changed
  preadmit init replicas.yaml --output tests/replicas.yaml
  preadmit init replicas.yaml --output -                        prints it
  preadmit init api/v1/kiln_types.go                            tests the CRD that is generated from its markers`,
		Args: cobra.ExactArgs(1),
		RunE: flags.run,
	}
	flags.workspace.add(cmd)
	addFormatFlag(cmd, &flags.format)
	cmd.Flags().StringVarP(&flags.output, "output", "o", "",
		"the `path` of a file or folder, or - to print (default: NAME.test.yaml beside NAME.yaml)")
	cmd.Flags().BoolVar(&flags.add, "add", false, "append to the policy's test file only the cases that it lacks")
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, args []string) error {
	if info, err := os.Stat(args[0]); args[0] == "-" || err == nil && info.IsDir() {
		return errors.New("init needs the file that holds the policy, so that the test can name it")
	}
	snapshot, paths, err := f.workspace.open(cmd, args)
	if err != nil {
		return err
	}
	heapfloor.FavourSpeed()
	output := f.output
	if output == "-" && f.add {
		output = ""
	} else if output == "-" {
		output = stdinName // so that the paths in it suit `preadmit test -`
	}
	if output != "" {
		if output, err = filepath.Abs(output); err != nil {
			return err
		}
		if info, err := os.Stat(output); os.IsPathSeparator(f.output[len(f.output)-1]) || f.output != "-" && err == nil && info.IsDir() {
			output += string(filepath.Separator)
		}
	}
	added, err := f.generate(cmd, snapshot, paths[0], output)
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists already, and is left as it is; --add appends the cases that it lacks, and --output writes elsewhere",
			report.Path(added.Path))
	case err != nil:
		return fmt.Errorf("%s: %w", report.Path(paths[0]), err)
	case f.output == "-":
		printUnmet(report.NewPrinter(cmd.ErrOrStderr()), added.Unmet)
		_, err = io.WriteString(cmd.OutOrStdout(), added.Text)
		return err
	case added.Old == nil:
		err = newfile.Write(added.Path, added.Text)
	case added.Count > 0:
		err = rewrite(added.Old, added.Text)
	}
	if err != nil {
		return err
	}
	return f.report(cmd.OutOrStdout(), added)
}

func (f *initFlags) generate(cmd *cobra.Command, snapshot *analysis.Snapshot, policy, output string) (*analysis.AddedCases, error) {
	options := analysis.GenerateOptions{Output: output}
	if report.IsTerminal(cmd.ErrOrStderr()) {
		line := newProgressLine(cmd.ErrOrStderr())
		defer line.clear()
		options.Progress = func(stage string, done, total int) { line.show(fmt.Sprintf("%s: %d of %d", stage, done, total)) }
	}
	if f.add {
		return snapshot.MissingCases(cmd.Context(), policy, options)
	}
	return snapshot.FirstCases(cmd.Context(), policy, options)
}

func (f *initFlags) report(out io.Writer, added *analysis.AddedCases) error {
	path := report.Path(added.Path)
	if f.format == "json" {
		// Programs read the report of a plain init as a map of strings.
		fields := map[string]any{"file": path}
		if f.add {
			fields["added"] = added.Count
		}
		return report.JSON(out, fields)
	}
	p := report.NewPrinter(out)
	switch printUnmet(p, added.Unmet); {
	case added.Old == nil:
		p.Printf("wrote %[1]s; run it with: preadmit test %[1]s\n", path)
	case added.Count == 0:
		p.Printf("no case was found that %s lacks\n", path)
	default:
		p.Printf("added %s to %s; each expects what happens now\n", report.Count(added.Count, "case"), path)
	}
	return p.Err()
}

func printUnmet(p *report.Printer, goals []analysis.Related) {
	const most = 10
	for _, goal := range goals[:min(len(goals), most)] {
		p.Printf("%s: no request was found in which %s\n", p.Paint(report.Bold, report.Place(goal.Location)), goal.Message)
	}
	if len(goals) > most {
		p.Printf("and %d more, which `preadmit test --coverage` lists\n", len(goals)-most)
	}
}
