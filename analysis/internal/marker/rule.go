package marker

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A ruleForm lists the arguments that a marker with a written rule takes.
type ruleForm []string

var (
	plainRule = ruleForm{"rule", "message", "messageExpression", "reason", "fieldPath", "optionalOldSelf"}
	gatedRule = append(slices.Clip(plainRule), "featureGate", "requiredFeatureGate", "featureSet")
)

// read gives an item of x-kubernetes-validations, or nil if there is no rule.
func (form ruleForm) read(a *arguments) *source.Node {
	entry := a.doc.NewNode(source.Mapping, a.Span)
	for more := a.take(":"); more; more = a.take(",") {
		name, key := a.match(wordPattern())
		if name == "" || !a.take("=") {
			a.refuseArgument(entry, key)
			break
		}
		var value *source.Node
		switch {
		case !slices.Contains(form, name):
			a.refuseName(name, key, form)
			a.string()
		case name == "optionalOldSelf":
			value = a.boolean()
		case !slices.Contains(plainRule, name):
			a.list(a.string)
		default:
			value = a.string()
		}
		if value != nil { // The last of a name wins.
			entry.Children = slices.DeleteFunc(entry.Children, func(earlier *source.Node) bool { return earlier.Name == name })
			entry.Add(name, key, value)
		}
	}
	if rest := strings.TrimSpace(a.rest()); rest != "" && len(entry.Children) > 0 {
		a.refuseArgument(entry, source.Span{Start: a.Span.End - len(rest)})
	}
	if entry.Get("rule") == nil {
		a.refuse(a.Head, "it has no rule: write `:rule=\"...\"` after its name")
		return nil
	}
	entry.Children = slices.DeleteFunc(entry.Children, func(n *source.Node) bool { return n.Text == "" && n.Name != "rule" })
	return entry
}

// refuseArgument says why there is no `name=` at a place.
func (a *arguments) refuseArgument(entry *source.Node, at source.Span) {
	at.End = a.Span.End
	before := strings.TrimRight(a.File.Text[a.Span.Start:at.Start], " \t")
	var last *source.Node
	if len(entry.Children) > 0 {
		last = entry.Children[len(entry.Children)-1]
	}
	switch rest := a.File.Text[at.Start:at.End]; {
	case rest == "" && strings.HasSuffix(before, ","):
		comma := source.Span{Start: a.Span.Start + len(before) - 1, End: at.End}
		if a.fault == nil {
			a.refuse(comma, "it ends with a comma, and a marker cannot go on in the next line")
			a.fault.Repair.Span = comma
		}
	case last != nil && !strings.ContainsAny(last.Location().Text(), "\"`"):
		a.refuse(at, "text with no quotes ends at the first `,`, `;` or `}`: put the `%s` between double quotes", last.Name)
	case strings.HasPrefix(rest, "//"):
		a.refuse(at, "no comment may follow it: put that on a line of its own")
	case strings.HasSuffix(before, `"`):
		a.refuse(at, "a comma must follow the string; a double quote inside one is written `\\\"`")
	default:
		a.refuse(at, "an argument is written as `name=\"value\"`, with a comma before the next")
	}
}

func (a *arguments) refuseName(name string, key source.Span, form ruleForm) {
	if a.fault != nil {
		return
	}
	if meant := diag.Suggest(name, form); meant != "" {
		a.refuse(key, "it has no argument `%s`; did you mean `%s`?", name, meant)
		a.fault.Repair = source.Edit{Span: key, Text: meant}
	} else {
		a.refuse(key, "it has no argument `%s`; the choices are %s", name, strings.Join(form, ", "))
	}
}

var channelTag = pattern.Lazy(`^(<\w+:\w+:validation:XValidation):(message)="([^"]*)",(rule)="([^"]*)">$`)

// channelRule reads Gateway API's tag for a rule of one channel, or gives nil. Its generator knows no escapes.
func (r *reader) channelRule(m *Marker) *Marker {
	match := channelTag().FindStringSubmatchIndex(m.Text())
	if match == nil {
		return nil
	}
	group := func(i int) source.Span {
		return source.Span{Start: m.Span.Start + match[2*i], End: m.Span.Start + match[2*i+1]}
	}
	m.Keyword, m.Gated, m.on, m.Head, m.Value = Validations, true, onType|onField, group(1), r.doc.NewNode(source.Mapping, m.Span)
	quote := func(text string) string { return `"` + strings.ReplaceAll(text, `"`, "'") + `"` }
	quoting := source.Quoting{Escape: without(`"`), Quote: quote}
	for _, i := range []int{2, 4} {
		key, value := group(i), group(i+1)
		pieces := []source.Piece{{Text: r.text[value.Start:value.End], Span: value}}
		quoted := source.Span{Start: value.Start - 1, End: value.End + 1}
		m.Value.Add(r.text[key.Start:key.End], key, r.doc.NewString(quoted, pieces, quoting))
	}
	return m
}

// refuseMisplacedItems is for a declaration whose type has been read. controller-gen does not look into a name for its items.
func (d *Decl) refuseMisplacedItems() {
	for _, m := range d.Markers {
		switch {
		case !m.IsRule() || !m.OnItems || m.Fault != nil || d.Type.Form == Slice && !d.Type.IsBytes():
		case d.Type.Form == Named && ast.IsExported(d.Type.Name):
			m.Fault = refusal(m.Head, "`items:` needs a list that is written out here, as in `[]string`; if `"+d.Type.Name+
				"` is a list, move the marker to that type")
		default:
			m.Fault = refusal(m.Head, "`items:` is only for a list; write a rule on the whole value, with `all` for a map")
		}
	}
}

// A oneOf is a marker that stands for a rule on how many of some fields are set.
type oneOf struct{ message, test string }

var (
	atMostOne  = oneOf{"at most one of the fields in %v may be set", " <= 1"}
	exactlyOne = oneOf{"exactly one of the fields in %v must be set", " == 1"}
	atLeastOne = oneOf{"at least one of the fields in %v must be set", " >= 1"}
)

func (o oneOf) read(a *arguments) *source.Node {
	names := a.list(a.string)
	if len(names.Children) == 0 {
		a.refuse(a.Head, "it names no field: write them as in `=a;b`")
		return nil
	}
	for _, name := range names.Children {
		if strings.Contains(name.Text, ".") {
			a.refuse(name.Span, "it can name only the struct's own fields")
		}
	}
	if strings.HasPrefix(a.rest(), ",") {
		a.refuse(source.Span{Start: a.at, End: a.Span.End}, "a `;` goes between the names")
	}
	entry := func(before, between, after string) *source.Node {
		var pieces []source.Piece
		for i, name := range names.Children {
			written, gap := name.SpanOf(0, len(name.Text)), source.Piece{Text: between}
			if gap.Span = (source.Span{Start: written.Start, End: written.Start}); i == 0 {
				gap.Text = before
			}
			pieces = append(pieces, gap, source.Piece{Text: name.Text, Span: written})
		}
		end := pieces[len(pieces)-1].Span.End
		pieces = append(pieces, source.Piece{Text: after, Span: source.Span{Start: end, End: end}})
		return derivedRule(a.Marker, a.doc.NewString(names.Span, pieces, fieldName), fmt.Sprintf(o.message, names.Strings()))
	}
	a.OneOf, a.Older = names, entry("[has(self.", "),has(self.", ")].filter(x,x==true).size()"+o.test)
	if o == atLeastOne {
		return entry("has(self.", ")||has(self.", ")")
	}
	return entry("(has(self.", ")?1:0)+(has(self.", ")?1:0)"+o.test)
}

// OnceSet ends the message of the rule that keeps an immutable field from being removed.
const OnceSet = " is immutable once set"

func (m *Marker) deriveImmutable(doc *source.Document) {
	if m.Fault != nil {
		return
	}
	name := m.Decl.JSON
	m.Value = derivedRule(m, doc.NewText("self == oldSelf", m.Head), "field is immutable")
	m.OnParent = derivedRule(m, doc.NewText(fmt.Sprintf("!has(oldSelf.%s) || has(self.%[1]s)", name), m.Head),
		"field "+name+OnceSet)
}

// derivedRule makes the item that controller-gen writes for a marker with no rule in it.
func derivedRule(m *Marker, rule *source.Node, message string) *source.Node {
	entry := rule.Doc.NewNode(source.Mapping, m.Span)
	entry.Add("rule", m.Head, rule)
	entry.Add("message", m.Head, rule.Doc.NewText(message, m.Head))
	return entry
}
