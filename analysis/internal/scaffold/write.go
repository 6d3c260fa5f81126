package scaffold

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

const preamble = `# Each case expects what happened when this file was made. Check that this is what you mean.
# The next line and the annotation keep the file from being deployed.
# +argocd:skip-file-rendering
`

// identity is how a test of any format starts.
func (d *draft) identity(kind string) source.Ordered {
	return source.Ordered{
		{Key: "apiVersion", Value: suite.APIVersion},
		{Key: "kind", Value: kind},
		{Key: "metadata", Value: source.Ordered{
			{Key: "name", Value: d.stem() + "-test"},
			{Key: "annotations", Value: map[string]any{"config.kubernetes.io/local-config": "true"}},
		}},
	}
}

func (d *draft) header() source.Ordered {
	header := d.identity("AdmissionTest")
	if d.Server != "" {
		header = append(header, source.Field{Key: "server", Value: string(d.Server)})
	}
	header = append(header, source.Field{Key: "policies", Value: source.InOrder(d.policies, nil)})
	if d.cluster != nil {
		header = append(header, source.Field{Key: "cluster", Value: source.InOrder(d.cluster, nil)})
	}
	return header
}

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

// A writer turns examples into the cases of one file.
type writer struct {
	mutates bool
	names   map[string]bool
	// anchors is nil where each object must be written out.
	anchors *anchors
	// shared are the made objects of the file's `cluster`, and defaults its `defaults`.
	shared   []map[string]any
	defaults map[string]any
	// remark goes above each case. It may be empty.
	remark string
}

// cases writes the lines of a block list, with a heading above the cases of each rule.
func (w *writer) cases(ctx context.Context, examples []*search.Example) string {
	var cases []string
	heading, told := "", map[string]bool{}
	for _, example := range examples {
		remarks := []string{w.remark, "", remarkOn(example)}
		if guess := example.Guess(); !told[guess] {
			remarks[1], told[guess] = guess, true
		}
		if rule, ok := example.Rule(); ok && w.remark == "" && headingOf(rule, examples) != heading {
			heading = headingOf(rule, examples)
			remarks[0] = heading
		}
		text := ""
		for _, remark := range remarks {
			if remark != "" {
				text += "# " + oneLine(remark) + "\n"
			}
		}
		cases = append(cases, text+asItem(w.fields(ctx, example)))
	}
	return strings.Join(cases, "\n")
}

func asItem(fields source.Ordered) string { return "-" + indented(source.Format(fields))[1:] }

func headingOf(rule policy.Expression, all []*search.Example) string {
	heading := explain.Name(rule.Site)
	if rule.OnSchema() {
		heading = strings.TrimPrefix(schema.PathTo(rule.Owner)+": ", ": ") + strings.TrimPrefix(heading, "the rule ")
	}
	if slices.ContainsFunc(all, func(other *search.Example) bool { return other.Subject() != all[0].Subject() }) {
		heading = rule.Node.Doc.Name + ", " + heading
	}
	return heading
}

// remarkOn explains what the author is unlikely to expect.
func remarkOn(example *search.Example) string {
	switch result := example.Trace.Result; {
	case result.Outcome == admission.Error, result.By.Plugin != "":
		return suite.Account(result)
	case example != example.Base:
	case len(example.Trace.Invalid) > 0:
		return "No valid object was found: " + example.Trace.Invalid[0].Error()
	case result.Outcome == admission.Skip:
		if why := explain.Why(example.Trace); len(why) > 0 {
			return why[0].Message
		}
	case result.Outcome != admission.Allow:
		return "No request was found that breaks no rule."
	}
	return ""
}

var requestKeys = []string{"operation", "subresource", "user", "dryRun", "cluster", "params", "parent", "oldObject", "object"}

// unset has, for each field of a case, a value that overrides the file's `defaults` with nothing.
var unset = map[string]any{
	"subresource": "", "user": map[string]any{}, "dryRun": false, "cluster": []any{},
	"params": nil, "parent": nil, "oldObject": nil, "object": nil,
}

func (w *writer) fields(ctx context.Context, example *search.Example) source.Ordered {
	given, base := example.Fields(), example.Base.Request
	objects, _ := given["cluster"].([]any)
	if objects = slices.DeleteFunc(objects, func(object any) bool {
		return slices.ContainsFunc(w.shared, func(shared map[string]any) bool { return objectdiff.Equal(shared, object) })
	}); len(objects) > 0 {
		given["cluster"] = objects
	} else {
		delete(given, "cluster")
	}
	if w.defaults["operation"] != nil {
		given["operation"] = string(example.Trace.Target.Operation)
	}
	stored := base.Object
	if base.Parent != nil || stored == nil {
		stored = firstMap(base.Parent, base.OldObject)
	}
	bases := map[string]map[string]any{"params": base.Params, "parent": stored, "oldObject": stored, "object": stored}
	fields := source.Ordered{{Key: "name", Value: nameOf(example, w.names)}}
	for _, key := range requestKeys {
		value, isGiven := given[key]
		object, isObject := value.(map[string]any)
		switch {
		case objectdiff.Equal(value, w.defaults[key]):
			continue
		case !isGiven:
			value = unset[key]
		case !isObject || bases[key] == nil || w.anchors == nil:
			value = source.InOrder(value, nil)
		case key == "object" && w.followsOld(example, stored):
			old := &fields[len(fields)-1]
			old.Value = w.anchors.refer(example.Request.OldObject, "before", old.Value)
			value = derived(w.anchors.refer(example.Request.OldObject, "", nil), example.Request.OldObject, object)
		default:
			value = w.anchors.derive(object, bases[key])
		}
		fields = append(fields, source.Field{Key: key, Value: value})
	}
	exchange := &suite.Exchange{Cluster: example.World(), Request: example.Request, Result: example.Trace.Result}
	return append(fields, source.Field{Key: "expect", Value: suite.Expectation(ctx, exchange, w.mutates)})
}

func firstMap(a, b map[string]any) map[string]any {
	if a != nil {
		return a
	}
	return b
}

// followsOld reports whether an update's object is best written as a patch of the old one.
func (w *writer) followsOld(example *search.Example, base map[string]any) bool {
	old, object := example.Request.OldObject, example.Request.Object
	return old != nil && old["kind"] == base["kind"] && !objectdiff.Equal(old, base) && !objectdiff.Equal(old, w.defaults["oldObject"]) &&
		!objectdiff.Equal(object, base) && size(patchBetween(old, object)) <= size(patchBetween(base, object))
}

// CaseText writes an example as an item of `cases`, with its objects in full.
func CaseText(ctx context.Context, g *search.Generator, example *search.Example) string {
	w := &writer{mutates: g.Mutates(), names: map[string]bool{}}
	return asItem(w.fields(ctx, example))
}

// RequestText writes the fields of an example as those of a case.
func RequestText(fields map[string]any) string {
	var ordered source.Ordered
	for _, key := range requestKeys {
		if fields[key] != nil {
			ordered = append(ordered, source.Field{Key: key, Value: source.InOrder(fields[key], nil)})
		}
	}
	return source.Format(ordered)
}

// oneLine makes a policy's message fit in a comment.
func oneLine(text string) string {
	const width = 200
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " "))
	if len(runes) > width {
		return string(runes[:width]) + "…"
	}
	return string(runes)
}
