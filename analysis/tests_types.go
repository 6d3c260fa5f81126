package analysis

import (
	"time"

	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// TestFile is what a test file holds, as far as can be told without running it.
type TestFile struct {
	Path  string
	Label Location // where to show what concerns the whole file: its `kind`, or its first key
	Cases []TestCase
	// Problems keep every case from running. A case's own problems are in its result, and in Check.
	Problems []TestFailure
	// Policies are the policies and CRDs under test. Those that a program must render are missing.
	// A generated CRD is also listed for each Go file that declares its kind.
	Policies []TestedPolicy
}

// TestCase is one test.
type TestCase struct {
	Name     string   // unique in its file, unless the case is invalid
	Location Location // the whole case
	Label    Location // its name
}

// TestedPolicy is a policy or a CRD under test.
type TestedPolicy struct {
	Path, Kind, Name string
}

// TestOptions say which cases to run, and how.
type TestOptions struct {
	// Match picks cases by file and name. Nil picks all.
	Match func(path, name string) bool
	// Explain fills in Why for passing cases too.
	Explain bool
	// Coverage records what the cases exercise, for Snapshot.Coverage.
	Coverage bool
	// OmitObjects is faster. It leaves the resulting object out of Actual, unless the case has an expectation about it.
	// Runs that are to be compared with an API server need their objects.
	OmitObjects bool
	// Namespace replaces "default".
	Namespace string
	// Timeout limits each case. Zero means 30 seconds.
	Timeout time.Duration
	// Earlier has the last run of each test file, by path. A failing case is then blamed on the rule that decided it when it last
	// passed, in that run or one before, if that was made with Coverage or Explain.
	Earlier map[string]*TestRun
	// Progress, if set, is called as each case ends, one call at a time.
	Progress func(TestProgress)
}

// TestProgress is how far a run has come.
type TestProgress struct {
	Files, FilesDone int
	Cases, Failed    int // so far
}

// TestRun is what came of running a test file, as it was then.
type TestRun struct {
	TestFile
	// Results are those of the cases that were picked, in order.
	Results []TestResult

	suites  []*suite.Suite
	targets release.Set
	reads   *workspace.Record
	options Options
	// lastPasses has the effects with which each case last passed, by name.
	lastPasses map[string]*explain.Effects
}

// TestStatus is how a case ended.
type TestStatus string

// A case that could not run is invalid.
const (
	TestPassed  TestStatus = "pass"
	TestFailed  TestStatus = "fail"
	TestInvalid TestStatus = "invalid"
)

// TestResult is what came of a case.
type TestResult struct {
	TestCase
	Status   TestStatus
	Duration time.Duration
	// Failures say why the case did not pass. They include the file's Problems.
	Failures []TestFailure
	// Summary is what happened in a few words, such as "deny by replicas". It is empty if the case did not run.
	Summary string
	// Actual is what happened in full. It is good only for encoding as JSON, and nil if the case did not run.
	Actual any
	// Why has the rules that decided, with the values that mattered. A message may have several lines.
	// For a failure the first is what is to blame. Where that may be any of several rules, it says so and is on none.
	Why []Related
	// Notes tell what was assumed, such as a binding.
	Notes []string
	// Warnings tell why a passing case of another tool's suite tests less than it says, or may not hold on a real server.
	Warnings []string

	result *suite.Result
	suite  *suite.Suite
}

// TestFailure is an expectation that does not hold, or a reason why a case cannot run.
type TestFailure struct {
	Location Location // in the test file
	Message  string   // may have several lines
	Related  []Related
	// Expected and Actual are for a side-by-side view. Both are empty where that would add nothing.
	Expected, Actual string
}
