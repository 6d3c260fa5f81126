package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A bypassRoute is a subresource through which fields of its parent change.
type bypassRoute struct {
	subresource string
	paths       []string
	severity    diag.Severity
	// sameKind is set if its requests carry the whole object, so that the same expressions can judge them.
	sameKind bool
}

var bypassRoutes = []bypassRoute{
	{"ephemeralcontainers", []string{"spec.ephemeralContainers"}, diag.Warning, true},
	{"finalize", []string{"spec.finalizers"}, diag.Warning, true},
	{"resize", []string{"spec.containers[].resources", "spec.initContainers[].resources", "spec.resources"}, diag.Info, true},
	{"scale", []string{"spec.replicas"}, diag.Info, false},
	{"status", []string{"status"}, diag.Info, true},
}

// subresourceBypass reports, once for each subresource, the first field that is checked and can change through it.
func subresourceBypass(p *pass) {
	if p.Flow == nil || !p.validates() || p.policy.Match().Templated() || p.Doc.IsFragment() {
		return
	}
	told := map[string]bool{}
	for _, e := range p.Flow.Expressions {
		if !e.Is(policy.Validation, policy.Variable) {
			continue
		}
		for _, read := range e.Reads {
			for _, route := range bypassRoutes {
				if open := p.unmatchedRoute(read, route); open != nil && !told[route.subresource] {
					told[route.subresource] = true
					p.report(p.bypassDiagnostic(e, read, route, open))
				}
			}
		}
	}
}

// validates reports whether the document is a policy whose own expressions refuse requests.
func (p *pass) validates() bool { return p.Doc.GroupKind().IsRunnablePolicy() && !p.policy.Mutates() }

// unmatchedRoute gives the subresource if a read is of a field that it changes, and the policy does not match it.
func (p *pass) unmatchedRoute(read flow.Read, route bypassRoute) *schema.Resource {
	parent := read.Subject.Resource
	if parent == nil || parent.Subresource != "" || !slices.Contains(route.fieldsOf(parent), read.Path) {
		return nil
	}
	sub := p.catalog.Subresource(parent, route.subresource)
	// A rule that was meant to match it has been reported.
	meant := func(d diag.Diagnostic) bool {
		_, named, _ := strings.Cut(strings.Trim(d.Location.Text(), `"'`), "/")
		return d.Code == diag.UnknownResource && (named == route.subresource || diag.Suggest(named, []string{route.subresource}) != "")
	}
	if slices.ContainsFunc(p.Flow.Subjects, func(s *policy.Subject) bool { return s.Resource == sub }) ||
		slices.ContainsFunc(p.Diagnostics, meant) || route.sameKind && p.isSent(sub) {
		return nil
	}
	return sub
}

// fieldsOf heeds where a CRD keeps its count of replicas.
func (route bypassRoute) fieldsOf(parent *schema.Resource) []string {
	if route.subresource != "scale" || parent.Source == nil {
		return route.paths
	}
	for _, version := range parent.Source.Root.At("spec", "versions").Items() {
		if version.Get("name").Str() == parent.Version {
			return []string{strings.TrimPrefix(version.At("subresources", "scale", "specReplicasPath").Str(), ".")}
		}
	}
	return nil
}

// isSent reports whether the requests for a subresource get to a policy that matches by kind, if they have that kind.
func (p *pass) isSent(sub *schema.Resource) bool {
	return p.policy.BindingsAreParams() && sub != nil && slices.Contains(p.policy.Match().Rules()[0].Names(), sub.Path())
}

func (p *pass) bypassDiagnostic(e *flow.Expression, read flow.Read, route bypassRoute, sub *schema.Resource) diag.Diagnostic {
	d := diag.New(diag.SubresourceBypass, e.Location(nameSpan(read.Node)),
		"`%s` can be changed through `%s`, which this policy does not match", read.Path, sub.Path()).As(route.severity)
	switch {
	case p.isSent(sub):
		d.Message += "; its requests carry " + indefinite(sub.Kind.Kind) + ", so match that kind too"
		return d
	case p.policy.BindingsAreParams():
		d.Message += "; " + e.Host.Runner + "'s webhook is not sent it, unless you add it to the webhook's rules"
		return d.As(diag.Info)
	case !route.sameKind:
		d.Message += "; give it a rule of its own, since its requests carry " + indefinite(sub.Kind.Kind)
		return d
	case hosts.All.Copies(p.Doc) != nil:
		d.Message += "; match it in a second policy, since autogen needs this one to match `pods` alone"
		return d
	}
	d.Message += "; add it to `resources`"
	rule := read.Subject.Entry.Parent.Parent
	edits := rule.AppendItem("resources", sub.Path())
	if !slices.Contains(read.Subject.Operations, "UPDATE") {
		edits = rule.Parent.Parent.AppendItem("resourceRules", source.Ordered{
			{Key: "apiGroups", Value: []string{sub.Group}}, {Key: "apiVersions", Value: []string{sub.Version}},
			{Key: "operations", Value: []string{"UPDATE"}}, {Key: "resources", Value: []string{sub.Path()}},
		})
	}
	return d.WithFix(diag.Fix{Title: "Match `" + sub.Path() + "` too", Edits: edits})
}
