package admission

import (
	"testing"

	"sigs.k8s.io/yaml"
)

// A real server refuses all of these for the faults that they came with, so none can confirm them.
func TestFaultsThatAMutationDidNotCauseDoNotCount(t *testing.T) {
	parse := func(text string) (value map[string]any) {
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	const container = "{op: 'add', path: '/spec/containers/0', value: {'name': 'proxy', 'image': 'proxy'}}"
	for name, c := range map[string]struct{ patch, object string }{
		"the faulty item is moved": {container, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app}]}}"},
		"it has no name either":    {container, "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{}]}}"},
		"the error quotes what is changed": {
			"{op: 'add', path: '/spec/template/metadata/labels/team', value: 'shop'}",
			"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {metadata: {labels: {app: a}}}}}",
		},
	} {
		cluster, err := NewCluster([]Object{{UnderTest: true, Value: parse(`{apiVersion: admissionregistration.k8s.io/v1,
			kind: MutatingAdmissionPolicy, metadata: {name: p}, spec: {reinvocationPolicy: Never,
			matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: [v1], operations: [CREATE], resources: ["*"]}]},
			mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch` + c.patch + `]"}}]}}`)}}, "")
		if err != nil {
			t.Fatal(err)
		}
		for server, want := range map[Server]Outcome{Policies: Allow, Full: Deny} {
			on, err := cluster.On(server)
			if err != nil {
				t.Fatal(err)
			}
			result, err := on.Admit(t.Context(), Request{Object: parse(c.object)})
			if err != nil {
				t.Fatal(err)
			}
			if result.Outcome != want || len(result.Mutations) != 1 || result.Invalidating != nil {
				t.Errorf("%s, on %s: got %s with %v: %s", name, server, result.Outcome, result.Invalidating, result.Message)
			}
		}
	}
}
