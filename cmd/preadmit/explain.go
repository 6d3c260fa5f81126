package main

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/docs/diagnostics"
	"github.com/preadmit/preadmit/internal/report"
)

func newExplainCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Explain a diagnostic code, and how to fix it",
		Example: `  preadmit explain                   list the codes
  preadmit explain unguarded-field   why it matters, with a bad and a good example`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			pages, _ := readPages() // With no pages there is nothing to offer.
			var codes []cobra.Completion
			for _, p := range pages {
				codes = append(codes, cobra.CompletionWithDesc(string(p.Code), p.Summary))
			}
			return codes, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			pages, err := readPages()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listPages(cmd.OutOrStdout(), pages, format)
			}
			i := slices.IndexFunc(pages, func(p report.Page) bool { return string(p.Code) == args[0] })
			if i < 0 {
				return fmt.Errorf("%q is no diagnostic code; `preadmit explain` lists them", args[0])
			}
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), pages[i])
			}
			_, err = io.WriteString(cmd.OutOrStdout(), report.WithoutLinks(pages[i].Markdown))
			return err
		},
	}
	addFormatFlag(cmd, &format)
	return cmd
}

func readPages() ([]report.Page, error) {
	names, err := fs.Glob(diagnostics.Pages, "*.md")
	if err != nil {
		return nil, err
	}
	var pages []report.Page
	for _, name := range names {
		page, err := report.PageOf(analysis.Code(strings.TrimSuffix(name, ".md")))
		if err != nil {
			return nil, err
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func listPages(out io.Writer, pages []report.Page, format string) error {
	if format == "json" {
		return report.JSON(out, map[string]any{"codes": pages})
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, p := range pages {
		if _, err := fmt.Fprintf(table, "%s\t%s\t%s\n", p.Code, p.Severity, p.Summary); err != nil {
			return err
		}
	}
	return table.Flush()
}
