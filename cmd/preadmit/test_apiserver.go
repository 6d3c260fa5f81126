package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// compareWithAPIServer fails the cases that a real API server answers otherwise, or that cannot be sent to one.
func compareWithAPIServer(cmd *cobra.Command, runs []*analysis.TestRun) error {
	notices := report.NewPrinter(cmd.ErrOrStderr())
	var progress func(done, total int)
	if report.IsTerminal(cmd.ErrOrStderr()) {
		notices.Printf("starting kube-apiserver")
		progress = func(done, total int) { notices.Printf(clearLine+"sent %d of %d cases to kube-apiserver", done, total) }
	}
	comparison, err := analysis.CompareWithAPIServer(cmd.Context(), os.Getenv("KUBEBUILDER_ASSETS"), runs, progress)
	if progress != nil {
		notices.Printf(clearLine)
	}
	if err != nil {
		return err
	}
	notices.Printf("kube-apiserver %s: %d the same, %d different, %d not sent\n",
		comparison.Version, comparison.Same, comparison.Different, comparison.Unsent)
	if comparison.LeftOut > 0 {
		notices.Printf("%s left out: the server is sent only the valid cases of an AdmissionTest, and has no policy engine\n",
			report.Count(comparison.LeftOut, "case"))
	}
	if !comparison.Wording {
		notices.Printf("that is not the built-in minor version, so verdicts and objects were compared, and wording was not\n")
	}
	return notices.Err()
}
