package check

import (
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func paramKindOf(policy *source.Document) (schema.GVK, bool) {
	paramKind := policy.Root.At("spec", "paramKind")
	apiVersion, hasVersion := known(paramKind.Get("apiVersion"))
	kind, hasKind := known(paramKind.Get("kind"))
	gvk := kubeschema.FromAPIVersionAndKind(apiVersion, kind)
	return gvk, hasVersion && hasKind && gvk.Version != ""
}

// checkParamKind reports a paramKind that its group does not have. The server then fails every matching request.
func checkParamKind(p *pass, node *source.Node) {
	kind, ok := paramKindOf(p.doc)
	if !ok || p.catalog.ResourceOf(kind) != nil || p.foreign(kind.Group) {
		return
	}
	inGroup := p.catalog.Match([]string{kind.Group}, []string{"*"}, []string{"*"})
	builtin := !slices.ContainsFunc(inGroup, func(r *schema.Resource) bool { return r.Source != nil })
	candidates := inGroup
	if builtin {
		candidates = slices.Concat(inGroup, p.catalog.Match([]string{"*"}, []string{"*"}, []string{"*"}))
	}
	const consequence = "so the policy fails on every request that it matches"
	if i := slices.IndexFunc(candidates, func(r *schema.Resource) bool { return r.Kind.Kind == kind.Kind }); i >= 0 {
		at := node.Get("apiVersion")
		d := diag.New(diag.UnknownResource, at.Location(), "%s is not served in `%s`, %s", kind.Kind, at.Text, consequence)
		p.report(suggesting(d, at, candidates[i].Kind.GroupVersion().String(), false))
		return
	}
	var kinds []string
	for _, r := range inGroup {
		kinds = append(kinds, r.Kind.Kind)
	}
	best, certain := diag.Nearest(kind.Kind, kinds)
	d := diag.New(diag.UnknownResource, node.Get("kind").Location(), "`%s` has no kind `%s`, %s", kind.GroupVersion(), kind.Kind, consequence)
	if best != "" && (builtin || diag.NearMiss(kind.Kind, kinds) != "") {
		p.report(suggesting(d, node.Get("kind"), best, certain && builtin))
	} else if builtin {
		p.report(d)
	}
}

// paramReference reports a binding's paramRef that cannot find its object. Params are often
// made in the cluster, so one that the workspace lacks is reported only beside a near miss.
func paramReference(p *pass) {
	reference := p.doc.Root.At("spec", "paramRef")
	if !isBinding(p.doc) || reference == nil || reference.Templated() {
		return
	}
	bound := p.policyOf(p.doc)
	if bound == nil {
		return
	}
	if bound.Root.At("spec", "paramKind") == nil && !bound.Partial {
		p.report(diag.New(diag.UnknownParam, reference.Key.Location(), "policy `%s` has no `paramKind`, so the server ignores this; add one there, or remove this",
			bound.Name).
			As(diag.Info).WithRelated(nameNode(bound).Location(), "the policy"))
	}
	kind, ok := paramKindOf(bound)
	if !ok {
		return
	}
	namespace := reference.Get("namespace")
	switch resource := p.catalog.ResourceOf(kind); {
	case resource == nil:
	case !resource.Namespaced && namespace.Str() != "":
		p.report(diag.New(diag.UnknownParam, namespace.Key.Location(),
			"%s has no namespace, so with one here every matching request fails; remove it", indefinite(kind.Kind)))
	case resource.Namespaced && namespace.Str() == "" && !p.doc.Partial && p.doc.Root.At("spec", "matchResources", "resourceRules") == nil:
		if clusterWide := p.clusterScopedIn(bound); clusterWide != nil {
			p.report(diag.New(diag.UnknownParam, reference.Key.Location(),
				"with no `namespace` the %s is looked up in the request's own, so every request for `%s`, which has none, fails; name one",
				kind.Kind, clusterWide.Path()))
		}
	}
	checkParamName(p, reference.Get("name"), kind)
}

func (p *pass) clusterScopedIn(bound *source.Document) *schema.Resource {
	for _, rule := range bound.Root.At("spec", "matchConstraints", "resourceRules").Items() {
		for _, r := range p.catalog.Match(rule.Get("apiGroups").Strings(), rule.Get("apiVersions").Strings(), rule.Get("resources").Strings()) {
			// A request for a Namespace counts as being in it.
			if !r.Namespaced && r.Name != "namespaces" && !exempt(r) && rule.Get("scope").Str() != "Namespaced" {
				return r
			}
		}
	}
	return nil
}

func checkParamName(p *pass, reference *source.Node, kind schema.GVK) {
	name, ok := known(reference)
	if !ok || p.named(p.doc.File, kind.Group, kind.Kind, name) != nil {
		return
	}
	for _, doc := range p.nearby(kind.Group, kind.Kind, byName, templatedKey) {
		if mayName(reference, nameNode(doc)) {
			return
		}
	}
	names := namesOf(p.nearby(kind.Group, kind.Kind, nil, ""))
	if best := diag.NearMiss(name, names); best != "" {
		p.report(suggesting(diag.New(diag.UnknownParam, reference.Location(), "no %s in the workspace is named `%s`", kind.Kind, name), reference, best, false))
	}
}
