package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/internal/heapfloor"
	"github.com/preadmit/preadmit/lsp"
)

func newLSPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server, on standard input and output",
		Long: `Run the language server, on standard input and output. An editor starts it for YAML and Go files, and gets
diagnostics as you type and test results when you save.`,
		Example: `  vim.lsp.enable('preadmit')             in Neovim, with the plugin
  command = "preadmit", args = ["lsp"]   in Helix and other clients`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			heapfloor.Serve()
			err := lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), version())
			if errors.Is(err, lsp.ErrNoShutdown) {
				return errFindings // status 1, as LSP asks
			}
			return err
		},
	}
	cmd.Flags().Bool("stdio", true, "accepted for the clients that send it: there is no other transport")
	return cmd
}
