package analysis

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// nestedIn notes, for each document of a file, the first object with expressions that stands inside it, as a map or as text.
// Flux, Crossplane and charts' values carry policies so, and may fill parts of them in.
func nestedIn(file *File) (found []Diagnostic) {
	for _, doc := range file.Documents() {
		// A test loads the objects in it, and a bare list of objects has a finding of its own.
		if doc.Err != nil || doc.Root.Kind != source.Mapping || isTestDocument(doc) {
			continue
		}
		if at, nested := firstNested(doc); nested != nil {
			found = append(found, diag.New(diag.NotChecked, at.Head(),
				"this %s is not checked, since it is inside another document; to check it, pipe it to `preadmit lint -`",
				nested.Kind).As(Info))
		}
	}
	return found
}

func firstNested(doc *source.Document) (at *source.Node, nested *source.Document) {
	seen := map[Span]bool{} // Aliases may repeat a long text many times.
	doc.Root.Walk(func(n *source.Node) bool {
		var candidates []*source.Document
		switch kind := n.Get("kind"); {
		case nested != nil:
			return false
		case n != doc.Root && n.Get("apiVersion") != nil && mayBeOurKind(kind.Str()):
			at, candidates = kind, []*source.Document{source.Embedded(n)}
		case n.Style == source.Literal && !seen[n.Span] && strings.Contains(n.Text, "apiVersion") && celKey().MatchString(n.Text):
			at, candidates, seen[n.Span] = n, source.NewFile("", n.Text).Documents(), true
		}
		if i := slices.IndexFunc(candidates, hasExpressions); i >= 0 {
			nested = candidates[i]
		}
		return true
	})
	return at, nested
}

func hasExpressions(doc *source.Document) bool { return len(hosts.All.Sites(doc)) > 0 }
