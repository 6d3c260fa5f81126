package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preadmit/preadmit/analysis"
)

// longPolicy has 200 lines, matches seven kinds, and ends where an expression is to be typed.
func longPolicy() string {
	text := `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: workloads}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE],
         resources: [deployments, replicasets, daemonsets, statefulsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [jobs, cronjobs]}
  variables:
    - name: pod
      expression: >-
        object.kind == 'Pod' ? object.spec :
        object.kind == 'CronJob' ? object.spec.jobTemplate.spec.template.spec : object.spec.template.spec
    - name: containers
      expression: variables.pod.containers + variables.pod.?initContainers.orValue([])
`
	for i := range 12 {
		text += fmt.Sprintf(
			"    - name: v%d\n      expression: variables.containers.filter(c, has(c.ports) && c.ports.exists(p, p.containerPort == %d))\n",
			i, i)
	}
	text += "  validations:\n"
	for i := 0; strings.Count(text, "\n") < 199; i++ {
		text += fmt.Sprintf(
			"    - expression: variables.v%d.all(c, c.?securityContext.runAsUser.orValue(0) != %d)\n      message: rule %d\n", i%12, i, i)
	}
	return text + "    - expression: "
}

// BenchmarkComplete asks after each keystroke of an expression that has not been seen before.
func BenchmarkComplete(b *testing.B) {
	dir := b.TempDir()
	snapshot, path, policy := analysis.Open(analysis.Options{Roots: []string{dir}}), filepath.Join(dir, "policy.yaml"), longPolicy()
	var times []time.Duration
	for round := 0; b.Loop(); round++ {
		typed := fmt.Sprintf(
			"%d > 0 && object.spec.replicas > 1 ? variables.containers.all(c, "+
				"c.image.startsWith('a') && c.imagePullPolicy == 'Always') : true", round)
		for end := range len(typed) {
			start := time.Now()
			orFail(snapshot.WithOverlay(path, policy+typed[:end]+"\n").Complete(b.Context(), path, len(policy)+end))(b)
			times = append(times, time.Since(start))
		}
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
}
