package kaptest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

type testedPolicy struct {
	admission.Object
	surroundings []admission.Object
	cluster      func() (*admission.Cluster, error) // the policy on a real server
}

type testCase struct {
	*suite.Case
	test
	policy     *testedPolicy
	request    admission.Request
	wantObject map[string]any
	ignored    []string
}

func (c *testCase) run(ctx context.Context, _ suite.Options) suite.Result {
	got, err := admission.AdmitAsWritten(ctx, c.policy.Object, c.policy.surroundings, c.request)
	if err != nil {
		fault := c.Label
		if invalid, ok := errors.AsType[*admission.InvalidError](err); ok && invalid.Node != nil {
			fault = invalid.Node
		}
		return suite.Unrunnable(suite.Elsewhere(fault, c.Label, err.Error()))
	}
	result := suite.Judged(got.Reported(), string(decide(got)), c.judge(got))
	result.Notes = c.ignored
	result.Trace = func(ctx context.Context) (*admission.Trace, error) {
		return admission.TraceAsWritten(ctx, c.policy.Object, c.policy.surroundings, c.request)
	}
	if result.Status == suite.Pass {
		result.Warnings = c.compareWithServer(ctx, got)
	} else if decided := decide(got); decided != c.Expect {
		result.Accept = func() ([]source.Edit, error) { return c.Node.UpdateField("expect", string(decided)) }
	}
	return result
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

func (c *testCase) judge(got *admission.Result) []suite.Failure {
	decided := decide(got)
	// A mutation that has nothing left to do is tested by expecting the object that went in.
	if decided == admit && c.Expect == mutate && c.wantObject != nil && kinds.OfObject(c.policy.Value).Mutates() {
		decided = mutate
	}
	switch {
	case decided != c.Expect:
		wrong := suite.Failf(c.Node.Get("expect"), "expected %s, got %s%s", c.Expect, account(got), c.missingNamespace())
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
	case decided == mutate && c.wantObject != nil:
		if changes := objectdiff.Diff(objectdiff.Normalize(c.expectedObject()), objectdiff.Normalize(got.Object)); changes != nil {
			return []suite.Failure{suite.Mismatch(c.Node.Get("expectObject"), "the resulting object is not the expected one", changes, got)}
		}
	}
	return nil
}

func (c *testCase) expectedObject() map[string]any {
	if c.DisableNameOverwrite {
		return c.wantObject
	}
	return c.namedLikeObject(c.wantObject)
}

// namedLikeObject renames another version of the case's object. In `resources`, versions are told apart by name.
func (c *testCase) namedLikeObject(version map[string]any) map[string]any {
	if c.Object == nil || version == nil {
		return version
	}
	renamed := (&unstructured.Unstructured{Object: version}).DeepCopy()
	renamed.SetName(c.Object.Name)
	return renamed.Object
}

// account is suite.Account in kaptest's words.
func account(result *admission.Result) string {
	return string(decide(result)) + strings.TrimPrefix(suite.Account(result), string(result.Outcome))
}

// missingNamespace names a likely cause of a wrong decision.
func (c *testCase) missingNamespace() string {
	object := unstructured.Unstructured{Object: c.request.Object}
	if c.Object == nil {
		object.Object = c.request.OldObject
	}
	name := object.GetNamespace()
	listed := slices.ContainsFunc(c.policy.surroundings, func(o admission.Object) bool {
		return o.Value["kind"] == "Namespace" && o.Origin.At("metadata", "name").Str() == name
	})
	doc := c.policy.Origin.Doc
	if name == "" || listed || !strings.Contains(doc.File.Text[doc.Span.Start:doc.Span.End], "namespaceObject") {
		return ""
	}
	return fmt.Sprintf("; Namespace %q is not found in `resources`, so the policy saw an empty one", name)
}

// compareWithServer says how the whole path of a request would end otherwise than kaptest's part of it.
func (c *testCase) compareWithServer(ctx context.Context, asWritten *admission.Result) []string {
	cluster, err := c.policy.cluster()
	var onServer *admission.Result
	if err == nil {
		request := c.request
		request.OldObject = c.namedLikeObject(request.OldObject)
		onServer, err = cluster.Admit(ctx, request)
	}
	switch {
	case err != nil:
		return []string{fmt.Sprintf("this could not be tried on a real server: %v", err)}
	case decide(onServer) == decide(asWritten):
		return nil
	case decide(onServer) == skip:
		return []string{fmt.Sprintf("a real server would answer skip, not %s: the policy does not match this request", decide(asWritten))}
	}
	return []string{fmt.Sprintf("kaptest leaves out defaults and schemas; with them, a real server would answer %s", account(onServer))}
}
