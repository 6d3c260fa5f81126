package apiserver

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// resource is what the server's discovery says of a kind. It is asked afresh, so that the evaluator's table is tested too.
type resource struct {
	kind       schema.GroupVersionKind
	name       string
	namespaced bool
	custom     bool
	stored     bool // false for reviews, which are answered and forgotten
}

func (r resource) groupKind() kinds.Kind { return kinds.Kind(r.kind.GroupKind()) }

func groupPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + url.PathEscape(gv.Version)
	}
	return "/apis/" + url.PathEscape(gv.Group) + "/" + url.PathEscape(gv.Version)
}

func (c *client) discover(ctx context.Context, gv schema.GroupVersion) ([]resource, error) {
	reply, err := c.asAdmin(ctx, http.MethodGet, groupPath(gv), nil)
	if err != nil || !reply.ok() {
		return nil, err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(reply.body, &list); err != nil {
		return nil, err
	}
	var resources []resource
	for _, r := range list.APIResources {
		if !strings.Contains(r.Name, "/") {
			resources = append(resources,
				resource{kind: gv.WithKind(r.Kind), name: r.Name, namespaced: r.Namespaced, stored: slices.Contains(r.Verbs, "watch")})
		}
	}
	return resources, nil
}

// path returns the URL path of an object, or with no name that of its collection.
func (r resource) path(namespace, name string) string {
	result := groupPath(r.kind.GroupVersion())
	if r.namespaced {
		result += "/namespaces/" + url.PathEscape(namespace)
	}
	result += "/" + r.name
	if name != "" {
		result += "/" + url.PathEscape(name)
	}
	return result
}

// prefix returns how the etcd keys of the resource's objects begin.
func (r resource) prefix() string {
	folder := r.name
	switch group := r.kind.Group; {
	case r.custom, group == kinds.CRD.Group, group == "apiregistration.k8s.io":
		folder = path.Join(group, r.name)
	case r.name == "replicationcontrollers":
		folder = "controllers"
	case r.name == "endpoints":
		folder = "services/endpoints"
	case r.name == "services":
		folder = "services/specs"
	case r.name == "nodes":
		folder = "minions"
	case r.name == "ingresses":
		folder = "ingress"
	}
	return "/registry/" + folder + "/"
}

func (r resource) key(namespace, name string) string {
	if r.namespaced {
		return r.prefix() + namespace + "/" + name
	}
	return r.prefix() + name
}
