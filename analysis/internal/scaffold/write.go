package scaffold

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const preamble = `# Each case expects what happened when this file was made. Check that this is what you mean.
# The next line and the annotation keep the file from being deployed.
# +argocd:skip-file-rendering
`

// NewFile writes a test file with a case for each example. What they all need goes at the top.
// The remark, if any, goes above each.
func (b *Bench) NewFile(ctx context.Context, examples []*search.Example, remark string) string {
	w := &writer{
		mutates: b.Mutates(), names: map[string]bool{}, anchors: &anchors{taken: map[string]bool{}},
		defaults: map[string]any{}, remark: remark,
	}
	file := *b.draft
	for _, example := range examples {
		for _, object := range example.Cluster {
			if (canShare(object, examples) || example == example.Base && example.IsPrerequisite(object)) &&
				!slices.ContainsFunc(w.shared, isNamesake(object)) {
				w.shared, file.cluster = append(w.shared, object), append(slices.Clip(file.cluster), object)
			}
		}
	}
	header := file.header()
	lacksParams := func(example *search.Example) bool { return example.Request.Params == nil }
	if !slices.ContainsFunc(examples, lacksParams) {
		w.defaults["params"] = examples[0].Request.Params
		params := w.anchors.refer(examples[0].Request.Params, "params", source.InOrder(examples[0].Request.Params, nil))
		header = append(header, source.Field{Key: "defaults", Value: source.Ordered{{Key: "params", Value: params}}})
	}
	top := preamble
	for _, remark := range slices.Backward(file.remarks) {
		top = "# " + oneLine(remark) + "\n" + top
	}
	return withoutIdleAnchors(top+source.Format(header)+"cases:\n"+indented(w.cases(ctx, examples)), 0, nil)
}

func isNamesake(object map[string]any) func(map[string]any) bool {
	return func(other map[string]any) bool {
		return other["kind"] == object["kind"] && kube.NamespaceOf(other) == kube.NamespaceOf(object) &&
			kube.NameOf(other) == kube.NameOf(object)
	}
}

// canShare reports whether an object can be in the cluster of all examples: each has its own, or does not look at it.
func canShare(object map[string]any, examples []*search.Example) bool {
	return !slices.ContainsFunc(examples, func(example *search.Example) bool {
		isElsewhere := kinds.OfObject(object) == kinds.Namespace && example.Trace.Target.Namespace != kube.NameOf(object)
		return !isElsewhere && !slices.ContainsFunc(example.Cluster, isNamesake(object))
	})
}

func indented(lines string) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		if line != "\n" {
			text.WriteString("  ")
		}
		text.WriteString(line)
	}
	return text.String()
}

// withoutIdleAnchors takes out the anchors of one document that no alias refers to, but for those to keep.
func withoutIdleAnchors(text string, document int, keep map[string]bool) string {
	doc := source.NewFile("", text).Documents()[document]
	used, anchored := map[string]bool{}, map[string]source.Span{}
	doc.Root.Walk(func(n *source.Node) bool {
		if span, ok := n.Alias(); ok {
			used[text[span.Start+1:span.End]] = true
			return false
		} else if span, ok := n.Anchor(); ok {
			anchored[text[span.Start+1:span.End]] = span
		}
		return true
	})
	var edits []source.Edit
	for name, span := range anchored {
		if !used[name] && !keep[name] {
			edits = append(edits, source.Edit{Span: source.Span{Start: span.Start - 1, End: span.End}})
		}
	}
	return source.Apply(text, edits)
}
