package probe

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// knownParams lists those of the workspace that can be run. A Secret is left out, since an example would show it.
func (t *target) knownParams() []*source.Document {
	if t.binding == nil {
		return nil
	}
	return slices.DeleteFunc(t.Policy.Params(t.World, []*model.Binding{t.binding}), func(doc *source.Document) bool {
		return doc.Partial || doc.Root.Templated() || doc.Kind == kinds.Secret.Kind
	})
}

// paramResource gives nil if the policy takes no params. A kind with no CRD is namespaced only where something says so.
func (t *target) paramResource() *schema.Resource {
	kind, takesParams := t.Policy.ParamKind()
	if !takesParams || t.Policy.BindingsAreParams() {
		return nil
	} else if r := t.World.Catalog.ResourceOf(kind); r != nil {
		return r
	}
	guess := search.GuessKind(kind)
	guess.Namespaced = t.binding.ParamRef().Get("namespace").Str() != "" ||
		slices.ContainsFunc(t.knownParams(), func(doc *source.Document) bool { return doc.Namespace != "" })
	return guess
}

func (c *cluster) addParams() bool {
	r := c.paramResource()
	if r == nil {
		return true
	}
	c.params = c.knownParams()
	for _, doc := range c.params {
		name := cmp.Or(c.binding.ParamRef().Get("name").Str(), doc.Name) // Kustomize may have renamed it.
		switch {
		case c.lacksParams:
		case name == doc.Name && (doc.Namespace != "" || !r.Namespaced):
			c.objects = append(c.objects, objectfile.ObjectOf(doc))
		default:
			c.objects = append(c.objects, madeUp(c.asReferred(doc.Value(), r)))
		}
	}
	return c.addDefinition(r)
}

// asReferred gives a param the name and the namespace under which the binding looks for it.
func (t *target) asReferred(param map[string]any, r *schema.Resource) map[string]any {
	param = withMetadata(param, "name", cmp.Or(t.binding.ParamRef().Get("name").Str(), kube.NameOf(param)))
	if r.Namespaced {
		param = withMetadata(param, "namespace", cmp.Or(t.binding.ParamRef().Get("namespace").Str(), kube.NamespaceOf(param), sample.Name))
	}
	return param
}

func (c *cluster) restsOnMadeUpParam(e policy.Expression) bool {
	return len(c.params) == 0 && !c.Policy.BindingsAreParams() && c.decidesBy(e, "params")
}
