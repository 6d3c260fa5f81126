package admission

import (
	"strings"
	"testing"
)

func TestAnApplyConfigurationThatDoesNotFitIsRefusedAlikeEachTime(t *testing.T) {
	for fields, want := range map[string]string{
		`e: 1, d: 1, b: 1, c: 1`: ".spec.b: field not declared in schema",
		`containers: [Object.spec.containers{name: 'a', e: 1, d: 1, b: 1}]`: `.spec.containers[name="a"].b: field not declared in schema`,
		`subdomain: 1, hostname: [2]`: "errors:\n  .spec.hostname: expected string, " +
			"got &value.valueUnstructured{Value:[]interface {}{2}}\n" +
			"  .spec.subdomain: expected string, got &value.valueUnstructured{Value:1}",
	} {
		cluster, err := NewCluster(objects(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy,
  metadata: {name: p}, spec: {
  reinvocationPolicy: Never, matchConstraints: {resourceRules: [{operations: [CREATE], `+anything+`}]},
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{spec: Object.spec{`+fields+`}}"}}]}}`), "")
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			result, err := cluster.Admit(t.Context(), Request{Object: value(`{apiVersion: v1, kind: Pod, metadata: {name: a}}`)})
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(result.Message, want) {
				t.Fatalf("got %q, want it to end in %q", result.Message, want)
			}
		}
	}
}
