package compare

import (
	"cmp"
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
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Pair is the two clusters to compare.
type Pair struct {
	old, next *side
	namespace string
	// Idle are bindings that match nothing, for the policies that only one side binds. Without one, a policy would be taken to deny.
	Idle []map[string]any
}

// A side is one cluster, as it is read here.
type side struct {
	*admission.Cluster
	docs    []*source.Document
	catalog *schema.Catalog
	units   []*unit
	// namespaces and rights are digests of its Namespaces and its RBAC objects.
	namespaces, rights string
}

// A unit is a policy with one of its bindings.
type unit struct {
	*model.Policy
	binding     *model.Binding // nil if there is none
	expressions func() []policy.Expression
	// params tells its params from any others, and paramNames which of them exist.
	params, paramNames string
	lacksParams        bool
	// digest is the same for units that differ only in their names.
	digest string
	// isShared is set if the other side has one with the same digest.
	isShared bool
}

// Matters reports whether objects of a kind have a say in an answer, other than as params.
func Matters(kind kinds.Kind) bool {
	return kind.IsPolicyOrBinding() || kind.IsCRD() || kind == namespaceKind || kind.Group == rbacv1.GroupName
}

var namespaceKind = kinds.Of("v1", "Namespace")

// NewPair builds the clusters, which must share no document. An error is an *admission.InvalidError.
func NewPair(old, next []admission.Object, namespace string) (*Pair, error) {
	p := &Pair{namespace: namespace}
	idle := [][]admission.Object{idleBindings(old, next), idleBindings(next, old)}
	for _, binding := range slices.Concat(idle...) {
		p.Idle = append(p.Idle, binding.Value)
	}
	var errs [2]error
	var building sync.WaitGroup
	building.Go(func() { p.old, errs[0] = newSide(slices.Concat(old, idle[0]), namespace) })
	p.next, errs[1] = newSide(slices.Concat(next, idle[1]), namespace)
	if building.Wait(); cmp.Or(errs[:]...) != nil {
		return nil, cmp.Or(errs[:]...)
	}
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

type policyName struct {
	kind kinds.Kind
	name string
}

func bindingsIn(docs []*source.Document) map[policyName][]*model.Binding {
	bindings := map[policyName][]*model.Binding{}
	for _, doc := range docs {
		if binding := model.BindingOf(doc); binding != nil {
			name := policyName{doc.GroupKind().Policy(), binding.PolicyName().Str()}
			bindings[name] = append(bindings[name], binding)
		}
	}
	return bindings
}

func documentsOf(objects []admission.Object) (docs []*source.Document) {
	for _, object := range objects {
		docs = append(docs, objectfile.DocumentOf(object.Origin))
	}
	return docs
}

// idleBindings has one for each policy of a side that has no binding there, and has one on the other side.
func idleBindings(own, other []admission.Object) (idle []admission.Object) {
	bound, boundElsewhere := bindingsIn(documentsOf(own)), bindingsIn(documentsOf(other))
	for _, doc := range documentsOf(own) {
		if name := (policyName{doc.GroupKind(), doc.Name}); bound[name] == nil && boundElsewhere[name] != nil {
			binding := source.NewFile("", source.Format(model.PolicyOf(doc).NewBinding(doc.APIVersion))).Documents()[0].Value()
			all := []any{"*"}
			binding["metadata"] = map[string]any{"name": "unbound." + doc.Name}
			binding["spec"].(map[string]any)["matchResources"] = map[string]any{"excludeResourceRules": []any{
				map[string]any{"apiGroups": all, "apiVersions": all, "operations": all, "resources": []any{"*/*"}},
			}}
			origin := source.NewFile("", source.Format(source.InOrder(binding, nil))).Documents()[0].Root
			idle = append(idle, admission.Object{Value: binding, Origin: origin, UnderTest: true})
		}
	}
	return idle
}

func newSide(objects []admission.Object, namespace string) (*side, error) {
	cluster, err := admission.NewCluster(objects, namespace)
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
	s.namespaces, s.rights = digestOf(valuesOf(byKind[namespaceKind])), digestOf(valuesOf(rights))
	bindings := bindingsIn(s.docs)
	for _, doc := range slices.Concat(byKind[kinds.MutatingPolicy], byKind[kinds.ValidatingPolicy]) {
		expressions := sync.OnceValue(func() []policy.Expression { return coverage.Expressions(doc) })
		own := bindings[policyName{doc.GroupKind(), doc.Name}]
		if own == nil {
			own = []*model.Binding{nil}
		}
		for _, binding := range own {
			u := &unit{Policy: model.PolicyOf(doc), binding: binding, expressions: expressions}
			s.identify(u, byKind)
			s.units = append(s.units, u)
		}
	}
	return s, nil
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
		ref := u.paramRef()
		var picked []*source.Document
		var names []string
		for _, doc := range byKind[kinds.Kind(kind.GroupKind())] {
			if doc.Name == ref.Get("name").Str() || model.Selects(ref.Get("selector"), doc) {
				picked, names = append(picked, doc), append(names, doc.Namespace+"/"+doc.Name)
			}
		}
		u.paramNames = digestOf(kind, u.binding == nil, ref.Get("name").Value(),
			ref.Get("namespace").Value(), ref.Get("selector").Value(), names)
		u.params, u.lacksParams = digestOf(u.paramNames, definition.Value(), valuesOf(picked)), ref != nil && picked == nil
	}
	u.digest = digestOf(u.Doc.Kind, u.Spec.Value(), bound, u.params, s.namespaces, s.rights)
}

func (u *unit) paramRef() *source.Node {
	if u.binding == nil {
		return nil
	}
	return u.binding.ParamRef()
}

func (u *unit) matches() []model.Match {
	if u.binding == nil {
		return []model.Match{u.Match()}
	}
	return []model.Match{u.Match(), u.binding.Match()}
}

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

// sortsOf lists the operations on a resource and its subresources, the plainest first.
func (s *side) sortsOf(r *schema.Resource) (sorts []search.Sort) {
	resources := s.catalog.Match([]string{r.Group}, []string{r.Version}, []string{r.Name + "/*"})
	if resources == nil && r.Source == nil {
		resources = []*schema.Resource{r} // No CRD defines it.
	}
	slices.SortStableFunc(resources, func(a, b *schema.Resource) int { return cmp.Compare(a.Subresource, b.Subresource) })
	for _, resource := range resources {
		for _, operation := range resource.Operations {
			sorts = append(sorts, search.Sort{Resource: resource, Operation: operation})
		}
	}
	return sorts
}

// Notes tell what the comparison assumes or leaves aside.
func (p *Pair) Notes() (notes []string) {
	note := func(text string) {
		if !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	for _, u := range slices.Concat(p.next.units, p.old.units) {
		if u.binding == nil && !u.isShared {
			note(fmt.Sprintf("no binding names the policy %s, so it is taken to be enforced everywhere", u.Doc.Name))
		}
		if !u.isShared && u.lacksParams {
			note(fmt.Sprintf("no param of the binding %s is given, so the examples make one up: name it with -p", u.binding.Doc.Name))
		}
		if !u.isShared && u.hasWildcard() {
			note(fmt.Sprintf("the policy %s matches resources by a wildcard, for which only some kinds were compared", u.Doc.Name))
		}
		if !u.isShared && u.binding != nil && !u.Mutates() && u.binding.MayTake(audit) {
			note("what only goes to the audit log is no difference here: `preadmit eval` counts it")
		}
	}
	if p.old.namespaces != p.next.namespaces || p.old.rights != p.next.rights {
		note("the sides have different Namespaces or RBAC objects, whose effect only --against shows")
	}
	return notes
}

func (u *unit) hasWildcard() bool {
	return slices.ContainsFunc(u.Match().Rules(), func(rule model.Rule) bool {
		return slices.ContainsFunc(rule.Get("resources").Strings(), func(entry string) bool { return strings.HasPrefix(entry, "*") })
	})
}
