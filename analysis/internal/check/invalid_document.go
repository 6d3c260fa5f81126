package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// invalidDocument reports what the server says on apply, apart from what it says of expressions.
func invalidDocument(p *pass) {
	if !isPolicy(p.doc) && !isBinding(p.doc) && (!isCRD(p.doc) || strings.HasSuffix(p.doc.APIVersion, "/v1beta1")) {
		return
	}
	// Every version of these kinds has the fields of v1.
	kind := schema.GVK{Group: p.doc.Group(), Version: "v1", Kind: p.doc.Kind}
	v := &validation{strictReader: strictReader{pass: p}, root: p.catalog.Type(kind), said: map[string]bool{}}
	if v.substitute = v.withoutAuditExpression; isCRD(p.doc) {
		v.substitute = checkRules(p).substitute
	}
	value, _ := v.read(p.doc.Root, v.root).(map[string]any)
	value["apiVersion"], value["kind"] = kind.GroupVersion().String(), kind.Kind
	for _, err := range serverErrors(p, kind, value) {
		if !isCRD(p.doc) {
			v.refuse(kube.ParsePath(value, err.Field), err)
			continue
		}
		for _, path := range crdPaths(p.doc, err) {
			v.refuse(kube.ParsePath(value, path), err)
		}
	}
}

type validation struct {
	strictReader
	root *schema.Type
	said map[string]bool
}

// withoutAuditExpression spares the server's validation the one expression that it would compile.
func (v *validation) withoutAuditExpression(node *source.Node) (any, bool) {
	const longest = 5 * 1024
	text := strings.TrimSpace(node.Text)
	if node.Name != "valueExpression" || text == "" || len(text) > longest {
		return nil, false
	}
	v.omitted = append(v.omitted, node.Steps())
	return nil, true
}

// validations are keyed by a document without most of its expressions and descriptions, so typing in one is free.
var validations = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, field.ErrorList] {
	cache, _ := lru.New[[sha256.Size]byte, field.ErrorList](256) // fails only for a size below 1
	return cache
})

func serverErrors(p *pass, kind schema.GVK, value map[string]any) field.ErrorList {
	data, err := json.Marshal(value)
	if err != nil {
		return field.ErrorList{field.Invalid(nil, nil, err.Error())}
	}
	key := sha256.Sum256(data)
	errs, ok := validations().Get(key)
	if ok {
		return errs
	}
	object, problems := kube.Decode(value)
	for _, problem := range problems {
		errs = append(errs, &field.Error{Type: field.ErrorTypeInvalid, Field: kube.FormatPath(problem.Path), Detail: problem.Message})
	}
	if object != nil {
		errs = append(errs, kube.ValidateStructure(p.ctx, kind.GroupKind(), object)...)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(b.Field, a.Field) })
	if p.ctx.Err() == nil {
		validations().Add(key, errs)
	}
	return errs
}

// refuse reports one of the server's errors, unless it follows from what is reported already.
func (v *validation) refuse(path []any, err *field.Error) {
	node := v.doc.Root.At(path...)
	if node == nil {
		node = offender(v.doc.Root.Nearest(path...), path, err)
	}
	if node != nil {
		path = node.Steps()
	}
	holder := v.doc.Root.Nearest(path...)
	// The server makes several complaints about one value, and one complaint about each of two alternatives.
	topic := holder.Path()
	if node == nil && !strings.Contains(err.Detail, " or ") {
		topic = fmt.Sprint(path...)
	}
	said := v.said[topic]
	v.said[topic] = true
	if said || slices.ContainsFunc(v.omitted, func(omitted []any) bool { return related(omitted, path) }) || v.doc.Partial && !v.certain(node, err) {
		return
	}
	if node == nil {
		v.report(v.missing(holder, path, err))
	} else {
		v.report(refused(node, err))
	}
}

// related reports whether one path leads to the other.
func related(a, b []any) bool {
	shared := min(len(a), len(b))
	return slices.Equal(a[:shared], b[:shared])
}

// offender finds the item that an error is about, where the server leaves the indexes out of its path.
func offender(nearest *source.Node, path []any, err *field.Error) *source.Node {
	for _, item := range nearest.Items() {
		key, _ := path[len(path)-1].(string)
		for _, value := range item.Get(key).Items() {
			if value.Text == fmt.Sprint(err.BadValue) {
				return value
			}
		}
	}
	return nil
}

// certain reports whether an error holds whatever a template or a patched document adds.
func (v *validation) certain(node *source.Node, err *field.Error) bool {
	if node == nil || node.Kind != source.Scalar || node.IsNull() {
		return false
	}
	return err.Type == field.ErrorTypeNotSupported || err.Type == field.ErrorTypeInvalid && !isCRD(v.doc) && node.Name != "key"
}

func (v *validation) missing(holder *source.Node, path []any, err *field.Error) diag.Diagnostic {
	at, rest := holder.Head(), path[len(holder.Steps()):]
	if holder.Key != nil {
		at = holder.Key.Location()
	}
	name := kube.FormatPath(rest)
	if err.Type != field.ErrorTypeRequired && err.BadValue != nil && fmt.Sprint(err.BadValue) != "" {
		return diag.New(diag.InvalidDocument, at, "the server refuses `%s`%s", name, detailOf(err))
	}
	d := diag.New(diag.InvalidDocument, at, "`%s` is required%s", name, detailOf(err))
	if choices := v.choices(path); len(choices) > 0 && len(rest) == 1 {
		d.Message += "; it can be " + listing(choices, "or")
		for _, choice := range choices {
			var value any = choice
			if name == "validationActions" {
				value = []string{choice}
			}
			d = d.WithFix(diag.Fix{Title: fmt.Sprintf("Add %s: %s", name, choice), Edits: holder.SetField(name, value)})
		}
	}
	return d
}

// choices are the values that the schema allows at a path.
func (v *validation) choices(path []any) []string {
	t := v.root
	for _, step := range path {
		if name, ok := step.(string); ok && t.Elem() == nil {
			t = t.Field(name).Type()
		} else {
			t = t.Elem()
		}
	}
	if t == nil {
		return nil
	}
	values := t.Enum
	switch t.Path {
	case "spec.paramRef.parameterNotFoundAction":
		values = []any{"Allow", "Deny"}
	case "spec.scope":
		values = []any{"Cluster", "Namespaced"}
	case "spec.validationActions":
		values = t.Elem().Enum
	}
	var choices []string
	for _, value := range values {
		choices = append(choices, fmt.Sprint(value))
	}
	return choices
}

var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"`) })

func refused(node *source.Node, err *field.Error) diag.Diagnostic {
	say := func(format string, args ...any) diag.Diagnostic {
		return diag.New(diag.InvalidDocument, node.Head(), format, args...)
	}
	switch {
	case err.Type == field.ErrorTypeNotSupported && node.Kind == source.Scalar:
		var supported []string
		for _, match := range quoted().FindAllStringSubmatch(err.Detail, -1) {
			supported = append(supported, match[1])
		}
		d := say("%s cannot be `%s`; it can be %s", nameOf(node), node.Text, listing(supported, "or"))
		if best, certain := diag.Nearest(node.Text, supported); best != "" {
			d = d.WithFix(diag.Fix{Title: "Change to " + best, Edits: respell(node, best), Safe: certain && strings.EqualFold(best, node.Text)})
		}
		return d
	case err.Type == field.ErrorTypeDuplicate && node.Kind == source.Scalar:
		return say("`%s` is used twice; each must be unique", node.Text)
	case err.Type == field.ErrorTypeRequired && (node.IsNull() || strings.TrimSpace(node.Text) == "" && len(node.Children) == 0):
		return say("%s must not be empty%s", nameOf(node), detailOf(err))
	case strings.HasSuffix(err.Detail, "must not contain line breaks") && node.Style == source.Literal:
		header := source.Span{Start: node.Span.Start, End: node.Span.Start + 1}
		return say("%s must not contain line breaks; a `>` block joins its lines", nameOf(node)).
			WithFix(diag.Fix{Title: "Join the lines with `>`", Edits: []source.Edit{{Span: header, Text: ">"}}})
	case strings.Contains(err.Detail, "must be of type string") && node.Kind == source.Scalar && !node.IsNull():
		return say("%s must be a string, %s; put it in quotes", nameOf(node), howItReads(node)).
			WithFix(diag.Fix{Title: "Quote the value", Edits: []source.Edit{{Span: node.Span, Text: source.Quote(node.Text)}}, Safe: true})
	case strings.HasPrefix(err.Detail, "must be spec.names.plural"):
		spec := node.Doc.Root.Get("spec")
		name := spec.At("names", "plural").Str() + "." + spec.Get("group").Str()
		return say("a CRD's name must be its plural and its group, `%s`", name).WithFix(diag.Fix{Title: "Change to " + name, Edits: respell(node, name)})
	}
	return say("the server refuses %s%s", nameOf(node), detailOf(err))
}

// detailOf is the server's own explanation, without the regular expression that it may quote.
func detailOf(err *field.Error) string {
	detail, _, _ := strings.Cut(err.Detail, ", regex used for validation is")
	if detail != err.Detail {
		detail = strings.TrimSpace(detail) + ")"
	}
	if detail = strings.TrimSpace(strings.TrimPrefix(detail, " in body")); detail == "" {
		if err.Type == field.ErrorTypeRequired {
			return ""
		}
		detail = strings.ToLower(err.Type.String())
	}
	return ": " + detail
}
