//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

const policyHead = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: workloads
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE],
         resources: [deployments, statefulsets, daemonsets, replicasets]}
  variables:
    - name: containers
      expression: object.spec.template.spec.containers + object.spec.template.spec.?initContainers.orValue([])
  validations:
`

// largePolicy has 13 lines, and 5 for each validation. No two expressions are the same.
func largePolicy(validations int) string {
	var text strings.Builder
	text.WriteString(policyHead)
	for i := range validations {
		fmt.Fprintf(&text, `    - expression: >-
        variables.containers.all(c, c.image.startsWith('registry-%[1]d.example.com/') ||
          !has(c.securityContext) || !has(c.securityContext.runAsUser) || c.securityContext.runAsUser > %[1]d)
      messageExpression: "object.metadata.name + ' breaks rule %[1]d'"
      reason: Forbidden
`, i)
	}
	return text.String()
}

// standingWarning is a validation that fails on a workload with no volumes.
const standingWarning = "    - expression: object.spec.template.spec.volumes.all(v, !has(v.hostPath))\n"

// branches is validations in a Helm template, of which a value picks one.
func branches(count int) string {
	var text strings.Builder
	for i, keyword := 0, "if"; i < count; i, keyword = i+1, "else if" {
		fmt.Fprintf(&text, "    {{- %s eq .Values.level %[2]d }}\n    - expression: size(variables.containers) <= %[2]d\n", keyword, i+1)
	}
	return text.String() + "    {{- end }}\n"
}

func longExpression(terms int) string {
	var text strings.Builder
	text.WriteString(policyHead + "    - expression: >-\n")
	for i := range terms {
		fmt.Fprintf(&text, "        object.metadata.name != 'name-%d' &&\n", i)
	}
	return text.String() + "        size(variables.containers) > 0\n"
}

func largeCRD(rules int) string {
	var text strings.Builder
	text.WriteString(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
`)
	for i := range rules {
		fmt.Fprintf(&text, `            part%[1]d:
              description: %[2]s
              type: object
              required: [low%[1]d, high]
              properties:
                low%[1]d: {type: integer}
                high: {type: integer}
              x-kubernetes-validations:
                - rule: self.low%[1]d <= self.high
`, i, strings.Repeat("Real descriptions are long. ", 30))
	}
	return text.String()
}

// crowd writes a repository with one policy among many files that do not concern us.
func (b *bench) crowd(files int) string {
	dir := filepath.Join(b.scratch, fmt.Sprintf("crowd%d", files))
	write(filepath.Join(dir, "policy.yaml"), largePolicy(3))
	for i := range files {
		write(filepath.Join(dir, fmt.Sprintf("team%d", i/50), fmt.Sprintf("app%d.yaml", i)), fmt.Sprintf(
			"apiVersion: v1\nkind: Service\nmetadata:\n  name: app%d\nspec:\n  ports:\n%s",
			i, strings.Repeat("    - {name: web, port: 80}\n", 30)))
	}
	return dir
}

const deploymentPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}
  validations:
    - expression: %[2]s
`

const oneCaseTest = `apiVersion: preadmit/v1
kind: AdmissionTest
policies: [%s]
cases:
  - {name: fits, object: %s, expect: %s}
`

// manyPolicies writes a repository of policies, each with its binding in a file of its own.
func (b *bench) manyPolicies(policies int) string {
	dir := filepath.Join(b.scratch, fmt.Sprintf("policies%d", policies))
	for i := range policies {
		name := fmt.Sprintf("limit%d", i)
		write(filepath.Join(dir, name+".yaml"), fmt.Sprintf(deploymentPolicy, name, fmt.Sprintf("object.spec.replicas < %d", i+2)))
	}
	return dir
}

// manyCRDs writes a folder of CRDs, and a fixed number of test files that each name the whole folder.
func (b *bench) manyCRDs(crds int) string {
	const testFiles = 14
	dir := filepath.Join(b.scratch, fmt.Sprintf("crds%d", crds))
	for i := range crds {
		names := strings.NewReplacer("widgets", fmt.Sprintf("widget%ds", i), "Widget", fmt.Sprintf("Widget%d", i))
		write(filepath.Join(dir, "crds", fmt.Sprintf("%d.yaml", i)), names.Replace(largeCRD(10)))
	}
	for i := range testFiles {
		object := fmt.Sprintf("{apiVersion: example.com/v1, kind: Widget%d, metadata: {name: a}, part0: {low0: 1, high: 2}}", i)
		write(filepath.Join(dir, fmt.Sprintf("%d.test.yaml", i)), fmt.Sprintf(oneCaseTest, "crds", object, "allow"))
	}
	return dir
}

// variableChain writes a policy in which each variable reads the one before it three times, and a test of it.
func (b *bench) variableChain(variables int) string {
	var text strings.Builder
	fmt.Fprintf(&text, deploymentPolicy, "chain", fmt.Sprintf("variables.v%d < 0", variables-1))
	text.WriteString("  variables:\n    - {name: v0, expression: object.spec.replicas}\n")
	for i := 1; i < variables; i++ {
		fmt.Fprintf(&text, "    - {name: v%d, expression: 'variables.v%[2]d > %[1]d ? variables.v%[2]d : variables.v%[2]d + 1'}\n", i, i-1)
	}
	dir := filepath.Join(b.scratch, fmt.Sprintf("chain%d", variables))
	write(filepath.Join(dir, "chain.yaml"), text.String())
	object := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}"
	write(filepath.Join(dir, "chain.test.yaml"), fmt.Sprintf(oneCaseTest, "chain.yaml", object, "deny"))
	return dir
}
