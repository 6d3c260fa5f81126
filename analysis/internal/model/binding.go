package model

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A Binding puts a policy to work.
type Binding struct {
	Doc  *source.Document
	Spec *source.Node
}

// BindingOf reads a policy's binding, or a constraint. It gives nil for any other document.
func BindingOf(doc *source.Document) *Binding {
	if kind := doc.GroupKind(); !kind.IsBinding() && !kind.IsConstraint() {
		return nil
	}
	return &Binding{doc, doc.Root.Get("spec")}
}

// PolicyName is the scalar that names its policy, or nil.
func (b *Binding) PolicyName() *source.Node {
	if b.IsParam() {
		return b.Doc.Root.Get("kind")
	}
	return b.Spec.Get("policyName")
}

// Bound is the name that its policy has.
func (b *Binding) Bound() string {
	if b.IsParam() {
		return strings.ToLower(b.Doc.Kind)
	}
	return b.PolicyName().Str()
}

// ParamRef says where its params are. It is nil if there are none. It accepts nil.
func (b *Binding) ParamRef() *source.Node {
	if b == nil {
		return nil
	} else if b.IsParam() {
		return b.Doc.Root.Get("metadata") // It has the name, as a paramRef does.
	}
	return b.Spec.Get("paramRef")
}

// Match narrows what its policy matches.
func (b *Binding) Match() Match {
	if b.IsParam() {
		return Match{b.Spec.Get("match"), kindsKey}
	}
	return Match{b.Spec.Get("matchResources"), "resourceRules"}
}

// MayMatch reports whether its rules may let an operation through. The resource is nil if it is not known.
func (b *Binding) MayMatch(r *schema.Resource, operation string) bool {
	rules := b.Match().Rules()
	return len(rules) == 0 || r == nil || b.Doc.Partial ||
		slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Matches(r, operation) })
}

// MayTake reports whether a validation that is false or fails may lead to an action, such as Deny.
func (b *Binding) MayTake(action string) bool {
	actions := b.Actions()
	return b.Doc.Partial || len(actions) == 0 && !b.IsParam() || slices.Contains(actions, action)
}

// Policy finds the nearest policy that it names, or returns nil.
func (b *Binding) Policy(in workspace.Searcher) *Policy {
	name := b.Bound()
	if name == "" {
		return nil
	}
	return PolicyOf(lookup.Named(in, b.Doc.File, b.Doc.GroupKind().Policy(), name))
}

// Matches gives all that a request must match under a binding, which may be nil.
func (p *Policy) Matches(binding *Binding) []Match {
	if binding == nil {
		return []Match{p.Match()}
	}
	return []Match{p.Match(), binding.Match()}
}

// Rules lists those that say which resources the policy is for, under a binding that may be nil.
func (p *Policy) Rules(binding *Binding) []Rule {
	if binding != nil && binding.IsParam() && len(binding.Match().Rules()) > 0 {
		return binding.Match().Rules()
	}
	return p.Match().Rules()
}

// A BindingIndex has the bindings of one cluster, in which a name is all that ties one to its policy.
type BindingIndex map[boundPolicy][]*Binding

type boundPolicy struct {
	kind kinds.Kind
	name string
}

// IndexBindings passes over the documents that are no bindings.
func IndexBindings(docs []*source.Document) BindingIndex {
	index := BindingIndex{}
	for _, doc := range docs {
		if binding := BindingOf(doc); binding != nil {
			bound := boundPolicy{doc.GroupKind().Policy(), binding.Bound()}
			index[bound] = append(index[bound], binding)
		}
	}
	return index
}

// Of lists the bindings of a policy, in the order of their documents.
func (index BindingIndex) Of(policy *source.Document) []*Binding {
	return index[boundPolicy{policy.GroupKind(), policy.Name}]
}

// strayKey is among the keys of a binding whose policy is not found.
const strayKey = "(no policy)"

var (
	byPolicyName  = lookup.IndexByName(func(doc *source.Document) *source.Node { return BindingOf(doc).PolicyName() })
	byBoundPolicy = &workspace.Index{Keys: func(doc *source.Document, in workspace.Searcher) []string {
		binding := BindingOf(doc)
		if bound := binding.Policy(in); bound != nil {
			return []string{policyKey(bound.Doc.File.Path, bound.Doc.Name)}
		}
		return []string{policyKey("", binding.PolicyName().Str()), strayKey}
	}}
)

// policyKey has no path for a policy that is in no index, such as one in a template's `else`.
func policyKey(path, name string) string { return path + "\x00" + name }

// Bindings lists those that are for the policy. Among policies of one name, as in overlays, a binding is for the nearest.
// It accepts nil.
func (p *Policy) Bindings(world *lookup.World) []*Binding {
	if !p.NeedsBinding() || p.Doc.Name == "" {
		return nil
	} else if p.BindingsAreParams() {
		return p.constraints(world)
	}
	found := slices.Concat(
		p.search(world, workspace.Query{By: byBoundPolicy, Key: policyKey(p.Doc.File.Path, p.Doc.Name)}),
		p.search(world, workspace.Query{By: byBoundPolicy, Key: policyKey("", p.Doc.Name)}))
	return slices.DeleteFunc(found, func(binding *Binding) bool {
		bound := binding.Policy(world)
		return bound != nil && bound.Doc.File.Path != p.Doc.File.Path
	})
}

// BindingsByName lists those that name the policy or another of its name, nearest first. It accepts nil.
func (p *Policy) BindingsByName(world *lookup.World) []*Binding { return p.bindingsByName(world, nil) }

func (p *Policy) bindingsByName(world *lookup.World, around *source.Document) []*Binding {
	if !p.NeedsBinding() || p.Doc.Name == "" {
		return nil
	} else if p.BindingsAreParams() {
		return p.search(world, workspace.Query{Around: around})
	}
	var found []*Binding
	for _, name := range world.Names(p.Doc) {
		found = append(found, p.search(world, workspace.Query{By: byPolicyName, Key: name, Around: around})...)
	}
	return found
}

// MayBeBound reports whether a binding names the policy, or may once templates and variables are filled in.
func (p *Policy) MayBeBound(world *lookup.World) bool {
	name, q := p.Doc.NameNode(), workspace.Query{Around: p.Doc}
	if !name.Templated() {
		q.By, q.Key = byPolicyName, lookup.TemplatedKey
	}
	return len(p.Bindings(world)) > 0 || len(p.bindingsByName(world, p.Doc)) > 0 ||
		slices.ContainsFunc(p.search(world, q), func(binding *Binding) bool { return lookup.MayName(binding.PolicyName(), name) })
}

// StrayBindings lists those near the policy whose own policy is not found.
func (p *Policy) StrayBindings(world *lookup.World) []*Binding {
	return p.search(world, workspace.Query{By: byBoundPolicy, Key: strayKey, Around: p.Doc})
}

// BindingKind is the kind of its bindings.
func (p *Policy) BindingKind() kinds.Kind {
	if p.BindingsAreParams() {
		return kinds.Kind(schema.ConstraintKind(p.Doc).GroupKind())
	}
	return p.Doc.GroupKind().Binding()
}

func (p *Policy) search(world *lookup.World, q workspace.Query) []*Binding {
	var found []*Binding
	q.Kind = p.BindingKind()
	for _, doc := range world.Search(p.Doc.File, q) {
		found = append(found, BindingOf(doc))
	}
	return found
}

// NewBinding gives the fields of a binding that enforces the policy. It cannot know which params are meant.
func (p *Policy) NewBinding(apiVersion string) source.Ordered {
	spec := source.Ordered{{Key: "policyName", Value: p.Doc.Name}}
	if !p.Mutates() {
		spec = append(spec, source.Field{Key: "validationActions", Value: []string{"Deny"}})
	}
	return source.Ordered{
		{Key: "apiVersion", Value: apiVersion}, {Key: "kind", Value: p.Doc.GroupKind().Binding().Kind},
		{Key: "metadata", Value: source.Ordered{{Key: "name", Value: p.Doc.Name}}}, {Key: "spec", Value: spec},
	}
}
