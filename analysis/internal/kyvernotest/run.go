package kyvernotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// An expectation is one entry of `results`.
type expectation struct {
	node     *source.Node
	policy   string
	isNative bool
	// patched are the objects in its patchedResources.
	patched []*resource
	// unreadable says what is wrong with that file. Kyverno reads it only for a resource that the policy matches.
	unreadable []suite.Failure
	// unsupported says why its policy cannot be run. It is usually nil.
	unsupported *suite.Failure
}

func (e *expectation) want() status { return status(at(e.node, "result").Str()) }

// A testCase is an expectation about the resources that have one name.
type testCase struct {
	*suite.Case
	*expectation
	world     *world
	resources []*resource
	// doubt says why those are not what it names. It is usually empty.
	doubt string
}

// An answer is what the policy of a case made of one resource.
type answer struct {
	*admission.Result
	// verdicts has one for each form of the policy that matched.
	verdicts []verdict
	// isExcluded is set if Kyverno would let the case pass although there is none.
	isExcluded bool
	// changes gives the differences between an expected object and the one that the mutations left.
	changes func(want map[string]any) []objectdiff.Change
	trace   func(context.Context) (*admission.Trace, error)
}

type verdict struct {
	status  status
	message string
}

// actual is a report's: what a cluster's client would see of it, and Kyverno's own word.
type actual struct {
	admission.Report
	Result status `json:"result,omitempty"`
}

// run gives the result for the first resource that fails, or else for the last.
func (c *testCase) run(ctx context.Context, _ suite.Options) suite.Result {
	result := suite.Judged(nil, "not checked", nil)
	var warnings []string
	if c.doubt != "" {
		warnings = append(warnings, c.doubt)
	}
	var excluded string
	isAnyChecked := false
	for _, r := range c.resources {
		got, err := c.ask(ctx, r)
		if err != nil {
			return suite.Unrunnable(c.invalid(err))
		}
		failures, warning := c.judge(r, got)
		if len(got.verdicts) == 0 {
			excluded, warning = cmp.Or(excluded, warning), ""
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
		if isChecked := len(got.verdicts) > 0; isChecked || !isAnyChecked || failures != nil {
			result, isAnyChecked = c.judged(got, failures), isChecked
		}
		if failures != nil {
			return result
		}
	}
	// Objects of several kinds may share a name, and one that is checked is enough.
	if excluded != "" && !isAnyChecked {
		warnings = append(warnings, excluded)
	}
	result.Warnings = warnings
	return result
}

func (c *testCase) judged(a *answer, failures []suite.Failure) suite.Result {
	reported, summary := actual{Report: a.Reported()}, "not matched"
	if len(a.verdicts) > 0 {
		reported.Result, summary = a.verdicts[0].status, string(a.verdicts[0].status)
	}
	result := suite.Judged(reported, summary, failures)
	result.Trace, result.Notes = a.trace, slices.Clone(c.world.notes)
	if result.Mismatch.Policy = c.policy; reported.Result != c.want() {
		// Kyverno's word is about the rule, whatever the action: any objection will do.
		result.Mismatch.TooFew = c.want().objects() && !reported.Result.objects()
		result.Mismatch.Outcome = map[status]admission.Outcome{pass: admission.Allow, skip: admission.Skip}[c.want()]
	}
	for _, note := range a.Notes {
		result.Notes = append(result.Notes, note.Text)
	}
	return result
}

func (c *testCase) invalid(err error) suite.Failure {
	if invalid, ok := errors.AsType[*admission.InvalidError](err); ok && invalid.Node != nil {
		return c.world.blame(invalid.Node, c.Label, invalid.Message)
	}
	return suite.Failf(c.Label, "%v", err)
}

// judge also gives a warning, for a pass that checks less than it says.
func (c *testCase) judge(r *resource, got *answer) (failures []suite.Failure, warning string) {
	what := suite.Describe(r.GetKind(), r.GetName())
	wrong := func(got, format string, args ...any) []suite.Failure {
		failure := suite.Failf(c.Label, format, args...)
		failure.Want, failure.Got = string(c.want()), got
		return []suite.Failure{failure}
	}
	switch {
	case len(got.verdicts) > 0:
	case !got.isExcluded:
		return wrong("", "expected %s, but the policy does not match the %s, which Kyverno reports as not found", c.want(), what), ""
	case c.want() != skip:
		return nil, fmt.Sprintf("the policy does not match the %s, so Kyverno lets this pass whatever it expects; expect skip, "+
			"or make the two match", what)
	}
	if path := at(c.node, "patchedResources"); path.Str() != "" && len(got.verdicts) > 0 {
		isIt := func(other *resource) bool { return r.isNamedAs(other) && r.GetAPIVersion() == other.GetAPIVersion() }
		i := slices.IndexFunc(c.patched, isIt)
		lacks := fmt.Sprintf("%s has no %s in the namespace %q", path.Text, what, r.GetNamespace())
		switch {
		case c.unreadable != nil:
			return c.unreadable, ""
		case i < 0 && at(c.node, "failOnMissingResources").Value() == true:
			return []suite.Failure{suite.Failf(path, "%s", lacks)}, ""
		case i < 0:
			return nil, lacks + ", so Kyverno checks nothing, not even the result; add it there"
		}
		if changes := got.changes(c.patched[i].Object); changes != nil {
			return []suite.Failure{suite.Mismatch(c.Label, "the resulting object is not the one in "+path.Text, changes, got.Result)}, ""
		}
	}
	for _, v := range got.verdicts {
		if v.status != c.want() {
			message := got.Shown(admission.Cause{Message: v.message}).Message
			if v.status == failure && strings.Contains(message, "no such overload") {
				message += "; under `kyverno test` each number of a resource is a double, so convert it with `int()`"
			}
			return wrong(string(v.status), "expected %s, got %s", c.want(), strings.TrimSuffix(string(v.status)+": "+message, ": ")), ""
		}
	}
	return nil, ""
}

func (c *testCase) ask(ctx context.Context, r *resource) (*answer, error) {
	if c.isNative {
		return c.askNative(ctx, r)
	}
	cluster, err := admission.Await(ctx, c.world.cluster)
	if err != nil {
		return nil, err
	}
	offline, request := c.world.offline().For(c.policy), c.world.request(cluster, r, at(c.node, "operation").Str())
	ran, err := offline.Run(ctx, request, false)
	if err != nil {
		return nil, err
	}
	got := &answer{Result: ran.Result}
	got.changes = func(want map[string]any) []objectdiff.Change {
		return objectdiff.Diff(tidy(want), tidy(asRead("", ran.Object)))
	}
	got.trace = func(ctx context.Context) (*admission.Trace, error) {
		traced, err := offline.Run(ctx, request, true)
		if err != nil {
			return nil, err
		}
		traced.Visits = slices.DeleteFunc(traced.Visits, c.isBystander)
		return traced.Trace, nil
	}
	for _, program := range ran.Programs {
		switch {
		case program.Policy.Name != c.policy:
		case program.Matched:
			got.verdicts = append(got.verdicts, verdictOf(program))
		case !isPlain(program.Match):
			got.isExcluded = true
		}
	}
	return got, nil
}

// isBystander reports whether a visit is to another policy than the case's, which did not change what that one saw.
func (c *testCase) isBystander(visit admission.Visit) bool {
	return visit.Policy != c.policy && !slices.ContainsFunc(visit.Evaluations, func(e admission.Evaluation) bool { return e.Changed })
}

// isPlain reports whether constraints are one rule and no more. Only then does Kyverno fail a case that they do not match.
func isPlain(match *v1.MatchResources) bool {
	selects := func(s *metav1.LabelSelector) bool { return s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 }
	return len(match.ResourceRules) == 1 && len(match.ResourceRules[0].ResourceNames) == 0 && len(match.ExcludeResourceRules) == 0 &&
		!selects(match.NamespaceSelector) && !selects(match.ObjectSelector)
}

func verdictOf(program admission.ProgramResult) verdict {
	for _, f := range program.Findings {
		switch {
		case f.Told == "": // It is ignored.
		case f.Failed:
			return verdict{failure, strings.TrimPrefix(f.Message, "error: ")}
		default:
			return verdict{failing(program.Policy), f.Message}
		}
	}
	v := verdict{status: skip}
	if program.Ran || program.Passes {
		v.status = pass
	}
	if program.Skip != nil {
		v.message = program.Skip.Reason
	}
	return v
}

func (s status) objects() bool { return s == fail || s == warn || s == failure }

// failing is the result of a policy's false rule.
func failing(policy *source.Document) status {
	if policy.Root.At("metadata", "annotations", "policies.kyverno.io/scored").Str() == "false" {
		return warn
	}
	return fail
}
