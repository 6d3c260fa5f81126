package probe

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The server looks for a binding's params before it runs match conditions, and refuses a request for want of them
// even under a binding that only warns.

func (t *target) notFoundAction() *source.Node {
	return t.binding.ParamRef().Get("parameterNotFoundAction")
}

func mayLackParam(t *target) bool {
	r := t.paramResource()
	if r == nil || t.notFoundAction().Str() != "Deny" || t.Policy.IgnoresFailure(nil) {
		return false
	}
	return t.matches(r, admission.Create) || t.seesLeases() ||
		t.looksBesideRequest() && len(t.purged())+len(t.finalizers())+len(t.customUpdates()) > 0
}

// looksBesideRequest reports whether each namespace has its own params.
func (t *target) looksBesideRequest() bool {
	return t.paramResource().Namespaced && t.binding.ParamRef().Get("namespace").Str() == ""
}

// customUpdates lists the custom resources whose updates are matched. Their operators commonly use finalizers.
func (t *target) customUpdates() []*schema.Resource {
	return slices.DeleteFunc(t.matching(admission.Update), func(r *schema.Resource) bool {
		return !r.Namespaced || r.Source == nil && !t.isGuessed(r)
	})
}

func missingParam(t *target) []Finding {
	if found := ownParam(t); found != nil || !t.looksBesideRequest() {
		return found
	}
	return paramOfDeletedNamespace(t)
}

// lacksParam reports whether a request is refused for want of params. It accepts nil.
func lacksParam(example *search.Example) bool {
	return example != nil && slices.ContainsFunc(example.Trace.Result.Refusing, func(cause admission.Cause) bool {
		return cause.Rule != nil && cause.Rule.Name == "paramRef"
	})
}

// ownParam reports a policy that cannot be given its param, or that stops the heartbeats until it is.
func ownParam(t *target) []Finding {
	const advice = "match fewer resources, or exclude these (a match condition comes too late), or set `parameterNotFoundAction: Allow`"
	c, creation := t.paramCreation()
	var h heartbeat
	var renewal *search.Example
	var inLeases *cluster
	if t.seesLeases() {
		if inLeases = t.clusterWithoutParams(leases()); inLeases != nil {
			h, renewal = inLeases.firstHeartbeat(nil, lacksParam)
		}
	}
	switch {
	case creation != nil && renewal != nil:
		return c.paramFinding(t.atParam("while its param is missing, this policy refuses the creation of that very %s, and %s, so %s; %s",
			c.resource.Kind.Kind, h.what, h.harm, advice).
			WithFix(t.excluding("Exclude the params and Leases", c.resource, leases())), creation)
	case creation != nil:
		return c.paramFinding(t.atParam("while its param is missing, this policy refuses the creation of that very %s; "+
			"keep it from the policy by a selector or an exclusion (a match condition comes too late), "+
			"or set `parameterNotFoundAction: Allow`", c.resource.Kind.Kind), creation)
	case renewal != nil:
		return inLeases.paramFinding(t.atParam("while its param is missing, this policy refuses %s, so %s; %s", h.what, h.harm, advice).
			WithFix(t.excluding("Exclude Leases", leases())), renewal)
	}
	return nil
}

// paramCreation gives the refused creation of a param, or nil.
func (t *target) paramCreation() (*cluster, *search.Example) {
	r := t.paramResource()
	if !t.matches(r, admission.Create) {
		return nil, nil
	}
	c := t.clusterWithoutParams(r)
	if c == nil {
		return nil, nil
	}
	least := c.least(admission.Create, admission.User{})
	if least == nil {
		return nil, nil
	}
	kind := kinds.Kind(r.Kind.GroupKind())
	i := slices.IndexFunc(least.Cluster, func(object map[string]any) bool { return kinds.OfObject(object) == kind })
	if i < 0 {
		return nil, nil
	}
	param := least.Cluster[i]
	if len(c.params) > 0 {
		param = c.params[0].Value()
	}
	if param = t.asReferred(param, r); t.looksBesideRequest() {
		param = withMetadata(param, "namespace", least.Trace.Target.Namespace)
	}
	if example := c.send(admission.Request{Object: param}, without(least.Cluster, kind), "that is the missing param"); lacksParam(example) {
		return c, example
	}
	return nil, nil
}

// paramOfDeletedNamespace reports a policy that holds up a namespace, once the params in that have gone.
func paramOfDeletedNamespace(t *target) []Finding {
	const (
		start  = "deleting a namespace deletes its param, after which this policy refuses "
		advice = "match only CREATE, keep the param in another namespace, or set `parameterNotFoundAction: Allow`"
	)
	// try sends a request about the least object of a resource, in a namespace that has lost its params.
	try := func(r *schema.Resource, operation admission.Operation, f finalizer) (*cluster, *search.Example) {
		c := t.clusterWithoutParams(r)
		if c == nil || !r.Namespaced {
			return nil, nil
		}
		least := c.least(operation, admission.User{})
		if least == nil || isPermanent(least.Trace.Target.Namespace) {
			return nil, nil
		}
		objects := without(least.Cluster, kinds.Kind(t.paramResource().Kind.GroupKind()))
		if operation == admission.Delete {
			return c, c.purge(least, objects)
		}
		return c, c.release(f, subjectOf(least), terminating(objects, least.Trace.Target.Namespace))
	}
	for _, r := range t.purged() {
		if c, example := try(r, admission.Delete, finalizer{}); lacksParam(example) {
			return c.paramFinding(t.atParam(start+"the deletion of %s there, and the namespace stays Terminating; %s",
				diag.Indefinite(r.Kind.Kind), advice), example)
		}
	}
	for _, f := range t.finalizers() {
		if c, example := try(f.resource(), admission.Update, f); lacksParam(example) {
			return c.paramFinding(t.atParam(start+"to let %s take `%s` off %s there, and the namespace stays Terminating; %s",
				f.by.title, f.name, diag.Indefinite(c.resource.Kind.Kind), advice), example)
		}
	}
	for _, r := range t.customUpdates() {
		if c, example := try(r, admission.Update, finalizer{name: "example.com/example"}); lacksParam(example) {
			d := t.atParam(start+"every update of %s there: if that has a finalizer, the namespace stays Terminating; %s",
				t.named(r), advice)
			if t.isGuessed(r) {
				d = d.As(diag.Info)
			}
			return c.paramFinding(d, example)
		}
	}
	return nil
}

// named gives "a ConfigMap", or the resource's name where its kind is a guess.
func (t *target) named(r *schema.Resource) string {
	if t.isGuessed(r) {
		return "one of `" + r.Name + "`"
	}
	return diag.Indefinite(r.Kind.Kind)
}

func (t *target) atParam(format string, args ...any) diag.Diagnostic {
	return diag.New(diag.LockOut, t.Policy.ParamKindNode().Head(), format, args...)
}

func (c *cluster) paramFinding(d diag.Diagnostic, example *search.Example) []Finding {
	action := c.notFoundAction()
	return c.finding(d.WithRelated(action.Head(), "a request with no param is refused").
		WithChanges("Let a request through while it has no param", source.Change{File: action.Doc.File, Edits: action.SetText("Allow")}),
		example)
}
