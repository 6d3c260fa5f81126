package admission

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/plugins"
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

// IsSetting reports whether objects of a kind tell the server's plugins what to do, as a LimitRange does.
func (s Server) IsSetting(kind kinds.Kind) bool {
	return s == Full && slices.ContainsFunc(plugins.Settings, func(setting schema.GroupVersionKind) bool {
		return kinds.Kind(setting.GroupKind()) == kind
	})
}

// Server is the one that answers the cluster's requests. That of a new cluster is Policies.
func (c *Cluster) Server() Server { return c.server }

// On returns the same cluster with another server. Clusters that are made from it keep that. An error is an *InvalidError.
func (c *Cluster) On(server Server) (*Cluster, error) {
	if server = cmp.Or(server, Policies); server == c.server {
		return c, nil
	}
	next := &Cluster{
		server: server, namespace: c.namespace, entries: c.entries, definitions: c.definitions, conflicts: c.conflicts,
		hooks: c.hooks, authorizer: c.authorizer, byKind: c.byKind,
	}
	return next, next.checkConflicts()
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
