package flow

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// walkRequests walks a policy or a webhook once for each of its subjects.
func (u *unit) walkRequests(ctx context.Context) {
	named := slices.Clone(u.named)
	for _, subject := range u.subjects {
		if ctx.Err() != nil {
			return
		}
		w := u.newWalker(subject, reachable)
		if subject.Entry == nil {
			w.reachability = unmatchedKind // The rules match nothing, so no request can trip.
		}
		w.walkRequest(ctx)
		named = appendNew(named, w.compared...)
	}
	for _, subject := range unmatchedSubjects(named, u.subjects) {
		u.unmatched = appendNew(u.unmatched, subject.Resource.Kind.Kind)
		u.newWalker(subject, unmatchedKind).walkRequest(ctx)
	}
}

// unmatchedSubjects finds the built-in kinds that expressions test for by name although the policy does not match
// them. The code behind such a test runs on no request, but it is still meant for that kind.
func unmatchedSubjects(names []string, matched []*policy.Subject) []*policy.Subject {
	var found []*policy.Subject
	for _, name := range names {
		isNamed := func(r *schema.Resource) bool { return r != nil && (r.Kind.Kind == name || r.Name == name) }
		if slices.ContainsFunc(matched, func(s *policy.Subject) bool { return isNamed(s.Resource) }) {
			continue
		}
		for _, r := range schema.Builtin.Resources("*") {
			if r.Subresource == "" && isNamed(r) {
				found = append(found, &policy.Subject{Resource: r, Type: schema.Builtin.Type(r.Kind), Operations: r.Operations})
			}
		}
	}
	return found
}

// walkRequest runs a policy's expressions in the order of the server.
func (w *walker) walkRequest(ctx context.Context) {
	namespace, selected := w.declareRequest()
	isCondition := func(e *Expression) bool { return e.Is(policy.MatchCondition) }
	first := max(slices.IndexFunc(w.expressions, isCondition), 0)
	end := first
	for end < len(w.expressions) && isCondition(w.expressions[end]) {
		end++
	}
	declareNamespace := func(isGiven bool) {
		w.roots["namespaceObject"] = value{nullAt(always, namespace)}
		if r := w.subject.Resource; isGiven && (r == nil || r.Namespaced) {
			w.roots["namespaceObject"] = w.valueAt(always, namespace)
		}
	}

	// Some hosts let match conditions read variables, which then come first.
	declareNamespace(true)
	w.walkPolicy(ctx, w.expressions[:first], always, selected)
	declareNamespace(w.dialect().EarlyNamespace)
	reach, selected := w.walkConditions(w.expressions[first:end], selected)
	declareNamespace(true)
	w.walkPolicy(ctx, w.expressions[end:], reach, selected)
}

func (u *unit) dialect() policy.Dialect { return u.expressions[0].Host.Dialect }

// walkPolicy runs what follows the match conditions. It is evaluated when reach holds, and counts when selected does.
func (w *walker) walkPolicy(ctx context.Context, expressions []*Expression, reach, selected cond) {
	var refusals refusalIndex
	var ignored []failure
	// held and passed tell when the validations so far let the next one be evaluated, and when that counts.
	held, passed := reach, selected
	matched, counts := reach, selected
	for _, e := range expressions {
		if ctx.Err() != nil {
			return
		}
		if w.dialect().StopsAtFirst && e.Is(policy.Validation) {
			reach, selected = held, passed
		} else if w.dialect().StopsAtFirst && e.Is(policy.AuditAnnotation) {
			reach, selected = matched, counts
		}
		result := w.run(e, reach)
		switch last := len(refusals.list) - 1; {
		case e.Is(policy.Variable):
			w.variables[e.Name] = result // Its failures count where it is read.
		case e.isBeside:
		case e.Is(policy.Message) && last >= 0:
			w.failures = result.failures
			w.narrow(0, len(w.failures), refusals.list[last].when)
			w.reportAll(w.failures, selected, refusals.first(last))
		case model.OwnerOf(e.Site).IgnoresFailure(e.Role):
			ignored = append(ignored, result.failures...)
		default:
			w.reportAll(result.failures, selected, refusals.all())
		}
		if e.Is(policy.Validation) {
			yes, no := w.outcomes(result.value)
			no = w.andNot(no, yes)
			refusals.add(refusal{rule: e, when: no, test: no})
			if w.isPart && w.reachability == reachable {
				if e.refusesBy = w.signaturesOf(no, e.refusesBy); no == always {
					e.refusesBy = append(e.refusesBy, everything)
				}
			}
			if w.dialect().StopsAtFirst {
				held, passed = w.narrowReach(held, w.not(no)), w.narrowReach(passed, yes)
			}
		}
	}
	// A failure that is ignored lets a later validation refuse the request too.
	w.reportAll(ignored, selected, refusals.all())
}

func (w *walker) reportAll(failures []failure, when cond, refusals refusalSet) {
	for i, f := range failures {
		if i == 0 || f.expr != failures[i-1].expr {
			w.refill()
		}
		if w.isAverted(f) {
			continue
		}
		narrowed := w.restrict(f, when)
		w.report(narrowed, w.harmOf(narrowed, always, refusals))
	}
}
