// Package admission answers a request as the API server would, with no cluster.
//
// A Cluster holds what exists: policies, bindings, CRDs, params, Namespaces and RBAC objects.
// Admit takes one request along the server's path (decoding, defaults, mutating admission, the kind's strategy
// and validation, validating admission) on upstream's own code. Cluster.On says whether admission has the default plugins.
//
// Maps that are passed in are never changed, and those that come back must not be.
package admission

import (
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Object is something that exists in a cluster.
type Object struct {
	Value     map[string]any
	Origin    *source.Node // the mapping that Value was read from; may be nil
	UnderTest bool         // listed in a test's `policies`, so that running it makes the outcome Allow
}

// Operation is the verb of a request, as admission spells it.
type Operation string

// The operations.
const (
	Create  Operation = "CREATE"
	Update  Operation = "UPDATE"
	Delete  Operation = "DELETE"
	Connect Operation = "CONNECT"
)

// User is who sends a request.
type User struct {
	Username string              `json:"username,omitempty"`
	UID      string              `json:"uid,omitempty"`
	Groups   []string            `json:"groups,omitempty"`
	Extra    map[string][]string `json:"extra,omitempty"`
}

// Request is a test case as it is written. What is left empty gets its default.
type Request struct {
	Operation   Operation
	Subresource string
	Object      map[string]any // what the client sends
	OldObject   map[string]any
	Parent      map[string]any // the stored object that a subresource request is about
	Params      map[string]any // for policies that no binding names
	Namespace   string         // for objects that name none
	User        User
	DryRun      bool
	// OmitObject leaves the answer's Object nil, which saves a third of the work.
	OmitObject bool
	// KeepManagedFields leaves them in the answer's Object even though the request's objects have none.
	KeepManagedFields bool
	// PastSchema lets validating policies see an object that its CRD refuses. Only the result's lists of causes then hold.
	PastSchema bool

	validatesKind bool
}

// Outcome sums up what happened to a request.
type Outcome string

// The outcomes, in order of precedence.
const (
	Deny  Outcome = "deny"
	Error Outcome = "error"
	Warn  Outcome = "warn"
	Audit Outcome = "audit"
	Allow Outcome = "allow"
	Skip  Outcome = "skip"
)

// By names a policy and the binding through which it ran. For a CRD's schema, Policy is the CRD's name.
// Or it names an admission plugin. It is empty for a built-in kind's own validation.
type By struct {
	Policy  string `json:"policy,omitempty"`
	Binding string `json:"binding,omitempty"`
	Plugin  string `json:"plugin,omitempty"`
}

// Title names it in a sentence: "replicas (binding in-prod)", or "the PodSecurity plugin".
func (by By) Title() string {
	switch {
	case by.Plugin != "":
		return "the " + by.Plugin + " plugin"
	case by.Binding == "" || by.Binding == by.Policy:
		return by.Policy
	}
	return by.Policy + " (binding " + by.Binding + ")"
}

// Answer is what the client and the audit log see, and the outcome.
type Answer struct {
	Outcome          Outcome           `json:"outcome"`
	By               By                `json:"by,omitzero"`
	Allowed          bool              `json:"allowed"`
	Code             int               `json:"code,omitempty"` // Code, Reason and Message are those of a refusal
	Reason           string            `json:"reason,omitempty"`
	Message          string            `json:"message,omitempty"`
	Warnings         []string          `json:"warnings"`
	AuditAnnotations map[string]string `json:"auditAnnotations"`
	Object           map[string]any    `json:"object,omitempty"` // as it would be stored; nil after a refusal
}

// Result is an Answer and how it came about.
type Result struct {
	Answer
	// Causes are all that explain the outcome, the one that By names first. Several policies may allow or warn.
	Causes []Cause
	// Violations are all the false rules and broken constraints of a schema, whether or not the client hears of them.
	Violations []Cause
	// Refusing, Warning and Auditing are the false rules and the failures that have that effect, whatever the outcome.
	// Ignored are the failures that have none.
	Refusing, Warning, Auditing, Ignored []Cause
	// Mutations are those that changed the object, in order. The first one's Before is the object
	// before any mutation and the last one's After is the object after all, both defaulted.
	Mutations []Mutation
	// Changes are the Mutations and what plugins did to the object, in order.
	Changes []Mutation
	// Invalidating are the errors of a built-in kind's own validation that mutations caused, each with the mutation as its Rule.
	Invalidating []Cause
	// Notes tell what was assumed: an implicit binding, a guessed resource name.
	Notes []Note
	// Refusals are the messages of which the server, visiting policies in any order, gives one.
	Refusals []string
	// Secrets must be laid over any part of an object that a report shows.
	Secrets secret.Mask
	// secretMessages are the messages and errors of expressions that handled a Secret's values.
	secretMessages []string
}

// Note is something that an answer assumes.
type Note struct {
	Text     string
	LacksCRD bool // it is that the request's kind was guessed
}

// Cause is a policy's, a CRD's or a plugin's part in an outcome.
type Cause struct {
	By
	Rule    *source.Node // the expression or schema that decided, else the policy, the binding or what a plugin read; may be nil
	Message string       // the rule's own message or error, also where failurePolicy ignored it
	Field   string       // of an error of validation, the place in the object as the server spells it
}

// Mutation is one entry of a policy's `mutations`, or a plugin, at work on an object.
type Mutation struct {
	By
	Rule          *source.Node
	Before, After map[string]any
	Failure       string // only from MutateAgain: the refusal that the mutation now causes
}

// Target is where a request goes, with its defaults filled in.
type Target struct {
	Operation                Operation
	Group, Version, Resource string
	Subresource              string
	Namespace, Name          string // Namespace is empty for a cluster-scoped resource
	User                     User
}
