package probe

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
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
	return t.binding.ParamRef() != nil && t.paramResource() != nil && t.looksBesideRequest()
}

func matchesCleanup(t *target) bool {
	if !t.enforces() {
		return false
	}
	return len(t.purged()) > 0 || t.mayFreezeFinalizers() && len(t.matching(admission.Update)) > 0 ||
		slices.ContainsFunc(t.finalizers(), func(f finalizer) bool { return !t.followsAnother || t.mayGuard(f.resource()) })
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
		// What only older objects break is the same under each binding.
		wantsInfo := best == nil && !t.followsAnother
		if !wantsInfo && !t.mayGuard(f.resource()) {
			continue
		}
		if c := t.clusterFor(f.resource()); c != nil && isEnough(c.refusedRelease(f, wantsInfo)) {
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
	rules []policy.Expression, counts func(refusal) bool) *refusal {
	least := c.least(operation, by.user())
	if least == nil {
		return nil
	}
	base := least.Admitted(c.ctx)
	var admitted *search.Example
	for _, example := range []*search.Example{least, base} { // The least may be admitted only for missing the match conditions.
		if len(example.Trace.Result.Refusing) == 0 {
			admitted = example
		}
	}
	refused := func(stored *search.Example) *refusal {
		sent := send(stored)
		if rule, isRefused := c.refuser(sent); isRefused && len(sent.Trace.Invalid) == 0 {
			return &refusal{sent, rule, stored, admitted}
		}
		return nil
	}
	for _, stored := range slices.Compact([]*search.Example{least, base}) {
		if r := refused(stored); r != nil && counts(*r) {
			return r
		}
	}
	if admitted != base {
		return nil
	}
	// Only the plainest way to break each rule is judged. A search for one that counts would end in an object that nobody has.
	for _, rule := range rules {
		stored := base.Turned(c.ctx, rule, false, func(stored *search.Example) bool { return refused(stored) != nil })
		if stored == nil {
			continue
		}
		if r := refused(stored); r != nil && counts(*r) {
			return r
		}
	}
	return nil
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
	isInOrder := !c.decidesBy(r.rule, "object", "oldObject") || r.admitted != nil && onlyMarked(subjectOf(r.admitted), subjectOf(r.stored))
	return isInOrder && (c.asksWho(r.rule) || c.canBeCreated(r))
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
	r := c.findRefusal(admission.Delete, namespaceController, send, c.validations(), func(r refusal) bool { return !c.isMeant(r) })
	if r == nil {
		return nil
	}
	return c.deletionFinding(*r, namespaceController, "a namespace that has one stays Terminating")
}

// refusedCollection is about kinds that usually have an owner, and guards that name who may delete, as an operator's do.
func (c *cluster) refusedCollection() []Finding {
	_, isOwned := owners[kinds.Kind(c.resource.Kind.GroupKind())]
	r := c.findRefusal(admission.Delete, garbageCollector, c.collect, c.validations(), func(r refusal) bool {
		return isOwned && !c.isMeant(r) || c.asksWho(r.rule) && !isPermanent(r.Trace.Target.Namespace)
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
	} else if c.isOptedIn(r) {
		what, severity = what+" that is marked as protected", diag.Info
	}
	return c.finding(diag.New(diag.LockOut, c.written(r.rule.Node).Head(), "this keeps %s from deleting %s, so %s; %s",
		by.title, what, harm, c.exemptionAdvice()).As(severity).WithFix(c.exemption()), r.Example)
}
