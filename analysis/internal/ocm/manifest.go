package ocm

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Manifest is an object as an identifier sees it.
type Manifest struct {
	// Node is nil for an object that was not read from the work.
	Node *source.Node
	Kind schema.GVK
	// Namespace is empty for a cluster-scoped kind, whatever the object says.
	Namespace, Name string
	// Resource is nil if the kind is not known, and Type if it has no schema.
	Resource *schema.Resource
	Type     *schema.Type

	// plurals has the resource's name, or else all that it may be, the likeliest first.
	plurals []string
	// ofAddOn is set if the add-on manager has had it first, and isHook if that keeps it for the add-on's removal.
	ofAddOn, isHook bool
	// moved is set if an install namespace has replaced the one that is written.
	moved bool
}

// String names the manifest in a message: "Job default/pi".
func (m Manifest) String() string {
	return strings.TrimSpace(m.Kind.Kind + " " + kube.QualifiedName(m.Namespace, m.Name))
}

func (m Manifest) plural() string { return m.plurals[0] }

// A Cluster is the kinds of a managed cluster: those whose CRDs a work delivers, then those of a catalog.
type Cluster struct {
	work     Work
	catalogs []*schema.Catalog
}

// In puts the work in a cluster that serves a catalog's kinds.
func (w Work) In(catalog *schema.Catalog) Cluster {
	delivered := schema.NewCatalog(func() []*source.Document {
		var crds []*source.Document
		for _, node := range w.ManifestList().Items() {
			if kinds.Named(node.Get("kind").Str()).IsCRD() {
				crds = append(crds, source.Embedded(node))
			}
		}
		return crds
	})
	return Cluster{w, []*schema.Catalog{delivered, catalog}}
}

// ManifestList is the node that lists the manifests, or nil.
func (w Work) ManifestList() *source.Node { return w.spec.At("workload", "manifests") }

// Manifests lists what the work delivers.
func (c Cluster) Manifests() []Manifest {
	var manifests []Manifest
	for _, node := range c.work.ManifestList().Items() {
		metadata := node.Get("metadata")
		m := c.Identify(map[string]any{
			"apiVersion": node.Get("apiVersion").Str(),
			"kind":       node.Get("kind").Str(),
			"metadata": map[string]any{
				"name": metadata.Get("name").Str(), "namespace": metadata.Get("namespace").Str(),
				"labels": metadata.Get("labels").Value(), "annotations": metadata.Get("annotations").Value(),
			},
		})
		m.Node = node
		manifests = append(manifests, m)
	}
	return manifests
}

// Identify finds out what an object is.
func (c Cluster) Identify(value map[string]any) Manifest {
	object := unstructured.Unstructured{Object: value}
	m := Manifest{Kind: object.GroupVersionKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
	m.ofAddOn = c.work.isAddOn()
	m.isHook = m.ofAddOn && isPreDeleteHook(object)
	for _, catalog := range c.catalogs {
		if m.Resource = catalog.ResourceOf(m.Kind); m.Resource != nil {
			m.Type, m.plurals = catalog.Type(m.Kind), []string{m.Resource.Name}
			if !m.Resource.Namespaced {
				m.Namespace = ""
			}
			return m
		}
	}
	m.plurals = plurals(strings.ToLower(m.Kind.Kind))
	return m
}

// plurals lists what English may make of a noun. A CRD chooses its own plural, so one guess would be too few.
func plurals(noun string) []string {
	var forms []string
	for _, ending := range [][2]string{
		{"ay", "ays"}, {"ey", "eys"}, {"oy", "oys"}, {"y", "ies"}, {"s", "ses"}, {"s", "s"}, {"sis", "ses"},
		{"x", "xes"}, {"ch", "ches"}, {"sh", "shes"}, {"", "s"}, {"o", "oes"}, {"ex", "ices"}, {"ix", "ices"}, {"data", "data"},
	} {
		if stem, ok := strings.CutSuffix(noun, ending[0]); ok && !slices.Contains(forms, stem+ending[1]) {
			forms = append(forms, stem+ending[1])
		}
	}
	return forms
}
