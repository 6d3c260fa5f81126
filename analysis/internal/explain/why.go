// Package explain turns the trace of a request into words: the rules that decided, and the values that mattered.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An explanation is for reading, so it has bounds.
const (
	maxEntries = 12
	maxLines   = 14
	maxListed  = 3
)

// Why explains an outcome, what matters most first. Each entry has a heading, and the reasons on lines below it.
// expected are texts that the case wanted in a refusal or a warning: the rules that have them are explained too.
func Why(trace *admission.Trace, expected ...string) []diag.Related {
	w := &writer{Trace: trace}
	w.all(expected)
	return w.bounded()
}

func (w *writer) all(expected []string) {
	admitted := w.Result.Outcome == admission.Allow || w.Result.Outcome == admission.Skip
	if !admitted {
		w.causes()
	}
	w.expectedRules(expected)
	if admitted {
		w.admitted()
		w.pluginChanges(func(fieldpath.Path) bool { return true })
	} else {
		w.pluginChanges(w.bearsOnOutcome)
	}
}

func (w *writer) bounded() []diag.Related {
	if extra := len(w.entries) - maxEntries; extra > 1 {
		w.entries[maxEntries].Message = fmt.Sprintf("and %d more, from here on", extra)
		w.entries = w.entries[:maxEntries+1]
	}
	return w.entries
}

// About explains the part of one rule in an outcome, or if that did not run, why its policy came to nothing. The rule may be nil.
func About(trace *admission.Trace, rule *source.Node, policyName string) []diag.Related {
	w := &writer{Trace: trace}
	w.each(func(_ *admission.Visit, e admission.Evaluation) bool { return e.Node == rule })
	for _, e := range trace.Rules {
		if e.Node == rule && (e.Broken() || trace.Result.Allowed) {
			w.evaluation(nil, e)
		}
	}
	for _, visit := range trace.Visits {
		if visit.Policy == policyName && len(w.entries) == 0 {
			w.skipped(visit)
		}
	}
	return w.entries[:min(len(w.entries), 1)]
}

type writer struct {
	*admission.Trace
	entries []diag.Related
}

func (w *writer) add(at source.Location, heading string, lines []string) {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], "...")
	}
	entry := diag.Related{Location: at, Message: strings.Join(append([]string{heading}, indent(lines)...), "\n")}
	if at.File != nil && !slices.Contains(w.entries, entry) {
		w.entries = append(w.entries, entry)
	}
}

func (w *writer) addAt(node *source.Node, heading string, lines ...string) {
	if node != nil {
		w.add(node.Head(), heading, lines)
	}
}

func (w *writer) causes() {
	for _, e := range w.Rules {
		if e.Broken() {
			w.evaluation(nil, e)
		}
	}
	explained := len(w.entries) > 0
	for _, cause := range w.Result.Causes {
		isRule := cause.Rule != nil && cause.Rule.Name == "rule" && w.Definition != nil
		if !w.serverCause(cause) && !w.cause(cause) && (!isRule || !explained) {
			w.addAt(cause.Rule, cause.Policy+": "+cause.Message, w.advice(cause.By)...)
		}
	}
	if by := w.Result.By.Policy; by == "" || by == w.Definition.At("metadata", "name").Str() {
		// What the server or a schema refuses may be the work of a mutation.
		w.each(func(_ *admission.Visit, e admission.Evaluation) bool { return e.Changed })
	}
}

func (w *writer) advice(by admission.By) []string {
	for _, visit := range w.Visits {
		if visit.By == by && visit.Advice != "" {
			return []string{visit.Advice}
		}
	}
	return nil
}

// cause explains the runs of a policy's expression that went wrong, and reports whether there were any.
func (w *writer) cause(cause admission.Cause) (found bool) {
	w.each(func(visit *admission.Visit, e admission.Evaluation) bool {
		broken := visit.By == cause.By && e.Node == cause.Rule && e.Broken()
		found = found || broken
		return broken
	})
	return found
}

// expectedRules explains the rules whose message a case expects, or why their policy was skipped.
func (w *writer) expectedRules(expected []string) {
	isExpected := func(rule *source.Node) bool {
		return slices.ContainsFunc(expected, func(text string) bool { return hasMessage(rule, text) })
	}
	w.each(func(_ *admission.Visit, e admission.Evaluation) bool {
		return e.Is(policy.Validation) && isExpected(e.Node.Parent)
	})
	for _, e := range w.Rules {
		if isExpected(e.Node.Parent) {
			w.evaluation(nil, e)
		}
	}
	for _, visit := range w.Visits {
		if slices.ContainsFunc(visit.Origin.At("spec", "validations").Items(), isExpected) {
			w.skipped(visit)
		}
	}
}

// hasMessage reports whether a text that a case expects may come from a rule.
func hasMessage(rule *source.Node, text string) bool {
	message, computed := rule.Get("message").Str(), rule.Get("messageExpression").Str()
	return strings.Contains(message, text) || strings.Contains(computed, text) || message != "" && strings.Contains(text, message)
}

func (w *writer) unseen() {
	if w.Unseen != "" && len(w.UnderTest) > 0 {
		w.addAt(w.UnderTest[0].Nearest("metadata", "name"), w.Unseen)
	}
}

// admitted starts with the validations, since a case that fails here most often expected one to be false.
func (w *writer) admitted() {
	w.unseen()
	w.each(func(visit *admission.Visit, e admission.Evaluation) bool {
		return visit.UnderTest && e.Is(policy.Validation)
	})
	w.each(func(visit *admission.Visit, e admission.Evaluation) bool { return visit.UnderTest && e.Changed })
	// The policy that nearly ran is the likeliest to be the one that was meant.
	for _, visit := range slices.SortedStableFunc(slices.Values(w.Visits), nearer) {
		if visit.UnderTest && !visit.Again {
			w.skipped(visit)
		}
	}
	w.definition()
	w.each(func(visit *admission.Visit, e admission.Evaluation) bool {
		return visit.UnderTest && !visit.Again && e.IsMutation()
	})
	if len(w.entries) == 0 {
		w.each(func(visit *admission.Visit, e admission.Evaluation) bool {
			return visit.UnderTest && e.Is(policy.AuditAnnotation)
		})
	}
}

func nearer(a, b admission.Visit) int { return distance(a) - distance(b) }

func distance(visit admission.Visit) int {
	if visit.Skip == nil {
		return -1
	}
	return visit.Skip.Distance
}

// each explains the chosen runs of policies' expressions.
func (w *writer) each(chosen func(*admission.Visit, admission.Evaluation) bool) {
	for _, visit := range w.Visits {
		for _, e := range visit.Evaluations {
			if chosen(&visit, e) {
				w.evaluation(&visit, e)
			}
		}
	}
}

// skipped says why a visit came to nothing, if it did.
func (w *writer) skipped(visit admission.Visit) {
	if visit.Skip != nil {
		w.addAt(visit.Skip.Node, fmt.Sprintf("%s was skipped: %s", subject(&visit), visit.Skip.Reason))
	} else if unmet := unmetCondition(visit); unmet >= 0 {
		w.evaluation(&visit, visit.Evaluations[unmet])
	}
}

// unmetCondition is the index of a visit's first false match condition, or -1.
func unmetCondition(visit admission.Visit) int {
	return slices.IndexFunc(visit.Evaluations, func(e admission.Evaluation) bool {
		return e.Is(policy.MatchCondition) && e.Value == types.False
	})
}

// isSkipped reports whether matching kept the request from a policy's rules. An exception that does not apply keeps nothing out.
func isSkipped(visit admission.Visit) bool {
	return visit.Skip != nil || slices.ContainsFunc(visit.Evaluations, func(e admission.Evaluation) bool {
		return e.Is(policy.MatchCondition) && e.Value == types.False && !isOfException(e)
	})
}

func (w *writer) forgiven(cause admission.Cause) {
	w.addAt(cause.Rule,
		"the schema would refuse this in a new object, but the stored one has the fault already, so the server lets it pass", cause.Message)
}

// definition tells of the CRDs under test.
func (w *writer) definition() {
	isDefinition := func(node *source.Node) bool { return kinds.Named(node.Get("kind").Str()).IsCRD() }
	switch {
	case slices.Contains(w.UnderTest, w.Definition):
		// What is forgiven is the likeliest surprise.
		for _, cause := range w.Forgiven {
			w.forgiven(cause)
		}
		for _, forgiven := range []bool{true, false} {
			for _, e := range w.Rules {
				if e.Ratcheted == forgiven {
					w.evaluation(nil, e)
				}
			}
		}
		if len(w.Rules) == 0 {
			w.addAt(w.Definition.Nearest("metadata", "name"),
				"the object fits the schema, and no rule ran: a rule needs its field to be there, "+
					"and one that reads oldSelf needs an update")
		}
	case w.Result.Outcome == admission.Skip && len(w.entries) == 0 && slices.ContainsFunc(w.UnderTest, isDefinition):
		reason := fmt.Sprintf("no CRD under test defines %s", strings.TrimSuffix(w.Target.Resource+"."+w.Target.Group, "."))
		if w.Target.Operation == admission.Delete {
			reason = "a CRD's schema is not asked about a DELETE"
		}
		w.addAt(w.UnderTest[slices.IndexFunc(w.UnderTest, isDefinition)].Nearest("metadata", "name"), reason)
	}
}

// evaluation explains one run of an expression. visit is nil for a CRD's rule.
func (w *writer) evaluation(visit *admission.Visit, e admission.Evaluation) {
	r := newReader(e, w.Result.Secrets)
	name := "the rule on " + cmp.Or(fieldpath.Path(e.Path).AsServer(), "the object")
	if visit != nil {
		r.variables, name = visit.Evaluations, Name(e.Site)+" of "+subject(visit)
	}
	if isOfException(e) {
		name = Name(e.Site) + " of the exception " + e.Node.Doc.Name
	} else if e.Copy != nil {
		name += ", in its copy for " + e.Copy.Name + ","
	}
	switch {
	case e.Err != nil:
		at, lines := r.failure()
		w.add(at, name+" failed", lines)
	case e.IsMutation():
		w.add(e.Node.Head(), name+w.effect(visit, e), r.details(e.Root))
	case e.Ratcheted:
		w.add(e.Node.Head(), name+" is false, but the update leaves that value as it was, so the server only warns", r.because(e.Root))
	case e.Is(policy.MatchCondition) && e.Value == types.False && isOfException(e):
		w.add(e.Node.Head(), fmt.Sprintf("the exception %s does not apply: %s is false", e.Node.Doc.Name, Name(e.Site)), r.because(e.Root))
	case e.Is(policy.MatchCondition) && e.Value == types.False:
		w.add(e.Node.Head(), fmt.Sprintf("%s was skipped: %s is false", subject(visit), Name(e.Site)), r.because(e.Root))
	default:
		w.add(e.Node.Head(), name+" is "+r.brief(e.Root, e.Value), r.because(e.Root))
	}
}

func isOfException(e admission.Evaluation) bool {
	return e.Node.Doc.GroupKind() == kinds.KyvernoException
}

func (w *writer) effect(visit *admission.Visit, e admission.Evaluation) string {
	var paths []string
	for _, mutation := range w.Result.Mutations {
		if !e.Changed || mutation.By != visit.By || mutation.Rule != e.Node {
			continue
		}
		for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
			if path := w.Result.Secrets.Path(change.Path).String(); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) == 0 {
		return " changed nothing"
	}
	return " changed " + listing(paths, 2*maxListed)
}

// subject names a policy, with its binding and param where they say something more.
func subject(visit *admission.Visit) string {
	var with []string
	if visit.Binding != "" && visit.Binding != visit.Policy {
		with = append(with, "binding "+visit.Binding)
	}
	if visit.Param != "" {
		with = append(with, "params "+visit.Param)
	}
	if visit.Again {
		with = append(with, "reinvoked")
	}
	if len(with) == 0 {
		return visit.Policy
	}
	return visit.Policy + " (" + strings.Join(with, ", ") + ")"
}

// Name is how a policy's author knows an expression: "validations[1]", or "the match condition not-exempt".
func Name(site *policy.Site) string {
	if site.Name != "" {
		return "the " + site.Role.Name + " " + site.Name
	}
	item := site.Node.Parent
	switch {
	case site.OnSchema():
		return "the rule " + shorten(strings.TrimSpace(oneLine(site.Text)))
	case site.Is(policy.Message):
		return fmt.Sprintf("the message of validations[%d]", item.Index)
	case site.IsMutation():
		item = item.Parent
	}
	return fmt.Sprintf("%s[%d]", item.Parent.Name, item.Index)
}

func listing(items []string, most int) string {
	if len(items) > most+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func indent(lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = "  " + line
	}
	return indented
}
