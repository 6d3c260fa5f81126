package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// WithoutSecrets gives a file's text with a `*` for each byte of what may be a Secret's values. Blanks stay.
func WithoutSecrets(f *File) string {
	var spans []Span
	for _, doc := range slices.Concat(f.Documents(), f.Alternatives()) {
		if doc.Root != nil {
			spans = doc.Root.secretSpans(spans, "")
		}
		if doc.Err != nil || len(doc.Duplicates) > 0 {
			spans = append(spans, unparsedSecret(doc))
		}
	}
	text := []byte(f.Text)
	for _, span := range spans {
		for i := span.Start; i < span.End; i++ {
			if !isSpace(text[i]) {
				text[i] = '*'
			}
		}
	}
	return string(text)
}

// secretSpans adds the values at or under a node, in an object of the given kind. A test's patches and expectations
// do not say their kind, and so they count as a Secret's unless the case's own object tells otherwise.
func (n *Node) secretSpans(spans []Span, kind string) []Span {
	if own := n.Get("kind").Str(); own != "" && n.Get("cases") == nil {
		kind = own
	} else if inline := cmp.Or(n.At("object", "kind").Str(), n.At("oldObject", "kind").Str()); inline != "" {
		kind = inline
	} else if n.Get("from") != nil && n.Get("patch") != nil {
		kind = ""
	}
	if kind == "" || kind == "Secret" || kind == "SecretList" {
		holders := []*Node{n.Get("data"), n.Get("stringData"), n.At("annotations", "kubectl.kubernetes.io/last-applied-configuration")}
		if path := n.Get("path").Str(); strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData") {
			holders = append(holders, n.Get("value"))
		}
		for _, holder := range holders {
			holder.Walk(func(value *Node) bool {
				if value.Kind == Scalar && value.Text != "" {
					spans = append(spans, value.content())
				} else if value.Kind == Scalar && value != holder && value.Key != nil && strings.ContainsAny(value.Name, ":= ") {
					spans = append(spans, value.Key.Span) // `{password:text}` is all key
				}
				return true
			})
		}
	}
	for _, child := range n.Children {
		spans = child.secretSpans(spans, kind)
	}
	return spans
}

var secretKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(data|stringData)["']?\s*:`) })

// unparsedSecret is all that follows the first `data` key, where text is missing from the tree and nothing tells its end.
func unparsedSecret(doc *Document) Span {
	text := doc.File.Text[doc.Span.Start:doc.Span.End]
	key := secretKey().FindStringIndex(text)
	if key == nil || doc.GroupKind().IsCRD() || !strings.Contains(text, "Secret") && !strings.Contains(text, "stringData") {
		return Span{}
	}
	return Span{doc.Span.Start + key[1], doc.Span.End}
}
