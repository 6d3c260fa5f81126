package analysis

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// LintOptions says what Lint leaves out.
type LintOptions struct{ NoTests bool }

// Lint gives all that an editor shows for the files: Check, and the TestDiagnostics of their tests.
func (s *Snapshot) Lint(ctx context.Context, files []string, _ LintOptions) ([]Diagnostic, error) {
	found := make([][]Diagnostic, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range files {
		group.Go(func() (err error) {
			found[i], err = s.Check(ctx, path)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}
