// Command preadmit checks and tests the CEL in Kubernetes YAML, with no cluster.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/preadmit/preadmit/internal/heapfloor" // shortens start-up
	"github.com/preadmit/preadmit/internal/report"
)

// errFindings ends a command that ran, and has already printed what is wrong.
var errFindings = errors.New("findings")

// The exit statuses.
const (
	exitClean     = 0
	exitFindings  = 1
	exitCannotRun = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	root := &cobra.Command{
		Use:   "preadmit",
		Short: "Check and test the CEL in Kubernetes YAML, with no cluster",
		Long: `preadmit lints and tests the CEL in Kubernetes admission policies and CRDs, with no cluster.

Exit status: 0, all is well; 1, an error, a failed case, a refusal, a difference or drift; 2, the command could not run.`,
		Example: `  preadmit lint                  check everything here, and run its tests
  preadmit init policy.yaml      write a first test file
  preadmit test policies/        run tests, case by case`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	root.SetArgs(args)
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(errOut)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitClean
	case errors.Is(err, errFindings):
		return exitFindings
	default:
		report.NewPrinter(errOut).Printf("preadmit: %s\n", describe(err))
		return exitCannotRun
	}
}

// describe spells the paths in an error as reports do, since the analysis knows only absolute ones.
func describe(err error) string {
	if errors.Is(err, context.Canceled) {
		return "interrupted"
	}
	dir, _ := os.Getwd()
	if filepath.Dir(dir) == dir || dir == "" {
		return err.Error()
	}
	return strings.ReplaceAll(" "+err.Error(), " "+dir+string(filepath.Separator), " ")[1:]
}
