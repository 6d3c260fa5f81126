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
	"github.com/preadmit/preadmit/analysis/internal/kube"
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
func Why(trace *admission.Trace) []diag.Related {
	w := &writer{Trace: trace}
	if outcome := trace.Result.Outcome; outcome == admission.Allow || outcome == admission.Skip {
		w.admitted()
	} else {
		w.causes()
	}
	if extra := len(w.entries) - maxEntries; extra > 1 {
		w.entries[maxEntries].Message = fmt.Sprintf("and %d more, from here on", extra)
		w.entries = w.entries[:maxEntries+1]
	}
	return w.entries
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

func (w *writer) addAt(node *source.Node, heading string) {
	if node != nil {
		w.add(node.Head(), heading, nil)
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
		if !w.cause(cause) && (!isRule || !explained) {
			w.addAt(cause.Rule, cause.Policy+": "+cause.Message)
		}
	}
}

// cause explains the runs of a policy's expression that went wrong, and reports whether there were any.
func (w *writer) cause(cause admission.Cause) (found bool) {
	for _, visit := range w.Visits {
		for _, e := range visit.Evaluations {
			if visit.By == cause.By && e.Node == cause.Rule && e.Broken() {
				w.evaluation(&visit, e)
				found = true
			}
		}
	}
	return found
}

func (w *writer) admitted() {
	if w.Unseen != "" && len(w.UnderTest) > 0 {
		w.addAt(w.UnderTest[0].Nearest("metadata", "name"), w.Unseen)
	}
	var skipped []admission.Visit
	for _, visit := range w.Visits {
		unmet := slices.IndexFunc(visit.Evaluations, isFalseCondition)
		switch {
		case !visit.UnderTest:
		case visit.Skip != nil || unmet >= 0:
			skipped = append(skipped, visit)
		default:
			w.ran(visit)
		}
	}
	for _, visit := range skipped {
		if visit.Again {
			continue
		}
		if visit.Skip != nil {
			w.addAt(visit.Skip.Node, fmt.Sprintf("%s was skipped: %s", subject(&visit), visit.Skip.Reason))
		} else {
			w.evaluation(&visit, visit.Evaluations[slices.IndexFunc(visit.Evaluations, isFalseCondition)])
		}
	}
	w.definition()
}

func isFalseCondition(e admission.Evaluation) bool {
	return e.Role == policy.MatchCondition && e.Value == types.False
}

func (w *writer) ran(visit admission.Visit) {
	for _, e := range visit.Evaluations {
		if e.Role == policy.Validation || e.Role == policy.AuditAnnotation || IsMutation(e.Site) && (e.Changed || !visit.Again) {
			w.evaluation(&visit, e)
		}
	}
}

// definition tells of the CRDs under test.
func (w *writer) definition() {
	isDefinition := func(node *source.Node) bool { return node.Get("kind").Str() == "CustomResourceDefinition" }
	switch {
	case slices.Contains(w.UnderTest, w.Definition):
		// What is forgiven is the likeliest surprise.
		for _, forgiven := range []bool{true, false} {
			for _, e := range w.Rules {
				if e.Ratcheted == forgiven {
					w.evaluation(nil, e)
				}
			}
		}
		if len(w.Rules) == 0 {
			w.addAt(w.Definition.Nearest("metadata", "name"), "the object fits the schema, and no rule ran: a rule needs its field to be there, and one that reads oldSelf needs an update")
		}
	case len(w.entries) == 0 && slices.ContainsFunc(w.UnderTest, isDefinition):
		reason := fmt.Sprintf("no CRD under test defines %s", strings.TrimSuffix(w.Target.Resource+"."+w.Target.Group, "."))
		if w.Target.Operation == admission.Delete {
			reason = "a CRD's schema is not asked about a DELETE"
		}
		w.addAt(w.UnderTest[slices.IndexFunc(w.UnderTest, isDefinition)].Nearest("metadata", "name"), reason)
	}
}

// evaluation explains one run of an expression. visit is nil for a CRD's rule.
func (w *writer) evaluation(visit *admission.Visit, e admission.Evaluation) {
	r := reader{Evaluation: e, frame: e.Steps}
	name := "the rule on " + cmp.Or(kube.FormatPath(e.Path), "the object")
	if visit != nil {
		r.variables, name = visit.Evaluations, Name(e.Site)+" of "+subject(visit)
	}
	switch {
	case e.Err != nil:
		at, lines := r.failure()
		w.add(at, name+" failed", lines)
	case IsMutation(e.Site):
		w.add(e.Node.Head(), name+w.effect(visit, e), r.details(e.Root))
	case e.Ratcheted:
		w.add(e.Node.Head(), name+" is false, but the update leaves that value as it was, so the server only warns", r.because(e.Root))
	case e.Role == policy.MatchCondition:
		w.add(e.Node.Head(), fmt.Sprintf("%s was skipped: %s is false", subject(visit), Name(e.Site)), r.because(e.Root))
	default:
		w.add(e.Node.Head(), name+" is "+brief(e.Value), r.because(e.Root))
	}
}

func (w *writer) effect(visit *admission.Visit, e admission.Evaluation) string {
	var paths []string
	for _, mutation := range w.Result.Mutations {
		if !e.Changed || mutation.By != visit.By || mutation.Rule != e.Node {
			continue
		}
		for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
			if path := change.Path.String(); !slices.Contains(paths, path) {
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

// IsMutation reports whether a site is an apply configuration or a JSON patch.
func IsMutation(site *policy.Site) bool {
	return site.Role == policy.ApplyConfiguration || site.Role == policy.JSONPatch
}

// Name is how a policy's author knows an expression: "validations[1]", or "the match condition not-exempt".
func Name(site *policy.Site) string {
	if site.Name != "" {
		return "the " + site.Role.Name + " " + site.Name
	}
	item := site.Node.Parent
	switch {
	case site.Family == policy.CRD:
		return "the rule " + shorten(strings.TrimSpace(oneLine(site.Text)))
	case site.Role == policy.Message:
		return fmt.Sprintf("the message of validations[%d]", item.Index)
	case IsMutation(site):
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
