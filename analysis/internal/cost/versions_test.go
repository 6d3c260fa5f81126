package cost

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/crd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestRulesCostWhatEachReleaseSays(t *testing.T) {
	const path, unbounded = "testdata/releases.yaml", 1_000_000_000
	fixture := source.NewFile(path, testenv.Read(t, path)).Documents()[0].Root
	for _, rule := range fixture.Get("rules").Fields() {
		doc := crdWithRule(t, fixture.Get("schema"), rule.Name)
		var want uint64
		for minor := range release.All.Minors() {
			if figure, changes := rule.Get(fmt.Sprint(minor)).Value().(int64); changes {
				want = uint64(figure)
			}
			estimates, _ := Rules(policy.Compile(crd.Host.Sites(doc), minor), release.Only(minor))
			if got := estimates[0].Cost; got != want && (want != 0 || got <= unbounded) {
				t.Errorf("on 1.%d, %s costs %d, and not %d", minor, rule.Name, got, want)
			}
		}
	}
}

func crdWithRule(t *testing.T, schema *source.Node, rule string) *source.Document {
	root := maps.Clone(schema.Value().(map[string]any))
	root["x-kubernetes-validations"] = []any{map[string]any{"rule": rule}}
	text, err := json.Marshal(root)
	if err != nil {
		t.Fatal(err)
	}
	return source.NewFile("crd.yaml", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"+
		"spec: {versions: [{name: v1, schema: {openAPIV3Schema: "+string(text)+"}}]}").Documents()[0]
}
