package lsp

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

// What the server adds to LSP. docs/protocol.md is the reference for all of it.
const (
	customVersion = 1

	methodTests       = "preadmit/tests"
	methodRunTests    = "preadmit/runTests"
	methodStatus      = "preadmit/status"
	methodDidRunTests = "preadmit/didRunTests"
	methodDidAnalyze  = "preadmit/didAnalyze"

	commandRunTests     = "preadmit.runTests"
	commandShowValues   = "preadmit.showValues"
	commandHideValues   = "preadmit.hideValues"
	commandShowCoverage = "preadmit.showCoverage"
	commandShowCost     = "preadmit.showCost"
	commandShowBaseline = "preadmit.showBaseline"
	commandShowDiff     = "preadmit.showDiff"
	commandShowVerdict  = "preadmit.showVerdict"
	commandShowTestFile = "preadmit.showTestFile"
	commandWriteTests   = "preadmit.writeTests"
	commandAddTests     = "preadmit.addTests"
	commandAddExample   = "preadmit.addExample"
	commandApplyFix     = "preadmit.applyFix"
)

type customCapabilities struct {
	Version  int      `json:"version"`
	Requests []string `json:"requests"`
}

// A selection is a file or folder, narrowed to some cases, to one policy, to one object or to one diagnostic.
type selection struct {
	URI    uri.URI        `json:"uri,omitzero"`
	Cases  []string       `json:"cases,omitempty"`
	Policy string         `json:"policy,omitempty"`
	Fix    string         `json:"fix,omitempty"`
	Code   string         `json:"code,omitempty"`
	Range  protocol.Range `json:"range,omitzero"`
	// Object counts the file's objects that have a verdict, from 0.
	Object int `json:"object,omitempty"`
}

type runTestsParams struct {
	Tests         []selection            `json:"tests"`
	Coverage      bool                   `json:"coverage"`
	WorkDoneToken protocol.ProgressToken `json:"workDoneToken"`
}

type testsResult struct {
	Files    []testFile     `json:"files"`
	Coverage []fileCoverage `json:"coverage,omitempty"`
}

type testFile struct {
	URI    uri.URI       `json:"uri"`
	Cases  []testCase    `json:"cases"`
	Errors []testFailure `json:"errors,omitempty"`
}

type testCase struct {
	Name   string         `json:"name"`
	Range  protocol.Range `json:"range"`
	Result *caseResult    `json:"result,omitzero"`
}

type caseResult struct {
	Status       string        `json:"status"`
	Milliseconds float64       `json:"milliseconds"`
	Failures     []testFailure `json:"failures,omitempty"`
}

type testFailure struct {
	Message  string                                  `json:"message"`
	Location protocol.Location                       `json:"location"`
	Related  []protocol.DiagnosticRelatedInformation `json:"related,omitempty"`
	Expected string                                  `json:"expected,omitempty"`
	Actual   string                                  `json:"actual,omitempty"`
}

type fileCoverage struct {
	URI   uri.URI       `json:"uri"`
	Rules []coveredRule `json:"rules"`
}

type coveredRule struct {
	Range    protocol.Range  `json:"range"`
	Count    int             `json:"count"`
	Branches []coveredBranch `json:"branches"`
}

type coveredBranch struct {
	Label string         `json:"label"`
	Range protocol.Range `json:"range"`
	Count int            `json:"count"`
}

type statusResult struct {
	Relevant           bool     `json:"relevant"`
	KubernetesVersion  string   `json:"kubernetesVersion"`
	KubernetesVersions []string `json:"kubernetesVersions"`
}

type didAnalyzeParams struct {
	TestsChanged bool `json:"testsChanged"`
}
