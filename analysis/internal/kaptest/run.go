package kaptest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

type testedPolicy struct {
	admission.Object
	surroundings []admission.Object
	mutates      bool
	cluster      func() (*admission.Cluster, error) // the policy on a real server
}

type testCase struct {
	*suite.Case
	test
	policy     *testedPolicy
	request    admission.Request
	wantObject map[string]any
	ignored    []string
	warnings   []string
	unsent     bool // it expects the error that kaptest gives for a request that it cannot make
}

func (c *testCase) run(ctx context.Context, _ suite.Options) suite.Result {
	if c.unsent {
		return suite.Result{Status: suite.Pass, Summary: string(failure), Notes: c.ignored, Warnings: c.warnings}
	}
	got, err := admission.AdmitAsWritten(ctx, c.policy.Object, c.policy.surroundings, c.request)
	if err != nil {
		fault := c.Label
		if invalid, ok := errors.AsType[*admission.InvalidError](err); ok && invalid.Node != nil {
			fault = invalid.Node
		}
		return suite.Unrunnable(suite.Elsewhere(fault, c.Label, err.Error()))
	}
	decided := decide(got)
	if decided == admit && c.policy.mutates {
		decided = mutate // also where nothing changed
	}
	result := suite.Judged(got.Reported(), string(decided), c.judge(got, decided))
	result.Notes, result.Warnings = c.ignored, c.warnings
	result.Trace = func(ctx context.Context) (*admission.Trace, error) {
		return admission.TraceAsWritten(ctx, c.policy.Object, c.policy.surroundings, c.request)
	}
	if result.Status == suite.Pass {
		result.Warnings = slices.Concat(c.warnings, c.compareWithServer(ctx, got))
		return result
	}
	result.Mismatch = c.mismatch(decided)
	for _, cause := range got.Ignored {
		result.Notes = append(slices.Clip(result.Notes), "kaptest ignores this failure: "+cause.Message)
	}
	if decided != c.Expect && (decided != mutate || c.ExpectObject.given()) {
		result.Accept = func() ([]source.Edit, error) { return c.Node.UpdateField("expect", string(decided)) }
	}
	return result
}

func (c *testCase) mismatch(decided decision) (mismatch explain.Mismatch) {
	if decided != c.Expect {
		mismatch.Outcome = map[decision]admission.Outcome{
			admit: admission.Allow, mutate: admission.Allow, deny: admission.Deny, failure: admission.Error, skip: admission.Skip,
		}[c.Expect]
	}
	if c.Expect == deny && c.DeniedMessage != "" {
		mismatch.Texts = []string{c.DeniedMessage}
	}
	return mismatch
}

func decide(result *admission.Result) decision {
	switch {
	case result.Outcome == admission.Error:
		return failure
	case result.Outcome == admission.Skip:
		return skip
	case !result.Allowed:
		return deny
	case len(result.Mutations) > 0:
		return mutate
	}
	return admit
}

func (c *testCase) judge(got *admission.Result, decided decision) []suite.Failure {
	switch {
	case decided == mutate && c.Expect == admit:
		return []suite.Failure{suite.Failf(c.Node.Get("expect"), "a mutating policy that runs gives mutate, never admit: "+
			"expect that, and name the result in `expectObject`, even if it is the object that went in")}
	case decided != c.Expect:
		wrong := suite.Failf(c.Node.Get("expect"), "expected %s, got %s%s", c.Expect, account(got, decided), c.missingNamespace())
		wrong.Want, wrong.Got = string(c.Expect), string(decided)
		return []suite.Failure{wrong}
	case decided == deny && c.DeniedMessage != "":
		var messages []string
		for _, cause := range got.Causes {
			messages = append(messages, cause.Message)
		}
		if all := strings.Join(messages, "; "); !strings.Contains(all, c.DeniedMessage) {
			wrong := suite.Failf(c.Node.Get("deniedMessage"), "expected a message that contains %q, got: %s", c.DeniedMessage, all)
			wrong.Want, wrong.Got = c.DeniedMessage, all
			return []suite.Failure{wrong}
		}
	case decided == mutate:
		if changes := typedDiff(c.expectedObject(), got.Object); changes != nil {
			return []suite.Failure{suite.Mismatch(c.Node.Get("expectObject"), "the resulting object is not the expected one", changes, got)}
		}
	}
	return nil
}

// typedDiff compares objects as their Go types do, to which an empty list is an absent one, and 1000m is 1.
func typedDiff(want, got map[string]any) []objectdiff.Change {
	typedWant, _ := kube.Typed(want) // the loader has tried it
	if typedGot, err := kube.Typed(got); err == nil && equality.Semantic.DeepEqual(typedWant, typedGot) {
		return nil
	}
	if spelt, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typedWant); err == nil {
		want = spelt
	}
	return objectdiff.Diff(want, got)
}

func (c *testCase) expectedObject() map[string]any {
	if c.DisableNameOverwrite {
		return c.wantObject
	}
	return c.namedLikeObject(c.wantObject)
}

// namedLikeObject renames another version of the case's object. In `resources`, versions are told apart by name.
func (c *testCase) namedLikeObject(version map[string]any) map[string]any {
	if c.request.Object == nil || version == nil {
		return version
	}
	renamed := (&unstructured.Unstructured{Object: version}).DeepCopy()
	renamed.SetName(c.Object.Name)
	return renamed.Object
}

// account is suite.Account in kaptest's words.
func account(result *admission.Result, decided decision) string {
	return string(decided) + strings.TrimPrefix(suite.Account(result), string(result.Outcome))
}

// missingNamespace names a likely cause of a wrong decision.
func (c *testCase) missingNamespace() string {
	name := cmp.Or(kube.NamespaceOf(c.request.Object), kube.NamespaceOf(c.request.OldObject))
	listed := slices.ContainsFunc(c.policy.surroundings, func(o admission.Object) bool {
		return o.Value["kind"] == "Namespace" && o.Origin.At("metadata", "name").Str() == name
	})
	selects := c.policy.mutates && len(c.policy.Origin.At("spec", "matchConstraints", "namespaceSelector").Fields()) > 0
	if name == "" || listed || !selects && !c.policy.mentions("namespaceObject") {
		return ""
	}
	return fmt.Sprintf("; Namespace %q is not found in `resources`, so the policy saw an empty one", name)
}

func (p *testedPolicy) mentions(text string) bool {
	doc := p.Origin.Doc
	return strings.Contains(doc.File.Text[doc.Span.Start:doc.Span.End], text)
}
