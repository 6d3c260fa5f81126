package admission

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// storeSubject gives the stored object that a request is about, in the request's version.
func (c *Cluster) storeSubject(r *route) (runtime.Object, error) {
	stored := r.main
	if kind := kube.KindOf(r.subject); kind != r.main.kind {
		var err error
		if stored, err = c.endpointOf(r.subject); err != nil {
			return nil, err
		}
		if r.main.equivalents.KindFor(stored.resource, "") != kind && (r.main.guessed() || kind.GroupKind() != r.main.kind.GroupKind()) {
			return nil, invalidPath([]any{"kind"}, "%s cannot be updated to %s", describeKind(kind), describeKind(r.main.kind))
		}
		if r.main.definition.convertsByWebhook() {
			return nil, needsWebhook(r.main.definition, kind, r.main.kind)
		}
	}
	object, err := stored.store(r.identifiedSubject(), r.Namespace)
	if err != nil || stored == r.main {
		return object, err
	}
	return r.main.codec.persist(object, r.main.kind.GroupVersion())
}

// identifiedSubject takes what identity the stored object does not give from the request,
// so that a manifest saved from a cluster can update a plain one.
func (r *route) identifiedSubject() map[string]any {
	given, isMapping := r.subject["metadata"].(map[string]any)
	if !isMapping && r.subject["metadata"] != nil {
		return r.subject // which fails to decode
	}
	sent, _ := r.request.Object["metadata"].(map[string]any)
	metadata := map[string]any{"name": r.Name, "namespace": r.Namespace, "uid": sent["uid"], "resourceVersion": sent["resourceVersion"]}
	maps.Copy(metadata, given)
	identified := maps.Clone(r.subject)
	identified["metadata"] = metadata
	return identified
}

// withSubject adds the stored object to the cluster where a policy could tell: as a param, or through the authorizer.
func (c *Cluster) withSubject(r *route, linked *hooks) *Cluster {
	kind := r.main.kind.GroupKind()
	takesIt := func(h *hook) bool { return h.paramKind().GroupKind() == kind }
	visible := kind.Group == rbacv1.GroupName || slices.ContainsFunc(linked.mutating, takesIt) ||
		slices.ContainsFunc(linked.validating, takesIt)
	if r.subject == nil || !visible || kinds.Kind(kind).IsNative() {
		return c
	}
	with, err := c.With([]Object{{Value: r.identifiedSubject()}})
	if err != nil {
		return c // storeSubject meets the same fault, and knows the case field
	}
	return with
}

// describeKind names a kind in a sentence: "an apps/v1 Deployment".
func describeKind(kind schema.GroupVersionKind) string {
	return diag.Indefinite(kind.GroupVersion().String() + " " + kind.Kind)
}
