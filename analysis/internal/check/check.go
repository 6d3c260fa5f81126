// Package check finds what is wrong with one document, given the documents around it.
// Each diagnostic code has a file, and a page in docs/diagnostics.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Options are the settings that change what is found.
type Options struct {
	// Targets are the versions that must accept the document; none stands for the newest.
	Targets release.Set
	// Assume gives the sizes for a policy's cost; a zero is the default.
	Assume cost.Sizes
	// Earlier lets a check take over work from the last one of the same file. It changes no finding, and may be nil.
	Earlier *cache.Run
}

// Result is all that is learnt about a document.
type Result struct {
	// Diagnostics are in order of position, at their default severities.
	Diagnostics []diag.Diagnostic
	// Flow has the types and facts of the expressions. It is nil for a document that is not ours, or not YAML.
	Flow *flow.Result
	// Costs has an entry for each expression, in the order of its sites.
	Costs []cost.Estimate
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
	hostChecks,
	brokenCopies,
	costLimit,
	subresourceBypass,
	containerBypass,
	noSchema,
	unusedVariables,
}

// A pass is one run of the checks on one document.
type pass struct {
	Result
	policy.Review
	options Options
	catalog *schema.Catalog
	host    *policy.Host
	// policy and binding are nil unless the document is one.
	policy  *model.Policy
	binding *model.Binding
	// input has the policy's bindings and params.
	input flow.Input
	// slots are the places for expressions, whatever they hold.
	slots []*policy.Site
	// traps are where YAML has changed an expression, or a typo has lost a section.
	traps    []trap
	reported map[reportKey]bool
	// isGenerated is set for a document that a controller sends, and no strict client.
	isGenerated bool
	// mentions are by the path of a schema. They are nil until a check asks.
	mentions map[string][]*policy.Node
	// quantityFaults has, for an int-or-string, which of quantity and isQuantity was first found to fail on it.
	quantityFaults map[*schema.Type]string
}

// Document checks a document, and finds nothing in one that is not ours. Of one
// that is not YAML it reports only expressions that need quotes, where they are the cause. If ctx
// ends first, the result is incomplete.
func Document(ctx context.Context, doc *source.Document, world *lookup.World, options Options) *Result {
	return newPass(ctx, doc, world, options).run()
}

func (p *pass) run() *Result {
	switch {
	case p.host == nil:
		if d := header.Check(hosts.All, p.Doc); d != nil {
			p.report(*d)
		}
	case p.Doc.Err != nil:
		yamlTraps(p)
	case p.Kind.Generates != nil:
		checkGenerated(p)
	default:
		p.compile()
		for _, check := range checks {
			if p.Context.Err() == nil {
				check(p)
			}
		}
	}
	slices.SortStableFunc(p.Diagnostics, func(a, b diag.Diagnostic) int { return a.Location.Span.Start - b.Location.Span.Start })
	return &p.Result
}

func newPass(ctx context.Context, doc *source.Document, world *lookup.World, options Options) *pass {
	p := &pass{
		options: options, catalog: world.Catalog, policy: model.PolicyOf(doc),
		input: flow.InputFor(doc, world), reported: map[reportKey]bool{},
		quantityFaults: map[*schema.Type]string{},
	}
	if doc.GroupKind().IsBinding() { // A constraint is its host's to check.
		p.binding = model.BindingOf(doc)
	}
	targets := cmp.Or(options.Targets, release.Default)
	p.Review = policy.Review{Context: ctx, Doc: doc, World: world, Targets: targets, Version: targets.First(), Report: p.report}
	p.host, p.Kind = hosts.All.Of(doc)
	return p
}

// hostChecks finds what is particular to the document's host.
func hostChecks(p *pass) {
	if p.host.Check != nil {
		p.host.Check(&p.Review)
	}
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
