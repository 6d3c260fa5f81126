package ocm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// An answer is a JSON report's `actual`.
type answer struct {
	Conditions []condition `json:"conditions"`
}

func (a answer) find(typ string) (condition, bool) {
	if i := slices.IndexFunc(a.Conditions, func(c condition) bool { return c.Type == typ }); i >= 0 {
		return a.Conditions[i], true
	}
	return condition{}, false
}

func (a answer) String() string {
	if len(a.Conditions) == 0 {
		return "no condition"
	}
	var words []string
	for _, c := range a.Conditions {
		words = append(words, c.Type+"="+string(c.Status))
	}
	return strings.Join(words, ", ")
}

func (c *testCase) run(ctx context.Context, options suite.Options) suite.Result {
	got := c.evaluate(ctx)
	var failures []suite.Failure
	var failed []string
	for _, want := range c.expect.Fields() {
		if more := c.judge(want, got); len(more) > 0 {
			failures, failed = append(failures, more...), append(failed, want.Name)
		}
	}
	result := suite.Judged(got, got.String(), failures)
	result.Notes = c.notes(got)
	result.Steps = func(ctx context.Context) []admission.Evaluation { return c.steps(ctx, got.Conditions...) }
	if options.Coverage {
		result.Coverage = c.hits(ctx, got, got.namedIn(c.expect))
	}
	for _, found := range got.Conditions {
		if options.Explain || slices.Contains(failed, found.Type) {
			result.Why = append(result.Why, c.why(ctx, found)...)
		}
	}
	if len(result.Why) > 0 {
		result.Mark = result.Why[0].Location
	}
	if len(failed) > 0 || c.Unfinished && len(got.Conditions) > 0 {
		result.Accept = func() ([]source.Edit, error) { return c.accept(got, failed) }
	}
	return result
}

func (c *testCase) evaluate(ctx context.Context) answer {
	var all []condition
	for _, object := range c.objects {
		all = append(all, c.conditionsOf(ctx, object)...)
	}
	// Where no rule replaces the agent's own Available, that shows only for a case that asks.
	if _, byRule := (answer{all}).find(Available); !byRule && !c.expect.Get(Available).IsNull() {
		all = append(all, ownAvailable)
	}
	if c.rolledUp {
		all = rollUp(all, max(len(c.objects), len(c.work.ManifestList().Items())))
	}
	return answer{append([]condition{}, all...)} // an empty list in JSON, and not null
}

func (s *testSuite) conditionsOf(ctx context.Context, object liveObject) []condition {
	entry, _ := s.work.EntryFor(object.Manifest)
	p := &pass{object: object.value, kind: object.Kind, budget: manifestBudget}
	conditions := p.conditions(ctx, entry.Rules())
	for i := range conditions {
		conditions[i].manifest = object.String()
	}
	return conditions
}

// judge checks one field of `expect`.
func (c *testCase) judge(want *source.Node, all answer) []suite.Failure {
	got, exists := all.find(want.Name)
	var failures []suite.Failure
	fail := func(at *source.Node, wanted, actual, format string, args ...any) {
		failure := suite.Failf(at, format, args...)
		failure.Want, failure.Got = wanted, actual
		failures = append(failures, failure)
	}
	statusNode := want
	if want.Kind == source.Mapping {
		statusNode = want.Get("status")
	}
	switch wanted := statusOf(statusNode); {
	case want.IsNull() && exists:
		fail(want.Key, "", "", "expected no condition %s, got %s", want.Name, got.account())
	case want.IsNull():
	case !exists:
		fail(want.Key, "", "", "expected the condition %s, but %s", want.Name, c.whyMissing(want.Name))
	case statusNode != nil && wanted != got.Status:
		fail(statusNode, string(wanted), string(got.Status), "expected %s to be %s, got %s", want.Name, wanted, got.account())
	default:
		switch given, i := want.Get("reason"), slices.IndexFunc(got.origins(), condition.errored); {
		case given == nil && i >= 0:
			fail(want, "", "", "the rule for %s fails on %s: %s\nfix the rule, or expect that with `reason: %s`",
				want.Name, got.origins()[i].manifest, got.origins()[i].Message, got.Reason)
		case given != nil && given.Text != string(got.Reason):
			fail(given, given.Text, string(got.Reason), "expected the reason of %s to be %s, got %s: %s",
				want.Name, given.Text, got.Reason, got.Message)
		}
		for _, text := range textsOf(want.Get("message")) {
			if !strings.Contains(got.Message, text) {
				fail(want.Get("message"), text, got.Message, "expected a message of %s that contains %q, got: %s",
					want.Name, text, got.Message)
			}
		}
	}
	return failures
}

func statusOf(node *source.Node) status {
	switch node.Value() {
	case true:
		return statusTrue
	case false:
		return statusFalse
	}
	return status(node.Str())
}

func (c condition) account() string {
	if c.errored() {
		return fmt.Sprintf("%s (%s): %s", c.Status, c.Reason, c.Message)
	}
	return fmt.Sprintf("%s: %s", c.Status, c.Message)
}

// whyMissing says what keeps a condition from being set.
func (c *testCase) whyMissing(typ string) string {
	var set []string
	for _, object := range c.objects {
		entry, _ := c.work.EntryFor(object.Manifest)
		for _, rule := range entry.Rules() {
			if set = append(set, rule.Get("condition").Str()); set[len(set)-1] == typ {
				return fmt.Sprintf("there is no well-known rule %s for %s: only Complete has one, for a Job and a Pod",
					typ, diag.Indefinite(object.Kind.Kind))
			}
		}
	}
	for _, entry := range c.work.Entries() {
		if !slices.ContainsFunc(entry.Rules(), func(rule *source.Node) bool { return rule.Get("condition").Str() == typ }) {
			continue
		}
		object := slices.MinFunc(c.objects, func(a, b liveObject) int {
			return len(entry.Differences(a.Manifest)) - len(entry.Differences(b.Manifest))
		})
		if differences := entry.Differences(object.Manifest); len(differences) > 0 {
			d := differences[0]
			return fmt.Sprintf("the entry that sets it, on line %d of the work, is for the %s %q, and that of %s is %q",
				entry.Line(), d.Key, entry.Identifier().Get(d.Key).Str(), object, d.Actual)
		}
		if lost := entry.lossOn(object.Manifest); lost != nil {
			return fmt.Sprintf("the entry that sets it, on line %d of the work, is lost: %s; %s", entry.Line(), lost.reason, lost.advice)
		}
		if first, found := c.work.EntryFor(object.Manifest); found && first.Index < entry.Index {
			return fmt.Sprintf("the entry that sets it, on line %d of the work, is shadowed by the one on line %d",
				entry.Line(), first.Line())
		}
		return fmt.Sprintf("%s has a variable: write the name and the namespace that it has in a cluster", object)
	}
	return "no rule sets it" + diag.DidYouMean(typ, set)
}

// notes tell of what has gone wrong where the case does not look.
func (c *testCase) notes(got answer) []string {
	var notes []string
	for _, object := range c.objects {
		entries := c.work.Entries()
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Matches(object.Manifest) && e.lossOn(object.Manifest) != nil })
		switch _, found := c.work.EntryFor(object.Manifest); {
		case !found && i >= 0:
			notes = append(notes, fmt.Sprintf("the rules on line %d of the work never run: %s",
				entries[i].Line(), entries[i].lossOn(object.Manifest).reason))
		case !found && !c.rolledUp:
			notes = append(notes, fmt.Sprintf("no entry with condition rules matches %s", object))
		}
	}
	if c.rolledUp && !c.expect.Get(Available).IsNull() && len(c.objects) < len(c.work.ManifestList().Items()) {
		notes = append(notes, "the manifests that are not in `objects` are taken to be available")
	}
	for _, found := range got.Conditions {
		want := c.expect.Get(found.Type)
		for _, origin := range found.origins() {
			if origin.errored() && want == nil {
				notes = append(notes, fmt.Sprintf("the rule for %s fails on %s: %s", origin.Type, origin.manifest, origin.Message))
			} else if origin.messageFailed && want.Get("message") == nil {
				notes = append(notes, fmt.Sprintf("the message expression of %s fails on %s: %s",
					origin.Type, origin.manifest, origin.Message))
			}
		}
	}
	return notes
}

// accept gives the edits that make the case expect what happened. Conditions that hold stay as they are written.
func (c *testCase) accept(got answer, stale []string) ([]source.Edit, error) {
	fields, _ := c.expect.Value().(map[string]any)
	if c.expect == nil {
		fields = map[string]any{}
		for _, found := range got.Conditions {
			stale = append(stale, found.Type)
		}
	}
	for _, typ := range stale {
		fields[typ] = nil
		if found, exists := got.find(typ); exists {
			fields[typ] = expectationFor(found, c.expect.Get(typ))
		}
	}
	return suite.SetExpect(c.Node, fields)
}

// expectationFor says as much of a condition as was said before, and of an error all.
func expectationFor(c condition, old *source.Node) any {
	errored := slices.ContainsFunc(c.origins(), condition.errored)
	if !errored && len(old.Fields()) == 0 {
		if c.Status == statusUnknown {
			return string(c.Status)
		}
		return c.Status == statusTrue
	}
	fields := map[string]any{"status": string(c.Status)}
	if errored || old.Get("reason") != nil {
		fields["reason"] = string(c.Reason)
	}
	if given := old.Get("message"); given != nil &&
		!slices.ContainsFunc(textsOf(given), func(text string) bool { return !strings.Contains(c.Message, text) }) {
		fields["message"] = given.Value()
	} else if given != nil || errored {
		fields["message"], _, _ = strings.Cut(c.Message, "\n")
	}
	return fields
}
