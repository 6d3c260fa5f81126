package gator

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// A verification is one case, ready to run.
type verification struct {
	*suite.Case
	*pair
	request    engine.Request
	assertions []expectation
	warnings   []string
	// notes are complete only once the whole file is loaded.
	notes *[]string
}

func (c *verification) run(ctx context.Context, _ suite.Options) suite.Result {
	offline, err := c.offline()
	var got *admission.OfflineResult
	if err == nil {
		got, err = offline.Run(ctx, c.request, false)
	}
	if err != nil {
		fault := c.Label
		if invalid, ok := errors.AsType[*admission.InvalidError](err); ok {
			fault = cmp.Or(invalid.Node, fault)
		}
		return suite.Unrunnable(suite.Elsewhere(fault, c.Label, err.Error()))
	}
	verdict := got.Programs[0].Verdict
	violations := slices.DeleteFunc(slices.Clone(verdict.Findings), func(f engine.Finding) bool { return !f.Refuses })
	var failures []suite.Failure
	var mismatch explain.Mismatch
	for _, e := range c.assertions {
		failures = append(failures, e.judge(violations)...)
		e.describe(&mismatch, violations)
	}
	shown := func(text string) string { return got.Result.Shown(admission.Cause{Message: text}).Message }
	for i, failure := range failures {
		failures[i].Message, failures[i].Got = shown(failure.Message), shown(failure.Got)
	}
	result := suite.Judged(got.Result.Reported(), spell(len(violations)), failures)
	result.Notes, result.Warnings, result.Mismatch = *c.notes, c.warnings, mismatch
	if doubt := c.doubt(verdict, violations); doubt != "" && result.Status == suite.Pass {
		result.Warnings = append(slices.Clip(c.warnings), shown(doubt))
	}
	result.Trace = func(ctx context.Context) (*admission.Trace, error) {
		traced, err := offline.Run(ctx, c.request, true)
		if err != nil {
			return nil, err
		}
		return traced.Trace, nil
	}
	return result
}

// doubt says why a case that passes has not tested what it says, or gives "".
func (c *verification) doubt(verdict engine.Verdict, violations []engine.Finding) string {
	if verdict.Skip != nil {
		return "this passes whatever the template does, since " + verdict.Skip.Reason
	}
	isFailure := func(f engine.Finding) bool { return f.Failed }
	isOfRule := func(f engine.Finding) bool { return !f.Failed }
	for _, e := range c.assertions {
		// One that asks for the words of an error means it.
		if counted := e.counted(violations); len(counted) > 0 && !slices.ContainsFunc(counted, isOfRule) && e.pattern.String() == "" {
			return "this passes only because of an error, and no validation is false: " + counted[0].Message
		}
	}
	if i := slices.IndexFunc(verdict.Findings, isFailure); i >= 0 && len(violations) == 0 {
		return "this passes only because `failurePolicy: Ignore` hides an error: " + verdict.Findings[i].Message
	}
	return ""
}
