package admission

import (
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// engineView is the cluster as an engine's policies read it, on a request in some namespace.
type engineView struct {
	cluster   *Cluster
	namespace string
	// hidesSecrets makes it a cluster that has none.
	hidesSecrets bool
}

// Libraries gives those of an engine's policy, outside any request. They find no Secret, so nothing that they give is secret.
func (c *Cluster) Libraries(policy *source.Document, namespace string) map[string]ref.Val {
	linked, err := c.hooks()
	if err != nil {
		return nil
	}
	for _, p := range linked.engines {
		if program := p.programs[0]; program.Policy == policy && program.Libraries != nil {
			return program.Libraries(&engine.Request{Cluster: engineView{c, namespace, true}, Note: func(string) {}})
		}
	}
	return nil
}

func (v engineView) Get(resource schema.GroupVersionResource, namespace, name string) map[string]any {
	isIt := func(e *entry) bool { return e.namespace == namespace && e.name == name }
	if found := v.read(resource, isIt); len(found) > 0 {
		return found[0]
	}
	// Every namespace exists, as it does for the API server's own policies.
	if resource.GroupResource() == (schema.GroupResource{Resource: "namespaces"}) && name == v.namespace && name != "" {
		stored, _ := v.cluster.AsStored(bareNamespace(name), "") // The request is in it.
		return stored
	}
	return nil
}

func (v engineView) List(resource schema.GroupVersionResource, namespace string, selector labels.Selector) ([]map[string]any, error) {
	return v.read(resource, func(e *entry) bool {
		return (namespace == "" || e.namespace == namespace) && selector.Matches(labels.Set(metadataOf(e.stored).GetLabels()))
	}), nil
}

func (v engineView) read(resource schema.GroupVersionResource, wanted func(*entry) bool) (objects []map[string]any) {
	for _, e := range v.cluster.where(func(e *entry) bool {
		return e.stored != nil && e.endpoint.resource.GroupResource() == resource.GroupResource() && wanted(e)
	}) {
		object, _ := e.endpoint.encode(e.stored) // Storing it did the same.
		if !v.hidesSecrets || secret.Of(object) != secret.Object {
			objects = append(objects, object)
		}
	}
	return objects
}

// A maskingCluster keeps the values of a Secret that a policy has looked up out of every report.
type maskingCluster struct {
	engine.Cluster
	x *exchange
}

func (c maskingCluster) Get(resource schema.GroupVersionResource, namespace, name string) map[string]any {
	found := c.Cluster.Get(resource, namespace, name)
	c.learn(found)
	return found
}

func (c maskingCluster) List(resource schema.GroupVersionResource, namespace string, selector labels.Selector) ([]map[string]any, error) {
	found, err := c.Cluster.List(resource, namespace, selector)
	for _, object := range found {
		c.learn(object)
	}
	return found, err
}

// learn makes all that the policy computes from `resource` secret from now on.
func (c maskingCluster) learn(object map[string]any) {
	if secret.Of(object) == secret.Object {
		c.x.secrets.Learn(secret.Object, object)
		c.x.secretScope()["resource"] = secret.Hidden
	}
}

func (v engineView) ResourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	return v.cluster.ResourceOf(kind)
}

// ResourceOf gives the resource that has the objects of a kind, and guesses it for one with no CRD.
func (c *Cluster) ResourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	if known, _ := c.knownEndpoint(kind); known != nil {
		return known.resource
	}
	return guessEndpoint(kind, false).resource
}
