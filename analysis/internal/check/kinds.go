package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	admissionGroup = "admissionregistration.k8s.io"
	crdGroup       = "apiextensions.k8s.io"
	crdKind        = "CustomResourceDefinition"
)

var policyKinds = []string{"ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"}

func isPolicy(doc *source.Document) bool {
	return doc.Group() == admissionGroup && slices.Contains(policyKinds, doc.Kind)
}

func isBinding(doc *source.Document) bool {
	kind, ok := strings.CutSuffix(doc.Kind, "Binding")
	return ok && doc.Group() == admissionGroup && slices.Contains(policyKinds, kind)
}

func isCRD(doc *source.Document) bool { return doc.Group() == crdGroup && doc.Kind == crdKind }

// known gives a scalar's text, unless a template decides it.
func known(node *source.Node) (string, bool) {
	return node.Str(), node.Str() != "" && !node.Templated()
}

// respell replaces all of a scalar.
func respell(node *source.Node, text string) []source.Edit {
	return node.Replace(0, len(node.Text), text)
}

// listing joins names for a sentence: "`a`, `b` or `c`".
func listing(names []string, conjunction string) string {
	text := ""
	for i, name := range names {
		switch {
		case i > 0 && i == len(names)-1:
			text += " " + conjunction + " "
		case i > 0:
			text += ", "
		}
		text += "`" + name + "`"
	}
	return text
}

// appendItem adds an item to a list in a map, which need not have the list yet.
func appendItem(owner *source.Node, key string, item any) []source.Edit {
	list := owner.Get(key)
	items := list.Items()
	if _, aliased := list.Alias(); len(items) == 0 || aliased || list.Style == source.Flow {
		existing, _ := list.Value().([]any)
		return owner.SetField(key, append(existing, item))
	}
	file := list.Doc.File
	first := file.LineAround(list.Span.Start)
	indent := strings.Repeat(" ", list.Span.Start-first.Start)
	text := strings.ReplaceAll("\n"+strings.TrimSuffix(source.Format([]any{item}), "\n"), "\n", file.Newline()+indent)
	end := file.LineAround(list.Span.End).End
	return []source.Edit{{Span: source.Span{Start: end, End: end}, Text: text}}
}
