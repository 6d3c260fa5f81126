package scaffold

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const exampleName = "example"

//go:embed builtin.yaml
var builtinText string

var builtinBodies = sync.OnceValue(func() map[string]any {
	return source.NewFile("builtin.yaml", builtinText).Documents()[0].Value()
})

// minimalObject returns an object of a kind, with little more than it needs to be valid. The caller may change it.
func minimalObject(catalog *schema.Catalog, kind schema.GVK) map[string]any {
	typ := catalog.Type(kind)
	object := map[string]any{}
	if body, listed := builtinBodies()[kind.Kind].(map[string]any); listed && typ != nil && typ.Node == nil {
		object = runtime.DeepCopyJSON(body)
	} else if typ != nil {
		object, _ = example(typ, 0).(map[string]any)
		if object == nil {
			object = map[string]any{}
		}
		// Even where the spec is optional, it is what rules are about.
		if spec := typ.Field("spec"); spec != nil && object["spec"] == nil {
			object["spec"] = example(spec.Type(), 1)
		}
		delete(object, "metadata")
		delete(object, "status")
	}
	object["apiVersion"], object["kind"] = kind.ToAPIVersionAndKind()
	if object["metadata"] == nil && (typ == nil || !strings.HasSuffix(kind.Kind, "Options") || typ.Node != nil) {
		object["metadata"] = map[string]any{"name": nameFor(typ)}
	}
	return object
}

var singletonRule = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^self\.metadata\.name == ['"]([\w.-]+)['"]`) })

// nameFor picks an object's name. Some CRDs allow only one, or a few.
func nameFor(typ *schema.Type) string {
	if typ == nil {
		return exampleName
	}
	for _, validation := range typ.Node.Get("x-kubernetes-validations").Items() {
		if match := singletonRule().FindStringSubmatch(validation.Get("rule").Str()); match != nil {
			return match[1]
		}
	}
	return cmp.Or(typ.Node.At("properties", "metadata", "properties", "name", "enum", 0).Str(), exampleName)
}

// maxDepth ends the descent into a recursive type.
const maxDepth = 12

// example returns a small value that a schema accepts, CEL rules apart.
func example(typ *schema.Type, depth int) any {
	switch {
	case typ == nil || depth > maxDepth:
		return map[string]any{}
	case len(typ.Enum) > 0:
		return runtime.DeepCopyJSONValue(cmp.Or(slices.DeleteFunc(slices.Clone(typ.Enum), func(value any) bool { return value == "" })...))
	}
	size := min(typ.MinSize, 64)
	switch typ.Kind {
	case schema.Object:
		return exampleFields(typ, depth)
	case schema.Map:
		entries := map[string]any{}
		for i := range size {
			entries[fmt.Sprint("key", i)] = example(typ.Elem(), depth+1)
		}
		return entries
	case schema.List:
		items := make([]any, max(size, 1))
		for i := range items {
			items[i] = vary(example(typ.Elem(), depth+1), typ.Elem(), i)
		}
		return items
	case schema.Int, schema.Double, schema.IntOrString:
		return exampleNumber(typ)
	case schema.Bool:
		return false
	case schema.Any:
		return exampleFields(typ, depth)
	}
	return exampleString(typ)
}

// vary makes the nth item of a list differ from the others, as a set or a keyed list demands.
func vary(item any, typ *schema.Type, n int) any {
	if n == 0 || typ == nil {
		return item
	}
	if len(typ.Enum) > 0 {
		return runtime.DeepCopyJSONValue(typ.Enum[n%len(typ.Enum)])
	}
	switch item := item.(type) {
	case int64:
		return item + int64(n)
	case string:
		if item == exampleName && typ.MaxSize != int64(len(item)) {
			return item + string(rune('a'+n%26))
		}
	case map[string]any:
		for _, key := range typ.Parent.ListKeys {
			if value := item[key]; value != nil {
				item[key] = vary(value, typ.Field(key).Type(), n)
			}
		}
	}
	return item
}

func exampleFields(typ *schema.Type, depth int) map[string]any {
	fields := map[string]any{}
	if typ.Node.Get("x-kubernetes-embedded-resource").Value() == true {
		fields["apiVersion"], fields["kind"] = "v1", "ConfigMap"
	}
	required := slices.Concat(typ.Node.Get("required").Strings(), typ.Node.At("oneOf", 0, "required").Strings(),
		typ.Node.At("anyOf", 0, "required").Strings())
	for _, field := range typ.Fields() {
		if field.Default == nil && fields[field.JSONName] == nil &&
			(slices.Contains(required, field.JSONName) || typ.Node == nil && field.Presence == schema.Validated) {
			fields[field.JSONName] = example(field.Type(), depth+1)
		}
	}
	for _, field := range typ.Fields() {
		if int64(len(fields)) < typ.MinSize {
			fields[field.JSONName] = example(field.Type(), depth+1)
		}
	}
	return fields
}

// exampleNumber is the whole number nearest to 1 that is within the bounds, or else the middle of them.
func exampleNumber(typ *schema.Type) any {
	keyword := func(key string, otherwise float64) float64 {
		switch value := typ.Node.Get(key).Value().(type) {
		case int64:
			return float64(value)
		case float64:
			return value
		}
		return otherwise
	}
	least, most, step := keyword("minimum", math.Inf(-1)), keyword("maximum", math.Inf(1)), max(keyword("multipleOf", 1), 1)
	first, last := math.Ceil(least/step)*step, math.Floor(most/step)*step
	if first == least && typ.Node.Get("exclusiveMinimum").Value() == true {
		first += step
	}
	if last == most && typ.Node.Get("exclusiveMaximum").Value() == true {
		last -= step
	}
	if first > last && typ.Kind == schema.Double {
		return (least + most) / 2
	}
	return int64(min(max(step, first), last))
}

func exampleString(typ *schema.Type) string {
	byFormat := map[string]string{
		"quantity": "1", "byte": "ZXhhbXBsZQ==", "date": "2030-01-01", "date-time": "2030-01-01T00:00:00Z", "duration": "1m",
		"uri": "https://example.com", "email": "user@example.com", "hostname": "example.com", "cidr": "192.0.2.0/24",
		"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "uuid": "00000000-0000-4000-8000-000000000000",
	}
	text := cmp.Or(byFormat[typ.Format], exampleName)
	text += strings.Repeat("x", int(max(0, min(typ.MinSize, 1024)-int64(len(text)))))
	if typ.MaxSize >= 0 {
		text = text[:min(int64(len(text)), typ.MaxSize)]
	}
	pattern := typ.Node.Get("pattern").Str()
	if matches, err := regexp.MatchString(pattern, text); matches || err != nil {
		return text
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return shortMatch(tree)
}

// shortMatch returns a short text that a pattern matches.
func shortMatch(tree *syntax.Regexp) string {
	switch tree.Op {
	case syntax.OpLiteral:
		return string(tree.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, readable := range "a1A-./" {
			for bounds := range slices.Chunk(tree.Rune, 2) {
				if bounds[0] <= readable && readable <= bounds[1] {
					return string(readable)
				}
			}
		}
		return string(tree.Rune[:min(len(tree.Rune), 1)])
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return shortMatch(tree.Sub[0])
	case syntax.OpRepeat:
		return strings.Repeat(shortMatch(tree.Sub[0]), tree.Min)
	case syntax.OpConcat:
		var text strings.Builder
		for _, part := range tree.Sub {
			text.WriteString(shortMatch(part))
		}
		return text.String()
	}
	return ""
}

// metadata returns an object's metadata, for changing.
func metadata(object map[string]any) map[string]any {
	return child(object, "metadata")
}

func child(parent map[string]any, key string) map[string]any {
	fields, ok := parent[key].(map[string]any)
	if !ok {
		fields = map[string]any{}
		parent[key] = fields
	}
	return fields
}

// label gives an object the labels that the selectors ask for.
func label(object map[string]any, selectors ...*source.Node) {
	labels := map[string]any{}
	for _, selector := range selectors {
		for _, field := range selector.Get("matchLabels").Fields() {
			labels[field.Key.Text] = field.Text
		}
		for _, term := range selector.Get("matchExpressions").Items() {
			switch term.Get("operator").Str() {
			case "In":
				labels[term.Get("key").Str()] = term.At("values", 0).Str()
			case "Exists":
				labels[term.Get("key").Str()] = "true"
			}
		}
	}
	if len(labels) > 0 {
		maps.Copy(child(metadata(object), "labels"), labels)
	}
}
