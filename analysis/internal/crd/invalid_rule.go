package crd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkTyped reports rules on a value that may be anything. A type that is just missing is the schema's mistake.
func checkTyped(r *policy.Review, e policy.Expression) {
	leaf := e.Owner
	for leaf.Get("items") != nil || leaf.Get("additionalProperties") != nil {
		leaf = cmp.Or(leaf.Get("items"), leaf.Get("additionalProperties"))
	}
	if e.Self == nil && !r.Doc.Partial && leaf.Get("type") == nil && leaf.Get("x-kubernetes-preserve-unknown-fields").Value() == true {
		r.Report(diag.New(diag.InvalidDocument, e.Owner.Get(rulesKey).Key.Location(),
			"the server cannot compile rules for a value with no `type`; give it one").
			WithRelated(leaf.Head(), "this has no type"))
	}
}

func checkMessage(r *policy.Review, entry *source.Node) {
	if entry.Kind != source.Mapping || entry.Templated() {
		return
	}
	refuse := func(at *source.Node, message string) diag.Diagnostic {
		return diag.New(diag.InvalidDocument, at.Head(), "%s", message)
	}
	blank := func(node *source.Node) bool { return node.Str() != "" && strings.TrimSpace(node.Str()) == "" }
	broken := func(node *source.Node) bool { return strings.ContainsAny(strings.TrimSpace(node.Str()), "\r\n") }
	rule, message := entry.Get("rule"), entry.Get("message")
	switch {
	case rule != nil && rule.Kind == source.Scalar && strings.TrimSpace(rule.Str()) == "":
		r.Report(refuse(rule, "`rule` must not be empty"))
	case blank(message):
		r.Report(refuse(message, "`message` must not be blank"))
	case blank(entry.Get("messageExpression")):
		r.Report(refuse(entry.Get("messageExpression"), "`messageExpression` must not be blank"))
	case broken(message) && message.Style == source.Literal:
		r.Report(refuse(message, "`message` must not contain line breaks; a `>` block joins its lines").
			WithFix(diag.Fix{Title: "Join the lines with `>`", Edits: message.SetBlockStyle(">")}))
	case broken(message):
		r.Report(refuse(message, "the server refuses `message`: must not contain line breaks"))
	case broken(rule) && message.Str() == "" && !r.Doc.Partial && !misspells(entry, "message"):
		r.Report(refuse(rule, "a rule with line breaks needs a `message`"))
	}
}

func misspells(entry *source.Node, name string) bool {
	return slices.ContainsFunc(entry.Fields(), func(f *source.Node) bool { return diag.Suggest(f.Name, []string{name}) != "" })
}

func checkOldSelf(r *policy.Review, e policy.Expression) {
	oldSelf := e.Root.Mention("oldSelf")
	if oldSelf == nil {
		if option := e.Node.Parent.Get("optionalOldSelf"); !option.IsNull() && !e.Node.Templated() {
			r.Report(diag.New(diag.InvalidDocument, option.Key.Location(),
				"`optionalOldSelf` may not be set on a rule that does not read `oldSelf`"))
		}
		return
	}
	var list *schema.Type
	for t := r.World.Catalog.RuleType(e.Owner); t != nil; t = t.Parent {
		if t.Parent != nil && t.Parent.Kind == schema.List && t.Parent.ListType != "map" {
			list = t.Parent
		}
	}
	if list != nil && !list.Node.Templated() {
		r.Report(diag.New(diag.InvalidDocument, e.Location(oldSelf.Span),
			"`oldSelf` cannot be used inside `%s`, whose items cannot be paired with their old values; "+
				"give the list `x-kubernetes-list-type: map` and keys, or move the rule up to it", list.Path).
			WithRelated(list.Node.Head(), "the list"))
	}
}
