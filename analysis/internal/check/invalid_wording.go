package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// missing words an error about a field that the document does not have.
func (v *validation) missing(holder *source.Node, path []any, err *field.Error) diag.Diagnostic {
	at, rest := holder.Head(), path[len(holder.Steps()):]
	if holder.Key != nil {
		at = holder.Key.Location()
	}
	name := fieldpath.Path(rest).AsServer()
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
	t := v.root.At(path...)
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

var quoted = pattern.Lazy(`"([^"]*)"`)

// refused words an error about a value.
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
			d = d.WithFix(diag.Fix{
				Title: "Change to " + best, Edits: node.SetText(best), Safe: certain && strings.EqualFold(best, node.Text),
			})
		}
		return d
	case err.Type == field.ErrorTypeDuplicate && node.Kind == source.Scalar:
		return say("`%s` is used twice; each must be unique", node.Text)
	case err.Type == field.ErrorTypeRequired && (node.IsNull() || strings.TrimSpace(node.Text) == "" && len(node.Children) == 0):
		return say("%s must not be empty%s", nameOf(node), detailOf(err))
	case strings.HasSuffix(err.Detail, "must not contain line breaks") && node.Style == source.Literal:
		return say("%s must not contain line breaks; a `>` block joins its lines", nameOf(node)).
			WithFix(diag.Fix{Title: "Join the lines with `>`", Edits: node.SetBlockStyle(">")})
	case strings.Contains(err.Detail, "must be of type string") && node.Kind == source.Scalar && !node.IsNull():
		return needsToBeString(node)
	case strings.HasPrefix(err.Detail, "must be spec.names.plural"):
		spec := node.Doc.Root.Get("spec")
		name := spec.At("names", "plural").Str() + "." + spec.Get("group").Str()
		return say("a CRD's name must be its plural and its group, `%s`", name).
			WithFix(diag.Fix{Title: "Change to " + name, Edits: node.SetText(name)})
	}
	return say("the server refuses %s%s", nameOf(node), detailOf(err))
}

// detailOf is the server's own explanation, without the regular expression that it may quote.
func detailOf(err *field.Error) string {
	detail, _, _ := strings.Cut(err.Detail, ", regex used for validation is")
	if detail != err.Detail {
		detail = strings.TrimSpace(detail) + ")"
	}
	if _, complaint, ok := strings.Cut(detail, " in body "); ok {
		detail = complaint
	}
	detail = strings.TrimSuffix(detail, " in ") // What follows is the path inside a default.
	if detail == "" || detail == "must be specified" || strings.HasSuffix(detail, " is not specified") {
		if err.Type == field.ErrorTypeRequired {
			return ""
		}
		detail = strings.ToLower(err.Type.String())
	}
	return ": " + detail
}
