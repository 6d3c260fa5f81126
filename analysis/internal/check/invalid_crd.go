package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const rulesKey = "x-kubernetes-validations"

// crdRules keeps a CRD's rules from the server's validation, which would compile
// them all again and is slow at it. The few conditions that it puts on a rule
// besides compiling are checked here instead.
type crdRules struct {
	// owners are the schema nodes that have rules.
	owners map[*source.Node]bool
	// doubted are the rules that some default may break. The server gets those, and has the last word.
	doubted map[*source.Node]bool
}

func checkRules(p *pass) crdRules {
	rules := crdRules{map[*source.Node]bool{}, map[*source.Node]bool{}}
	for _, e := range p.expressions {
		if e.Role != policy.Rule {
			continue
		}
		if !rules.owners[e.Owner] {
			rules.owners[e.Owner] = true
			for _, entry := range e.Owner.Get(rulesKey).Items() {
				checkMessage(p, entry)
			}
			checkTyped(p, e)
		}
		if e.Checked == nil || len(e.Issues) > 0 || e.Node.Templated() {
			continue
		}
		checkOldSelf(p, e)
		rules.doubted[e.Node] = slices.ContainsFunc(defaultsOf(e.Owner), func(value *source.Node) bool { return !e.HoldsOf(p.ctx, value.Value()) })
	}
	return rules
}

// defaultsOf lists the values for a schema node in its own default, and in those of the nodes around it.
func defaultsOf(node *source.Node) []*source.Node {
	var values []*source.Node
	if own := node.Get("default"); !own.IsNull() {
		values = append(values, own)
	}
	switch holder := node.Parent; {
	case holder.Name == "properties" && holder.Get("type").Str() == "":
		for _, object := range defaultsOf(holder.Parent) {
			if value := object.Get(node.Name); !value.IsNull() {
				values = append(values, value)
			}
		}
	case node.Name == "items" || node.Name == "additionalProperties":
		for _, container := range defaultsOf(holder) {
			values = append(values, container.Children...)
		}
	}
	return values
}

func (r crdRules) substitute(node *source.Node) (any, bool) {
	if node.Name == "description" && node.Kind == source.Scalar && node.Text != "" {
		return "-", true
	}
	if node.Name == "selectableFields" && node.Parent.Parent == node.Doc.Root.At("spec", "versions") &&
		len(node.Parent.At("schema", "openAPIV3Schema").Fields()) == 0 {
		return nil, true // The server panics on these where the schema is missing.
	}
	if node.Name != rulesKey || !r.owners[node.Parent] {
		return nil, false
	}
	var entries []any
	needed := false
	for _, item := range node.Items() {
		entry := map[string]any{}
		keys := []string{"reason", "fieldPath"}
		if r.doubted[item.Get("rule")] {
			keys = append(keys, "rule", "message")
			entry["optionalOldSelf"] = item.Get("optionalOldSelf").Value() == true
		}
		for _, key := range keys {
			if text, ok := item.Get(key).Value().(string); ok && !item.Get(key).Templated() {
				entry[key], needed = text, true
			}
		}
		needed = needed || item.Get("rule") == nil
		entries = append(entries, entry)
	}
	if !needed {
		return nil, true
	}
	// One blank rule stops the server compiling its neighbours, but for the defaults.
	return append(entries, map[string]any{}), true
}

// checkTyped reports rules on a value that may be anything. A type that is just missing is the schema's mistake.
func checkTyped(p *pass, e policy.Expression) {
	leaf := e.Owner
	for leaf.Get("items") != nil || leaf.Get("additionalProperties") != nil {
		leaf = cmp.Or(leaf.Get("items"), leaf.Get("additionalProperties"))
	}
	if e.Self == nil && !p.doc.Partial && leaf.Get("type") == nil && leaf.Get("x-kubernetes-preserve-unknown-fields").Value() == true {
		p.report(diag.New(diag.InvalidDocument, e.Owner.Get(rulesKey).Key.Location(), "the server cannot compile rules for a value with no `type`; give it one").
			WithRelated(leaf.Head(), "this has no type"))
	}
}

func checkMessage(p *pass, entry *source.Node) {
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
		p.report(refuse(rule, "`rule` must not be empty"))
	case blank(message):
		p.report(refuse(message, "`message` must not be blank"))
	case blank(entry.Get("messageExpression")):
		p.report(refuse(entry.Get("messageExpression"), "`messageExpression` must not be blank"))
	case broken(message):
		p.report(refused(message, field.Invalid(nil, nil, "must not contain line breaks")))
	case broken(rule) && message.Str() == "" && !p.doc.Partial && !misspells(entry, "message"):
		p.report(refuse(rule, "a rule with line breaks needs a `message`"))
	}
}

func misspells(entry *source.Node, name string) bool {
	return slices.ContainsFunc(entry.Fields(), func(f *source.Node) bool { return diag.Suggest(f.Name, []string{name}) != "" })
}

// oldSelfIn finds where a rule reads oldSelf, or returns nil.
func oldSelfIn(e policy.Expression) *policy.Node {
	for node := range e.Root.All() {
		if node.Kind == policy.Ident && node.Name == "oldSelf" {
			return node
		}
	}
	return nil
}

func checkOldSelf(p *pass, e policy.Expression) {
	oldSelf := oldSelfIn(e)
	if oldSelf == nil {
		if option := e.Node.Parent.Get("optionalOldSelf"); !option.IsNull() && !e.Node.Templated() {
			p.report(diag.New(diag.InvalidDocument, option.Key.Location(), "`optionalOldSelf` may not be set on a rule that does not read `oldSelf`"))
		}
		return
	}
	var list *schema.Type
	for t := p.catalog.RuleType(e.Owner); t != nil; t = t.Parent {
		if t.Parent != nil && t.Parent.Kind == schema.List && t.Parent.ListType != "map" {
			list = t.Parent
		}
	}
	if list != nil && !list.Node.Templated() {
		p.report(diag.New(diag.InvalidDocument, e.Location(oldSelf.Span),
			"`oldSelf` cannot be used inside `%s`, whose items cannot be paired with their old values; "+
				"give the list `x-kubernetes-list-type: map` and keys, or move the rule up to it", list.Path).
			WithRelated(list.Node.Head(), "the list"))
	}
}

// renamed are the fields that the server's errors name as its internal type does.
var renamed = []string{
	"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig",
	"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions",
	".JSONPath", ".jsonPath",
}

// hoisted are moved up to the internal spec where all versions have the same.
var hoisted = map[string]string{
	"validation": "schema", "subresources": "subresources", "additionalPrinterColumns": "additionalPrinterColumns", "selectableFields": "selectableFields",
}

// crdPaths gives the places in the document of one of the server's errors: none if it repeats another, or is about a withheld rule.
func crdPaths(doc *source.Document, err *field.Error) []string {
	path := strings.NewReplacer(renamed...).Replace(err.Field)
	spec := doc.Root.Get("spec")
	if strings.HasPrefix(path, "status") || path == "spec.version" || withheld(doc, path) {
		return nil
	}
	for internal, external := range hoisted {
		if rest, ok := strings.CutPrefix(path, "spec."+internal); ok {
			var paths []string
			for i := range spec.Get("versions").Items() {
				paths = append(paths, fmt.Sprintf("spec.versions[%d].%s%s", i, external, rest))
			}
			return slices.DeleteFunc(paths, func(path string) bool { return withheld(doc, path) })
		}
	}
	return []string{path}
}

// withheld reports whether a path is about a rule's text or message. A rule that the document itself lacks is not.
func withheld(doc *source.Document, path string) bool {
	if !strings.HasPrefix(path, "spec.versions") || !strings.Contains(path, rulesKey+"[") {
		return false
	}
	if entry, ok := strings.CutSuffix(path, "].rule"); ok {
		node := doc.Root.At(kube.ParsePath(doc.Value(), entry+"]")...)
		return node == nil || node.Get("rule") != nil
	}
	return strings.HasSuffix(path, "].message")
}
