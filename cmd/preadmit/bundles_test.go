package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

// decodeReport runs a command, which must end with a status, and decodes its JSON report.
func decodeReport[T any](t *testing.T, status int, args ...string) (report T) {
	t.Helper()
	var out, errOut strings.Builder
	if got := run(t.Context(), append(args, "--format", "json"), nil, &out, &errOut); got != status {
		t.Fatalf("%q ended with %d, want %d\n%s", args, got, status, errOut.String())
	}
	if err := json.Unmarshal([]byte(out.String()), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestOperatorExample(t *testing.T) {
	dir := testenv.Root("examples", "operator-bundle")
	decodeReport[analysis.Evaluation](t, exitClean, "eval", "--samples", filepath.Join(dir, "bundle"))
	report := decodeReport[analysis.Evaluation](t, exitFindings, "eval", "-p", filepath.Join(dir, "policies"), filepath.Join(dir, "bundle"))
	if failure := report.Installs[0].Failure; failure == nil || failure.Reason != "install timeout" {
		t.Errorf("got the failure %+v", failure)
	}
}

func TestPublicOperatorBundles(t *testing.T) {
	for bundle, want := range map[string]string{
		"dns-operator": "ClusterServiceVersion ConfigMap Service ClusterRole ClusterRole ClusterRoleBinding ServiceAccount " +
			"CustomResourceDefinition CustomResourceDefinition " +
			"ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding Deployment ReplicaSet Pod",
		"prometheus-exporter-operator": "ClusterServiceVersion CustomResourceDefinition ServiceMonitor Service ServiceAccount Role " +
			"RoleBinding Deployment ReplicaSet Pod",
	} {
		var kinds []string
		for _, request := range decodeReport[analysis.Evaluation](t, exitClean, "eval",
			"-n", "ops", testenv.Corpus(t, "olm", bundle)).Requests {
			kinds = append(kinds, request.Kind)
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%s: got %s", bundle, got)
		}
	}
}

// The suggestion is pasted into a copy of the example, as a user would.
func TestDriftExampleIsCuredByItsSuggestion(t *testing.T) {
	dir := testenv.Root("examples", "fleet-drift")
	policies := filepath.Join(dir, "policies")
	web := decodeReport[analysis.Drift](t, exitFindings, "drift", "-p", policies, filepath.Join(dir, "bundle")).Objects[0]
	if !slices.Equal(web.Policies, []string{"pin-registry"}) || !web.Permanent || web.Suggestion == nil {
		t.Fatalf("got %+v", web)
	}
	cured := testenv.Folder(t, map[string]string{
		"fleet.yaml": testenv.Read(t, filepath.Join(dir, "bundle", "fleet.yaml")) + "diff:\n  comparePatches:\n    " +
			strings.ReplaceAll(web.Suggestion.YAML(), "\n", "\n    "),
		"web.yaml": testenv.Read(t, filepath.Join(dir, "bundle", "web.yaml")),
	})
	decodeReport[analysis.Drift](t, exitClean, "drift", "-p", policies, cured)
}

func TestPublicFleetBundles(t *testing.T) {
	// The charts of two bundles are remote, so a manifest stands in for each. A policy changes the field that each bundle means to ignore.
	policy := func(resource, path, value string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: ` + resource + `},
  spec: {reinvocationPolicy: Never,
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [` + resource + `]}]},
  mutations: [{patchType: JSONPatch,
    jsonPatch: {expression: "[JSONPatch{op: 'add', path: '` + path + `', value: ` + value + `}]"}}]}}` + "\n---\n"
	}
	const conversion = "/spec/conversion/webhook/clientConfig/caBundle"
	t.Chdir(testenv.Folder(t, map[string]string{
		"policies.yaml": policy("cephobjectstores", "/spec/healthCheck", "{}") +
			policy("cephfilesystems", "/spec/metadataServer/activeCount", "1") +
			policy("kubevirts", "/spec/configuration/developerConfiguration/featureGates", "['B']") +
			policy("customresourcedefinitions", conversion, "'eA=='"),
		"kubevirt.yaml": "{apiVersion: kubevirt.io/v1, kind: KubeVirt, metadata: {name: kubevirt}, " +
			"spec: {configuration: {developerConfiguration: {featureGates: [A]}}}}",
		"metallb.yaml": `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: bgppeers.metallb.io},
  spec: {group: metallb.io, scope: Namespaced,
  names: {kind: BGPPeer, plural: bgppeers}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
    clientConfig: {caBundle: Cg==, service: {name: a, namespace: b}}}}}}`,
	}))
	modified := func(status int, bundle string, more ...string) (kinds []string) {
		args := append([]string{"drift", "-p", "policies.yaml", testenv.Corpus(t, "fleet", bundle)}, more...)
		for _, object := range decodeReport[analysis.Drift](t, status, args...).Objects {
			if object.State == "modified" {
				kinds = append(kinds, object.Kind)
			}
		}
		return kinds
	}
	modified(exitClean, "suse-edge-kubevirt", "--rendered", "kubevirt.yaml")
	// Its operations on /status cancel the one on caBundle.
	if got := modified(exitFindings, "suse-edge-metallb", "--rendered", "metallb.yaml"); !slices.Equal(got,
		[]string{"CustomResourceDefinition"}) {
		t.Errorf("metallb: %q are modified", got)
	}
	if got := modified(exitFindings, "lsst-rook-ceph-conf"); !slices.Equal(got, []string{"CephFilesystem"}) {
		t.Errorf("rook-ceph: %q are modified", got)
	}
}
