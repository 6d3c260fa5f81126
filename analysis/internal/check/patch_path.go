package check

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func patchPaths(x *expression) {
	for _, f := range x.takeFindings(flow.PatchMalformed, flow.PatchOperation, flow.PatchUnknown,
		flow.PatchUnescaped, flow.PatchAbsent, flow.PatchReplaces, flow.PatchDropped) {
		x.add(x.patchPath(f))
	}
}

func (x *expression) patchPath(f *flow.Finding) diag.Diagnostic {
	say := func(span source.Span, format string, args ...any) diag.Diagnostic {
		return x.diagnose(diag.PatchPath, span, format, args...)
	}
	_, path := splitPath(f.Path)
	refused := x.affected(f) + " " + x.consequence("doc is missing path")
	span, spelt := x.stepSpan(f.Node, f.Name)
	switch f.Problem {
	case flow.PatchMalformed:
		d := say(f.Node.Span, "a path starts with `/` and has `/` between its steps, so %s", refused)
		if text, ok := f.Node.StringValue(); ok {
			if !strings.Contains(text, "/") {
				text = strings.ReplaceAll(strings.TrimPrefix(text, "."), ".", "/")
			}
			return x.rename(d, celString("/"+text), false, f.Node.Span)
		}
		return d
	case flow.PatchOperation:
		d := say(span, "a JSON patch has no operation `%s`, so %s %s", f.Name, x.affected(f), x.consequence("Unexpected kind"))
		if best, certain := diag.Nearest(f.Name, f.Choices); best != "" && spelt {
			return x.rename(d, best, certain, span)
		}
		d.Message += someOf("; there are ", f.Choices)
		return d
	case flow.PatchUnknown:
		return x.unknownStep(f, span, spelt)
	case flow.PatchUnescaped:
		if f.Name == "" {
			return say(f.Node.Span, "a key of `%s` can hold a `/`, and then %s; pass it through `jsonpatch.escapeKey`", path, refused)
		}
		d := say(span, "a `/` in a key of `%s` must be written `~1`, or %s", path, refused)
		if !isInPatch(f.Node) && f.Node.Kind == policy.Literal && f.Node.Span.End-f.Node.Span.Start == len(f.Name)+2 {
			d.Message += "; pass it through `jsonpatch.escapeKey` in the path" // Elsewhere the key is needed as it is.
		} else if spelt {
			escaped := fieldpath.Escape(fieldpath.Unescape(f.Name))
			return d.WithFix(x.fix("Change to `"+escaped+"`", true, source.Edit{Span: span, Text: escaped}))
		}
		return d
	case flow.PatchDropped:
		return say(f.Node.Span,
			"the server drops the empty `%s` that an earlier mutation adds, so %s with none %s; add it in this same patch",
			path, x.affected(f), x.consequence("doc is missing path"))
	case flow.PatchAbsent:
		if f.Name == "remove" || f.Name == "move" {
			return say(f.Node.Span, "`%s` may be absent, and `%s` fails on what is not there, so %s with none %s; test for it with `has()`",
				path, f.Name, x.affected(f), x.consequence("missing value"))
		}
		return say(f.Node.Span, "`%s` may be absent, and a patch does not make parents, so %s with none %s; test for it, or add it first",
			path, x.affected(f), x.consequence("doc is missing path"))
	}
	if f.Got[0].Schema.Kind == schema.Map {
		return say(f.Node.Span,
			"`add` replaces all of `%s`, so %s loses the keys that it has; add each key where the map exists, and this where it does not",
			path, x.affected(f))
	}
	return say(f.Node.Span,
		"`add` replaces all of `%s`, so %s loses the items that it has; add at `/-` where the list exists, and this where it does not",
		path, x.affected(f))
}

func isInPatch(n *policy.Node) bool {
	for n != nil && (n.Kind != policy.Struct || n.Name != "JSONPatch") {
		n = n.Parent
	}
	return n != nil
}

func (x *expression) unknownStep(f *flow.Finding, span source.Span, spelt bool) diag.Diagnostic {
	_, path := splitPath(f.Path + "." + f.Name)
	d := x.diagnose(diag.PatchPath, span, "%s has no `%s`, so the patch does not apply", x.affected(f), path)
	if typ := f.Got[0].Schema; typ.Kind == schema.List {
		d.Message = "`" + typ.Path +
			"` is a list, so the patch does not apply; the next step is the number of an item, or `-` to add one at the end"
	}
	if !spelt {
		return d
	}
	best, certain := diag.Nearest(f.Name, f.Choices)
	if below := pathToField(f.Got[0].Schema, f.Name); below != "" && diag.NearMiss(f.Name, f.Choices) == "" {
		best = strings.ReplaceAll(below, ".", "/")
	}
	// With other kinds in play the step may be right for them.
	return x.rename(d, best, certain && len(f.Subjects) == len(x.pass.Flow.Subjects), span)
}

// stepSpan finds steps of a path in the literal that spells them, or else gives the whole node.
func (x *expression) stepSpan(n *policy.Node, steps string) (span source.Span, spelt bool) {
	text := x.Text[n.Span.Start:n.Span.End]
	for i := 1; i < len(text) && n.Kind == policy.Literal && steps != ""; i++ {
		if rest, ok := strings.CutPrefix(text[i:], steps); ok && strings.IndexAny(rest, `/'"`) == 0 &&
			strings.ContainsAny(text[i-1:i], `/'"`) {
			return source.Span{Start: n.Span.Start + i, End: n.Span.Start + i + len(steps)}, true
		}
	}
	return n.Span, false
}
