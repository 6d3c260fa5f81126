package kyverno

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkControllers finds the names that autogen passes over.
func checkControllers(r *policy.Review) {
	var known []string
	for _, t := range templates {
		for _, c := range t.controllers {
			known = append(known, c.resource)
		}
	}
	p := model.PolicyOf(r.Doc)
	if p == nil {
		return
	}
	chosen := controllersNode(p.Spec)
	for _, item := range chosen.Items() {
		// "none" is how a ClusterPolicy turns autogen off. It has that effect here too.
		if name, isKnown := item.Known(); isKnown && !slices.Contains(known, name) && name != "none" {
			d := diag.New(diag.BrokenAutogen, item.Head(), "autogen knows no controller `%s`, and ignores it", name)
			r.Report(d.Suggesting(item, diag.Suggest(name, known), false))
		}
	}
	isAsked := slices.ContainsFunc(chosen.Strings(), func(name string) bool { return slices.Contains(known, name) })
	if isAsked && !r.Doc.Partial && !matchesOnlyPods(p.Match()) {
		r.Report(diag.New(diag.BrokenAutogen, chosen.Key.Location(), "autogen makes no copy for these, since it needs exactly one rule, "+
			"for `pods` alone, with no `resourceNames`, `excludeResourceRules` or `objectSelector`; move those into a match condition"))
	}
}

// checkRewriting reports, once for each expression, what autogen's replacing of text misses or wrongly catches
// although the copy still runs. What fails in a copy is found by checking that like any policy.
func checkRewriting(r *policy.Review) {
	if r.Kind.Copies == nil {
		return
	}
	copies := r.Kind.Copies(r.Doc)
	for _, e := range r.Expressions {
		if len(copies) == 0 || len(e.Issues) > 0 {
			continue
		}
		w := rewriting{e, copies[0], copies[0].Insertions(e.Site)}
		if d := w.firstFault(); d != nil {
			// In a mutating policy they all have one cause and one remedy.
			if r.Report(d.WithFix(diag.Fix{Title: "Turn autogen off", Edits: copies[0].Off()})); r.Kind.Mutates() &&
				d.Severity != diag.Info {
				return
			}
		}
	}
}

type rewriting struct {
	policy.Expression
	copy       *policy.Copy
	insertions []source.Edit
}

// ofTemplates are the fields of metadata that a Pod takes from its template.
var ofTemplates = []string{"labels", "annotations", "finalizers"}

func (w rewriting) firstFault() *diag.Diagnostic {
	for n := range w.Root.All() {
		if d := w.faultAt(n); d != nil {
			return d
		}
	}
	return nil
}

func (w rewriting) faultAt(n *policy.Node) *diag.Diagnostic {
	say := func(at source.Span, format string, args ...any) *diag.Diagnostic {
		return new(diag.New(diag.BrokenAutogen, w.Location(at), "in autogen's copy for %s, "+format,
			append([]any{w.copy.Name}, args...)...))
	}
	isRewritten := slices.ContainsFunc(w.insertions, func(edit source.Edit) bool {
		return n.Kind == policy.Select && edit.Span.Start == n.NameSpan.Start
	})
	field, outer := keyOf(n), n.Parent
	if outer == nil || outer.Target != n {
		outer = n
	}
	isOfObject := n.Target.IsRoot(object.Name) || n.Target.IsRoot(oldObject.Name)
	switch inner := keyOf(outer); {
	case n.Kind == policy.Struct && n.Name == "Object.metadata" && rootInitializer().MatchString(w.Text):
		return say(n.NameSpan, "this moves into the Pod's template and keeps its name, so the mutation fails with \"type mismatch\"; "+
			"write a map in its place, as in `metadata: {'labels': {...}}`, or turn autogen off")
	case isRewritten && isOfObject && field == "metadata" && outer != n && inner != "" && !slices.Contains(ofTemplates, inner):
		return say(outer.Span, "this reads `%s` of the Pod's template, which has none; "+
			"write `%s.?metadata.?%s` to read the controller's own, or turn autogen off", inner, n.Target.Name, inner)
	case isRewritten && !isOfObject:
		return say(n.Span, "a path to the Pod's template is put before `%s`, since the name in front of it ends in `object`; rename that",
			field)
	case isRewritten || !isOfObject:
		return nil
	case field == "spec" || field == "metadata" && outer != n && slices.Contains(ofTemplates[:2], inner):
		return w.missed(n, field, say(n.Span, "this still reads the controller's own `%s`, and not that of its Pods", field))
	}
	return nil
}

// missed adds why autogen left a read as it is.
func (w rewriting) missed(n *policy.Node, field string, d *diag.Diagnostic) *diag.Diagnostic {
	plain := n.Target.Name + "." + field
	if len(w.copy.Insertions(w.WithText(plain+".labels"))) == 0 {
		d.Message += ", since autogen does not rewrite the " + w.Role.Name + " of a mutating policy; turn autogen off"
		if field == "metadata" {
			d.Severity = diag.Info // A controller has labels too, and its Pods are still mutated.
		}
		return d
	}
	d.Message += ", since autogen replaces only the text `" + plain + "`; write that"
	// An optional chain must stay one, so the next step takes the question mark over.
	if next := n.Parent; n.Optional && (next == nil || next.Target != n || !next.Optional) {
		return d
	}
	return new(d.WithFix(diag.Fix{Title: "Change to `" + plain + "`",
		Edits: w.Node.ReplaceAll([]source.Edit{{Span: n.Span, Text: plain}})}))
}

// keyOf gives the field that a.b or a['b'] names, or "".
func keyOf(n *policy.Node) string {
	switch n.Kind {
	case policy.Select:
		return n.Name
	case policy.Index:
		key, _ := n.Args[0].StringValue()
		return key
	}
	return ""
}
