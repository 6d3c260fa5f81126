package source

import (
	"strings"
	"testing"
)

func TestWithoutSecrets(t *testing.T) {
	for name, text := range map[string]string{
		"block": "kind: Secret\nmetadata: {name: shown}\ndata:\n  a: hidden\nstringData:\n  b: |\n    hidden\n    hidden é\n",
		"JSON":  `{"kind": "Secret", "data": {"shown": "hidden"}}`,
		"list":  "kind: SecretList\nitems: [{data: {shown: hidden}}]\n",
		"in a test": "kind: T\ncases: [{name: shown, object: {kind: Secret, data: {a: hidden}}, " +
			"expect: {object: {data: {a: hidden}}}}]\n",
		"patch":            "kind: AdmissionTest\ncases: [{object: {kind: Pod}, params: {from: shown.yaml, patch: {data: {a: hidden}}}}]\n",
		"JSON patch":       "kind: T\ncases: [{object: {from: shown.yaml, patch: [{op: add, path: /data/a, value: hidden}]}}]\n",
		"alias":            "x: &v hidden\nkind: Secret\ndata: {shown: *v}\n",
		"no space":         "kind: Secret\ntype: shown\ndata: {a:hidden}\n",
		"duplicate key":    "kind: Secret\ntype: shown\ndata: {a: hidden, a: hidden}\n",
		"broken":           "kind: Secret\ntype: shown\ndata:\n  a: \"hidden\n b: hidden\n",
		"last applied":     "kind: Secret\nshown: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hidden}}\n",
		"ConfigMap":        "kind: AdmissionTest\ncases: [{object: {kind: ConfigMap}, expect: {object: {data: {a: shown}}}}]\n",
		"a field of a CRD": "kind: CustomResourceDefinition\nspec: {properties: {data: {type: shown}}}\n",
	} {
		got := WithoutSecrets(NewFile("p.yaml", text))
		if strings.Contains(got, "hidden") || !strings.Contains(got, "shown") || len(got) != len(text) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
