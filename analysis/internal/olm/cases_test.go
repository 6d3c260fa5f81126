package olm

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/preadmit/preadmit/analysis/internal/eval"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestInstalls(t *testing.T) {
	const path = "testdata/installs.yaml"
	doc := source.NewFile(path, testenv.Read(t, path)).Documents()[0]
	if doc.Err != nil {
		t.Fatal(doc.Err)
	}
	for _, c := range doc.Root.Get("cases").Items() {
		t.Run(c.Get("name").Str(), func(t *testing.T) {
			csv, err := objectdiff.Patch(doc.Root.Get("csv").Value().(map[string]any), map[string]any{"spec": c.Get("spec").Value()},
				jsonpatch.MergePatch)
			if err != nil {
				t.Fatal(err)
			}
			files := map[string]string{"csv": asJSON(t, csv), "crd": crd}
			var cluster []string
			for _, object := range c.Get("cluster").Items() {
				cluster = append(cluster, asJSON(t, object.Value()))
			}
			if policy := c.Get("policy"); policy != nil {
				cluster = append(cluster, asJSON(t, policyOf(policy)))
			}
			targets, _ := release.Parse(c.Get("kubernetes").Str())
			install(t, files, strings.Join(cluster, "\n---\n"), Options{Kubernetes: targets}).meets(c)
		})
	}
}

func asJSON(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func policyOf(entry *source.Node) map[string]any {
	operations := entry.Get("operations").Strings()
	if operations == nil {
		operations = []string{"CREATE", "UPDATE"}
	}
	kind, spec := "ValidatingAdmissionPolicy", map[string]any{"matchConstraints": map[string]any{"resourceRules": []any{map[string]any{
		"apiGroups": []string{"*"}, "apiVersions": []string{"*"}, "resources": []string{entry.Get("for").Str()}, "operations": operations,
	}}}}
	if patch := entry.Get("patch").Str(); patch != "" {
		kind, spec["reinvocationPolicy"] = "MutatingAdmissionPolicy", "Never"
		spec["mutations"] = []any{
			map[string]any{"patchType": "JSONPatch", "jsonPatch": map[string]any{"expression": "[JSONPatch{" + patch + "}]"}},
		}
	} else {
		spec["validations"] = []any{map[string]any{"expression": entry.Get("requires").Str(), "reason": "Forbidden"}}
	}
	return map[string]any{
		"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": map[string]any{"name": "p"}, "spec": spec,
	}
}

func (o outcome) meets(c *source.Node) {
	f := o.Failure
	if want := c.Get("fails").Str(); (f == nil) != (want == "") ||
		f != nil && (f.Kind+" "+f.Reason != want || !strings.Contains(f.Consequence, c.Get("says").Str())) {
		o.Fatalf("got the failure %+v, want %q", f, want)
	}
	if at := c.Get("at").Str(); at != "" && f.Origin.Path() != at {
		o.Errorf("got the place %s", f.Origin.Path())
	}
	if !slices.EqualFunc(o.Notes, c.Get("notes").Strings(), strings.Contains) {
		o.Errorf("got the notes %q", o.Notes)
	}
	if want := c.Get("kinds").Str(); want != "" {
		o.hasKinds(want)
	}
	for _, part := range c.Get("sends").Items() {
		isLike := func(step *eval.Step) bool { return len(objectdiff.Subset(part.Value(), step.Object)) == 0 }
		if !slices.ContainsFunc(o.steps, isLike) {
			o.Errorf("no request has %s", asJSON(o.T, part.Value()))
		}
	}
	for _, step := range o.steps {
		if f == nil && len(step.Result.Warnings) > 0 {
			o.Errorf("%s gets the warnings %q", kube.KindOf(step.Object).Kind, step.Result.Warnings)
		}
	}
}
