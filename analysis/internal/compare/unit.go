package compare

import (
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A unit is a policy with one of its bindings.
type unit struct {
	*model.Policy
	binding     *model.Binding // nil if there is none
	expressions func() []policy.Expression
	// params tells its params from any others, and paramNames which of them exist.
	params, paramNames string
	// parameters does the same for the part of a constraint that its template is given.
	parameters string
	// picked are those that exist.
	picked []*source.Document
	// exceptions has a digest for each that names it, and outside one for all that it can look up or call.
	exceptions []string
	outside    string
	lookups    kyverno.Lookups
	// digest is the same for units that differ only in their names.
	digest string
	// isShared is set if the other side has one with the same digest.
	isShared bool
}

// identify gives a unit its digests.
func (s *side) identify(u *unit, byKind map[kinds.Kind][]*source.Document) {
	var bound map[string]any
	if u.binding != nil {
		bound, _ = u.binding.Spec.Value().(map[string]any)
		bound = maps.Clone(bound)
		delete(bound, "policyName")
	}
	if kind, takesParams := u.ParamKind(); takesParams {
		var definition *source.Node
		if r := s.catalog.ResourceOf(kind); r != nil && r.Source != nil {
			definition = r.Source.Root.Get("spec")
		}
		ref := u.binding.ParamRef()
		var names []string
		for _, doc := range byKind[kinds.Kind(kind.GroupKind())] {
			if doc.Name == ref.Get("name").Str() || model.Selects(ref.Get("selector"), doc) {
				u.picked, names = append(u.picked, doc), append(names, doc.Namespace+"/"+doc.Name)
			}
		}
		u.paramNames = digestOf(kind, u.binding == nil, ref.Get("name").Value(),
			ref.Get("namespace").Value(), ref.Get("selector").Value(), names)
		u.params = digestOf(u.paramNames, definition.Value(), valuesOf(u.picked))
	}
	if u.BindingsAreParams() {
		node, isLegacy := schema.ParametersSchema(u.Doc) // It may have defaults.
		u.parameters = digestOf(node.Value(), isLegacy, bound["parameters"])
		u.params = digestOf(u.params, u.parameters, u.Match().Value())
	} else if !u.NeedsBinding() {
		s.surround(u, byKind)
	}
	u.digest = digestOf(u.Doc.Kind, u.Namespace(anywhere), u.Copy.Title(), u.Spec.Value(), bound, u.params, u.exceptions, u.outside,
		s.namespaces, s.rights)
}

// surround gives the unit of an engine's policy the digests of what else bears on its answer.
func (s *side) surround(u *unit, byKind map[kinds.Kind][]*source.Document) {
	readers := []*source.Document{u.Doc}
	for _, doc := range s.docs {
		if model.Excepts(doc, u.Doc) {
			u.exceptions, readers = append(u.exceptions, digestOf(doc.Root.Get("spec").Value())), append(readers, doc)
		}
	}
	outside := slices.Clip(byKind[kinds.ExternalData])
	u.lookups = kyverno.LookupsOf(readers...)
	for _, doc := range s.docs {
		if !doc.GroupKind().IsPolicy() && u.lookups.MayFind(doc.GroupKind(), doc.Name) {
			outside = append(outside, doc)
		}
	}
	u.outside = digestOf(valuesOf(outside), s.namespaces)
}

func (u *unit) matches() []model.Match { return u.Matches(u.binding) }

func (u *unit) expressionsFor(purposes ...policy.Purpose) []policy.Expression {
	return slices.DeleteFunc(slices.Clone(u.expressions()), func(e policy.Expression) bool { return !e.Is(purposes...) })
}

func (u *unit) hasWildcard() bool {
	return slices.ContainsFunc(u.Rules(u.binding), func(rule model.Rule) bool {
		return slices.ContainsFunc(rule.Names(), func(entry string) bool { return strings.HasPrefix(entry, "*") })
	})
}
