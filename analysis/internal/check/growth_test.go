package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// BenchmarkFindings shows how time grows with the findings in one document.
func BenchmarkFindings(b *testing.B) {
	crd := include(b, []string{"crd"})
	shapes := []struct{ name, head, each string }{
		{
			"immutable", crd + "        properties:\n",
			"          f%d: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]}\n",
		},
		{"unguarded", crd + "        properties:\n",
			"          f%d: {type: object, properties: {a: {type: integer}}, x-kubernetes-validations: [{rule: self.a < 9}]}\n"},
		{"cost", crd + "        properties:\n",
			"          f%d: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: \"self.all(s, s.matches('a+'))\"}]}\n"},
		{"validations", include(b, []string{"pods"}) + "  validations:\n", "    - expression: object.metadata.labels['k%d'] != 'a'\n"},
	}
	for _, shape := range shapes {
		for _, size := range []int{200, 2000} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				var text strings.Builder
				for i := range size {
					fmt.Fprintf(&text, shape.each, i)
				}
				for b.Loop() {
					file := source.NewFile("a.yaml", shape.head+text.String())
					if found := Document(b.Context(), file.Documents()[0], lookup.Alone(file), Options{}).Diagnostics; len(found) < size {
						b.Fatalf("%d findings", len(found))
					}
				}
			})
		}
	}
}
