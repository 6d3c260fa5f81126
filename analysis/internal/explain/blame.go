package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Mismatch is how the answer to a request differs from what a case expects.
type Mismatch struct {
	// Outcome is the expected one, if that is not the actual one.
	Outcome admission.Outcome
	// Policy is where the outcome should come from, or "".
	Policy string
	// Texts are expected in the messages of false rules.
	Texts []string
	// TooFew is set if more rules should be false.
	TooFew bool
	// Unexpected are the false rules that the case does not list.
	Unexpected []admission.Cause
	// Annotation is the key of a wrong audit annotation.
	Annotation string
	// Writers are the mutations that wrote wrong fields, and Unwritten is set if none made a change that is expected.
	Writers   []*source.Node
	Unwritten bool
}

// Failure is Why for a failing case, with what is to blame first. It also gives the place to mark. Where no rule can be known that is
// the name of the policy, and nowhere if it may be any of several. lastPass may be nil.
func Failure(trace *admission.Trace, mismatch Mismatch, lastPass *Effects) (why []diag.Related, mark source.Location) {
	b := &blamer{writer: &writer{Trace: trace}, Mismatch: mismatch}
	if lastPass != nil {
		b.lastPass = *lastPass
	}
	b.blame()
	rest := &writer{Trace: trace}
	rest.all(mismatch.Texts)
	if !b.found() && len(rest.entries) > 1 { // The first of them must not pass for the culprit.
		b.blameNone(b.Policy, "the case does not say which rule it is about")
	}
	if mark = b.nameOf(b.Policy).Head(); b.found() && b.entries[0].Location != b.Sent.Head() {
		mark = b.entries[0].Location
	}
	b.entries = append(b.entries, slices.DeleteFunc(rest.entries, func(e diag.Related) bool { return slices.Contains(b.entries, e) })...)
	return b.bounded(), mark
}

// A blamer adds the entries that come first. Its methods that return a bool report whether they have added any.
type blamer struct {
	*writer
	Mismatch
	lastPass Effects
}

// strictness orders outcomes by how much a rule objects. Those of an admitted request are 0.
var strictness = map[admission.Outcome]int{admission.Audit: 1, admission.Warn: 2, admission.Deny: 3, admission.Error: 3}

func (b *blamer) blame() {
	got := b.Result.Outcome
	switch {
	case b.writers():
	case strictness[b.Outcome] > strictness[got], b.Outcome == "" && b.TooFew:
		_ = b.named() || b.lostObjection() || b.onlyValidation()
	case b.Outcome == admission.Skip && b.lostExclusion():
	case b.Outcome == "" && (b.named() || len(b.missingTexts()) > 0 && b.lostObjection()):
	case b.Outcome == "" && b.unexpected():
	case got == admission.Skip:
		_ = b.lostRun() || b.only("policies were skipped", func(admission.Visit) bool { return true }, nil)
	case b.Outcome == "" && b.Annotation != "":
		b.each(func(visit *admission.Visit, e admission.Evaluation) bool {
			return e.Is(policy.AuditAnnotation) && visit.Policy+"/"+e.Name == b.Annotation
		})
	case b.Outcome == "" && b.Unwritten:
		_ = b.lostChange() || b.only("mutations could have made the change", mutates, admission.Evaluation.IsMutation)
	case strictness[got] > 0:
		b.causes()
	}
}

func (b *blamer) found() bool { return len(b.entries) > 0 }

// blameNone says why no rule is blamed, at the name of a policy, or else at the case.
func (b *blamer) blameNone(policyName, reason string) {
	b.addAt(cmp.Or(b.nameOf(policyName), b.Sent), "no rule is blamed", reason)
}

// nameOf finds the name of a policy under test, or for "" that of the only one. It may give nil.
func (b *blamer) nameOf(policyName string) *source.Node {
	for _, subject := range b.UnderTest {
		if name := subject.Nearest("metadata", "name"); name.Str() == policyName || policyName == "" && len(b.UnderTest) == 1 {
			return name
		}
	}
	return nil
}

func (b *blamer) writers() bool {
	if len(b.Writers) == 0 {
		return false
	}
	b.each(func(_ *admission.Visit, e admission.Evaluation) bool { return slices.Contains(b.Writers, e.Node) })
	plugins := &writer{Trace: b.Trace}
	plugins.pluginChanges(func(fieldpath.Path) bool { return true })
	for _, entry := range plugins.entries {
		if slices.ContainsFunc(b.Writers, func(rule *source.Node) bool { return rule.Head() == entry.Location }) {
			b.entries = append(b.entries, entry)
		}
	}
	return b.found()
}

func (b *blamer) unexpected() bool {
	for _, cause := range b.Unexpected {
		b.rule(cause, cause.Rule, cause.Policy+": "+b.Result.Shown(cause).Message)
	}
	return b.found()
}

func (b *blamer) missingTexts() []string {
	heard := append([]string{b.Result.Message}, b.Result.Warnings...)
	for _, violation := range b.Result.Violations {
		heard = append(heard, violation.Message)
	}
	return slices.DeleteFunc(slices.Clone(b.Texts), func(text string) bool {
		return slices.ContainsFunc(heard, func(message string) bool { return strings.Contains(message, text) })
	})
}

// named blames each rule that alone has a message which the case misses.
func (b *blamer) named() bool {
	for _, text := range b.missingTexts() {
		var rules []admission.Cause
		note := func(by admission.By, rule *source.Node) {
			if (b.Policy == "" || b.Policy == by.Policy) && rule != nil && hasMessage(rule.Parent, text) &&
				!slices.ContainsFunc(rules, func(other admission.Cause) bool { return other.Rule.Head() == rule.Head() }) {
				rules = append(rules, admission.Cause{By: admission.By{Policy: by.Policy}, Rule: rule})
			}
		}
		for _, visit := range b.Visits {
			for _, validation := range visit.Origin.At("spec", "validations").Items() {
				note(visit.By, validation.Get("expression"))
			}
			for _, e := range visit.Evaluations { // A constraint has its rules in a template.
				if e.Is(policy.Validation) {
					note(visit.By, e.Node)
				}
			}
		}
		for _, e := range b.Rules {
			note(admission.By{Policy: b.definitionName()}, e.Node)
		}
		if len(rules) == 1 {
			b.rule(rules[0], rules[0].Rule, "this rule has the expected message, and did not run")
		}
	}
	return b.found()
}

func (b *blamer) definitionName() string { return b.Definition.At("metadata", "name").Str() }

// rule explains the run of a rule that is most like the one behind a cause, or why its policy was skipped, or else says otherwise.
func (b *blamer) rule(like admission.Cause, rule *source.Node, otherwise string) {
	if b.skippedPolicy(like.By) {
		return
	}
	for _, visit := range b.visitsOf(like.By) {
		if i := slices.IndexFunc(visit.Evaluations, func(e admission.Evaluation) bool { return e.Node == rule }); i >= 0 {
			b.evaluation(&visit, visit.Evaluations[i])
			return
		}
	}
	runs := slices.DeleteFunc(slices.Clone(b.Rules), func(e admission.Evaluation) bool { return e.Node != rule })
	if len(runs) == 0 {
		b.addAt(rule, otherwise)
		return
	}
	b.evaluation(nil, runs[max(0, slices.IndexFunc(runs, func(e admission.Evaluation) bool { return isWithin(like.Field, e.Path) }))])
}

// visitsOf gives a policy's visits through a binding. If either has been renamed, it does not go by that.
func (b *blamer) visitsOf(by admission.By) []admission.Visit {
	for _, differs := range []func(admission.Visit) bool{
		func(visit admission.Visit) bool { return visit.By != by },
		func(visit admission.Visit) bool { return visit.Policy != by.Policy },
	} {
		if visits := slices.DeleteFunc(slices.Clone(b.Visits), differs); len(visits) > 0 {
			return visits
		}
	}
	return slices.DeleteFunc(slices.Clone(b.Visits), isSkipped)
}

// skippedPolicy blames what kept the request from a policy, if that never ran.
func (b *blamer) skippedPolicy(by admission.By) bool {
	visits := b.visitsOf(by)
	if len(visits) == 0 || slices.ContainsFunc(visits, func(visit admission.Visit) bool { return !isSkipped(visit) }) {
		return false
	}
	b.skipped(slices.MinFunc(visits, nearer))
	return true
}

func mutates(visit admission.Visit) bool { return visit.Origin.At("spec", "mutations") != nil }

func (b *blamer) onlyValidation() bool {
	// A rule that is false, with a milder action than expected, clears those that share the action.
	if strictness[b.Result.Outcome] > 0 && b.Outcome != "" && !slices.ContainsFunc(b.Visits, func(visit admission.Visit) bool {
		return b.isSuspect(visit) && !mutates(visit) && distance(visit) <= 0 && visit.By != b.Result.By
	}) && len(b.Rules) == 0 {
		b.causes()
		return b.found()
	}
	// So does one that is false and forgiven.
	for _, cause := range b.Forgiven {
		b.forgiven(cause)
	}
	for _, e := range b.Rules {
		if e.Ratcheted {
			b.evaluation(nil, e)
		}
	}
	isCandidate := func(e admission.Evaluation) bool {
		return e.Is(policy.Validation, policy.Rule) && (!e.Broken() || b.Outcome != "")
	}
	return b.found() || b.only("rules could have objected", func(visit admission.Visit) bool { return !mutates(visit) }, isCandidate)
}

func (b *blamer) isSuspect(visit admission.Visit) bool {
	return !visit.Again && (visit.Policy == b.Policy || b.Policy == "" && visit.UnderTest)
}

// only blames the one expression that could have had an effect, or the one thing that kept such expressions from running.
// Of several it blames none, and words how many there are. isCandidate may be nil.
func (b *blamer) only(several string, concerns func(admission.Visit) bool, isCandidate func(admission.Evaluation) bool) bool {
	var near, far suspects
	for _, visit := range b.Visits {
		if !b.isSuspect(visit) || !concerns(visit) {
			continue
		}
		if distance(visit) > 0 { // It is about other resources, and counts only where nothing else does.
			far.add(b.Trace, visit.Policy, func(w *writer) { w.skipped(visit) })
			continue
		}
		if isSkipped(visit) {
			near.add(b.Trace, visit.Policy, func(w *writer) { w.skipped(visit) })
		}
		for _, e := range visit.Evaluations {
			if isCandidate != nil && isCandidate(e) {
				near.add(b.Trace, visit.Policy, func(w *writer) { w.evaluation(&visit, e) })
			}
		}
	}
	if name := b.definitionName(); name == b.Policy || b.Policy == "" && slices.Contains(b.UnderTest, b.Definition) {
		for _, e := range b.Rules {
			if isCandidate != nil && isCandidate(e) {
				near.add(b.Trace, name, func(w *writer) { w.evaluation(nil, e) })
			}
		}
	}
	if len(near) == 0 {
		if b.unseen(); len(b.Rules) == 0 {
			b.definition()
		}
		near = far
	}
	switch {
	case b.found(), len(near) == 0:
	case len(near) == 1:
		b.entries = append(b.entries, near[0].Related)
	default:
		b.blameNone(near.policy(), fmt.Sprintf("%d %s, and the case does not say which", len(near), several))
	}
	return b.found()
}

// suspects has one entry for each place.
type suspects []suspect

type suspect struct {
	diag.Related
	policy string
}

func (s *suspects) add(trace *admission.Trace, policyName string, explain func(*writer)) {
	w := &writer{Trace: trace}
	explain(w)
	for _, entry := range w.entries {
		if !slices.ContainsFunc(*s, func(other suspect) bool { return other.Location == entry.Location }) {
			*s = append(*s, suspect{entry, policyName})
		}
	}
}

// policy is the one that all are in, or "".
func (s suspects) policy() string {
	if slices.ContainsFunc(s, func(other suspect) bool { return other.policy != s[0].policy }) {
		return ""
	}
	return s[0].policy
}
