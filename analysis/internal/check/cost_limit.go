package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func costLimit(p *pass) {
	onSchema := p.host.Order == policy.BySchema
	// A remedy should outlast an upgrade, so later versions are estimated too.
	versions := p.Targets | p.Targets.Later()
	var estimates []cost.Estimate
	var budgets []cost.Budget
	if onSchema {
		estimates, budgets = cost.Rules(p.Expressions, versions)
	} else {
		estimates, budgets = cost.Policy(p.Expressions, versions, p.options.Assume.OrDefaults(), walkedTypes(p.Flow))
	}
	p.Costs = cost.Constraint{Parts: estimates}.On(p.Targets).Parts
	if onSchema && p.Doc.IsFragment() {
		return // The patched document may have the bounds.
	}
	remedies := map[*policy.Site]cost.Remedy{}
	for _, budget := range budgets {
		if onSchema {
			maps.Copy(remedies, cost.Remedies(budget))
		}
		// What is over its own limit is reported below.
		shared := cost.Constraint{Parts: budget.Parts, Limit: budget.Limit}
		if !shared.Broken() {
			continue
		}
		if o, ok := p.overrunOf(func(versions release.Set) cost.Constraint { return shared.On(versions).Within() }); ok {
			var remedy cost.Remedy
			if onSchema {
				remedy = cost.RemedyFor(o.On(versions))
			}
			p.reportOverrun(o, budget.Name, remedy)
		}
	}
	for _, e := range estimates {
		if p.uncertainCost(e) || !e.Over() {
			continue
		}
		if o, ok := p.overrunOf(cost.Constraint{Parts: []cost.Estimate{e}, Limit: e.Limit}.On); ok {
			p.reportOverrun(o, "this "+e.Expression.Role.Name, remedies[e.Expression.Site])
		}
	}
}

// overLimit says on the costliest of the parts that they cost more than a limit together. It is false if a template may fix that.
func (p *pass) overLimit(o overrun, subject string, remedy cost.Remedy) (diag.Diagnostic, bool) {
	parts, limit := o.Parts, o.Limit
	slices.SortStableFunc(parts, func(a, b cost.Estimate) int { return cmp.Compare(b.Cost, a.Cost) })
	worst := parts[0]
	loops := worst.Loops()
	at := worst.Expression.Root
	if len(loops) > 0 {
		at = loops[0]
		for at.Parent != nil && at.Parent.Kind == policy.Macro && at.Parent.Target == at {
			at = at.Parent
		}
	}
	verb := "costs"
	if len(parts) > 1 {
		verb = "together cost"
	}
	d := diag.New(diag.CostLimit, worst.Expression.Location(at.Span).FirstLines(), "%s %s %s",
		subject, verb, cost.Excess(cost.Total(parts), limit))
	for _, other := range parts[1:min(len(parts), 4)] {
		d = d.WithRelated(other.Expression.Node.Head(), "this costs %s", cost.Format(other.Cost))
	}
	if worst.Expression.OnSchema() {
		if fixed, ok := p.withFormat(d, worst); ok && len(remedy.Choices) == 0 {
			return fixed, true
		}
		d = withRemedy(d, worst, loops, remedy)
		if len(remedy.Choices) == 0 && o.versions.Has(release.Newest) {
			d.Message += "; no bound is enough, as the server cannot size a computed value, so simplify the rule"
		}
		return d, !slices.ContainsFunc(remedy.Causes, func(place cost.Place) bool { return place.Node.Templated() })
	}
	if p.host.Estimate != nil {
		d.Message += ", so " + p.host.Runner + " refuses it; use fewer loops inside each other, and fewer patterns in those"
		return d, true
	}
	sizes := p.options.Assume.OrDefaults()
	assumed := fmt.Sprintf("%d items in a list and %d characters in a string", sizes.Items, sizes.Characters)
	if p.Kind.File == nil {
		assumed = fmt.Sprintf("%d containers, %s", sizes.Containers, assumed)
	}
	d.Message = fmt.Sprintf("with %s, %s, and %s stops it", assumed, d.Message, p.host.Runner)
	if len(loops) > 0 {
		d.Message += "; most of that is " + describeLoops(worst.Expression, loops) +
			"; do less in there, or set smaller sizes under `assume`"
	} else if strings.Contains(worst.Expression.Text, "authorizer") {
		d.Message += "; each authorizer check costs 350,000, so make fewer"
	} else {
		d.Message += "; simplify it, or set smaller sizes under `assume`"
	}
	return d.As(diag.Warning), true
}

func describeLoops(e policy.Expression, loops []*policy.Node) string {
	var ranges []string
	for _, loop := range loops[:min(len(loops), 4)] {
		if target := loop.Target; target.Kind != policy.Macro {
			ranges = append(ranges, strings.Join(strings.Fields(e.Text[target.Span.Start:target.Span.End]), " "))
		}
	}
	if len(ranges) == 1 {
		return "the loop over `" + ranges[0] + "`"
	}
	return fmt.Sprintf("%d loops over %s", len(ranges), listing(slices.Compact(ranges), "and"))
}

func withRemedy(d diag.Diagnostic, worst cost.Estimate, loops []*policy.Node, remedy cost.Remedy) diag.Diagnostic {
	var reasons, unbounded []string
	if len(loops) > 0 {
		reasons = append(reasons, "it has "+describeLoops(worst.Expression, loops))
	}
	if runs := worst.Runs(); len(runs) > 0 {
		reasons = append(reasons, fmt.Sprintf("it is counted for each value in `%s`", runs[0]))
	}
	for _, place := range remedy.Causes {
		if _, bounded := place.Bound(); !bounded {
			unbounded = append(unbounded, fmt.Sprintf("`%s` has no %s", place, place.Keyword()))
			d = d.WithRelated(place.Node.Head(), "this has no %s", place.Keyword())
		}
	}
	if reasons = append(reasons, unbounded[:min(len(unbounded), 3)]...); len(reasons) > 0 {
		d.Message += ": " + strings.Join(reasons, ", ")
	}
	for i, choice := range remedy.Choices {
		var bounds []string
		var changes []source.Change
		for _, bound := range writtenOnce(choice) {
			author := bound.Node.Author()
			bounds = append(bounds, fmt.Sprintf("%s on %s", author.Spell(bound.Keyword(), bound.Size), bound.Place))
			changes = append(changes, author.Set(bound.Keyword(), int64(bound.Size)))
		}
		slices.Reverse(changes) // Where a list and its items end on one line, the inner field goes first.
		if i == 0 {
			d.Message += "; it fits with " + strings.Join(bounds, " and ")
		}
		d = d.WithChanges("Set "+strings.Join(bounds, " and "), changes...)
	}
	return d
}

// writtenOnce keeps the smallest of the bounds that one marker would set: a Go type may serve several fields.
func writtenOnce(bounds []cost.Bound) (kept []cost.Bound) {
	for _, bound := range bounds {
		setting := func(b cost.Bound) source.Change { return b.Node.Author().Set(b.Keyword(), int64(0)) }
		i := slices.IndexFunc(kept, func(other cost.Bound) bool {
			a, b := setting(bound), setting(other)
			return source.IsForeign(a.File) && a.File == b.File && slices.Equal(a.Edits, b.Edits)
		})
		if i < 0 {
			kept = append(kept, bound)
		} else if bound.Size < kept[i].Size {
			kept[i] = bound
		}
	}
	return kept
}

// flowTypes gives the cost model what the flow analysis knows.
type flowTypes map[*policy.Site]*flow.Expression

func walkedTypes(result *flow.Result) flowTypes {
	known := flowTypes{}
	for _, e := range result.Expressions {
		known[e.Site] = e
	}
	return known
}

func (f flowTypes) Derived(site *policy.Site) *cache.Memo { return f[site].Derived() }

func (f flowTypes) Schemas(site *policy.Site, node *policy.Node) (schemas []*schema.Type) {
	for _, t := range f[site].Info(node).Types {
		schemas = append(schemas, t.Schema)
	}
	return schemas
}
