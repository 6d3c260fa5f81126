// Package check finds what is wrong with one document, given the documents around it.
// Each diagnostic code has a file, and a page in docs/diagnostics.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// World is the documents around the one that is checked. A large one is a workspace.Searcher too.
type World interface {
	// Find lists the documents of a kind, those nearest to a file first.
	Find(from *source.File, group, kind string) []*source.Document
	// Names lists what a document may be called in a cluster, once Kustomize has renamed it.
	Names(doc *source.Document) []string
}

// Options are the settings that change what is found.
type Options struct {
	// KubernetesVersion is the minor version of the target cluster; 0 is the newest.
	KubernetesVersion int
	// Assume gives the sizes for a policy's cost; a zero is the default.
	Assume cost.Sizes
}

// Result is all that is learnt about a document.
type Result struct {
	// Diagnostics are in order of position, at their default severities.
	Diagnostics []diag.Diagnostic
	// Flow has the types and facts of the expressions. It is nil for a document that is not ours, or not YAML.
	Flow *flow.Result
	// Costs has an entry for each expression, in the order of policy.Sites.
	Costs   []cost.Estimate
	Budgets []cost.Budget
}

// checks run in this order. One that needs another's result comes after it.
var checks = []func(*pass){
	yamlTraps,
	lostSections,
	expressions,
	needsVersion,
	invalidDocument,
	unknownResources,
	unknownPolicy,
	unboundPolicy,
	paramReference,
	immutableBypass,
	conditionRules,
	costLimit,
	subresourceBypass,
	noSchema,
	unusedVariables,
}

// A pass is one run of the checks on one document.
type pass struct {
	Result
	ctx         context.Context
	doc         *source.Document
	world       World
	options     Options
	catalog     *schema.Catalog
	expressions []policy.Expression
	// traps are where YAML has changed an expression, or a slip has lost a section.
	traps    []trap
	reported map[reportKey]bool
}

// Document checks a document, and finds nothing in one that is not ours. Of one
// that is not YAML it reports only expressions that need quotes, where they are the cause. If ctx
// ends first, the result is incomplete.
func Document(ctx context.Context, doc *source.Document, world World, options Options) *Result {
	p := lookUpFrom(doc, world)
	p.ctx, p.options = ctx, options
	p.options.KubernetesVersion = cmp.Or(options.KubernetesVersion, policy.Newest())
	switch {
	case !Ours(doc):
		if d := HeaderSlip(doc); d != nil {
			p.report(*d)
		}
	case doc.Err != nil:
		yamlTraps(p)
	default:
		p.compile()
		for _, check := range checks {
			if ctx.Err() == nil {
				check(p)
			}
		}
	}
	slices.SortStableFunc(p.Diagnostics, func(a, b diag.Diagnostic) int { return a.Location.Span.Start - b.Location.Span.Start })
	return &p.Result
}

// Ours reports whether a document holds CEL or binds a policy.
func Ours(doc *source.Document) bool {
	return policy.FamilyOf(doc) != policy.None || isBinding(doc)
}

type reportKey struct {
	at      source.Location
	code    diag.Code
	message string
}

// report adds a diagnostic, unless it follows from a YAML trap or repeats one, as under an alias.
func (p *pass) report(d diag.Diagnostic) {
	key := reportKey{d.Location, d.Code, d.Message}
	if !p.reported[key] && !slices.ContainsFunc(p.traps, func(t trap) bool { return t.explains(d) }) {
		p.reported[key] = true
		p.Diagnostics = append(p.Diagnostics, d)
	}
}
