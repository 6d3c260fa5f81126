package probe

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// purged lists the namespaced resources whose deletion is matched. A ban on deleting anything else is taken as meant.
func (t *target) purged() []*schema.Resource {
	return slices.DeleteFunc(t.matching(admission.Delete), func(r *schema.Resource) bool {
		return !r.Namespaced || t.isGuessed(r) && !t.namesNamespaces(r)
	})
}

// namesNamespaces reports whether the policy's author takes a resource of unknown scope to be namespaced.
func (t *target) namesNamespaces(r *schema.Resource) bool {
	for _, match := range t.Policy.Matches(t.binding) {
		for _, rule := range match.Rules() {
			if rule.Matches(r, string(admission.Delete)) && rule.Get("scope").Str() == "Namespaced" {
				return true
			}
		}
		if len(match.NamespaceSelector().Fields()) > 0 {
			return true
		}
	}
	return t.paramRef() != nil && t.paramResource() != nil && t.looksBesideRequest()
}

// mayFreezeFinalizers reports whether an update could be refused for nothing but a change of finalizers.
func (t *target) mayFreezeFinalizers() bool {
	text := t.Policy.Spec.Location().Text()
	return strings.Contains(text, "oldObject") || strings.Contains(text, "finalizers")
}

func matchesCleanup(t *target) bool {
	return t.enforces() && (len(t.purged())+len(t.finalizers()) > 0 || t.mayFreezeFinalizers() && len(t.matching(admission.Update)) > 0)
}

// refusedCleanup gives the first warning about a deletion or a finalizer, or else the first info.
func refusedCleanup(t *target) (best []Finding) {
	isEnough := func(found []Finding) bool {
		if found != nil && (best == nil || found[0].Severity == diag.Warning) {
			best = found
		}
		return best != nil && best[0].Severity == diag.Warning
	}
	for _, r := range t.purged() {
		if c := t.clusterFor(r); c != nil && (isEnough(c.refusedPurge()) || isEnough(c.refusedCollection())) {
			return best
		}
	}
	for _, f := range t.finalizers() {
		if c := t.clusterFor(f.resource()); c != nil && isEnough(c.refusedRelease(f, best == nil)) {
			return best
		}
	}
	if t.mayFreezeFinalizers() {
		for _, r := range t.matching(admission.Update) {
			if c := t.clusterFor(r); c != nil && isEnough(c.frozenFinalizers()) {
				return best
			}
		}
	}
	return best
}

// A refusal is a controller's request that a rule refuses.
type refusal struct {
	*search.Example
	rule policy.Expression
	// stored is the generated request that it was made from, and admitted a like one that is not refused, or nil.
	stored, admitted *search.Example
}

// findRefusal looks for an object about which a controller's request is refused, in a way that counts.
func (c *cluster) findRefusal(operation admission.Operation, by controller, send func(*search.Example) *search.Example,
	rules []policy.Expression, counts func(refusal) bool) (found *refusal) {
	least := c.least(operation, by.user())
	if least == nil {
		return nil
	}
	base := least.Admitted(c.ctx)
	admitted := base
	if len(base.Trace.Result.Refusing) > 0 {
		admitted = nil
	}
	try := func(stored *search.Example) bool {
		sent := send(stored)
		rule, isRefused := c.refuser(sent)
		if r := (refusal{sent, rule, stored, admitted}); isRefused && len(sent.Trace.Invalid) == 0 && counts(r) {
			found = &r
			return true
		}
		return false
	}
	if try(base) || admitted == nil {
		return found
	}
	for _, rule := range rules {
		if stored := base.Turned(c.ctx, rule, false, try); stored != nil && try(stored) {
			break
		}
	}
	return found
}

// validations lists those whose verdict does not rest on a guess.
func (c *cluster) validations() []policy.Expression {
	return slices.DeleteFunc(slices.Clone(c.subject.Expressions), func(e policy.Expression) bool {
		return !e.Is(policy.Validation) || c.restsOnMadeUpParam(e)
	})
}

func (c *cluster) asksWho(rule policy.Expression) bool {
	return c.decidesBy(rule, "userInfo", "authorizer")
}

// guards reports whether a rule keeps the controller from objects that are in order. Else it finds fault with the object.
func (c *cluster) guards(r refusal) bool {
	if r.admitted == nil {
		return !c.reads(r.rule, "object", "oldObject")
	}
	return onlyMarked(subjectOf(r.admitted), subjectOf(r.stored)) && (c.asksWho(r.rule) || c.canBeCreated(r))
}

// onlyMarked reports whether an object is another with more or other metadata, such as the label of an operator.
func onlyMarked(plain, marked map[string]any) bool {
	return !slices.ContainsFunc(objectdiff.Diff(plain, marked), func(change objectdiff.Change) bool {
		return change.Path[0] != "metadata" || change.Kind == objectdiff.Removed
	})
}

// canBeCreated reports whether the refused object need not be older than the policy.
func (c *cluster) canBeCreated(r refusal) bool {
	creation := c.send(admission.Request{Object: subjectOf(r.stored)}, r.stored.Cluster, "")
	return creation == nil || !slices.ContainsFunc(creation.Trace.Result.Refusing, func(cause admission.Cause) bool {
		return cause.Rule == r.rule.Node
	})
}

func (c *cluster) refusedPurge() []Finding {
	send := func(stored *search.Example) *search.Example { return c.purge(stored, stored.Cluster) }
	r := c.findRefusal(admission.Delete, namespaceController, send, c.validations(), func(r refusal) bool { return !c.keepsNamespace(r) })
	if r == nil {
		return nil
	}
	return c.deletionFinding(*r, namespaceController, "a namespace that has one stays Terminating")
}

// keepsNamespace reports whether the policy is plainly meant to protect a namespace with its contents: it names Namespaces, and
// refuses anyone the deletion of one that is marked as the object is.
func (c *cluster) keepsNamespace(r refusal) bool {
	namesThem := func(rule model.Rule) bool { return slices.Contains(rule.Get("resources").Strings(), "namespaces") }
	if !slices.ContainsFunc(c.Policy.Match().Rules(), namesThem) || c.asksWho(r.rule) {
		return false
	}
	namespace := newObject("v1", namespaceKind.Kind, r.Trace.Target.Namespace)
	for _, object := range r.stored.Cluster {
		if kinds.OfObject(object) == namespaceKind {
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

// refusedCollection is about kinds that usually have an owner, and guards that name who may delete, as an operator's do.
func (c *cluster) refusedCollection() []Finding {
	_, isOwned := owners[kinds.Kind(c.resource.Kind.GroupKind())]
	r := c.findRefusal(admission.Delete, garbageCollector, c.collect, c.validations(), func(r refusal) bool {
		return isOwned && !c.keepsNamespace(r) || c.asksWho(r.rule) && !isPermanent(r.Trace.Target.Namespace)
	})
	if r == nil {
		return nil
	}
	return c.deletionFinding(*r, garbageCollector, "it outlives its owner, and a deletion in the foreground never ends")
}

func (c *cluster) deletionFinding(r refusal, by controller, harm string) []Finding {
	what, severity := c.named(c.resource), diag.Warning
	if !c.guards(r) && !c.canBeCreated(r) {
		what, severity = what+" from before the policy that breaks the rule", diag.Info
	}
	return c.finding(diag.New(diag.LockOut, c.written(r.rule.Node).Head(), "this keeps %s from deleting %s, so %s; %s",
		by.title, what, harm, c.exemptionAdvice()).As(severity).WithFix(c.exemption()), r.Example)
}

// refusedRelease is about a finalizer that objects get by themselves. An object that is at fault counts only if it cannot be mended.
func (c *cluster) refusedRelease(f finalizer, wantsInfo bool) []Finding {
	send := func(stored *search.Example) *search.Example { return c.release(f, subjectOf(stored), stored.Cluster) }
	rules := slices.DeleteFunc(c.validations(), func(rule policy.Expression) bool {
		mayGuard := c.asksWho(rule) || !c.matches(c.resource, admission.Create) || c.decidesBy(rule, "operation", "oldObject")
		return !mayGuard && (!wantsInfo || !c.reads(rule, "spec"))
	})
	r := c.findRefusal(admission.Update, f.by, send, rules, func(r refusal) bool { return c.guards(r) || c.isBeyondMending(r) })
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

// isBeyondMending reports whether the kind's own validation refuses the update that would satisfy the rule.
func (c *cluster) isBeyondMending(r refusal) bool {
	if r.admitted == nil || c.resource.Subresource != "" {
		return false
	}
	mending := c.send(admission.Request{OldObject: subjectOf(r.stored), Object: subjectOf(r.admitted)}, r.stored.Cluster, "")
	return mending != nil && len(mending.Trace.Invalid) > 0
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
		"this keeps %s from taking `%s` off %s, which then stays Terminating; %s", f.by.title, f.name, c.named(c.resource), c.exemptionAdvice()).
		WithFix(c.exemption()), r.Example)
}
