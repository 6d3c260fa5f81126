package analysis

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/scaffold"
)

// Scaffold makes a starting test file for the policies or CRDs of a file, and writes nothing. The test is for output,
// which is a folder if it ends in a separator, or if that is empty for the usual place. It returns the path.
// If a file is there already, the error is fs.ErrExist.
func (s *Snapshot) Scaffold(ctx context.Context, policyPath, output string) (path, text string, err error) {
	view := s.workspace.View(policyPath)
	file, err := view.Read(policyPath)
	if err != nil {
		return "", "", err
	}
	path, text, err = scaffold.Test(ctx, scaffold.Input{
		Environment:    s.testEnvironment(view, ""),
		File:           file,
		Output:         output,
		Workspace:      s.workspace,
		World:          lookup.From(file, view),
		Kustomizations: func() []string { return s.workspace.KustomizationsOf(policyPath) },
	})
	if err == nil && s.workspace.Exists(path) {
		return path, "", fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return path, text, err
}
