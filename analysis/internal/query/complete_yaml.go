package query

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// completeYAML offers what can be written outside expressions.
func (p *probe) completeYAML() []Completion {
	node, inKey := p.nodeAt(p.offset + 1)
	word := node
	if inKey {
		word = node.Key
	}
	// A value that had to be masked is no YAML, and what is typed after it is no part of it.
	if word == nil || !strings.Contains(word.Text, placeholder) || strings.HasPrefix(word.Text, mask) {
		return nil
	}
	if inKey {
		return p.writeKeys(word, "", p.keys(node.Parent))
	}
	var keys []Completion
	if p.mayBecomeKey(node) {
		keys = p.writeKeys(word, "", p.keys(node))
		if node.Key != nil && len(keys) == 0 {
			keys = p.writeKeys(word, "- ", p.itemKeys(node))
		}
	}
	if node.Parent == nil {
		return keys
	}
	items := p.writeValues(word, p.scalarValues(node))
	if node.Key == nil {
		return append(items, keys...)
	}
	// A value is seldom written on the line below its key.
	return append(keys, items...)
}

// scalarValues offers the values of a scalar. Names from the workspace are a narrower choice than a schema's.
func (d *draft) scalarValues(node *source.Node) []Completion {
	if names := d.policyValues(node); len(names) > 0 {
		return names
	} else if d.formatOf(node.Doc) != nil {
		return d.testValues(node)
	} else if isHeader(node.Steps()) {
		return d.headerValues(node)
	}
	return append(d.schemaValues(node), d.settingValues(node)...)
}

// mayBecomeKey reports whether a word that YAML takes for a scalar could start a block map.
func (p *probe) mayBecomeKey(node *source.Node) bool {
	before := p.file.Text[p.file.LineAround(node.Span.Start).Start:node.Span.Start]
	return node.Style == source.Plain && !node.InFlow() && strings.Trim(before, " -") == ""
}

// writeKeys makes each item replace a key, after a lead, and add the colon if there is none.
func (p *probe) writeKeys(key *source.Node, lead string, items []Completion) []Completion {
	span := p.back(key.Span)
	if !p.isEditable(span) || key.Style != source.Plain {
		return nil
	}
	colon := ": "
	if strings.HasPrefix(strings.TrimLeft(p.File.Text[span.End:], " "), ":") {
		colon = ""
	}
	for i, item := range items {
		items[i].Filter, items[i].Edit = item.Label, source.Edit{Span: span, Text: lead + spell(item.Label, key.InFlow()) + colon}
	}
	return items
}

// writeValues makes each item replace a scalar by its Filter, or else by its Label.
func (p *probe) writeValues(scalar *source.Node, items []Completion) []Completion {
	span := p.back(scalar.SpanOf(0, len(scalar.Text)))
	if !p.isEditable(span) || scalar.Style == source.Literal || scalar.Style == source.Folded {
		return nil
	}
	closer := ""
	if last := (source.Span{Start: scalar.Span.End - 1, End: scalar.Span.End}); scalar.Style != source.Plain && isEmpty(p.back(last)) {
		closer = p.file.Text[last.Start:last.End]
	}
	for i := range items {
		item := &items[i]
		if item.Filter == "" {
			item.Filter = item.Label
		}
		item.Edit = source.Edit{Span: span, Text: scalar.Escape(item.Filter) + closer}
		if scalar.Style == source.Plain && item.Kind != Keyword {
			item.Edit.Text = spell(item.Filter, scalar.InFlow())
		}
		if item.Label = oneLine(item.Label); item.Label == "" {
			item.Label = `""`
		}
	}
	return items
}

// spell writes a string as YAML, in quotes if it needs them.
func spell(text string, inFlow bool) string {
	if strings.TrimSpace(source.Format(text)) != text || inFlow && strings.ContainsAny(text, ",[]{}") {
		return asJSON(text)
	}
	return text
}

// objectAround gives the Kubernetes object that a node is in, as a document, and the node's path in it.
func (d *draft) objectAround(node *source.Node) (*source.Document, []any) {
	steps := node.Steps()
	if d.formatOf(node.Doc) == nil {
		return node.Doc, steps
	}
	for depth := 1; depth <= len(steps); depth++ {
		if object := node.Doc.Root.At(steps[:depth]...); object.Get("apiVersion") != nil {
			return source.Embedded(object), steps[depth:]
		}
	}
	return nil, nil
}

// policyValues offers the names that a policy, a binding, an exception or a webhook refers to.
func (d *draft) policyValues(node *source.Node) []Completion {
	object, steps := d.objectAround(node)
	if object == nil || !hosts.All.Reads(object) {
		return nil
	}
	if reference, ok := model.PolicyRefWith("name", node); ok {
		return documentNames(d.World.All(reference.PolicyKind()))
	} else if _, ok := model.PolicyRefWith("kind", node); ok {
		var names []string
		for _, kind := range kinds.KyvernoPolicies {
			names = append(names, kind.Kind)
		}
		return values(names...)
	}
	binding := model.BindingOf(object)
	switch rule, inRule := model.RuleAround(node); {
	case inRule:
		return d.ruleValues(rule.Node, node)
	case binding != nil && binding.IsParam() && slices.Equal(steps, []any{"kind"}):
		return constraintKinds(d.World.All(object.GroupKind().Policy()))
	case binding != nil && slices.Equal(steps, []any{"spec", "policyName"}):
		return documentNames(d.World.All(object.GroupKind().Policy()))
	case binding != nil && slices.Equal(steps, []any{"spec", "paramRef", "name"}):
		if kind, ok := binding.Policy(d.World).ParamKind(); ok {
			return documentNames(d.World.All(kinds.Kind(kind.GroupKind())))
		}
	case slices.Equal(steps, []any{"spec", "paramKind", "apiVersion"}), slices.Equal(steps, []any{"spec", "paramKind", "kind"}):
		return d.kindValues(node)
	}
	return nil
}

func constraintKinds(templates []*source.Document) (items []Completion) {
	for _, template := range templates {
		kind := model.PolicyOf(template).BindingKind().Kind
		if kind != "" && !slices.ContainsFunc(items, func(item Completion) bool { return item.Label == kind }) {
			items = append(items, Completion{Label: kind, Kind: Type})
		}
	}
	return items
}

func documentNames(docs []*source.Document) []Completion {
	var items []Completion
	for _, doc := range docs {
		if doc.Name != "" && !source.IsPlaceholder(doc.Name) &&
			!slices.ContainsFunc(items, func(item Completion) bool { return item.Label == doc.Name }) {
			items = append(items, Completion{Label: doc.Name, Kind: Document, Detail: doc.Kind})
		}
	}
	return items
}

// kindValues offers the values of `apiVersion` or `kind` that go with the other.
func (d *draft) kindValues(node *source.Node) []Completion {
	var all, fitting []string
	for _, r := range d.World.Catalog.Resources("*") {
		offered, other, given := r.Kind.Kind, r.Kind.GroupVersion().String(), node.Parent.Get("apiVersion")
		if node.Name == "apiVersion" {
			offered, other, given = other, offered, node.Parent.Get("kind")
		}
		if all = append(all, offered); given.Str() == other {
			fitting = append(fitting, offered)
		}
	}
	if len(fitting) == 0 {
		fitting = all
	}
	slices.Sort(fitting)
	return values(fitting...)
}

// matched lists the resources that a rule selects. The list that is skipped, or is not written yet, selects all.
func (d *draft) matched(rule *source.Node, skipped string) []*schema.Resource {
	list := func(key, all string) []string {
		if entries := rule.Get(key).Strings(); key != skipped && len(entries) > 0 {
			return entries
		}
		return []string{all}
	}
	return d.World.Catalog.Match(list("apiGroups", "*"), list("apiVersions", "*"), list("resources", "*/*"))
}

// ruleValues offers the entries of a rule's list that go with the rest of the rule.
func (d *draft) ruleValues(rule, entry *source.Node) []Completion {
	var items []Completion
	matched := d.matched(rule, entry.Parent.Name)
	switch entry.Parent.Name {
	case "apiGroups":
		// Those that have the rule's resources come first.
		items = groupValues(slices.Concat(sortedByGroup(matched), sortedByGroup(d.World.Catalog.Resources("*"))))
	case "apiVersions":
		var versions []string
		for _, r := range matched {
			versions = append(versions, r.Version)
		}
		slices.SortFunc(versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
		items = values(versions...)
	case "resources":
		items = resourceValues(matched)
	case "operations":
		items = values(slices.DeleteFunc(slices.Clone(model.Operations), func(operation string) bool {
			return len(matched) > 0 &&
				!slices.ContainsFunc(matched, func(r *schema.Resource) bool { return slices.Contains(r.Operations, operation) })
		})...)
	default:
		return nil
	}
	items = append(items, Completion{Label: "*", Kind: Value, Detail: "all"})
	return slices.DeleteFunc(items, func(item Completion) bool { return slices.Contains(entry.Parent.Strings(), item.Label) })
}

func sortedByGroup(resources []*schema.Resource) []*schema.Resource {
	return slices.SortedStableFunc(slices.Values(resources), func(a, b *schema.Resource) int { return strings.Compare(a.Group, b.Group) })
}

func groupValues(resources []*schema.Resource) []Completion {
	var groups []string
	names := map[string][]string{}
	for _, r := range resources {
		groups, names[r.Group] = append(groups, r.Group), append(names[r.Group], r.Name)
	}
	items := values(groups...)
	for i, item := range items {
		items[i].Detail = some(names[item.Label], ", ", 4)
	}
	return items
}

func resourceValues(resources []*schema.Resource) []Completion {
	var items []Completion
	for _, r := range resources {
		if len(r.Operations) > 0 { // Reading never reaches admission.
			items = append(items, Completion{
				Label: r.Path(), Kind: Value, Detail: r.Kind.Kind + " (" + strings.Join(r.Operations, ", ") + ")",
			})
		}
	}
	slices.SortStableFunc(items, func(a, b Completion) int { return strings.Compare(a.Label, b.Label) })
	return slices.CompactFunc(items, func(a, b Completion) bool { return a.Label == b.Label })
}
