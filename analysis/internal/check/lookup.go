package check

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// The editor's queries find their way between documents just as the checks do.

func lookUpFrom(doc *source.Document, world World) *pass {
	return &pass{doc: doc, world: world, catalog: Catalog(doc.File, world), reported: map[reportKey]bool{}}
}

func (p *pass) searcher() workspace.Searcher { return searcherOf(p.doc.File, p.world) }

// Catalog is the kinds that a file can name. The nearest usable CRD wins.
func Catalog(from *source.File, world World) *schema.Catalog {
	return catalogOf(from, searcherOf(from, world))
}

// Flow walks some of a document's expressions, with its schemas, bindings and params.
func Flow(ctx context.Context, doc *source.Document, world World, expressions []policy.Expression) *flow.Result {
	p := lookUpFrom(doc, world)
	p.expressions = expressions
	return flow.Analyze(ctx, p.flowInput())
}

// BindingsOf lists the bindings that name a policy, nearest first.
func BindingsOf(policy *source.Document, world World) []*source.Document {
	return lookUpFrom(policy, world).bindingsNaming(nil)
}

// PolicyOf finds the policy that a binding names, or returns nil.
func PolicyOf(binding *source.Document, world World) *source.Document {
	return lookUpFrom(binding, world).policyOf(binding)
}

// ParamKindOf gives the kind of param that a binding's policy takes, if it takes one.
func ParamKindOf(binding *source.Document, world World) (schema.GVK, bool) {
	bound := PolicyOf(binding, world)
	if bound == nil {
		return schema.GVK{}, false
	}
	return paramKindOf(bound)
}

// ParamOf finds the param object that a binding names, or returns nil.
func ParamOf(binding *source.Document, world World) *source.Document {
	kind, ok := ParamKindOf(binding, world)
	name := binding.Root.At("spec", "paramRef", "name").Str()
	if !ok || name == "" {
		return nil
	}
	return lookUpFrom(binding, world).named(binding.File, kind.Group, kind.Kind, name)
}

// HasWholeNamesake reports whether the world has a document of the same kind and name that lacks nothing.
func HasWholeNamesake(doc *source.Document, world World) bool {
	q := workspace.Query{Group: doc.Group(), Kind: doc.Kind, By: byWholeName, Key: doc.Name, Keep: workspace.Nearest}
	return len(searcherOf(doc.File, world).Search(doc.File, q)) > 0
}
