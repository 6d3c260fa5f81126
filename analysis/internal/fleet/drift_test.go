package fleet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/objectfile"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// fileOf writes each value as a document of one line.
func fileOf(t *testing.T, path string, values ...any) *source.File {
	t.Helper()
	var docs []string
	for _, value := range values {
		docs = append(docs, string(must(json.Marshal(value))))
	}
	return source.NewFile(path, strings.Join(docs, "\n---\n"))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func casesIn(t *testing.T, path string) []*source.Node {
	t.Helper()
	doc := source.NewFile(path, testenv.Read(t, path)).Documents()[0]
	if doc.Err != nil {
		t.Fatal(doc.Err)
	}
	return doc.Root.Get("cases").Items()
}

// expect checks the first finding against a case's state, patch, pointers, policies, note and error.
func expect(t *testing.T, c *source.Node, findings []Finding, err error) {
	t.Helper()
	if want := c.Get("error").Str(); want != "" || err != nil {
		if err == nil || want == "" || !strings.Contains(err.Error(), want) {
			t.Fatalf("got the error %v, want %q", err, want)
		}
		return
	}
	got, state := findings[0], Clean
	if c.Get("patch") != nil {
		state = Modified
	}
	if state = cmp.Or(State(c.Get("state").Str()), state); got.State != state {
		t.Fatalf("got %+v, want %s", got, state)
	}
	if state == Modified {
		if !objectdiff.Equal(got.Patch, c.Get("patch").Value()) {
			t.Errorf("got the patch %s", must(json.Marshal(got.Patch)))
		}
		if got.Suggestion == nil || !slices.Equal(got.Suggestion.JSONPointers, c.Get("pointers").Strings()) {
			t.Errorf("got the suggestion %+v", got.Suggestion)
		}
	}
	if !slices.Equal(got.Policies, c.Get("policies").Strings()) {
		t.Errorf("got the policies %q", got.Policies)
	}
	if !strings.Contains(strings.Join(got.Notes, "\n"), c.Get("note").Str()) {
		t.Errorf("got the notes %q", got.Notes)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range casesIn(t, "testdata/exported.yaml") {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			desired := c.Get("desired").Value().(map[string]any)
			var live []any
			if !c.Get("live").IsNull() {
				live = append(live, withHash(must(objectdiff.Patch(desired, c.Get("live").Value(), jsonpatch.MergePatch)), "abc"))
			}
			for _, other := range c.Get("others").Items() {
				live = append(live, withHash(other.Value().(map[string]any), "abc"))
			}
			config := map[string]any{"diff": map[string]any{"comparePatches": c.Get("entries").Value()}}
			bundle, err := Read("b", []*source.File{fileOf(t, "b/fleet.yaml", config), fileOf(t, "b/object.yaml", desired)}, Options{})
			var findings []Finding
			if err == nil {
				exported := must(objectfile.Reader{}.Found(fileOf(t, "live.yaml", live...)).Objects())
				findings, err = bundle.Compare(t.Context(), must(admission.NewCluster(nil, "")), exported)
			}
			expect(t, c, findings, err)
		})
	}
}

func TestOwnership(t *testing.T) {
	object := func(name, labels string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: default, labels: {" + labels + "}}}\n---\n"
	}
	ours := hashLabel + ": x"
	bundle := must(Read("b", []*source.File{source.NewFile("b/a.yaml", object("kept", "")+object("taken", "")+object("gone", ""))},
		Options{}))
	live := source.NewFile("live.yaml", object("kept", ours)+object("taken", "")+object("left", ours)+object("stranger", ""))
	var got []string
	exported := must(objectfile.Reader{}.Found(live).Objects())
	for _, finding := range must(bundle.Compare(t.Context(), must(admission.NewCluster(nil, "")), exported)) {
		got = append(got, finding.Name+" "+string(finding.State))
	}
	if want := []string{"kept clean", "taken not-owned", "gone missing", "left extra"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSimulate(t *testing.T) {
	for _, c := range casesIn(t, "testdata/simulated.yaml") {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			var policies []any
			for _, mutation := range c.Get("mutations").Items() {
				policies = append(policies, mutatingPolicy(mutation))
			}
			for _, object := range c.Get("cluster").Items() {
				policies = append(policies, object.Value())
			}
			existing := must(objectfile.Reader{}.Found(fileOf(t, "policies.yaml", policies...)).Objects())
			cluster := must(admission.NewCluster(existing, ""))
			files := []*source.File{
				fileOf(t, "b/fleet.yaml", c.Get("config").Value()), fileOf(t, "b/objects.yaml", c.Get("bundle").Value().([]any)...),
			}
			bundle, err := Read("b", files, Options{Target: c.Get("target").Str(), Cluster: existing})
			var findings []Finding
			if err == nil {
				findings, err = bundle.Simulate(t.Context(), cluster)
			}
			expect(t, c, findings, err)
			if want := c.Get("namespace"); want != nil && findings[0].Namespace != want.Str() {
				t.Errorf("got the namespace %q", findings[0].Namespace)
			}
		})
	}
}

func mutatingPolicy(mutation *source.Node) map[string]any {
	resources, operations := mutation.Get("resources").Strings(), mutation.Get("operations").Strings()
	if resources == nil {
		resources = []string{"deployments"}
	}
	if operations == nil {
		operations = []string{"CREATE", "UPDATE"}
	}
	return map[string]any{
		"apiVersion": "admissionregistration.k8s.io/v1",
		"kind":       "MutatingAdmissionPolicy", "metadata": map[string]any{"name": mutation.Get("name").Str()},
		"spec": map[string]any{
			"reinvocationPolicy": "Never",
			"matchConstraints": map[string]any{"resourceRules": []any{
				map[string]any{"apiGroups": []string{"*"}, "apiVersions": []string{"*"}, "resources": resources, "operations": operations},
			}},
			"mutations": []any{
				map[string]any{
					"patchType": "JSONPatch", "jsonPatch": map[string]any{"expression": "[JSONPatch{" + mutation.Get("patch").Str() + "}]"},
				},
			},
		},
	}
}
