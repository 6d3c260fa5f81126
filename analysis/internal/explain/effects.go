package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Effects are what the rules did to the request of a passing case. Once the case fails, the one that is lost tells whom to blame.
// They keep none of the request's objects.
type Effects struct {
	// deciding brought the outcome about. For an admitted request, they are the policies that ran.
	deciding []admission.Cause
	outcome  admission.Outcome
	// violations are all the false rules, changes the mutations that changed the object, and exclusions what made a policy skip it.
	violations, changes, exclusions []admission.Cause
}

// EffectsOf reads them from a trace.
func EffectsOf(trace *admission.Trace) *Effects {
	result := trace.Result
	effects := &Effects{deciding: result.Causes, outcome: result.Outcome, violations: result.Violations}
	for _, mutation := range result.Mutations {
		effects.changes = append(effects.changes, admission.Cause{By: mutation.By, Rule: mutation.Rule})
	}
	for _, visit := range trace.Visits {
		if result.Outcome != admission.Skip || !visit.UnderTest {
			continue
		}
		if visit.Skip != nil {
			effects.exclusions = append(effects.exclusions, admission.Cause{By: visit.By, Rule: visit.Skip.Node})
		} else if i := unmetCondition(visit); i >= 0 {
			effects.exclusions = append(effects.exclusions, admission.Cause{By: visit.By, Rule: visit.Evaluations[i].Node})
		}
	}
	return effects
}

// Follow finds the rules again in the trace of a later run that failed. From save to save they change less than over many, and a rule
// that is added meanwhile is known to be another. Mutations stay as they were, to tell which has been edited. It accepts nil.
func (e *Effects) Follow(trace *admission.Trace) *Effects {
	if e == nil {
		return nil
	}
	followed := *e
	for _, causes := range []*[]admission.Cause{&followed.deciding, &followed.violations, &followed.exclusions} {
		*causes = slices.Clone(*causes)
		for i, was := range *causes {
			if was.Rule != nil {
				(*causes)[i].Rule = cmp.Or(documentLike(trace, was.Rule.Doc).Counterpart(was.Rule), was.Rule)
			}
		}
	}
	return &followed
}

// lostObjection blames a rule that was false, or failed, and no longer is.
func (b *blamer) lostObjection() bool {
	var deciding []admission.Cause
	if strictness[b.lastPass.outcome] > 0 {
		deciding = b.lastPass.deciding
	}
	objections := slices.Concat(b.Result.Causes, b.Result.Violations)
	stillObjects := func(was admission.Cause, rule *source.Node) bool {
		return slices.ContainsFunc(objections, func(cause admission.Cause) bool {
			return cause.Rule == rule && cause.Field == was.Field && (cause.Binding == "" ||
				slices.ContainsFunc(b.visitsOf(was.By), func(visit admission.Visit) bool { return visit.By == cause.By }))
		})
	}
	if b.Outcome == "" {
		return b.lost(slices.Concat(deciding, b.lastPass.violations), "objected", stillObjects)
	}
	// If they all still object, it is their action that has changed.
	return b.lastPass.outcome == b.Outcome && (b.lost(deciding, "objected", stillObjects) || b.lost(deciding, "objected", never))
}

func never(admission.Cause, *source.Node) bool { return false }

// lostChange blames a mutation that changed the object, and now changes nothing or has been edited.
func (b *blamer) lostChange() bool {
	return b.lost(b.lastPass.changes, "changed the object", func(was admission.Cause, rule *source.Node) bool {
		return rule.Str() == was.Rule.Str() &&
			slices.ContainsFunc(b.Result.Mutations, func(mutation admission.Mutation) bool { return mutation.Rule == rule })
	})
}

// lostExclusion blames what kept the request from a policy that now runs.
func (b *blamer) lostExclusion() bool {
	running := slices.DeleteFunc(slices.Clone(b.lastPass.exclusions), func(was admission.Cause) bool {
		return !slices.ContainsFunc(b.Visits, func(visit admission.Visit) bool { return visit.By == was.By && !isSkipped(visit) })
	})
	return b.lost(running, "kept the request out", never)
}

// lostRun blames what now keeps the request from a policy that ran.
func (b *blamer) lostRun() bool {
	return slices.ContainsFunc(b.lastPass.deciding, func(was admission.Cause) bool { return b.skippedPolicy(was.By) })
}

// lost blames the first of some earlier effects that does not last. If its rule is gone it blames none: the rest are innocent.
func (b *blamer) lost(effects []admission.Cause, did string, lasts func(was admission.Cause, rule *source.Node) bool) bool {
	for _, was := range effects {
		if was.Rule == nil || was.Plugin != "" || b.Policy != "" && b.Policy != was.Policy {
			continue
		}
		if b.skippedPolicy(was.By) {
			return true
		}
		doc := documentLike(b.Trace, was.Rule.Doc)
		switch rule := doc.Counterpart(was.Rule); {
		case doc == nil:
			b.blameNone(was.Policy, fmt.Sprintf("%s %s when the case last passed, and does not now", was.Title(), did))
		case rule == nil:
			b.blameNone(was.Policy, fmt.Sprintf("what %s when the case last passed is gone: %s", did, quote(was.Rule)))
		case lasts(was, rule):
			continue
		default:
			b.rule(was, rule, fmt.Sprintf("this %s when the case last passed, and does not now", did))
		}
		return true
	}
	return false
}

// quote leaves out the values of anything but a scalar, which may be long.
func quote(node *source.Node) string {
	if node.Kind == source.Scalar && node.Name != "" {
		return node.Name + ": " + shorten(oneLine(node.Text))
	}
	return node.Path()
}

// documentLike finds today's version of a document: by its name, or else as the only one of its kind in its file. It may give nil.
func documentLike(trace *admission.Trace, old *source.Document) *source.Document {
	nodes := slices.Concat(trace.UnderTest, trace.Definitions)
	for _, visit := range trace.Visits {
		if nodes = append(nodes, visit.Origin); len(visit.Evaluations) > 0 {
			nodes = append(nodes, visit.Evaluations[len(visit.Evaluations)-1].Node)
		}
	}
	var renamed []*source.Document
	for _, node := range nodes {
		if node == nil {
			continue
		}
		// A binding takes no part in a trace, but is usually beside its policy.
		for _, doc := range append([]*source.Document{node.Doc}, node.Doc.File.Documents()...) {
			switch {
			case doc.Kind != old.Kind:
			case doc.Name == old.Name:
				return doc
			case doc.File.Path == old.File.Path && !slices.Contains(renamed, doc):
				renamed = append(renamed, doc)
			}
		}
	}
	isOther := func(doc *source.Document) bool { return doc.Kind == old.Kind && doc.Name != old.Name }
	if len(renamed) == 1 && !slices.ContainsFunc(old.File.Documents(), isOther) {
		return renamed[0]
	}
	return nil
}
