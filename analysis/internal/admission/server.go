package admission

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Server says how much of an API server a request meets.
type Server string

// The servers.
const (
	// Policies has policies and CRDs. Of a built-in object's faults only those count that a mutation has caused.
	Policies Server = "policies"
	// Full also has the default admission plugins, and each built-in kind's own validation.
	Full Server = "full"
)

// ParseServer reads a server's name. None means Policies.
func ParseServer(name string) (Server, error) {
	switch server := Server(name); server {
	case "":
		return Policies, nil
	case Policies, Full:
		return server, nil
	}
	return "", fmt.Errorf("the server %q is neither %s nor %s", name, Policies, Full)
}

// Server is the one that answers the cluster's requests. That of a new cluster is Policies.
func (c *Cluster) Server() Server { return c.server }

// On returns the same cluster with another server. Clusters that are made from it keep that. An error is an *InvalidError.
func (c *Cluster) On(server Server) (*Cluster, error) {
	if server == c.server {
		return c, nil
	}
	next := &Cluster{
		server: server, namespace: c.namespace, entries: c.entries, definitions: c.definitions, twins: c.twins,
		hooks: c.hooks, authorizer: c.authorizer, byKind: c.byKind,
	}
	return next, next.checkTwins()
}

func (c *Cluster) indexByKind() func() map[schema.GroupKind][]*entry {
	return sync.OnceValue(func() map[schema.GroupKind][]*entry {
		index := map[schema.GroupKind][]*entry{}
		for _, e := range c.entries {
			index[e.kind] = append(index[e.kind], e)
		}
		for _, entries := range index {
			slices.SortFunc(entries, compareEntries)
		}
		return index
	})
}

// clusterView is the cluster as plugins read it.
type clusterView struct{ *exchange }

func (v clusterView) Authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	return clusterAuthorizer{v.cluster}.Authorize(ctx, attributes)
}

func (v clusterView) Get(kind schema.GroupVersionKind, namespace, name string) runtime.Object {
	if kind == namespaceKind {
		if found, err := (namespaceLister{exchange: v.exchange}).Get(name); err == nil {
			return found
		}
	} else if e := v.cluster.entries[identity{kind.GroupKind(), namespace, name}]; e != nil {
		return e.as(kind.GroupVersion())
	}
	return nil
}

func (v clusterView) List(kind schema.GroupVersionKind, namespace string) (objects []runtime.Object) {
	for _, e := range v.cluster.byKind()[kind.GroupKind()] {
		if namespace == "" || e.namespace == namespace {
			objects = append(objects, e.as(kind.GroupVersion()))
		}
	}
	return objects
}

// as gives a built-in object in a version. The two may share memory.
func (e *entry) as(version schema.GroupVersion) runtime.Object {
	object, _ := e.endpoint.codec.external(e.stored, version) // storing it did the same
	return object
}
