package analysis

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	refusingPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: refusing}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [%s]}]
  validations:
    - expression: %q
      messageExpression: %q
`
	refusedPod = `apiVersion: v1
kind: Pod
metadata:
  name: till
  labels: {team: sales, tier: web}
spec:
  hostNetwork: true
  priority: 7
  containers:
    - name: app
      image: ours/app
      ports: [{containerPort: 8080}, {containerPort: 22}]
    - name: log
      image: theirs/log
      ports: [{containerPort: 23}]
`
)

// openManifest gives a workspace in which one rule judges one object, and the path of that.
func openManifest(t *testing.T, object, resource, rule, message string) (*Snapshot, string) {
	dir := testenv.Folder(t, map[string]string{
		".preadmit.yaml": "manifests: [{paths: [object.yaml], cluster: [policy.yaml]}]",
		"policy.yaml":    fmt.Sprintf(refusingPolicy, resource, rule, message),
		"object.yaml":    object,
	})
	return Open(Options{Roots: []string{dir}}), filepath.Join(dir, "object.yaml")
}

func TestARefusalMarksTheFieldThatDecided(t *testing.T) {
	for _, c := range []struct{ rule, marked string }{
		{"object.spec.priority < 5", "7"},
		{"object.spec.priority > 5 && !object.spec.hostNetwork", "true"},
		{"!has(object.spec.priority) || object.spec.priority < 5", "7"},
		{"object.kind != 'Pod' || object.spec.priority < 5", "7"},
		{"object.spec.hostNetwork ? object.spec.priority < 5 : true", "7"},
		{"object.spec.?priority.orValue(0) < 5", "7"},
		{"object.spec.?priority.optMap(p, p < 5).orValue(true)", "7"},
		{"object.metadata.labels['tier'] in ['db']", "web"},
		{"object.metadata.labels.all(key, object.metadata.labels[key] != 'web')", "web"},
		{"object.metadata.labels.all(key, value, value != 'web')", "web"},
		{"'owner' in object.metadata.labels", "labels"},
		{"has(object.spec.runtimeClassName)", "spec"},
		{"size(object.spec.containers) == 1", "containers"},
		{"object.spec.containers.all(c, c.image.startsWith('ours/'))", "theirs/log"},
		{"!object.spec.containers.exists(c, c.image.startsWith('theirs/'))", "theirs/log"},
		{"object.spec.containers.all(c, c.ports.all(p, p.containerPort != 22))", "22"},
		{"object.spec.containers.map(c, c.image).all(i, i.startsWith('ours/'))", "theirs/log"},
		{"object.spec.containers.filter(c, c.name == 'log').all(c, c.image.startsWith('ours/'))", "theirs/log"},
		{"size(object.spec.containers.filter(c, !c.image.startsWith('ours/'))) == 0", "theirs/log"},
		{"object.spec.containers.map(c, c.ports).flatten().all(p, p.containerPort != 23)", "23"},
		{"object.spec.containers.all(c, c.name == 'app' || c.securityContext.runAsNonRoot)", "name: log"},
		{"request.userInfo.username == 'nobody'", "till"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			snapshot, path := openManifest(t, refusedPod, "pods", c.rule, "'no'")
			found, err := snapshot.Check(t.Context(), path)
			if err != nil || len(found) != 1 || found[0].Severity != Error {
				t.Fatalf("got %v, %v", found, err)
			}
			if got := found[0].Location.Text(); got != c.marked {
				t.Errorf("marked %q, want %q", got, c.marked)
			}
			if rule := found[0].Related[0].Location; !strings.HasSuffix(rule.File.Path, "policy.yaml") ||
				!strings.Contains(c.rule, strings.Trim(rule.Text(), `"`)) {
				t.Errorf("the first related place is %q, at %s", rule.Text(), rule)
			}
		})
	}
}

func TestAVerdictShowsNoSecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: b3BlbnNlc2FtZQ==}}"
	snapshot, path := openManifest(t, secret, "secrets", "object.data.password == ''", "'it is ' + object.data.password")
	verdicts, err := snapshot.Manifests(t.Context(), path)
	if err != nil || len(verdicts) != 1 || verdicts[0].Severity != Error {
		t.Fatalf("got %v, %v", verdicts, err)
	}
	if shown := verdicts[0].Summary + verdicts[0].Reasons[0].Message; strings.Contains(shown, "b3Bl") || strings.Contains(shown, "sesame") {
		t.Errorf("got %q", shown)
	}
}
