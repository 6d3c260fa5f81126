package analysis

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheEditorShowsNoValueOfASecret(t *testing.T) {
	const policy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p}
spec:
  paramKind: {apiVersion: v1, kind: Secret}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
  variables: [{name: start, expression: "params.data.token.substring(0, 5)"}]
  validations: [{expression: "object.data.all(k, v, v != variables.start) && object.metadata.annotations.size() == 0"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: p}
spec: {policyName: p, validationActions: [Deny], paramRef: {name: s, parameterNotFoundAction: Deny}}
---
apiVersion: v1
kind: Secret
metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: Zebu}}
data: {token: WmVicmEtY3Jvc3Npbmc=}
`
	dir := testenv.Folder(t, map[string]string{"p.yaml": policy, "p.test.yaml": `{apiVersion: preadmit/v1, kind: AdmissionTest,
  cases: [{name: a, object: {from: p.yaml, kind: Secret}, expect: {outcome: allow}}]}`})
	snapshot := Open(Options{Roots: []string{dir}})
	runs, err := snapshot.RunTests(t.Context(), []string{filepath.Join(dir, "p.test.yaml")}, TestOptions{})
	if err != nil {
		t.Fatal(err)
	}
	values, err := snapshot.Values(t.Context(), runs[0].Results[0])
	if err != nil {
		t.Fatal(err)
	}
	hover, err := snapshot.Hover(t.Context(), filepath.Join(dir, "p.yaml"), strings.Index(policy, "token")+1)
	if err != nil {
		t.Fatal(err)
	}
	var inline []string
	for _, value := range values {
		inline = append(inline, value.Text)
	}
	for _, shown := range []string{fmt.Sprint(inline), hover.Markdown} {
		if !strings.Contains(shown, "[hidden]") || strings.Contains(shown, "Zeb") || strings.Contains(shown, "WmVi") {
			t.Error(shown)
		}
	}
}
