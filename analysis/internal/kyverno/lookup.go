package kyverno

import (
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Lookup is a read of the cluster's objects. Each part of it that is not written out is empty.
type Lookup struct {
	Resource        kubeschema.GroupResource
	Namespace, Name string
}

// String is for one that has a name: "shop/settings of the configmaps".
func (l Lookup) String() string {
	return kube.QualifiedName(l.Namespace, l.Name) + " of the " + l.Resource.Resource
}

// MayFind reports whether it can give an object. Only a CRD tells the plural of a custom kind, so any of its group may be meant.
func (l Lookup) MayFind(kind kinds.Kind, name string) bool {
	if l.Resource.Empty() {
		return true
	}
	isAnother := func(r *schema.Resource) bool { return r.Path() == l.Resource.Resource && r.Kind.Kind != kind.Kind }
	return kind.Group == l.Resource.Group && (l.Name == "" || l.Name == name) &&
		!slices.ContainsFunc(schema.Builtin.Resources(kind.Group), isAnother)
}

// Lookups are those of some documents, each once.
type Lookups []Lookup

// MayFind reports whether any of them can give an object.
func (all Lookups) MayFind(kind kinds.Kind, name string) bool {
	return slices.ContainsFunc(all, func(l Lookup) bool { return l.MayFind(kind, name) })
}

// LookupsOf finds none in a document that is not Kyverno's.
func LookupsOf(docs ...*source.Document) (found Lookups) {
	for _, doc := range docs {
		for _, e := range policy.Compile(Hosts.Sites(doc), 0) {
			for n := range e.Root.All() {
				if l, ok := lookupAt(n); ok && !slices.Contains(found, l) {
					found = append(found, l)
				}
			}
		}
	}
	return found
}

// lookupAt reads the call on a mention of `resource`. One that is handed on may be used for anything.
func lookupAt(n *policy.Node) (l Lookup, ok bool) {
	call := n.Parent
	if !n.IsRoot(resources.Name) || call == nil || call.Target != n || call.Kind != policy.Call {
		return l, n.IsRoot(resources.Name)
	}
	isGet := strings.EqualFold(call.Name, "Get")
	texts := make([]string, max(len(call.Args), 2))
	for i, arg := range call.Args {
		texts[i], _ = arg.StringValue()
	}
	if texts[0] != "" && texts[1] != "" {
		l.Resource = kubeschema.GroupResource{Group: kinds.Of(texts[0], "").Group, Resource: texts[1]}
		if isGet && len(texts) > 2 {
			l.Name = texts[len(texts)-1]
		}
		if isGet && len(texts) == 4 {
			l.Namespace = texts[2]
		}
	}
	return l, isGet || strings.EqualFold(call.Name, "List")
}

// CallsOut reports whether a document asks for what only an ExternalData can answer.
func CallsOut(doc *source.Document) bool {
	for _, e := range policy.Compile(Hosts.Sites(doc), 0) {
		for n := range e.Root.All() {
			isPost := n.Target.IsRoot(resources.Name) && strings.EqualFold(n.Name, "Post")
			if isPost || n.IsRoot(httpClient.Name) || n.IsRoot(globalContext.Name) || n.IsRoot(imageData.Name) {
				return true
			}
		}
	}
	return false
}

// checkLookups finds a kind or a typo in the place of a plural. It keeps to the groups that are built in, which it knows whole.
func checkLookups(r *policy.Review, e policy.Expression) {
	for n := range e.Root.All() {
		l, ok := lookupAt(n)
		if !ok || l.Resource.Empty() || source.IsPlaceholder(l.Resource.Resource) {
			continue
		}
		var plurals []string
		meant := ""
		for _, known := range schema.Builtin.Resources(l.Resource.Group) {
			if plurals = append(plurals, known.Name); known.Subresource == "" && strings.EqualFold(known.Kind.Kind, l.Resource.Resource) {
				meant = known.Name
			}
		}
		if meant == "" {
			meant = diag.Suggest(l.Resource.Resource, plurals)
		}
		if plural, _, _ := strings.Cut(l.Resource.Resource, "/"); meant == "" || slices.Contains(plurals, plural) {
			continue
		}
		literal := n.Parent.Args[1]
		d := diag.New(diag.UnknownResource, e.Location(literal.Span), "`%s` is no resource of this group; did you mean `%s`?",
			l.Resource.Resource, meant)
		r.Report(d.WithFix(diag.Fix{Title: "Change to " + meant, Edits: requote(e, literal, meant)}))
	}
}
