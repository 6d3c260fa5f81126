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

// expect checks the first finding, or the one at `index`, against a case's state, patch, pointers, policies, note, older and error.
func expect(t *testing.T, c *source.Node, findings []Finding, err error) {
	t.Helper()
	if want := c.Get("error").Str(); want != "" || err != nil {
		if err == nil || want == "" || !strings.Contains(err.Error(), want) {
			t.Fatalf("got the error %v, want %q", err, want)
		}
		return
	}
	index, _ := c.Get("index").Value().(int64)
	got, state := findings[index], Clean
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
	if older := c.Get("older").Str(); got.VersionDependent != (older != "") ||
		older != "" && !slices.Contains(got.Notes, "older releases of Fleet find it "+older) {
		t.Errorf("got %+v, want %q of older releases", got, older)
	}
}

func TestCompare(t *testing.T) {
	for _, c := range casesIn(t, "testdata/exported.yaml") {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			desired := c.Get("desired").Value().(map[string]any)
			var live []any
			wanted := []any{desired}
			if !c.Get("live").IsNull() {
				live = append(live, must(objectdiff.Patch(labelled(desired), c.Get("live").Value(), jsonpatch.MergePatch)))
			}
			for _, other := range c.Get("others").Items() {
				wanted, live = append(wanted, other.Value()), append(live, labelled(other.Value()))
			}
			for _, stranger := range c.Get("strangers").Items() {
				live = append(live, labelled(stranger.Value()))
			}
			config := map[string]any{
				"diff": map[string]any{"comparePatches": c.Get("entries").Value()}, "deleteCRDResources": c.Get("deleteCRDs").Value(),
			}
			bundle, err := Read("b", []*source.File{fileOf(t, "b/fleet.yaml", config), fileOf(t, "b/object.yaml", wanted...)},
				Options{})
			var findings []Finding
			if err == nil {
				exported := must(objectfile.Reader{}.Found(fileOf(t, "live.yaml", live...)).Objects())
				findings, err = bundle.Compare(t.Context(), must(admission.NewCluster(nil, "")), exported)
			}
			expect(t, c, findings, err)
			if want := c.Get("leftOver"); want != nil && !slices.EqualFunc(bundle.Notes, want.Strings(), strings.Contains) {
				t.Errorf("got the bundle's notes %q", bundle.Notes)
			}
		})
	}
}

func labelled(object any) map[string]any {
	return withMetadata(object.(map[string]any), "labels", map[string]any{hashLabel: "abc"})
}

func TestRawBundles(t *testing.T) {
	isPatch := func(path string) bool { return strings.HasSuffix(path, "/patch.yaml") }
	for _, c := range casesIn(t, "testdata/raw.yaml") {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			var files []*source.File
			for _, name := range c.Get("maps").Strings() {
				files = append(files, source.NewFile("b/"+name, "{apiVersion: v1, kind: ConfigMap, metadata: {name: '"+name+"'}}"))
			}
			for _, file := range c.Get("files").Fields() {
				files = append(files, source.NewFile("b/"+file.Name, file.Str()))
			}
			bundle, err := Read("b", files, Options{Target: c.Get("target").Str(), Reader: objectfile.Reader{IsPatch: isPatch}})
			if err != nil || c.Get("error") != nil {
				expect(t, c, nil, err)
				return
			}
			var names []string
			for _, m := range bundle.desired {
				names = append(names, m.name)
			}
			if !slices.Equal(names, c.Get("deployed").Strings()) {
				t.Errorf("got the objects %q", names)
			}
			if part := c.Get("first"); part != nil && len(objectdiff.Subset(part.Value(), bundle.desired[0].value)) > 0 {
				t.Errorf("got the object %v", bundle.desired[0].value)
			}
			if !slices.EqualFunc(bundle.Notes, c.Get("notes").Strings(), strings.Contains) {
				t.Errorf("got the notes %q", bundle.Notes)
			}
		})
	}
}

func TestSimulate(t *testing.T) {
	for _, c := range casesIn(t, "testdata/simulated.yaml") {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			var policies []any
			for _, mutation := range c.Get("mutations").Items() {
				policies = append(policies, mutatingPolicy(mutation))
			}
			for _, requirement := range c.Get("requires").Items() {
				policies = append(policies, validatingPolicy(requirement))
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
			if want := c.Get("bundleNotes"); want != nil && !slices.EqualFunc(bundle.Notes, want.Strings(), strings.Contains) {
				t.Errorf("got the bundle's notes %q", bundle.Notes)
			}
			if want := c.Get("count"); want != nil && int64(len(findings)) != want.Value() {
				t.Errorf("got the findings %+v", findings)
			}
			if want := c.Get("namespace"); want != nil && findings[0].Namespace != want.Str() {
				t.Errorf("got the namespace %q", findings[0].Namespace)
			}
		})
	}
}

func mutatingPolicy(mutation *source.Node) map[string]any {
	patch := map[string]any{"expression": "[JSONPatch{" + mutation.Get("patch").Str() + "}]"}
	return policyFor(mutation, "MutatingAdmissionPolicy", map[string]any{
		"reinvocationPolicy": "Never", "mutations": []any{map[string]any{"patchType": "JSONPatch", "jsonPatch": patch}},
	})
}

func validatingPolicy(requirement *source.Node) map[string]any {
	return policyFor(requirement, "ValidatingAdmissionPolicy",
		map[string]any{"validations": []any{map[string]any{"expression": requirement.Get("that").Str()}}})
}

// policyFor matches what an entry's resources, operations and namespaceLabels say: by default, each write of a Deployment.
func policyFor(entry *source.Node, kind string, spec map[string]any) map[string]any {
	resources, operations := entry.Get("resources").Strings(), entry.Get("operations").Strings()
	if resources == nil {
		resources = []string{"deployments"}
	}
	if operations == nil {
		operations = []string{"CREATE", "UPDATE"}
	}
	spec["matchConstraints"] = map[string]any{
		"namespaceSelector": map[string]any{"matchLabels": entry.Get("namespaceLabels").Value()},
		"resourceRules": []any{
			map[string]any{"apiGroups": []string{"*"}, "apiVersions": []string{"*"}, "resources": resources, "operations": operations},
		},
	}
	return map[string]any{
		"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind,
		"metadata": map[string]any{"name": entry.Get("name").Str()}, "spec": spec,
	}
}
