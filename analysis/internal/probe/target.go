package probe

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A target is a policy under one of its bindings, as they are written.
type target struct {
	policyInput
	ctx     context.Context
	binding *model.Binding // nil if the workspace has none
	// resources stand for all that the two match, without subresources.
	resources func() []*schema.Resource
	// followsAnother is set if an earlier binding puts the same rules to the same resources, with the same params.
	followsAnother bool
	// skipped says why a check could not run. It is usually nil.
	skipped *diag.Diagnostic

	clusters map[clusterKey]*cluster
}

func newTarget(ctx context.Context, in policyInput, binding *model.Binding) *target {
	t := &target{policyInput: in, ctx: ctx, binding: binding, clusters: map[clusterKey]*cluster{}}
	t.resources = sync.OnceValue(func() (resources []*schema.Resource) {
		for _, r := range search.Resources(in.World.Catalog, in.Policy, binding) {
			if r.Subresource == "" && !slices.ContainsFunc(resources, func(other *schema.Resource) bool { return other.GVR() == r.GVR() }) {
				resources = append(resources, r)
			}
		}
		return resources
	})
	return t
}

// matches reports whether the resource rules may let an operation through. It accepts nil.
func (t *target) matches(r *schema.Resource, operation admission.Operation) bool {
	if r == nil || operation == admission.Delete && t.Policy.Mutates() {
		return false
	}
	return slices.ContainsFunc(t.Policy.Match().Rules(), func(rule model.Rule) bool { return rule.Matches(r, string(operation)) }) &&
		(t.binding == nil || t.binding.MayMatch(r, string(operation)))
}

// matching lists the resources on which an operation is matched.
func (t *target) matching(operation admission.Operation) []*schema.Resource {
	if !slices.ContainsFunc(t.Policy.Match().Rules(), func(rule model.Rule) bool { return rule.HasOperation(string(operation)) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.resources()), func(r *schema.Resource) bool { return !t.matches(r, operation) })
}

// isBound reports whether the policy is put to work: it has a binding, or needs none.
func (t *target) isBound() bool { return t.binding != nil || !t.Policy.NeedsBinding() }

// enforces reports whether an expression can refuse a request.
func (t *target) enforces() bool {
	if t.Policy.Mutates() {
		return t.isBound() && !t.Policy.IgnoresFailure(nil)
	}
	return t.isBound() && t.Policy.MayTake(t.binding, "Deny")
}

func (t *target) differsOnlyInSelectors(other *target) bool {
	rules := func(t *target) any { return t.binding.Match().Get("resourceRules").Value() }
	return t.enforces() == other.enforces() && objectdiff.Equal(rules(t), rules(other)) &&
		objectdiff.Equal(t.binding.ParamRef().Value(), other.binding.ParamRef().Value())
}

// spells reports whether one of some texts is anywhere in the policy's spec. It compiles nothing.
func (t *target) spells(texts ...string) (found bool) {
	t.Policy.Spec.Walk(func(n *source.Node) bool {
		found = found || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(n.Text, text) })
		return !found
	})
	return found
}

// isGuessed reports whether the workspace lacks the CRD of a resource.
func (t *target) isGuessed(r *schema.Resource) bool { return t.World.Catalog.ResourceOf(r.Kind) == nil }

// builtin finds a resource, such as "pods" or "namespaces/finalize", in version v1 of its group.
func builtin(group, path string) *schema.Resource {
	var catalog *schema.Catalog
	return catalog.Match([]string{group}, []string{"v1"}, []string{path})[0]
}

// mentions reports whether an expression, or a variable that it reads, has one of some names as an identifier or a field.
func mentions(all []policy.Expression, e policy.Expression, names ...string) bool {
	for n := range e.Root.All() {
		if slices.ContainsFunc(names, func(name string) bool { return e.StandsFor(n, name) }) {
			return true
		} else if !n.IsVariable() {
			if (n.Kind == policy.Ident || n.Kind == policy.Select) && slices.Contains(names, n.Name) {
				return true
			}
			continue
		}
		i := slices.IndexFunc(all, func(other policy.Expression) bool { return other.Is(policy.Variable) && other.Name == n.Name })
		if i >= 0 && mentions(all[:i], all[i], names...) {
			return true
		}
	}
	return false
}
