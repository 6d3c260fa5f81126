package probe

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

const (
	systemNamespace    = metav1.NamespaceSystem
	nodeLeaseNamespace = corev1.NamespaceNodeLease
)

// isPermanent reports whether the server refuses to delete a namespace.
func isPermanent(namespace string) bool {
	return slices.Contains([]string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}, namespace)
}

// A controller is one of kube-controller-manager's, which each have a ServiceAccount.
type controller struct{ account, title string }

var (
	namespaceController = controller{"namespace-controller", "the namespace controller"}
	garbageCollector    = controller{"generic-garbage-collector", "the garbage collector"}
)

func (c controller) user() admission.User {
	return admission.User{Username: serviceaccount.MakeUsername(systemNamespace, c.account)}
}

// A finalizer is one that a controller takes off the objects of a resource.
type finalizer struct {
	group, path string
	name        string
	by          controller
}

// finalizers are those that objects get without anyone asking.
var finalizers = []finalizer{
	{"", "persistentvolumeclaims", "kubernetes.io/pvc-protection",
		controller{"pvc-protection-controller", "the claim protection controller"}},
	{"", "pods", "batch.kubernetes.io/job-tracking", controller{"job-controller", "the Job controller"}},
	{"", "persistentvolumes", "kubernetes.io/pv-protection", controller{"pv-protection-controller", "the volume protection controller"}},
	{"", "services/status", "service.kubernetes.io/load-balancer-cleanup", controller{"service-controller", "the Service controller"}},
	{"", "namespaces/finalize", string(corev1.FinalizerKubernetes), namespaceController},
	{"batch", "jobs", metav1.FinalizerDeleteDependents, garbageCollector}, // as ttlSecondsAfterFinished deletes them
	{resourcev1.GroupName, "resourceclaims", "resource.kubernetes.io/delete-protection",
		controller{"resource-claim-controller", "the resource claim controller"}},
}

// foreground is what any object gets when it is deleted with --cascade=foreground.
var foreground = finalizer{name: metav1.FinalizerDeleteDependents, by: garbageCollector}

func (f finalizer) resource() *schema.Resource { return builtin(f.group, f.path) }

// finalizers lists those whose removal the rules match.
func (t *target) finalizers() []finalizer {
	return slices.DeleteFunc(slices.Clone(finalizers), func(f finalizer) bool { return !t.matches(f.resource(), admission.Update) })
}

// owners has the usual owner of each kind that a controller makes.
var owners = map[kinds.Kind][2]string{
	kinds.Pod:                                          {"apps/v1", "ReplicaSet"},
	{Group: "apps", Kind: "ReplicaSet"}:                {"apps/v1", "Deployment"},
	{Group: "apps", Kind: "ControllerRevision"}:        {"apps/v1", "StatefulSet"},
	{Group: "batch", Kind: "Job"}:                      {"batch/v1", "CronJob"},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}: {"v1", "Service"},
}

func withOwner(object map[string]any, apiVersion, kind string) map[string]any {
	if partOf(object, "metadata")["ownerReferences"] != nil {
		return object
	}
	return withMetadata(object, "ownerReferences", []any{map[string]any{
		"apiVersion": apiVersion, "kind": kind, "name": sample.Name, "uid": string(kube.UID(kind)), "controller": true,
	}})
}

func beingDeleted(object map[string]any) map[string]any {
	return withMetadata(object, "deletionTimestamp", kube.Now().Format(time.RFC3339))
}

// terminating gives the objects of a cluster with one Namespace on its way out.
func terminating(objects []map[string]any, name string) []map[string]any {
	namespace := newObject("v1", kinds.Namespace.Kind, name)
	if i := slices.IndexFunc(objects, func(object map[string]any) bool { return kinds.OfObject(object) == kinds.Namespace }); i >= 0 {
		namespace = objects[i]
	}
	namespace = withIn(beingDeleted(namespace), "status", "phase", string(corev1.NamespaceTerminating))
	return append(without(objects, kinds.Namespace), namespace)
}

// subjectOf gives the object that a generated request is about.
func subjectOf(example *search.Example) map[string]any {
	if example.Request.OldObject != nil {
		return example.Request.OldObject
	}
	return example.Request.Object
}

// purge is the namespace controller's deletion of an example's object, among some others. It gives nil if there can be none.
func (c *cluster) purge(example *search.Example, objects []map[string]any) *search.Example {
	namespace := example.Trace.Target.Namespace
	if isPermanent(namespace) {
		return nil
	}
	request := admission.Request{OldObject: subjectOf(example), User: namespaceController.user()}
	return c.send(request, terminating(objects, namespace), "by "+namespaceController.title)
}

// collect is the garbage collector's deletion of an example's object, once its owner is gone.
func (c *cluster) collect(example *search.Example) *search.Example {
	owner := cmp.Or(owners[kinds.OfObject(subjectOf(example))], [2]string{"example.com/v1", "Example"})
	request := admission.Request{OldObject: withOwner(subjectOf(example), owner[0], owner[1]), User: garbageCollector.user()}
	return c.send(request, example.Cluster, "by "+garbageCollector.title)
}

// release is the update that takes a finalizer off an object that is being deleted.
func (c *cluster) release(f finalizer, object map[string]any, objects []map[string]any) *search.Example {
	request := admission.Request{Object: withMetadata(beingDeleted(f.holder(object)), "finalizers", nil)}
	if f.by != (controller{}) {
		request.User = f.by.user()
	}
	part := "metadata"
	if request.Subresource = c.resource.Subresource; request.Subresource != "" {
		request.Operation = admission.Update
	}
	if request.Subresource == "finalize" {
		part = "spec"
	}
	request.OldObject = withIn(request.Object, part, "finalizers", []any{f.name})
	return c.send(request, objects, "that loses its finalizer")
}

// holder makes an object one of those that get the finalizer.
func (f finalizer) holder(object map[string]any) map[string]any {
	switch f.path {
	case "pods":
		if textIn(object, "spec", "restartPolicy") != string(corev1.RestartPolicyOnFailure) {
			object = withIn(object, "spec", "restartPolicy", string(corev1.RestartPolicyNever))
		}
		return withOwner(object, "batch/v1", "Job")
	case "services/status":
		return withIn(object, "spec", "type", string(corev1.ServiceTypeLoadBalancer))
	}
	return object
}
