package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// WithoutSecrets gives a file's text with a `*` for each byte of what may be a Secret's values. Blanks stay.
func WithoutSecrets(f *File) string {
	if IsForeign(f) {
		return f.Text
	}
	var spans []Span
	inSecret := false
	for _, doc := range slices.Concat(f.Documents(), f.Alternatives()) {
		if doc.Root != nil {
			spans = doc.Root.secretSpans(spans, "")
		}
		if doc.Err != nil || len(doc.Duplicates) > 0 {
			spans = append(spans, unparsedSecret(doc))
		}
		// A stray `---`, or a line that is indented too little, makes a document of the rest of a Secret.
		hasKind := doc.Root.Get("kind") != nil || doc.Err != nil && strings.Contains(f.Text[doc.Span.Start:doc.Span.End], "kind:")
		switch {
		case hasKind || !inSecret:
			inSecret = isSecretKind(doc.Kind)
		case doc.Root.Fields() == nil:
			spans = append(spans, doc.Span)
		default:
			spans = valueSpans(spans, doc.Root.secretBody())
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
	// Of the core kinds only a ConfigMap has such fields too, so any other is a slip.
	if kind == "" || kind == "SecretList" || isSecretKind(kind) || n.Get("apiVersion").Str() == "v1" && kind != "ConfigMap" {
		holders := []*Node{n.At("annotations", "kubectl.kubernetes.io/last-applied-configuration")}
		for _, field := range n.Fields() {
			if strings.EqualFold(field.Name, "data") || strings.EqualFold(field.Name, "stringData") {
				holders = append(holders, field)
			}
		}
		if path := n.Get("path").Str(); strings.HasPrefix(path, "/data") || strings.HasPrefix(path, "/stringData") {
			holders = append(holders, n.Get("value"))
		}
		spans = valueSpans(spans, holders)
	}
	if isSecretKind(n.Get("kind").Str()) && (n.Parent == nil || n.Get("metadata") != nil) { // and so is no mere reference
		spans = valueSpans(spans, n.secretBody())
	}
	for _, child := range n.Children {
		spans = child.secretSpans(spans, kind)
	}
	return spans
}

func isSecretKind(kind string) bool { return strings.EqualFold(kind, "Secret") }

// secretBody lists a Secret's fields but for the public ones. One that it cannot have is most likely a value out of place.
func (n *Node) secretBody() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Fields()), func(field *Node) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field.Name)
	})
}

// valueSpans adds the scalars at or under some nodes, which may be nil.
func valueSpans(spans []Span, holders []*Node) []Span {
	for _, holder := range holders {
		holder.Walk(func(value *Node) bool {
			if value.Kind == Scalar && value.Text != "" {
				spans = append(spans, value.content())
			} else if value.Kind == Scalar && value.Key != nil && strings.ContainsAny(value.Name, ":= ") {
				spans = append(spans, value.Key.Span) // `{password:text}` is all key
			}
			return true
		})
	}
	return spans
}

var secretKey = pattern.Lazy(`(?i)\b(data|stringData)["']?\s*:`)

// unparsedSecret is all that follows the first `data` key, where text is missing from the tree and nothing tells its end.
func unparsedSecret(doc *Document) Span {
	text := doc.File.Text[doc.Span.Start:doc.Span.End]
	key := secretKey().FindStringIndex(text)
	mayBeSecret := isSecretKind(doc.Kind) || strings.Contains(text, "Secret") || strings.Contains(text, "stringData")
	if key == nil || doc.GroupKind().Defines() || !mayBeSecret {
		return Span{}
	}
	return Span{doc.Span.Start + key[1], doc.Span.End}
}
