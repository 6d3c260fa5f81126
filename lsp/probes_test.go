package lsp

import (
	"testing"
)

const guardedSecrets = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [secrets]}
  validations:
    - expression: "false"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keep}
spec: {policyName: keep, validationActions: [Deny]}
`

func TestALockOutStaysWhileOneTypesAndIsJudgedAgainOnASave(t *testing.T) {
	t.Parallel()
	const file, lockOut = "keep.yaml", `lock-out: "false"`
	e := startQuiet(t, nil)
	sent := func() []string { return []string{string(rawJSON(e.diagnostics(file)))} }
	e.write(file, guardedSecrets)
	e.wantProblems(file, lockOut)
	e.open(file)

	e.replace(file, "    - expression", "    # preadmit:ignore lock-out\n    - expression")
	e.wantProblems(file)
	e.replace(file, "# preadmit:ignore lock-out", "# meant")
	e.wantProblems(file, lockOut)

	e.replace(file, "[DELETE]", "[CREATE]")
	e.wantText("as of the last save", sent)
	e.wantProblems(file, lockOut)
	e.save(file)
	e.wantProblems(file)

	e.replace(file, "# meant", "# preadmit:ignore lock-out")
	e.wantText("unused-ignore", sent)
}

func TestALockOutIsAddedAsATestCase(t *testing.T) {
	t.Parallel()
	const file = "keep.yaml"
	e := startQuiet(t, nil)
	e.write(file, guardedSecrets)
	e.open(file)
	e.wantProblems(file, `lock-out: "false"`)
	e.runAction(file, `"false"`, addExampleTitle)
	e.index("keep.test.yaml", "kube-system:namespace-controller")
}
