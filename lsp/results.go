package lsp

import (
	"slices"

	"github.com/preadmit/preadmit/analysis"
)

func (c *converter) tests(runs []*analysis.TestRun) *testsResult {
	converted := &testsResult{}
	for _, run := range runs {
		file := testFile{URI: c.uriOf(run.Path)}
		for _, problem := range run.Problems {
			file.Errors = append(file.Errors, c.failure(problem, nil))
		}
		results := resultsByName(run)
		for _, listed := range run.Cases {
			file.Cases = append(file.Cases,
				testCase{Name: listed.Name, Range: c.rangeOf(listed.Location), Result: c.result(results[listed.Name])})
		}
		converted.Files = append(converted.Files, file)
	}
	return converted
}

func resultsByName(run *analysis.TestRun) map[string]*analysis.TestResult {
	results := map[string]*analysis.TestResult{}
	for i, result := range value(run).Results {
		results[result.Name] = &run.Results[i]
	}
	return results
}

func (c *converter) result(result *analysis.TestResult) *caseResult {
	if result == nil {
		return nil
	}
	converted := &caseResult{Status: string(result.Status), Milliseconds: result.Duration.Seconds() * 1000}
	for _, failure := range result.Failures {
		converted.Failures = append(converted.Failures, c.failure(failure, result.Why))
	}
	return converted
}

func (c *converter) failure(failure analysis.TestFailure, why []analysis.Related) testFailure {
	return testFailure{
		Message: failure.Message, Location: c.location(failure.Location), Related: c.related(slices.Concat(failure.Related, why)),
		Expected: failure.Expected, Actual: failure.Actual,
	}
}
