package probe

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/sample"
)

// isMeant reports whether a deletion is refused to everyone, in a namespace that is plainly meant to stay:
// the policy singles it out by name, or protects Namespaces as it does their contents.
func (c *cluster) isMeant(r refusal) bool {
	if c.asksWho(r.rule) {
		return false
	}
	// The generator leaves its usual namespace only for one that the policy names, or that has the params.
	isSingledOut := r.Trace.Target.Namespace != sample.Name && len(c.params) == 0
	namesNamespaces := func(rule model.Rule) bool { return slices.Contains(rule.Get("resources").Strings(), "namespaces") }
	return isSingledOut || slices.ContainsFunc(c.Policy.Match().Rules(), namesNamespaces) && c.protectsNamespace(r)
}

// isOptedIn reports whether everyone is refused the deletion of an object that was given a label or an annotation to that end.
// Whoever marks one wants it to stay.
func (c *cluster) isOptedIn(r refusal) bool {
	metadata := partOf(subjectOf(r.stored), "metadata")
	return !c.asksWho(r.rule) && len(partOf(metadata, "labels"))+len(partOf(metadata, "annotations")) > 0
}

// protectsNamespace reports whether the deletion of the namespace is refused too, if that is marked as the object is.
func (c *cluster) protectsNamespace(r refusal) bool {
	namespace := newObject("v1", kinds.Namespace.Kind, r.Trace.Target.Namespace)
	for _, object := range r.stored.Cluster {
		if kinds.OfObject(object) == kinds.Namespace {
			namespace = object
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		for name, value := range partOf(partOf(subjectOf(r.stored), "metadata"), key) {
			namespace = withMetadata(namespace, key, with(partOf(partOf(namespace, "metadata"), key), name, value))
		}
	}
	deletion := c.send(admission.Request{OldObject: namespace}, r.stored.Cluster, "")
	return deletion != nil && deletion.Trace.Result.Outcome == admission.Deny
}
