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
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets, daemonsets]}
  variables:
    - name: containers
      expression: object.spec.template.spec.containers + object.spec.template.spec.?initContainers.orValue([])
  validations:
`

// largePolicy has 12 lines, and 5 for each validation. No two expressions are the same.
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
			"apiVersion: v1\nkind: Service\nmetadata:\n  name: app%d\nspec:\n  ports:\n%s", i, strings.Repeat("    - {name: web, port: 80}\n", 30)))
	}
	return dir
}
