package fleet

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestCheck(t *testing.T) {
	const web = "apiVersion: apps/v1, kind: Deployment, namespace: ns, name: web, "
	for _, c := range []struct{ entry, at, says string }{
		{
			web + "jsonPointers: [/spec/replicas, /metadata/labels/a.io~1b], operations: [{op: remove, path: /spec/paused}, {op: ignore}]",
			"", "",
		},
		{"apiVersion: '*/*', kind: '*', jsonPointers: [/spec/x]", "", ""},
		{"kind: ConfigMap, jsonPointers: [/data]", "", ""},
		{"apiversion: v1, Kind: ConfigMap, jsonpointers: [/data]", "", ""},
		{web + "Operations: [{OP: remove, Path: /status}]", "/status", "cancels all"},
		{"apiVersion: example.com/v1, kind: Widget, name: w, operations: [{op: remove, path: /spec/x}]", "", ""},
		{"apiVersion: v1, kind: Secret, namespace: ns, name: 'tls-.*', operations: [{op: ignore}]", "", ""},
		{web + "operations: [{op: remove, path: /status/conditions}]", "/status/conditions", "cancels all"},
		{web + "jsonPointers: [/status]", "/status", "skips this pointer"},
		{web + "jsonPointers: [spec.replicas]", "spec.replicas", "not a JSON pointer"},
		{web + "jsonPointers: [/spec/containers/*/image]", "/spec/containers/*/image", "no wildcards"},
		{web + "jsonPointers: [/metadata/labels/a.io/b]", "/metadata/labels/a.io/b", "/metadata/labels/a.io~1b"},
		{web + "jsonPointer: [/spec]", "jsonPointer", "jsonPointers"},
		{web + "operations: [{op: move, path: /spec/a}]", "move", "no `from`"},
		{web + "operations: [{op: remvoe, path: /spec/a}]", "remvoe", "remove"},
		{web + "operations: [{op: ignore, path: /spec/a}]", "/spec/a", "never a modified"},
		{web + "operations: [{op: add, path: /spec/a, value: {b: c}}]", "value", "must be a string"},
		{"apiVersion: apps/v1, kind: Deployment, namespace: ns, operations: [{op: remove, path: /spec/a}]", "operations", "add its name"},
		{"apiVersion: apps/v1, kind: Deployment, name: web, operations: [{op: ignore}]", "operations", "add its namespace"},
		{"apiVersion: v1, kind: Namespace, namespace: ns, jsonPointers: [/spec]", "ns", "has no namespace"},
		{"apiVersion: v1, kind: Secret, namespace: ns, name: '*', operations: [{op: ignore}]", "'*'", "not a regular expression"},
		{"apiVersion: v1, kind: Secret, name: 'a-.*', jsonPointers: [/data]", "'a-.*'", "compared exactly"},
		{"kind: Deployment, jsonPointers: [/spec]", "Deployment", "core group"},
		{"apiVersion: a/b/c, kind: X, jsonPointers: [/spec]", "a/b/c", "whole bundle"},
		{"kind: Secret", "{kind: Secret}", "hides nothing"},
	} {
		for _, wrapper := range []string{"diff: {comparePatches: [{@}]}", "targetCustomizations: [{diff: {comparePatches: [{@}]}}]"} {
			found := Check(source.NewFile("fleet.yaml", strings.Replace(wrapper, "@", c.entry, 1)), nil)
			if c.at == "" && len(found) == 0 {
				continue
			}
			if len(found) != 1 || found[0].Location.Text() != c.at || !strings.Contains(found[0].Message, c.says) {
				t.Errorf("%s: got %v, want %q at %q", c.entry, found, c.says, c.at)
			}
		}
	}
}

func TestOnlyATargetLosesItsSecondEntry(t *testing.T) {
	const twins = "diff: {comparePatches: [{kind: Secret, jsonPointers: [/data]}, {kind: Secret, jsonPointers: [/type]}]}"
	found := Check(source.NewFile("fleet.yaml", twins+"\ntargetCustomizations: [{"+twins+"}]"), nil)
	if len(found) != 1 || !strings.Contains(found[0].Location.Text(), "/type") || !strings.Contains(found[0].Message, "on line 2") {
		t.Errorf("got %v", found)
	}
}

func TestCheckOnPublicBundles(t *testing.T) {
	for bundle, want := range map[string]int{"lsst-rook-ceph-conf": 0, "suse-edge-kubevirt": 0, "suse-edge-metallb": 6} {
		path := testenv.Corpus(t, "fleet", bundle, "fleet.yaml")
		found := Check(source.NewFile(path, testenv.Read(t, path)), nil)
		if len(found) != want {
			t.Errorf("%s: got %v, want %d warnings", bundle, found, want)
		}
		for _, d := range found {
			if !strings.HasPrefix(d.Location.Text(), `"/status/`) {
				t.Errorf("%s: unexpected %v", bundle, d)
			}
		}
	}
}
