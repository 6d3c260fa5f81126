package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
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
