package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/scaffold"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// missingOwnCases is MissingCases for a file whose host has a test format of its own.
func (s *Snapshot) missingOwnCases(ctx context.Context, in scaffold.Input) (*AddedCases, error) {
	format := scaffold.OwnFormat(in)
	runs, place, isThere, err := s.runTestsOf(ctx, in)
	if err != nil {
		return nil, err
	} else if failing := firstFailing(runs); failing != nil {
		return nil, fixFirst(failing)
	}
	testsFile := func(loaded *suite.Suite) bool {
		return loaded.Lacking != nil && len(loaded.Subjects) > 0 && loaded.Subjects[0].Doc.File.Path == in.File.Path
	}
	for _, run := range runs {
		if i := slices.IndexFunc(run.suites, testsFile); i >= 0 {
			return ownCases(ctx, in, format, run.suites[i].Doc.File, resultsOf(runs))
		} else if isThere {
			break
		}
	}
	if isThere {
		return nil, fmt.Errorf("%s is no %s of this file, so no case can be added to it", place, format.Name)
	}
	return ownCases(ctx, in, format, nil, nil)
}

func ownCases(ctx context.Context, in scaffold.Input, format *suite.Format, old *File, passed []*suite.Result) (*AddedCases, error) {
	test, err := scaffold.ExtendOwn(ctx, in, format, old, passed)
	if err != nil {
		return nil, err
	}
	return &AddedCases{Path: test.Path, Old: old, Text: test.Text, Count: test.Added, Unmet: describeGoals(test.Unmet)}, nil
}
