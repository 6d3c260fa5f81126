package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkParamKind reports a paramKind that its group does not have. The server then fails every matching request.
func checkParamKind(p *pass) {
	kind, ok := p.policy.ParamKind()
	if !ok || p.catalog.ResourceOf(kind) != nil || p.foreign(kind.Group) {
		return
	}
	inGroup := p.catalog.Match([]string{kind.Group}, []string{"*"}, []string{"*"})
	builtin := !slices.ContainsFunc(inGroup, func(r *schema.Resource) bool { return r.Source != nil })
	candidates := inGroup
	if builtin {
		candidates = slices.Concat(inGroup, p.catalog.Match([]string{"*"}, []string{"*"}, []string{"*"}))
	}
	node := p.policy.ParamKindNode()
	const consequence = "so the policy fails on every request that it matches"
	if i := slices.IndexFunc(candidates, func(r *schema.Resource) bool { return r.Kind.Kind == kind.Kind }); i >= 0 {
		at := node.Get("apiVersion")
		d := diag.New(diag.UnknownResource, at.Location(), "%s is not served in `%s`, %s", kind.Kind, at.Text, consequence)
		p.report(d.Suggesting(at, candidates[i].Kind.GroupVersion().String(), false))
		return
	}
	var names []string
	for _, r := range inGroup {
		names = append(names, r.Kind.Kind)
	}
	best, certain := diag.Nearest(kind.Kind, names)
	d := diag.New(diag.UnknownResource, node.Get("kind").Location(), "`%s` has no kind `%s`, %s",
		kind.GroupVersion(), kind.Kind, consequence)
	if best != "" && (builtin || diag.NearMiss(kind.Kind, names) != "") {
		p.report(d.Suggesting(node.Get("kind"), best, certain && builtin))
	} else if builtin {
		p.report(d)
	}
}

// paramReference reports a binding's paramRef that cannot find its object. Params are often
// made in the cluster, so one that the workspace lacks is reported only beside a near miss.
func paramReference(p *pass) {
	if p.binding == nil {
		return
	}
	reference, bound := p.binding.ParamRef(), p.binding.Policy(p.World)
	if reference == nil || reference.Templated() || bound == nil {
		return
	}
	if bound.ParamKindNode() == nil && !bound.Doc.Partial {
		d := diag.New(diag.UnknownParam, reference.Key.Location(),
			"policy `%s` has no `paramKind`, so the server ignores this; add one there, or remove this", bound.Doc.Name)
		p.report(d.As(diag.Info).WithRelated(bound.Doc.NameNode().Location(), "the policy"))
	}
	kind, ok := bound.ParamKind()
	if !ok {
		return
	}
	namespace := reference.Get("namespace")
	switch resource := p.catalog.ResourceOf(kind); {
	case resource == nil:
	case !resource.Namespaced && namespace.Str() != "":
		p.report(diag.New(diag.UnknownParam, namespace.Key.Location(),
			"%s has no namespace, so with one here every matching request fails; remove it", indefinite(kind.Kind)))
	case resource.Namespaced && namespace.Str() == "" && !p.Doc.Partial && len(p.binding.Match().Rules()) == 0:
		if clusterWide := p.clusterScopedIn(bound); clusterWide != nil {
			p.report(diag.New(diag.UnknownParam, reference.Key.Location(),
				"with no `namespace` the %s is looked up in the request's own, so every request for `%s`, which has none, fails; name one",
				kind.Kind, clusterWide.Path()))
		}
	}
	checkParamName(p, reference.Get("name"), kinds.Kind(kind.GroupKind()))
}

func (p *pass) clusterScopedIn(bound *model.Policy) *schema.Resource {
	for _, subject := range bound.Subjects(p.catalog) {
		// A request for a Namespace counts as being in it.
		if r := subject.Resource; r != nil && !r.Namespaced && r.Name != "namespaces" {
			return r
		}
	}
	return nil
}

func checkParamName(p *pass, reference *source.Node, kind kinds.Kind) {
	name, ok := reference.Known()
	if !ok || p.World.Named(kind, name) != nil || len(p.World.MayBeNamed(kind, reference)) > 0 {
		return
	}
	names := namesOf(p.World.Near(p.Doc, kind))
	if best := diag.NearMiss(name, names); best != "" {
		p.report(diag.New(diag.UnknownParam, reference.Location(), "no %s in the workspace is named `%s`", kind.Kind, name).
			Suggesting(reference, best, false))
	}
}
