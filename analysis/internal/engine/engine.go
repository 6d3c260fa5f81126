// Package engine says what the evaluator needs of a policy engine, a program that the API server calls as a webhook.
//
// An engine's Loader makes a Part of each of its documents, and the parts of a cluster make Programs. A Program answers
// one Request with a Verdict. All that it can learn besides comes from the request's Cluster, so nothing reaches a network.
package engine

import (
	"context"
	"fmt"

	"github.com/google/cel-go/common/types/ref"
	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Loader reads a document, which is in the given namespace if it needs one and names none. It gives nil for one that is
// not its engine's. An error is a *Fault.
type Loader func(doc *source.Document, namespace string) (Part, error)

// A Part is one document of an engine, ready for use. Clusters share it, so it never changes.
type Part interface {
	// Programs gives those of a policy, in a cluster whose parts besides policies are the others. The notes tell what
	// is assumed. A part that is no policy has no programs.
	Programs(others []Part) (programs []*Program, notes []string)
}

// Unrunnable is the Part of a policy that the evaluator cannot run. It says so, and why.
type Unrunnable string

// Programs gives none.
func (u Unrunnable) Programs([]Part) ([]*Program, []string) { return nil, []string{string(u)} }

// NotRun makes the Part of a policy that cannot be run. The cause follows "since".
func NotRun(doc *source.Document, cause string) Unrunnable {
	return Unrunnable(fmt.Sprintf("the %s %s is not run, since %s", doc.Kind, doc.Name, cause))
}

// A Fault is a mistake in a document, or something that a request needs and was not given.
type Fault struct {
	Node    *source.Node
	Message string
}

func (f *Fault) Error() string { return f.Message }

// Faultf makes a Fault.
func Faultf(at *source.Node, format string, args ...any) error {
	return &Fault{at, fmt.Sprintf(format, args...)}
}

// A Program is one way in which a policy runs: as it is written, as a copy, or for one of the documents that bind it.
type Program struct {
	Policy *source.Document
	// Binding is what puts the policy to work. It is nil for a policy that needs nothing.
	Binding *source.Document
	// Fault says why the engine would refuse that. It is usually nil.
	Fault   error
	Mutates bool
	// IsCopy is set for one that the engine has made of the policy, for other resources.
	IsCopy bool
	// Match, if it is not nil, explains a request that is not matched. MatchNode is where it is written.
	Match     *v1.MatchResources
	MatchNode *source.Node
	Webhook   Webhook
	// Libraries, if it is not nil, gives the variables through which its expressions ask a request's Cluster and the world outside.
	Libraries func(*Request) map[string]ref.Val
	// Run gives a *Fault if the request cannot be answered.
	Run func(context.Context, *Request) (Verdict, error)
}

// A Webhook is how the API server knows an engine. The programs with one Name are called, and answer, together.
type Webhook struct {
	Name string
	// Refusal words the answer to a request, given what is Told of each finding that refuses it.
	Refusal func(r *Request, told []string) *metav1.Status
}

// A Verdict is what a program makes of a request.
type Verdict struct {
	// Matched is set if the request is of those that the program is for, and Ran if it then got to the rules.
	Matched, Ran bool
	// Skip says what kept the request from the rules, where neither the program's Match nor a match condition did.
	Skip *Skip
	// Passes is set for a Skip that the engine reports as a pass.
	Passes   bool
	Findings []Finding
	// Changes has an entry for each mutation that ran. There are none if one of them failed.
	Changes []Change
	// Annotations are the values of its audit annotations, by key.
	Annotations map[string]string
}

// A Skip is a place in a document, and what it does to a request.
type Skip struct {
	Node   *source.Node
	Reason string
}

// A Finding is a false rule or a failure, and what comes of it.
type Finding struct {
	Rule *source.Node
	// Message is the rule's own, or its error. Told is how the engine words that for the client.
	Message, Told          string
	Failed                 bool
	Refuses, Warns, Audits bool
}

// A Change is the object as a mutation leaves it.
type Change struct {
	Rule   *source.Node
	Object map[string]any
}
