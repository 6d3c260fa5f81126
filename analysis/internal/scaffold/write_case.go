package scaffold

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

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
