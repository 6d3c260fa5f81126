package schema

import (
	"slices"
	"strings"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// GVK names a kind.
type GVK = kubeschema.GroupVersionKind

// Resource is a resource or a subresource in one version. Treat it as read-only.
type Resource struct {
	Group       string `json:"group,omitempty"`
	Version     string `json:"version"`
	Name        string `json:"name"`
	Subresource string `json:"subresource,omitempty"`
	// Kind is what a request carries: a Scale for deployments/scale, PodExecOptions for pods/exec.
	Kind       GVK      `json:"kind"`
	Namespaced bool     `json:"namespaced,omitempty"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	// Operations are those that reach admission, out of CREATE, UPDATE, DELETE and CONNECT.
	Operations []string `json:"operations,omitempty"`
	// Source is the CRD or OpenAPI document that defines it, and nil for a built-in resource.
	Source *source.Document `json:"-"`
}

// Path spells the resource as a rule does: "pods" or "pods/exec".
func (r *Resource) Path() string {
	if r.Subresource == "" {
		return r.Name
	}
	return r.Name + "/" + r.Subresource
}

// GVR names the resource, without its subresource.
func (r *Resource) GVR() kubeschema.GroupVersionResource {
	return kubeschema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Name}
}

// GroupKind is Kind, in any version.
func (r *Resource) GroupKind() kinds.Kind { return kinds.Kind(r.Kind.GroupKind()) }

// Matches reports whether an entry of a rule's resources, such as "pods/*", selects r.
func (r *Resource) Matches(entry string) bool {
	name, subresource, _ := strings.Cut(entry, "/")
	return (name == "*" || name == r.Name) && (subresource == "*" || subresource == r.Subresource)
}

func listed(value string, list []string) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}

// namesAPod reports whether the resource is a Binding, which is never stored and has the name of its Pod.
func (r *Resource) namesAPod() bool { return r.Kind == GVK{Version: "v1", Kind: "Binding"} }
