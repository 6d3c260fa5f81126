package suite

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

func (e expected) holdsIn(ctx context.Context, cluster *admission.Cluster, request admission.Request) (bool, error) {
	result, err := cluster.Admit(ctx, request)
	if err != nil {
		return false, err
	}
	judge := &judge{expected: e, Exchange: &Exchange{Cluster: cluster, Request: request, Result: result}, unread: true}
	err = judge.judge(ctx)
	return len(judge.failures) == 0, err
}

// judge compares what happened with what is expected.
type judge struct {
	expected
	*Exchange
	failures []Failure
	failed   []string // the fields of `expect` that do not hold
	mismatch explain.Mismatch
	// unread is set where nobody reads the failures, so that no work goes into their wording.
	unread bool
	// verdictFailed spares the reader what follows from a wrong verdict, such as a message that is not there.
	verdictFailed bool
	// wantObject and gotObject are the two sides of `object`, as they were compared.
	wantObject, gotObject map[string]any
}

// judge returns an error if the expectation cannot be checked.
func (j *judge) judge(ctx context.Context) error {
	j.verdict()
	j.refusal()
	j.violations()
	j.warnings()
	j.auditAnnotations()
	j.changes()
	if !j.Result.Allowed {
		j.unavailable("the request was refused, so there is no resulting object: "+j.Result.Message,
			"contains", "absent", "object", "idempotent")
		return nil
	}
	if j.Result.Object == nil {
		// Not every such field fails by itself: all is absent from nothing.
		j.unavailable("a DELETE leaves no resulting object", "contains", "absent", "object")
		return j.idempotence(ctx)
	}
	j.parts(ctx)
	if err := j.wholeObject(ctx); err != nil {
		return err
	}
	return j.idempotence(ctx)
}

func (j *judge) fail(field, want, got, format string, args ...any) {
	failure := Failf(cmp.Or(j.node.Get(field), j.node), format, args...)
	failure.Want, failure.Got = want, got
	j.failures = append(j.failures, failure)
	j.failed = append(j.failed, field)
}

// unavailable fails those of the fields that are given, with one message for all.
func (j *judge) unavailable(why string, fields ...string) {
	for _, field := range fields {
		switch {
		case j.node.Get(field) == nil:
		case j.verdictFailed:
			j.failed = append(j.failed, field)
		default:
			j.fail(field, "", "", "expected `%s`, but %s", field, why)
			j.verdictFailed = true
		}
	}
}

func (j *judge) verdict() {
	got := j.Result
	if j.Outcome != "" && j.Outcome != got.Outcome {
		j.fail("outcome", string(j.Outcome), string(got.Outcome), "expected %s, got %s", j.Outcome, Account(got))
		j.mismatch.Outcome = j.Outcome
	}
	if j.Allowed != nil && *j.Allowed != got.Allowed {
		verb := map[bool]string{true: "admitted", false: "refused"}
		j.fail("allowed", verb[*j.Allowed], verb[got.Allowed], "expected the request to be %s, got %s", verb[*j.Allowed], Account(got))
		j.mismatch.Outcome = cmp.Or(j.Outcome, map[bool]admission.Outcome{true: admission.Allow, false: admission.Deny}[*j.Allowed])
	}
	j.verdictFailed = len(j.failures) > 0
	if j.By == nil || slices.ContainsFunc(got.Causes, j.By.matches) {
		return
	}
	if j.verdictFailed {
		j.failed = append(j.failed, "by")
		return
	}
	want := admission.By{Policy: j.By.Policy, Binding: j.By.Binding, Plugin: string(j.By.Plugin)}.Title()
	j.fail("by", want, got.By.Title(), "expected the outcome to come from %s, got %s", want, Account(got))
	j.mismatch.TooFew = true
}

func (d *decider) matches(cause admission.Cause) bool {
	return d.Policy == cause.Policy && string(d.Plugin) == cause.Plugin && (d.Binding == "" || d.Binding == cause.Binding)
}

func (j *judge) refusal() {
	got := j.Result
	if got.Allowed {
		why := "the request was admitted, so there is no refusal"
		if len(got.Warnings) > 0 {
			why += "; to check a warning, use `warnings`"
		}
		if !j.verdictFailed && (j.Code != nil || j.Reason != nil || j.Message != nil) {
			j.mismatch.Outcome = admission.Deny
		}
		j.unavailable(why, "code", "reason", "message")
		return
	}
	if j.Code != nil && *j.Code != got.Code {
		j.fail("code", strconv.Itoa(*j.Code), strconv.Itoa(got.Code), "expected code %d, got %d", *j.Code, got.Code)
	}
	if j.Reason != nil && *j.Reason != got.Reason {
		j.fail("reason", *j.Reason, got.Reason, "expected reason %q, got %q", *j.Reason, got.Reason)
	}
	for _, text := range j.Message {
		if !strings.Contains(got.Message, text) {
			j.fail("message", text, got.Message, "expected a message that contains %q, got: %s", text, got.Message)
		}
	}
}

func (j *judge) warnings() {
	if j.Warnings == nil {
		return
	}
	got := j.Result.Warnings
	j.noteCounts(j.Warnings, got, j.Result.Warning)
	wantText, gotText := strings.Join(j.Warnings, "\n"), strings.Join(got, "\n")
	if len(j.Warnings) != len(got) {
		j.fail("warnings", wantText, gotText, "expected %s, got %d%s", Count(len(j.Warnings), "warning"), len(got), indented(got))
		return
	}
	for _, text := range j.Warnings {
		if !anyContains(got, text) {
			j.fail("warnings", wantText, gotText, "expected a warning that contains %q, got%s", text, indented(got))
		}
	}
}

// noteCounts tells the mismatch how a list of expected messages differs from the actual ones, which come from some causes.
func (j *judge) noteCounts(want, got []string, causes []admission.Cause) {
	j.mismatch.TooFew = j.mismatch.TooFew || len(got) < len(want)
	if _, lacks := unpaired(want, got); len(got) == len(want) && !lacks {
		return
	}
	for _, cause := range causes {
		isListed := func(text string) bool {
			return strings.Contains(cause.Message, text) || strings.Contains(text, cause.Message)
		}
		if !slices.ContainsFunc(want, isListed) {
			j.mismatch.Unexpected = append(j.mismatch.Unexpected, cause)
		}
	}
}

func anyContains(texts []string, part string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) })
}

func (j *judge) auditAnnotations() {
	all := j.Result.AuditAnnotations
	for _, key := range slices.Sorted(maps.Keys(j.AuditAnnotations)) {
		want := j.AuditAnnotations[key]
		got, found := all[key]
		differs := got != want
		if differs || !found {
			j.mismatch.Annotation = cmp.Or(j.mismatch.Annotation, key)
		}
		if masked := j.Result.Secrets.Text(got); masked != got {
			got, want = masked, secret.Placeholder
		}
		switch {
		case !found && len(all) == 0:
			j.fail("auditAnnotations", want, "", "expected the audit annotation %q, got none", key)
		case !found:
			j.fail("auditAnnotations", want, "", "expected the audit annotation %q, got only%s",
				key, indented(slices.Sorted(maps.Keys(all))))
		case differs:
			j.fail("auditAnnotations", want, got, "expected the audit annotation %q to be %q, got %q", key, want, got)
		}
	}
}

// indented continues a message with one line for each text.
func indented(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return ":\n  " + strings.Join(lines, "\n  ")
}
