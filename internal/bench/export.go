//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// export times `eval` and `diff` on what `kubectl get -A` gives for a large cluster. Each run takes minutes, and so is made once.
func (b *bench) export() {
	dir := filepath.Join(b.scratch, "export")
	policies, asYAML, asJSON := filepath.Join(dir, "policies.yaml"), filepath.Join(dir, "all.yaml"), filepath.Join(dir, "all.json")
	write(policies, exportPolicies)
	none := filepath.Join(dir, "none")
	check(os.Mkdir(none, 0o755))
	writeExport(asYAML, b.objects, yamlList)
	writeExport(asJSON, b.objects, jsonList)
	for _, run := range []struct {
		name, file string
		args       []string
	}{
		{"a YAML file, as text", asYAML, []string{"eval", "-p", policies, asYAML}},
		{"YAML on standard input, as JSON", asYAML, []string{"eval", "-p", policies, "-", "--format", "json"}},
		{"JSON on standard input, as a summary", asJSON, []string{"eval", "-p", policies, "-", "--show", "summary"}},
		{"a JSON file, with every policy new", asJSON, []string{"diff", none, policies, "--against", asJSON}},
	} {
		input := must(os.Open(run.file))
		command := exec.Command(b.preadmit, run.args...)
		command.Stdout, command.Stderr = io.Discard, os.Stderr
		if slices.Contains(run.args, "-") {
			command.Stdin = bufio.NewReader(input) // which makes it a pipe
		}
		start := time.Now()
		if err := command.Run(); command.ProcessState.ExitCode() != 1 {
			log.Fatalf("%v should refuse some objects: %v", command.Args, err)
		}
		wall, state := time.Since(start), command.ProcessState
		row(fmt.Sprintf("`%s`, %d objects (%d MB): %s", run.args[0], b.objects, must(input.Stat()).Size()/1e6, run.name),
			fmt.Sprintf("%.0f s, %d MB", wall.Seconds(), peakMegabytes(state)),
			fmt.Sprintf("%.1f cores busy", (state.UserTime()+state.SystemTime()).Seconds()/wall.Seconds()), "")
		check(input.Close())
	}
}

// A listFormat writes a List as kubectl does, with its items before its kind.
type listFormat struct {
	head, between, tail string
	item                func(yaml string) string
}

var (
	yamlList = listFormat{"apiVersion: v1\nitems:\n", "\n", "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n", func(text string) string {
		block := must(yaml.JSONToYAML(must(yaml.YAMLToJSON([]byte(text)))))
		return "- " + strings.ReplaceAll(strings.TrimSpace(string(block)), "\n", "\n  ")
	}}
	jsonList = listFormat{"{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n", ",\n", "\n    ],\n    \"kind\": \"List\"\n}\n",
		func(text string) string {
			return "        " + string(must(json.MarshalIndent(json.RawMessage(must(yaml.YAMLToJSON([]byte(text)))), "        ", "    ")))
		}}
)

// writeExport writes Deployments, each with a ReplicaSet and 8 Pods, and a Namespace after every 20 of them.
func writeExport(path string, objects int, format listFormat) {
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	deployment, set, pod := format.item(exportDeployment), format.item(exportSet), format.item(exportPod)
	namespace := format.item(exportNamespace)
	written, separator := 0, format.head
	for app := 0; written < objects; app++ {
		items := []string{deployment, set, pod, pod, pod, pod, pod, pod, pod, pod}
		if app%20 == 19 {
			items = append(items, namespace)
		}
		for _, item := range items[:min(len(items), objects-written)] {
			must(out.WriteString(separator))
			must(strings.NewReplacer("APP", "app-"+strconv.Itoa(app), "TEAM", "team-"+strconv.Itoa(app/20),
				"SERIAL", fmt.Sprintf("%06d", written), "REGISTRY", every(app, 10, "docker.io", "registry.example.com"),
				"TAG", every(app, 7, "latest", "v1.4.2"), "ACCOUNT", every(app, 3, "default", "app")).WriteString(out, item))
			written, separator = written+1, format.between
		}
	}
	must(out.WriteString(format.tail))
	check(out.Flush())
	check(file.Close())
}

func every(i, period int, rare, usual string) string {
	if i%period == 0 {
		return rare
	}
	return usual
}

var exportPolicies = exportPolicy("registry", "Deny", "variables.pod.containers.all(c, c.image.startsWith('registry.example.com/'))") +
	exportPolicy("tag", "Warn", "variables.pod.containers.all(c, !c.image.endsWith(':latest'))") +
	exportPolicy("account", "Audit", "variables.pod.?serviceAccountName.orValue('default') != 'default'") +
	exportPolicy("limits", "Deny", "variables.pod.containers.all(c, c.?resources.?limits.?memory.hasValue())")

func exportPolicy(name, action, expression string) string {
	return fmt.Sprintf(`---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
    resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [CREATE], resources: [pods, replicasets, deployments]}]
  variables: [{name: pod, expression: "object.kind == 'Pod' ? object.spec : object.spec.template.spec"}]
  validations: [{expression: %[3]q, message: breaks the rule on the %[1]s}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [%[2]s]}
`, name, action, expression)
}

const (
	exportStamps = `creationTimestamp: "2026-03-01T09:00:00Z", resourceVersion: "81234567", uid: 5f0c6a1e-7d2b-4c57-9a31-0b6e2dSERIAL`
	exportLabels = `app.kubernetes.io/name: APP, app.kubernetes.io/part-of: TEAM`
	exportSpec   = `{
  containers: [{name: app, image: "REGISTRY/TEAM/APP:TAG", imagePullPolicy: IfNotPresent, args: [--port=8080, --log-level=info],
    env: [{name: REGION, value: eu-west-1}, {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}],
    ports: [{containerPort: 8080, name: http, protocol: TCP}],
    readinessProbe: {failureThreshold: 3, httpGet: {path: /ready, port: http, scheme: HTTP}, periodSeconds: 10, timeoutSeconds: 1},
    resources: {limits: {memory: 256Mi}, requests: {cpu: 100m, memory: 128Mi}},
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true},
    terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File,
    volumeMounts: [{mountPath: /var/run/secrets/kubernetes.io/serviceaccount, name: kube-api-access, readOnly: true}]}],
  dnsPolicy: ClusterFirst, enableServiceLinks: true, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {},
  serviceAccountName: ACCOUNT, terminationGracePeriodSeconds: 30,
  tolerations: [{effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300},
    {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}],
  volumes: [{name: kube-api-access, projected: {defaultMode: 420, sources: [{serviceAccountToken: {expirationSeconds: 3607, path: token}},
    {configMap: {items: [{key: ca.crt, path: ca.crt}], name: kube-root-ca.crt}}]}}]}`
	exportWorkloadSpec = `spec: {replicas: 8, selector: {matchLabels: {` + exportLabels + `}},
  template: {metadata: {labels: {` + exportLabels + `}}, spec: ` + exportSpec + `}},
  status: {availableReplicas: 8, observedGeneration: 1, readyReplicas: 8, replicas: 8}`
	exportOwner = `apiVersion: apps/v1, blockOwnerDeletion: true, controller: true, uid: 0e4f7c52-31aa-4d0b-8c11-6f2a9d3b7e10`
	exportTrue  = `lastProbeTime: null, lastTransitionTime: "2026-03-01T09:00:04Z", status: "True"`

	exportNamespace  = `{apiVersion: v1, kind: Namespace, metadata: {name: TEAM, ` + exportStamps + `}, status: {phase: Active}}`
	exportDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: APP, namespace: TEAM, ` + exportStamps + `}, ` +
		exportWorkloadSpec + `}`
	exportSet = `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: APP-6d4b75cb6d, namespace: TEAM, ` + exportStamps + `,
  ownerReferences: [{kind: Deployment, name: APP, ` + exportOwner + `}]}, ` + exportWorkloadSpec + `}`
	exportPod = `{apiVersion: v1, kind: Pod, metadata: {name: APP-6d4b75cb6d-SERIAL, generateName: APP-6d4b75cb6d-, namespace: TEAM,
  labels: {` + exportLabels + `, pod-template-hash: 6d4b75cb6d}, annotations: {prometheus.io/scrape: "true"}, ` + exportStamps + `,
  ownerReferences: [{kind: ReplicaSet, name: APP-6d4b75cb6d, ` + exportOwner + `}]}, spec: ` + exportSpec + `,
  status: {phase: Running, qosClass: Burstable, hostIP: 10.0.3.17, podIP: 10.244.3.81, podIPs: [{ip: 10.244.3.81}],
    startTime: "2026-03-01T09:00:00Z",
    conditions: [{type: Initialized, ` + exportTrue + `}, {type: Ready, ` + exportTrue + `},
      {type: ContainersReady, ` + exportTrue + `}, {type: PodScheduled, ` + exportTrue + `}],
    containerStatuses: [{name: app, image: "REGISTRY/TEAM/APP:TAG", ready: true, restartCount: 0, started: true, lastState: {},
      containerID: "containerd://9b1f0c7e5a3d4b6c8e2f1a0d9c8b7a6f5e4d3c2b1a0f9e8d7c6b5a4f3eSERIAL",
      imageID: "REGISTRY/TEAM/APP@sha256:4c1e9a7b3d5f2e8c6a0b9d7f5e3c1a8b6d4f2e0c9a7b5d3f1e8c6a4b2d0f9e7c",
      state: {running: {startedAt: "2026-03-01T09:00:03Z"}}}]}}`
)
