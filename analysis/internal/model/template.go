package model

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A ConstraintTemplate is read as a Policy whose Spec is the source of its CEL.

// CELEngine is the name that Gatekeeper has for CEL.
const CELEngine = "K8sNativeValidation"

// CodeOf finds the entry of a template's code that has CEL, or gives nil.
func CodeOf(template *source.Document) *source.Node {
	for _, code := range template.Root.At("spec", "targets", 0, "code").Items() {
		if code.Get("engine").Str() == CELEngine {
			return code
		}
	}
	return nil
}

// BindingsAreParams reports whether each of its bindings is its own param, and says which kinds are matched. It accepts nil.
func (p *Policy) BindingsAreParams() bool {
	return p != nil && p.Doc.GroupKind() == kinds.ConstraintTemplate
}

// webhookSubresources are those that Gatekeeper's webhook is registered for.
var webhookSubresources = []string{
	"pods/ephemeralcontainers", "pods/exec", "pods/log", "pods/eviction", "pods/portforward", "pods/proxy", "pods/attach", "pods/binding",
	"pods/resize", "deployments/scale", "replicasets/scale", "statefulsets/scale", "replicationcontrollers/scale", "services/proxy",
	"nodes/proxy", "services/status",
}

var webhookMatches = cache.New[string, *source.Node](32)

// webhookMatch is what the webhook is sent, as it is shipped. Where a template lists operations, it is taken to be sent those.
func webhookMatch(template *source.Document) *source.Node {
	operations := template.Root.At("spec", "targets", 0, "operations").Strings()
	if len(operations) == 0 {
		operations = Operations[:2]
	}
	return webhookMatches.GetOrCompute(strings.Join(operations, " "), func() *source.Node {
		all := []string{"*"}
		resources := slices.Concat(all, webhookSubresources)
		rule := map[string]any{"apiGroups": all, "apiVersions": all, "operations": operations, "resources": resources}
		text := source.Format(map[string]any{"matchPolicy": "Exact", "resourceRules": []any{rule}})
		return source.NewFile("", text).Documents()[0].Root
	})
}

// constraints lists those of a template's kind to which no other template of that kind is nearer.
func (p *Policy) constraints(world *lookup.World) []*Binding {
	return slices.DeleteFunc(p.search(world, workspace.Query{}), func(b *Binding) bool {
		nearest, from := b.Policy(world), b.Doc.File.Path
		if nearest == nil || nearest.Doc.File.Path == p.Doc.File.Path {
			return false
		}
		return nearest.Doc.File.Path == from ||
			workspace.FoldersApart(from, nearest.Doc.File.Path) < workspace.FoldersApart(from, p.Doc.File.Path)
	})
}

// resourcesOfKind lists those of some groups that store a kind, or else the subresources to which it is sent, as a Scale is.
func resourcesOfKind(catalog *schema.Catalog, groups []string, kind string) (found []*schema.Resource) {
	isOfKind := func(r *schema.Resource) bool {
		return includes([]string{kind}, r.Kind.Kind) && includes(groups, r.Kind.Group)
	}
	for _, group := range groups {
		for _, r := range catalog.Resources(group) {
			if r.Subresource == "" && isOfKind(r) && !slices.Contains(found, r) {
				found = append(found, r)
			}
		}
	}
	if found != nil {
		return found
	}
	all := []string{"*"}
	return slices.DeleteFunc(schema.Builtin.Match(all, all, webhookSubresources), func(r *schema.Resource) bool { return !isOfKind(r) })
}
