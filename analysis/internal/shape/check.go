package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Mistake is a place where a file departs from its format.
type Mistake struct {
	Node    *source.Node
	Message string
	Fixes   []diag.Fix
	Stray   bool // the mistake is an unknown key that is like no known one
}

// Check lists the mistakes in a node, which messages call name.
func Check(node *source.Node, name string, schema *Schema) []Mistake {
	form := formOf(node, schema)
	switch {
	case form == nil:
		return []Mistake{wrongType(node, name, schema)}
	case form.Enum != nil && !slices.Contains(form.Enum, node.Value()):
		var values []string
		for _, value := range form.Enum {
			values = append(values, fmt.Sprint(value))
		}
		return []Mistake{Unknown(node, fmt.Sprintf("%s cannot be `%s`", name, node.Text), values)}
	case node.Kind == source.Mapping && (form.Properties != nil || form.AdditionalProperties != nil):
		return checkFields(node, name, form)
	case form.Items == nil:
		return nil
	}
	var mistakes []Mistake
	for _, item := range node.Items() {
		mistakes = append(mistakes, Check(item, "an entry of "+name, form.Items)...)
	}
	return mistakes
}

func checkFields(node *source.Node, name string, schema *Schema) []Mistake {
	var mistakes []Mistake
	var meant []string // keys that are missing only because they are misspelt
	for _, field := range node.Fields() {
		key := field.Name
		if known := fieldSchema(schema, key); known != nil {
			mistakes = append(mistakes, Check(field, "`"+key+"`", known)...)
			continue
		}
		unused := slices.DeleteFunc(slices.Clone(schema.PropertyOrder), func(key string) bool { return node.Get(key) != nil })
		mistake := Unknown(field.Key, fmt.Sprintf("%s has no key `%s`", name, key), unused)
		mistake.Stray = mistake.Fixes == nil
		mistakes = append(mistakes, mistake)
		meant = append(meant, diag.Suggest(key, unused))
	}
	for _, key := range schema.Required {
		if node.Get(key) == nil && !slices.Contains(meant, key) {
			mistakes = append(mistakes, Mistake{Node: node, Message: fmt.Sprintf("%s needs `%s`", name, key)})
		}
	}
	return mistakes
}

// Unknown is the mistake of a word that is none of the choices. It suggests the nearest, or else lists them.
func Unknown(word *source.Node, complaint string, choices []string) Mistake {
	nearest, certain := diag.Nearest(word.Text, choices)
	switch {
	case len(choices) == 0:
		return Mistake{Node: word, Message: complaint}
	case nearest == "":
		return Mistake{Node: word, Message: complaint + "; use " + oneOf(choices)}
	}
	fix := diag.Fix{Title: "Change to `" + nearest + "`", Edits: word.Replace(0, len(word.Text), nearest), Safe: certain}
	return Mistake{Node: word, Message: complaint + diag.DidYouMean(word.Text, choices), Fixes: []diag.Fix{fix}}
}

func wrongType(node *source.Node, name string, schema *Schema) Mistake {
	words := map[string]string{
		"object": "a map", "array": "a list", "string": "a string", "boolean": "true or false",
		"integer": "a whole number", "number": "a number", "null": "empty",
	}
	var wanted []string
	for _, form := range Forms(schema) {
		for _, name := range typesOf(form) {
			if name != "null" && !slices.Contains(wanted, words[name]) {
				wanted = append(wanted, words[name])
			}
		}
	}
	found := typeOf(node)
	message := fmt.Sprintf("%s must be %s, but is %s", name, oneOf(wanted), words[found])
	if found != "null" && node.Kind == source.Scalar && slices.ContainsFunc(Forms(schema), isFreeText) {
		message = fmt.Sprintf("%s must be a string, but YAML reads `%s` as %v, a %s: put it in quotes",
			name, node.Text, node.Value(), strings.Replace(found, "integer", "number", 1))
	}
	return Mistake{Node: node, Message: message}
}

func isFreeText(schema *Schema) bool {
	return schema.Enum == nil && slices.Contains(typesOf(schema), "string")
}

func oneOf(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
