package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// unknownResources reports each entry of a rule's resources that no request can match. A rule
// is the product of its lists, so an entry needs only one of the groups and one of the versions.
func unknownResources(p *pass) {
	if p.policy.BindingsAreParams() {
		return
	}
	var match model.Match
	if p.binding != nil {
		match = p.binding.Match()
	} else if p.policy != nil {
		match = p.policy.Match()
	}
	for _, rule := range slices.Concat(match.Rules(), match.Exclusions()) {
		r := resourceRule{p, rule, rule.Groups(), rule.Versions()}
		if len(r.groups) == 0 || len(r.versions) == 0 || rule.Get("apiGroups").Templated() || rule.Get("apiVersions").Templated() {
			continue
		}
		for _, entry := range rule.Entries() {
			if text, ok := entry.Known(); ok && !strings.HasPrefix(text, "*") {
				r.check(entry)
			}
		}
	}
	checkParamKind(p)
}

type resourceRule struct {
	*pass
	rule             model.Rule
	groups, versions []string
}

func (r resourceRule) warn(at *source.Node, format string, args ...any) diag.Diagnostic {
	return diag.New(diag.UnknownResource, at.Location(), format, args...)
}

func (r resourceRule) check(entry *source.Node) {
	name, subresource, _ := strings.Cut(entry.Text, "/")
	if matched := r.catalog.Match(r.groups, r.versions, []string{entry.Text}); len(matched) > 0 {
		r.checkRequests(entry, matched)
		return
	}
	parents := r.catalog.Match(r.groups, []string{"*"}, []string{name})
	if len(parents) == 0 {
		r.checkName(entry, name)
		return
	}
	if !r.judged(parents[0].Group) {
		return
	}
	if served := r.catalog.Match(r.groups, []string{"*"}, []string{entry.Text}); len(served) > 0 {
		r.wrongVersion(entry, served)
		return
	}
	var subresources []string
	for _, sub := range r.catalog.Match(r.groups, []string{"*"}, []string{name + "/*"}) {
		if sub.Subresource != "" && !slices.Contains(subresources, sub.Subresource) {
			subresources = append(subresources, sub.Subresource)
		}
	}
	d := r.warn(entry, "`%s` has no subresource `%s`, so this matches nothing", name, subresource)
	if best, certain := diag.Nearest(subresource, subresources); best != "" {
		d = d.Suggesting(entry, name+"/"+best, certain)
	} else if len(subresources) > 0 {
		d.Message += "; it has " + listing(subresources, "and")
	} else {
		d.Message += "; it has none, so match `" + name + "`"
	}
	r.report(d)
}

// judged reports whether nothing is known against the rule's other groups having the resource.
func (r resourceRule) judged(found string) bool {
	return !slices.ContainsFunc(r.groups, func(group string) bool { return group != found && group != "*" && r.foreign(group) })
}

// foreign reports whether a group may be that of a CRD which the workspace lacks. Such a name has a dot, and is no apiVersion.
func (p *pass) foreign(group string) bool {
	return strings.Contains(group, ".") && !strings.Contains(group, "/") && len(p.catalog.Resources(group)) == 0
}

func (r resourceRule) wrongVersion(entry *source.Node, served []*schema.Resource) {
	// The tables are those of the newest release, and an older one served more of these.
	unstable := slices.ContainsFunc(r.versions, func(v string) bool { return strings.Contains(v, "alpha") || strings.Contains(v, "beta") })
	if unstable && served[0].Source == nil && r.Version < policy.Newest() && slices.Contains(evolvingGroups, served[0].Group) {
		return
	}
	versions := r.rule.Get("apiVersions").Items()
	d := r.warn(entry, "`%s` is not served in version %s, so this matches nothing", entry.Text, listing(r.versions, "or"))
	if len(versions) == 1 && len(r.rule.Entries()) == 1 {
		d.Location = versions[0].Location()
		r.report(d.Suggesting(versions[0], served[0].Version, false))
		return
	}
	d.Message += "; it is in `" + served[0].Version + "`"
	r.report(d.WithFix(diag.Fix{Title: "Add version " + served[0].Version, Edits: r.rule.AppendItem("apiVersions", served[0].Version)}))
}

// evolvingGroups have dropped an alpha or beta version since the oldest target.
var evolvingGroups = []string{
	kinds.AdmissionGroup, "authentication.k8s.io", "certificates.k8s.io", "coordination.k8s.io", "flowcontrol.apiserver.k8s.io",
	"networking.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// checkName explains a name that none of the rule's groups has.
func (r resourceRule) checkName(entry *source.Node, name string) {
	inGroups := r.catalog.Match(r.groups, []string{"*"}, []string{"*"})
	rest := strings.TrimPrefix(entry.Text, name)
	if meant := calledBy(inGroups, name); meant != nil {
		r.report(r.warn(entry, "a rule names a resource by its lower-case plural, so `%s` matches nothing", name).
			Suggesting(entry, meant.Name+rest, true))
		return
	}
	if slices.ContainsFunc(r.groups, r.foreign) {
		r.checkGroupSpelling(name)
		return
	}
	if homes := r.catalog.Match([]string{"*"}, []string{"*"}, []string{name}); len(homes) > 0 && r.wrongGroup(entry, homes[0]) {
		return
	}
	var names []string
	for _, resource := range inGroups {
		names = append(names, resource.Name)
	}
	d := r.warn(entry, "group %s has no resource `%s`, so this matches nothing", groupNames(r.groups), name)
	best, certain := diag.Nearest(name, names)
	// A workspace may hold only some of a group's CRDs.
	complete := !slices.Contains(r.groups, "*") && !slices.ContainsFunc(inGroups, func(r *schema.Resource) bool { return r.Source != nil })
	older := r.Version < policy.Newest() && slices.ContainsFunc(r.groups, func(g string) bool { return slices.Contains(evolvingGroups, g) })
	switch {
	case best != "" && (complete || diag.NearMiss(name, names) != "" && !slices.Contains(r.groups, "*")):
		r.report(d.Suggesting(entry, best+rest, certain && complete))
	case complete && !older:
		d.Message += "; `kubectl api-resources` lists the names"
		r.report(d)
	}
}

// calledBy finds the resource that kubectl would take a name for.
func calledBy(resources []*schema.Resource, name string) *schema.Resource {
	name = strings.ToLower(name)
	for _, r := range resources {
		if name == r.Name || name == r.Singular || name == r.Name+"."+r.Group ||
			name == r.Singular+"s" || slices.Contains(r.ShortNames, name) {
			return r
		}
	}
	return nil
}

// checkGroupSpelling reports an unknown group that is one typo away from the resource's own.
func (r resourceRule) checkGroupSpelling(name string) {
	for _, home := range r.catalog.Match([]string{"*"}, []string{"*"}, []string{name}) {
		for _, group := range r.rule.Get("apiGroups").Items() {
			near := diag.NearMiss(group.Text, []string{home.Group}) != ""
			if r.foreign(group.Text) && (near || group.Text == home.Group+".k8s.io") && home.Source == nil {
				r.report(r.warn(group, "there is no group `%s`, so this matches nothing", group.Text).Suggesting(group, home.Group, false))
				return
			}
		}
	}
}

func (r resourceRule) wrongGroup(entry *source.Node, home *schema.Resource) bool {
	for _, group := range r.rule.Get("apiGroups").Items() {
		resources := r.catalog.Resources(group.Text)
		if len(resources) == 0 {
			d := r.warn(group, "there is no group `%s`, so this matches nothing; did you mean %s?",
				group.Text, groupNames([]string{home.Group}))
			r.report(d.WithFix(diag.Fix{Title: fmt.Sprintf("Change to %q", home.Group), Edits: group.SetText(home.Group)}))
			return true
		}
		if resources[0].Source != nil {
			return false // The group may have a resource of that name too.
		}
	}
	d := r.warn(entry, "`%s` is in group %s, not %s, so this matches nothing; name that in `apiGroups`",
		home.Name, groupNames([]string{home.Group}), groupNames(r.groups))
	fix := diag.Fix{Title: fmt.Sprintf("Add group %q", home.Group), Edits: r.rule.AppendItem("apiGroups", home.Group)}
	if groups := r.rule.Get("apiGroups").Items(); len(groups) == 1 && len(r.rule.Entries()) == 1 {
		fix = diag.Fix{Title: fmt.Sprintf("Change the group to %q", home.Group), Edits: groups[0].SetText(home.Group)}
	}
	r.report(d.WithFix(fix))
	return true
}

func groupNames(groups []string) string {
	return strings.ReplaceAll(listing(groups, "or"), "``", "`\"\"`")
}

// checkRequests reports resources that exist, and whose requests the rule still cannot see.
func (r resourceRule) checkRequests(entry *source.Node, matched []*schema.Resource) {
	var possible []string
	for _, resource := range matched {
		possible = append(possible, resource.Operations...)
	}
	possible = slices.Compact(slices.Sorted(slices.Values(possible)))
	operations, scope := r.rule.Get("operations"), r.rule.Get("scope").Str()
	reaches := func(op string) bool {
		return !slices.Contains(model.Operations, op) || slices.Contains(possible, op)
	}
	all := func(holds func(*schema.Resource) bool) bool {
		return !slices.ContainsFunc(matched, func(resource *schema.Resource) bool { return !holds(resource) })
	}
	switch {
	case !r.judged(matched[0].Group) || r.rule.IsExclusion():
	case all(model.IsExempt) && (r.policy == nil || !slices.ContainsFunc(matched, r.policy.Sees)):
		r.report(r.warn(entry, "the server never runs policies on `%s`, so this matches nothing; guard it with RBAC", entry.Text))
	case len(possible) == 0:
		r.report(r.warn(entry, "`%s` can only be read, and reads do not go through admission; guard it with RBAC", entry.Text))
	case len(operations.Items()) > 0 && !operations.Templated() && !slices.ContainsFunc(operations.Strings(), reaches):
		d := r.warn(entry, "requests for `%s` are admitted as %s, never as %s, so this matches nothing",
			entry.Text, listing(possible, "or"), listing(operations.Strings(), "or"))
		fix := diag.Fix{Title: "Add operation " + possible[0], Edits: r.rule.AppendItem("operations", possible[0])}
		if len(r.rule.Entries()) == 1 {
			fix = diag.Fix{Title: "Change the operation to " + possible[0], Edits: r.rule.SetField("operations", possible[:1])}
		}
		d.Message += "; match `" + possible[0] + "`"
		r.report(d.WithRelated(operations.Head(), "the operations").WithFix(fix))
	case !slices.ContainsFunc(matched, r.rule.InScope):
		r.report(r.warn(entry, "`%s` does not have scope `%s`, so this matches nothing; remove the `scope`", entry.Text, scope).
			WithRelated(r.rule.Get("scope").Location(), "the scope"))
	}
}
