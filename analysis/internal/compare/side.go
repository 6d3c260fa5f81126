package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kyverno"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/parallel"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Pair is the two clusters to compare.
type Pair struct {
	old, next *side
	namespace string
}

// A side is one cluster, as it is read here.
type side struct {
	*admission.Cluster
	docs    []*source.Document
	catalog *schema.Catalog
	units   []*unit
	// namespaces and rights are digests of its Namespaces and its RBAC objects.
	namespaces, rights string
	// settings is a digest of all that the server's plugins read. It is empty if there are none.
	settings string
}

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

// Matters reports whether objects of a kind have a say in a server's answer, other than as params.
func Matters(kind kinds.Kind, server admission.Server) bool {
	return kind.IsNative() || kind.IsOfEngine() || kind.Defines() ||
		kind == kinds.Namespace || kind.Group == rbacv1.GroupName || server.IsSetting(kind)
}

// anywhere stands for the namespace of a document that names none.
const anywhere = "(none)"

// NewPair builds the clusters, which must share no document. An error is an *admission.InvalidError.
func NewPair(old, next []admission.Object, namespace string, server admission.Server) (*Pair, error) {
	objects, docs := [2][]admission.Object{old, next}, [2][]*source.Document{documentsOf(old), documentsOf(next)}
	var built [2]*side
	if err := cmp.Or(parallel.Map(context.Background(), []int{0, 1}, func(i int) (err error) {
		built[i], err = newSide(slices.Concat(objects[i], addedBindings(docs[i], docs[1-i])), namespace, server)
		return err
	})...); err != nil {
		return nil, err
	}
	p := &Pair{old: built[0], next: built[1], namespace: namespace}
	for _, sides := range [][2]*side{{p.old, p.next}, {p.next, p.old}} {
		digests := map[string]bool{}
		for _, u := range sides[1].units {
			digests[u.digest] = true
		}
		for _, u := range sides[0].units {
			u.isShared = digests[u.digest]
		}
	}
	return p, nil
}

func newSide(objects []admission.Object, namespace string, server admission.Server) (*side, error) {
	cluster, err := admission.NewCluster(objects, namespace)
	if err == nil {
		cluster, err = cluster.On(server)
	}
	if err == nil {
		_, err = cluster.Objects(admission.Request{}) // This finds a binding whose policy is missing.
	}
	if err != nil {
		return nil, err
	}
	s := &side{Cluster: cluster, docs: documentsOf(cluster.Listed())}
	byKind := map[kinds.Kind][]*source.Document{}
	var rights []*source.Document
	for _, doc := range s.docs {
		if byKind[doc.GroupKind()] = append(byKind[doc.GroupKind()], doc); doc.Group() == rbacv1.GroupName {
			rights = append(rights, doc)
		}
	}
	s.catalog = schema.NewCatalog(func() []*source.Document { return byKind[kinds.CRD] })
	s.namespaces, s.rights = digestOf(valuesOf(byKind[kinds.Namespace])), digestOf(valuesOf(rights))
	if server == admission.Full {
		others := func(doc *source.Document) bool { return !server.IsSetting(doc.GroupKind()) }
		s.settings = digestOf(s.rights, valuesOf(slices.DeleteFunc(slices.Clone(s.docs), others)))
	}
	bindings := model.IndexBindings(s.docs)
	for _, doc := range s.docs {
		own := bindings.Of(doc)
		if own == nil && !model.PolicyOf(doc).BindingsAreParams() {
			own = []*model.Binding{nil}
		}
		for _, form := range admission.Forms(doc) {
			expressions := sync.OnceValue(func() []policy.Expression { return coverage.ExpressionsIn(doc, form.Copy) })
			for _, binding := range own {
				u := &unit{Policy: form, binding: binding, expressions: expressions}
				s.identify(u, byKind)
				s.units = append(s.units, u)
			}
		}
	}
	return s, nil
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

func (u *unit) matches() []model.Match { return u.Matches(u.binding) }

func (u *unit) expressionsFor(purposes ...policy.Purpose) []policy.Expression {
	return slices.DeleteFunc(slices.Clone(u.expressions()), func(e policy.Expression) bool { return !e.Is(purposes...) })
}

func valuesOf(docs []*source.Document) (values []any) {
	for _, doc := range docs {
		values = append(values, doc.Value())
	}
	return values
}

func digestOf(values ...any) string {
	digest, _ := cache.DigestOf(values) // The evaluator has encoded them all.
	return fmt.Sprintf("%x", digest)
}

// Notes tell what the comparison assumes or leaves aside.
func (p *Pair) Notes() (notes []string) {
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, u := range slices.Concat(p.next.units, p.old.units) {
		if !u.isShared && (u.binding == nil && u.NeedsBinding() || u.hasAddedBinding() && u.binding.ParamRef() != nil) {
			note(fmt.Sprintf("no binding names the policy %s, so it is taken to be enforced everywhere", u.Doc.Name))
		}
		if !u.isShared && u.params != "" && u.binding.ParamRef() != nil && u.picked == nil && !u.hasAddedBinding() {
			note(fmt.Sprintf("no param of the binding %s is given, so the examples make one up: name it with -p", u.binding.Doc.Name))
		}
		for _, lookup := range u.lookups {
			isFound := func(doc *source.Document) bool { return lookup.MayFind(doc.GroupKind(), doc.Name) }
			if !u.isShared && lookup.Name == "" {
				note(fmt.Sprintf("the policy %s reads other objects, of which it finds only those that are given", u.Doc.Name))
			} else if !u.isShared && !slices.ContainsFunc(slices.Concat(p.next.docs, p.old.docs), isFound) {
				note(fmt.Sprintf("the policy %s reads %s, which is not given: name it with -p", u.Doc.Name, lookup))
			}
		}
		if !u.isShared && kyverno.CallsOut(u.Doc) {
			note(fmt.Sprintf("the policy %s makes calls, so only the requests for which an ExternalData has the answers are compared: "+
				"name one with -p", u.Doc.Name))
		}
		if !u.isShared && u.hasWildcard() {
			note(fmt.Sprintf("the policy %s matches resources by a wildcard, for which only some kinds were compared", u.Doc.Name))
		}
		if !u.isShared && !u.Mutates() && u.takes(audit) {
			note("what only goes to the audit log is no difference here: `preadmit eval` counts it")
		}
	}
	for _, cause := range slices.Concat(p.next.NotRun(), p.old.NotRun()) {
		note(cause)
	}
	if p.old.namespaces != p.next.namespaces || p.old.rights != p.next.rights {
		note("the sides have different Namespaces or RBAC objects, whose effect only --against shows")
	} else if p.old.settings != p.next.settings {
		note("the sides have different objects for the admission plugins, such as a LimitRange, whose effect only --against shows")
	}
	return notes
}

func (u *unit) hasWildcard() bool {
	return slices.ContainsFunc(u.Rules(u.binding), func(rule model.Rule) bool {
		return slices.ContainsFunc(rule.Names(), func(entry string) bool { return strings.HasPrefix(entry, "*") })
	})
}
