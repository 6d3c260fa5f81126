// Package suite loads test files and runs their cases.
//
// A Format turns a document into a Suite. Loading reads the files that the document names and finds what is wrong
// with it, but evaluates nothing, so it is cheap enough to repeat on every keystroke. AdmissionTest, the main format,
// lives here too; the others are packages of their own, built on Loader.
package suite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Format is a kind of test file.
type Format struct {
	Name string
	// Kind is that of its documents, if they have one and it is not ours.
	Kind string
	// IsForeign is set for another tool's format, whose schema is not ours to publish.
	IsForeign bool
	Schema    func() *shape.Schema
	Recognize func(*source.Document) bool
	// Load is given only documents that parse. It never returns nil.
	Load func(*Loader) *Suite
	// PathKeys are the keys under which a string names a file or a folder.
	PathKeys []string
	// Host is set if the format is that host's own. Header then gives the fields by which a new test names one of its
	// documents, and what that needs from the catalog. Their paths go through relative.
	Host   *policy.Host
	Header func(doc *source.Document, catalog *schema.Catalog, relative func(path string) string) source.Ordered
}

// Suite is one test document.
type Suite struct {
	Doc      *source.Document
	Cases    []*Case
	Problems []Failure      // of the document as a whole: with one, no case runs
	Subjects []*source.Node // the policies and CRDs under test
	Rendered []string       // the folders of charts and kustomizations, which are read only once a case runs
	// Server is that of an AdmissionTest.
	Server admission.Server
	// WarningCode is that of the diagnostics for its results' Warnings.
	WarningCode diag.Code
	// LacksOnlyCases is set if its one problem is that it has none.
	LacksOnlyCases bool
	// ExpectKeys are those that `expect` can have, where the subjects decide them and not the schema.
	ExpectKeys []string
	// Open builds the cluster that the cases of an AdmissionTest share, and names their namespace. It is nil for other formats.
	Open func(context.Context) (cluster *admission.Cluster, namespace string, err error)
	// Lacking is for a host's own format. It makes up the cases that add something to those that have passed, in any file.
	Lacking func(ctx context.Context, passed []*Result) Proposal
}

// Case is one test.
type Case struct {
	Name     string
	Node     *source.Node
	Label    *source.Node // the short part of Node that stands for the case, such as its name
	Problems []Failure    // with one, the case does not run
	// Unfinished says that the one problem is a missing expectation. The case runs, so that its result can be accepted, but stays invalid.
	Unfinished bool
	// Doubts finds what makes a case check less than it seems to, though it runs. It starts no program, and may be nil.
	Doubts func() []Failure
	// Run need not set the result's Case and Duration. It may be called from any goroutine.
	Run func(context.Context, Options) Result
}

// Status is how a case ended.
type Status string

// The statuses.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Invalid Status = "invalid"
)

// Result is what came of a case.
type Result struct {
	Case     *Case
	Status   Status
	Duration time.Duration
	Failures []Failure
	Actual   any             // a JSON report's `actual`
	Summary  string          // Actual in a few words: "deny by replicas"
	Why      []diag.Related  // the rules that decided, and the values that mattered
	Mark     source.Location // where among the policies to show a failure; nowhere if that is not known
	Notes    []string        // what was assumed
	Warnings []string        // why a pass checks less than it says, or may not hold on a real server
	Doubts   []Failure       // as Case.Doubts, with the CRDs that programs have rendered too
	Exchange *Exchange       // of an AdmissionTest case that ran
	// Trace runs the request again and keeps every step. Where a format sets it, Why, Mark and Coverage are made from it.
	Trace    func(context.Context) (*admission.Trace, error)
	Coverage coverage.Hits
	// Mismatch helps to find the rule behind a failure, and the Effects of the last pass that was traced do so for a later one.
	Mismatch explain.Mismatch
	Effects  *explain.Effects
	// Steps is Trace for a format that sends no request. Only values are made from it.
	Steps func(context.Context) []admission.Evaluation
	// Accept returns the edits that make the case expect what happened. It is nil where there is nothing to accept.
	Accept func() ([]source.Edit, error)
	// AcceptsSecrets is set where those edits may spell a Secret's values, so that no report may carry them.
	AcceptsSecrets bool

	checks      coverage.Checks // the rules that have its texts are explained first
	annotations []string        // the keys of the audit annotations that it expects
	causeKnown  bool            // the case is invalid for a reason that says more than that its time ran out
}

// Failure is an expectation that does not hold, or a reason why a case cannot run.
type Failure struct {
	Location  source.Location // in the test file
	Message   string
	Related   []diag.Related // the cause, where that is in another file
	Fixes     []diag.Fix
	Want, Got string // for a side-by-side view; empty where that says nothing

	// Unsupported is set if the test is sound, and needs what preadmit cannot run.
	Unsupported bool

	writers   []*source.Node // the mutations that wrote the wrong fields
	unwritten bool           // nothing wrote one of them
}

// AsError words a failure for someone who has not seen the test file.
func (f Failure) AsError() error {
	if len(f.Related) > 0 {
		return fmt.Errorf("%s: %s", f.Related[0].Location, f.Message)
	}
	return errors.New(f.Message)
}

// Judged is the result of a case that ran: it passes if nothing failed.
func Judged(actual any, summary string, failures []Failure) Result {
	result := Result{Status: Pass, Actual: actual, Summary: summary, Failures: failures}
	if len(failures) > 0 {
		result.Status = Fail
	}
	return result
}

// Unrunnable is the result of a case that could not run.
func Unrunnable(problems ...Failure) Result {
	return Result{Status: Invalid, Failures: problems}
}

// Unsupportedf is Failf for what keeps a sound test from running here. It never passes, and lint does not call it a mistake.
func Unsupportedf(node *source.Node, format string, args ...any) Failure {
	failure := Failf(node, format, args...)
	failure.Unsupported = true
	return failure
}

// Failf is a failure at a node. A map or a list is pointed at by its key or its first line, not underlined whole.
func Failf(node *source.Node, format string, args ...any) Failure {
	return Failure{Location: node.Head(), Message: fmt.Sprintf(format, args...)}
}
