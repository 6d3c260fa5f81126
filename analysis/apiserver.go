package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/apiserver"
)

// ServerComparison sums up what a real API server made of some test cases.
type ServerComparison struct {
	Version string
	// Wording is set where the server is of the built-in minor version, so that messages were compared too.
	Wording   bool
	Same      int
	Different int
	Unsent    int
	// LeftOut counts the cases that have no request to send: invalid ones, and those of other test formats.
	LeftOut int
}

// CompareWithAPIServer sends the AdmissionTest cases of some runs to a throwaway kube-apiserver, which it starts on loopback
// from the programs in the folder assets. A case that the server answers otherwise, or that cannot be sent, gets a failure.
// progress, if not nil, is called after each case.
func CompareWithAPIServer(ctx context.Context, assets string, runs []*TestRun, progress func(done, total int)) (ServerComparison, error) {
	var results []*TestResult
	var cases []apiserver.Case
	total := 0
	for _, run := range runs {
		total += len(run.Results)
		for i, result := range run.Results {
			if result.result != nil && result.result.Exchange != nil && result.result.Exchange.Cluster.EnginePolicy() == nil {
				exchange := result.result.Exchange
				results = append(results, &run.Results[i])
				cases = append(cases, apiserver.Case{Cluster: exchange.Cluster, Request: exchange.Request, Result: exchange.Result})
			}
		}
	}
	done := 0
	report, err := apiserver.Replay(ctx, assets, cases, func() {
		if done++; progress != nil {
			progress(done, len(cases))
		}
	})
	if err != nil {
		return ServerComparison{}, err
	}
	comparison := ServerComparison{Version: report.Version, Wording: report.Wording, LeftOut: total - len(cases)}
	for i, verdict := range report.Verdicts {
		result := results[i]
		fail := func(message string) {
			result.Failures = append(result.Failures, TestFailure{Location: result.Label, Message: message})
			if result.Status == TestPassed {
				result.Status = TestFailed
			}
		}
		switch {
		case verdict.Unsent != "":
			comparison.Unsent++
			fail("cannot be sent to the API server: " + verdict.Unsent)
		case len(verdict.Differences) > 0:
			comparison.Different++
			for _, difference := range verdict.Differences {
				fail("differs on the API server: " + difference)
			}
		default:
			comparison.Same++
		}
	}
	return comparison, nil
}
