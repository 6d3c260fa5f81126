package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/preadmit/preadmit/analysis"
)

// clusterFlags are what the commands that send manifests to an imagined cluster take.
type clusterFlags struct {
	workspace workspaceFlags
	paths     []string
	namespace string
}

func (c *clusterFlags) add(cmd *cobra.Command) {
	c.workspace.add(cmd)
	cmd.Flags().StringArrayVarP(&c.paths, "policies", "p", nil,
		"a `PATH` with what is in the cluster: policies, bindings, params, CRDs, Namespaces, RBAC (repeatable)")
	cmd.Flags().StringVarP(&c.namespace, "namespace", "n", "default", "the namespace of objects that name none")
}

func addServerFlag(cmd *cobra.Command, server *string) {
	servers := []string{"policies", "full"}
	*server = servers[0]
	cmd.Flags().Var(choice{server, servers}, "server",
		"what runs: policies (and CRDs), or full (also the default admission plugins and built-in validation)")
	completeWith(cmd, "server", servers)
}

// open gives the workspace, and makes the cluster's paths and those of each list absolute, in place.
func (c *clusterFlags) open(cmd *cobra.Command, lists ...[]string) (*analysis.Snapshot, error) {
	lists = append(lists, c.paths)
	all := slices.Concat(lists...)
	if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
		return nil, errors.New("standard input can be read only once: give `-` for one path")
	}
	snapshot, absolute, err := c.workspace.open(cmd, all)
	if err != nil {
		return nil, err
	}
	for _, list := range lists {
		absolute = absolute[copy(list, absolute):]
	}
	return snapshot, nil
}

// objectName spells an object's place in a cluster.
func objectName(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
