package probe

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// mayFreezeFinalizers reports whether an update could be refused for nothing but a change of finalizers.
func (t *target) mayFreezeFinalizers() bool {
	return t.spells("oldObject", "finalizers")
}

// guardNames are what a rule must read in order to refuse the update of an object that it lets be created.
var guardNames = []string{"userInfo", "authorizer", "operation", "oldObject", "finalizers", "deletionTimestamp"}

func (t *target) mayGuard(r *schema.Resource) bool {
	return !t.matches(r, admission.Create) || t.spells(guardNames...)
}

// refusedRelease is about a finalizer that objects get by themselves. An object that is at fault counts only if it cannot be fixed.
func (c *cluster) refusedRelease(f finalizer, wantsInfo bool) []Finding {
	send := func(stored *search.Example) *search.Example { return c.release(f, subjectOf(stored), stored.Cluster) }
	rules := slices.DeleteFunc(c.validations(), func(rule policy.Expression) bool {
		mayGuard := !c.matches(c.resource, admission.Create) || c.decidesBy(rule, guardNames...)
		return !mayGuard && (!wantsInfo || !c.reads(rule, "spec"))
	})
	r := c.findRefusal(admission.Update, f.by, send, rules, func(r refusal) bool { return c.guards(r) || c.isUnfixable(r) })
	switch {
	case r == nil:
		return nil
	case c.guards(*r):
		return c.releaseFinding(*r, f)
	}
	return c.finding(diag.New(diag.LockOut, c.written(r.rule.Node).Head(),
		"the field cannot change, so %s from before the policy that breaks this rule is refused every update, "+
			"even the removal of its finalizer; match only CREATE, or %s", c.named(c.resource), c.exemptionAdvice()).
		As(diag.Info).WithFix(c.exemption()), r.Example)
}

// isUnfixable reports whether the kind's own validation refuses the update that would satisfy the rule.
func (c *cluster) isUnfixable(r refusal) bool {
	// A Pod's images can change, though the container that the generator has added for one cannot go.
	if r.admitted == nil || c.resource.Subresource != "" || c.resource.GVR() == pods().GVR() && c.reads(r.rule, "image") {
		return false
	}
	fixing := c.send(admission.Request{OldObject: subjectOf(r.stored), Object: subjectOf(r.admitted)}, r.stored.Cluster, "")
	return fixing != nil && len(fixing.Trace.Invalid) > 0
}

// frozenFinalizers is about any kind: an update that changes nothing is admitted, and one that only removes a finalizer is not.
func (c *cluster) frozenFinalizers() []Finding {
	send := func(stored *search.Example) *search.Example {
		return c.release(foreground, subjectOf(stored), stored.Cluster)
	}
	r := c.findRefusal(admission.Update, garbageCollector, send, nil, func(r refusal) bool {
		unchanged := r.Request
		unchanged.Object = unchanged.OldObject
		example := c.send(unchanged, r.Cluster, "")
		return example != nil && example.Trace.Result.Allowed
	})
	if r == nil {
		return nil
	}
	return c.releaseFinding(*r, foreground)
}

func (c *cluster) releaseFinding(r refusal, f finalizer) []Finding {
	return c.finding(diag.New(diag.LockOut, c.written(r.rule.Node).Head(),
		"this keeps %s from taking `%s` off %s, which then stays Terminating; %s",
		f.by.title, f.name, c.named(c.resource), c.exemptionAdvice()).
		WithFix(c.exemption()), r.Example)
}
