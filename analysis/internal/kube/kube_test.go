package kube

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

func value(text string) map[string]any { return source.NewFile("", text).Documents()[0].Value() }

func TestParsePath(t *testing.T) {
	object := value(`{data: {a: {b: 1}, a.b: {c: 1}, "x[0]": 1}, list: [{name: 1}]}`)
	for path, want := range map[string][]any{
		"":                  nil,
		"<nil>":             nil,
		"list[0].name":      {"list", 0, "name"},
		"data.a.b.c":        {"data", "a.b", "c"},
		"data[a.b].c":       {"data", "a.b", "c"},
		"data[x[0]]":        {"data", "x[0]"},
		".absent[3][k.l].m": {"absent", 3, "k.l", "m"},
		"list[":             {"list", ""},
	} {
		if diff := cmp.Diff(want, ParsePath(object, path)); diff != "" {
			t.Errorf("%q:\n%s", path, diff)
		}
	}
}

func TestDecodeProblems(t *testing.T) {
	for spec, want := range map[string]Problem{
		`{hostNetwrok: true}`:        {[]any{"spec", "hostNetwrok"}, true, `unknown field "spec.hostNetwrok"`},
		`{containers: {name: a}}`:    {[]any{"spec", "containers"}, false, "spec.containers must be a list, not a mapping"},
		`{nodeSelector: {a/b: yes}}`: {[]any{"spec", "nodeSelector", "a/b"}, false, "spec.nodeSelector[a/b] must be a string, not a boolean"},
		`{priority: 1.5}`:            {[]any{"spec", "priority"}, false, "spec.priority must be a 32-bit integer, not the number 1.5"},
		`{containers: [{livenessProbe: {httpGet: {port: []}}}]}`: {[]any{"spec", "containers", 0, "livenessProbe", "httpGet", "port"}, false,
			"spec.containers[0].livenessProbe.httpGet.port must be a 32-bit integer, not a list"},
		`{containers: [{}, {resources: {limits: {cpu: 1, memory: 1GB}}}]}`: {[]any{"spec", "containers", 1, "resources", "limits", "memory"}, false,
			`spec.containers[1].resources.limits.memory cannot be "1GB": ` + resource.ErrFormatWrong.Error()},
	} {
		_, problems := Decode(value(`{apiVersion: v1, kind: Pod, spec: ` + spec + `}`))
		if diff := cmp.Diff([]Problem{want}, problems); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}
}

func TestValidateStructureLeavesOutOnlyCompilation(t *testing.T) {
	policy := value(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]},
  variables: [{name: a-b, expression: "1"}], validations: [{expression: "1 +"}, {expression: " "}]}}`)
	internal, _ := Decode(policy)
	var all, structural []string
	for _, err := range Validate(t.Context(), KindOf(policy).GroupKind(), internal) {
		all = append(all, err.Field)
	}
	for _, err := range ValidateStructure(t.Context(), KindOf(policy).GroupKind(), internal) {
		structural = append(structural, err.Field)
	}
	if diff := cmp.Diff([]string{"spec.variables[0].name", "spec.validations[0].expression", "spec.validations[1].expression"}, all); diff != "" {
		t.Errorf("Validate:\n%s", diff)
	}
	if diff := cmp.Diff([]string{"spec.variables[0].name", "spec.validations[1].expression"}, structural); diff != "" {
		t.Errorf("ValidateStructure:\n%s", diff)
	}
}
