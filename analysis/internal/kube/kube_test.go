package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func value(text string) map[string]any { return source.NewFile("", text).Documents()[0].Value() }

func TestDecodeProblems(t *testing.T) {
	for spec, want := range map[string]Problem{
		`{hostNetwrok: true}`:     {[]any{"spec", "hostNetwrok"}, true, `unknown field "spec.hostNetwrok"`},
		`{containers: {name: a}}`: {[]any{"spec", "containers"}, false, "spec.containers must be a list, not a mapping"},
		`{nodeSelector: {a/b: yes}}`: {
			[]any{"spec", "nodeSelector", "a/b"}, false, "spec.nodeSelector[a/b] must be a string, not a boolean",
		},
		`{priority: 1.5}`: {[]any{"spec", "priority"}, false, "spec.priority must be a 32-bit integer, not the number 1.5"},
		`{containers: [{livenessProbe: {httpGet: {port: []}}}]}`: {[]any{"spec", "containers", 0, "livenessProbe", "httpGet", "port"},
			false,
			"spec.containers[0].livenessProbe.httpGet.port must be a 32-bit integer, not a list"},
		`{containers: [{}, {resources: {limits: {cpu: 1, memory: 1GB}}}]}`: {[]any{"spec",
			"containers", 1, "resources", "limits", "memory"}, false,
			`spec.containers[1].resources.limits.memory cannot be "1GB": ` + resource.ErrFormatWrong.Error()},
	} {
		_, problems := Decode(value(`{apiVersion: v1, kind: Pod, spec: ` + spec + `}`))
		if diff := cmp.Diff([]Problem{want}, problems); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}
}

func TestWithheldExpressionsAreNotCompiled(t *testing.T) {
	policy := value(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
  variables: [{name: a-b, expression: "1"}], validations: [{expression: "1 +"}, {expression: " "}]}}`)
	var all, structural []string
	for _, err := range Validate(t.Context(), policy) {
		all = append(all, err.Field)
	}
	for _, err := range Validate(t.Context(), policy, fieldpath.Path{"spec", "validations", 0, "expression"}) {
		structural = append(structural, err.Field)
	}
	if diff := cmp.Diff([]string{"spec.variables[0].name", "spec.validations[0].expression", "spec.validations[1].expression"},
		all); diff != "" {
		t.Errorf("Validate:\n%s", diff)
	}
	if diff := cmp.Diff([]string{"spec.variables[0].name", "spec.validations[1].expression"}, structural); diff != "" {
		t.Errorf("with one withheld:\n%s", diff)
	}
}
