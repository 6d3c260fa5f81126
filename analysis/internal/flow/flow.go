// Package flow gives every node of a document's expressions its type, and finds what breaks on some input.
//
// It walks each tree once for each kind that a policy matches, or once for each version of a CRD. The walk is an
// evaluation on an unknown request: a node's value is a list of variants, each with the condition under which the
// node has it, and a condition is a Boolean function of facts about the request, such as "spec.volumes is set".
// A read that can fail records a failure with its condition. The operators narrow those conditions just as CEL
// absorbs errors, so a guard counts however it is spelt, and what can still be true at the end is a finding.
// docs/flow.md follows one expression through it.
package flow

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Input is one document's expressions, and what the workspace knows about them.
type Input struct {
	Expressions []policy.Expression
	World       *lookup.World
	// Bindings are those that name a policy, and Params the objects that they refer to.
	Bindings []*model.Binding
	Params   []*source.Document
	// OnlyValid also uses what no author need rely on: that the server omits `hostNetwork: false`, or refuses a number out of range.
	OnlyValid bool
	// WithPlugins adds to that what the default admission plugins give each new Pod.
	WithPlugins bool

	// Earlier has the walks of the last run on the same file, and is given those of this one. It may be nil.
	Earlier *cache.Run

	budget budget // a test may lower it
}

// InputFor finds a document's bindings and params. The caller adds the expressions.
func InputFor(doc *source.Document, world *lookup.World) Input {
	owner := model.PolicyOf(doc)
	bindings := owner.Bindings(world)
	return Input{World: world, Bindings: bindings, Params: owner.Params(world, bindings)}
}

// Result has an entry for each expression of the Input, in the same order.
type Result struct {
	Expressions []*Expression
	// Subjects are what the expressions run on.
	Subjects []*policy.Subject
}

// An Expression is a site with all that is known about it.
type Expression struct {
	policy.Expression
	// Findings leave out what Issues already says. They are in the order of the text.
	Findings []*Finding
	// Reads are the fields of object that the expression reads or tests, each at its first mention.
	Reads []Read
	// Incomplete is the first node that may fail, and of which the budget did not let the walk tell. It is usually nil.
	Incomplete *policy.Node

	// Writes are the fields that a mutation sets or removes, or whose keys or items it does. Objects are left out.
	Writes []*schema.Type

	infos map[*policy.Node]*Info
	// varying has the rules, and the operands and results of && and ||, that can go either way where nothing guards them.
	varying map[*policy.Node]bool

	// isBeside is set for a validation of another part. refusesBy has what the refusal of one in a part is about.
	isBeside  bool
	refusesBy []signature
	// derived and sampleNow are set for a policy's, whose walk may be that of an earlier text.
	derived   *cache.Memo
	sampleNow func(*source.Node) *source.Node
}

// A Read is a mention of a field of object.
type Read struct {
	Node    *policy.Node
	Subject *policy.Subject
	Path    string // as schema.Type spells it
}

// A Type is one of the types that a node can have.
type Type struct {
	// CEL is the type that overloads see, in which an object is a map.
	CEL *types.Type
	// Schema describes the value, or what it holds if it is optional. It is nil for what is computed.
	Schema *schema.Type

	name string
}

// String names the type as a message or a hover would: "list(Container)".
func (t Type) String() string {
	switch {
	case t.name != "":
		return t.name
	case t.CEL == nil:
		return "dyn"
	case t.Schema == nil:
		return typeName(t.CEL)
	case isOptional(t.CEL):
		return "optional(" + t.Schema.String() + ")"
	}
	return t.Schema.String()
}

// Info is what is known about one node, over all the kinds that reach it.
type Info struct {
	// Types is empty where nothing is known. For a Struct, Schema is what its name stands for.
	Types []Type
	// Fields are the schema's fields that a Select, an Index or an Entry names.
	Fields []*schema.Field
	// Keys are some that a map is known to have, such as those of a bound param object.
	Keys []string
	// Constants are the strings that the node is known to be on some request, such as the matched kinds.
	Constants []string
	// Samples are the values that the node has in the bound param objects.
	Samples []*source.Node
	// Optional is set if the field or key that the node names need not exist, guarded here or not.
	Optional bool

	// subjects are those that reach the node.
	subjects              []*policy.Subject
	reachability          reachability
	mayBeTrue, mayBeFalse bool
}

// Kinds has the kind of each subject that reaches the node.
func (i *Info) Kinds() (kinds []string) {
	for _, subject := range i.subjects {
		kinds = append(kinds, subject.Kind())
	}
	return kinds
}

// Reached reports whether some request gets to the node.
func (i *Info) Reached() bool { return i.reachability == reachable }

// Always gives the outcome of a condition that has only one on all the requests that get to it and do not fail. That is proved.
func (i *Info) Always() (outcome, ok bool) {
	return i.mayBeTrue, i.Reached() && i.mayBeTrue != i.mayBeFalse
}

// Never reports whether it is proved that no request for a subject that reaches it gives a condition an outcome.
func (i *Info) Never(outcome bool) bool {
	always, constant := i.Always()
	return constant && always != outcome || i.reachability == unreachable || i.reachability == unmatchedKind
}

// Varies reports whether Root, a && or ||, or an operand of one can go either way, whatever guards it.
func (e *Expression) Varies(n *policy.Node) bool { return e.varying[n] }

var unvisitedInfo = &Info{}

// Info describes a node of Root: a loop variable where it is declared too. It is never nil, and must not be changed.
func (e *Expression) Info(n *policy.Node) *Info {
	info := e.infos[n]
	if info == nil {
		return unvisitedInfo
	}
	if len(info.Samples) > 0 && e.sampleNow != nil {
		info = new(*info)
		info.Samples = slices.Clone(info.Samples)
		for i, sample := range info.Samples {
			info.Samples[i] = e.sampleNow(sample)
		}
	}
	return info
}

// Derived holds what is computed from an expression's text and types, for as long as those are not found anew. It may be nil.
func (e *Expression) Derived() *cache.Memo { return e.derived }

// maxPasses bounds how many type errors, each hidden behind the one before, are found at once.
const maxPasses = 4

// Analyze walks the expressions of one document. If ctx ends, the result is incomplete.
func Analyze(ctx context.Context, in Input) *Result {
	result := &Result{}
	for _, compiled := range in.Expressions {
		result.Expressions = append(result.Expressions, &Expression{Expression: compiled})
	}
	var units []*unit
	for rest := result.Expressions; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(e *Expression) bool { return unitOf(e) != unitOf(rest[0]) })
		if end < 0 {
			end = len(rest)
		}
		units, rest = append(units, newUnit(in, rest[:end])), rest[end:]
	}
	result.Subjects = slices.Concat(parallel.Map(ctx, units, func(u *unit) []*policy.Subject {
		first := u.expressions[0]
		if first.Host.Subjects != nil {
			u.subjects = first.Host.Subjects(first.Site, u.World)
		}
		if first.Host.Order == policy.AsAdmission {
			u.divide().analyze(ctx)
		} else {
			u.analyze(ctx)
		}
		return u.subjects
	})...)
	return result
}

// A unit is the expressions that run on one request: a policy's or a part of them, a webhook's, or those of a CRD's version.
type unit struct {
	Input
	expressions []*Expression
	subjects    []*policy.Subject
	// hasTypeError holds the nodes that are wrong on every request. They have no consequences.
	hasTypeError map[nodeRef]bool
	typeErrors   map[checkKey]*Finding
	// meantPlaces has the paths that each of those nodes may be meant to guard.
	meantPlaces map[nodeRef][]string
	*passResults

	// isPart is set for a part of a policy. It is given the kinds that the whole has named, and tells those that it
	// found unmatched, and what its failures with no excuse are about.
	isPart           bool
	named, unmatched []string
	unexcused        []signature
}

func newUnit(in Input, expressions []*Expression) *unit {
	in.budget = cmp.Or(in.budget, defaultBudget)
	in.budget.part = cmp.Or(in.budget.part, defaultBudget.part)
	return &unit{
		Input: in, expressions: expressions,
		hasTypeError: map[nodeRef]bool{}, typeErrors: map[checkKey]*Finding{}, meantPlaces: map[nodeRef][]string{},
	}
}

// A nodeRef is a node in one expression. Expressions with the same text share their nodes.
type nodeRef struct {
	expr *Expression
	node *policy.Node
}

func unitOf(e *Expression) *source.Node {
	if e.OnSchema() {
		return e.Version
	}
	return e.Owner
}

func (u *unit) analyze(ctx context.Context) {
	for _, e := range u.expressions {
		for _, issue := range e.Issues {
			if issue.Stage == policy.Checking && issue.Since == 0 {
				u.hasTypeError[nodeRef{e, issue.Node}] = true
			}
		}
	}
	for range maxPasses {
		u.passResults, u.unexcused = newPassResults(u.expressions), nil
		switch u.expressions[0].Host.Order {
		case policy.AsAdmission:
			u.walkRequests(ctx)
		case policy.BySchema:
			u.walkRules(ctx)
		case policy.InSequence:
			u.walkSequences(ctx)
		case policy.Together:
			u.walkTogether()
		case policy.AsAuthentication:
			u.walkAuthentication()
		}
		if !u.markTypeErrors() {
			break
		}
	}
	u.publish()
}
