package kyverno

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A Lookup is an object that a policy gets by a name that is written out. Its Namespace is empty if that is not.
type Lookup struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

// Lookups lists those of a document, each once. One that is not Kyverno's has none.
func Lookups(doc *source.Document) (found []Lookup) {
	for _, e := range policy.Compile(Hosts.Sites(doc), 0) {
		if len(e.Issues) > 0 {
			continue
		}
		for n := range e.Root.All() {
			if n.Kind != policy.Call || !strings.EqualFold(n.Name, "Get") || !n.Target.IsRoot(resources.Name) || len(n.Args) < 3 {
				continue
			}
			var texts []string
			for _, arg := range n.Args {
				text, _ := arg.StringValue()
				texts = append(texts, text)
			}
			l := Lookup{schema.FromAPIVersionAndKind(texts[0], "").GroupVersion().WithResource(texts[1]), "", texts[len(texts)-1]}
			if len(texts) == 4 {
				l.Namespace = texts[2]
			}
			if l.Resource.Version != "" && l.Resource.Resource != "" && l.Name != "" && !slices.Contains(found, l) {
				found = append(found, l)
			}
		}
	}
	return found
}
