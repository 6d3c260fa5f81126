// Package sample makes small, readable values that a schema accepts.
package sample

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Name is the name of an object, and the text of a string, where any will do.
const Name = "example"

var (
	//go:embed kinds.yaml
	kindsText string
	//go:embed parts.yaml
	partsText string

	builtinKinds, builtinParts = table(kindsText), table(partsText)
)

func table(text string) func() map[string]any {
	return sync.OnceValue(func() map[string]any { return source.NewFile("table.yaml", text).Documents()[0].Value() })
}

// Object returns an object of a kind, with little more than it needs to be valid. The caller may change it.
func Object(catalog *schema.Catalog, kind schema.GVK) map[string]any {
	typ := catalog.Type(kind)
	object := map[string]any{}
	if body, listed := builtinKinds()[kind.Kind].(map[string]any); listed && typ != nil && typ.Node == nil {
		object = runtime.DeepCopyJSON(body)
	} else if typ != nil {
		object = fields(typ, 0)
		// Even where the spec is optional, it is what rules are about.
		if spec := typ.Field("spec"); spec != nil && object["spec"] == nil {
			object["spec"] = valueAt(spec.Type(), 1)
		}
		delete(object, "metadata")
		delete(object, "status")
	}
	object["apiVersion"], object["kind"] = kind.ToAPIVersionAndKind()
	if object["metadata"] == nil && (typ == nil || !strings.HasSuffix(kind.Kind, "Options") || typ.Node != nil) {
		name := Name
		if typ != nil { // Some CRDs allow only one name, or a few.
			name = cmp.Or(typ.Node.At("properties", "metadata", "properties", "name", "enum", 0).Str(), Name)
		}
		object["metadata"] = map[string]any{"name": name}
	}
	return object
}

// Value returns a small value that a schema accepts, CEL rules apart. A list has an item.
func Value(typ *schema.Type) any { return valueAt(typ, 0) }

// maxDepth ends the descent into a recursive type.
const maxDepth = 12

func valueAt(typ *schema.Type, depth int) any {
	if typ == nil || depth > maxDepth {
		return map[string]any{}
	}
	if part := builtinPart(typ); part != nil {
		return runtime.DeepCopyJSONValue(part)
	}
	if len(typ.Enum) > 0 {
		return runtime.DeepCopyJSONValue(cmp.Or(slices.DeleteFunc(slices.Clone(typ.Enum), func(value any) bool { return value == "" })...))
	}
	size := min(typ.MinSize, 64)
	switch typ.Kind {
	case schema.Object, schema.Any:
		return fields(typ, depth)
	case schema.Map:
		entries := map[string]any{}
		for i := range size {
			entries[fmt.Sprint("key", i)] = valueAt(typ.Elem(), depth+1)
		}
		return entries
	case schema.List:
		var items []any
		for range max(size, 1) {
			items = append(items, Distinct(valueAt(typ.Elem(), depth+1), typ, items))
		}
		return items
	case schema.Int, schema.Double, schema.IntOrString:
		return number(typ)
	case schema.Bool:
		return false
	}
	return text(typ)
}

// IsVolumeSource reports whether a type is one of the usual sources of a volume.
func IsVolumeSource(typ *schema.Type) bool {
	return strings.HasSuffix(typ.Name, "VolumeSource") && builtinPart(typ) != nil
}

func builtinPart(typ *schema.Type) any {
	if typ.Node != nil || typ.Parent == nil {
		return nil
	}
	step, holder := typ.Path[strings.LastIndex(typ.Path, ".")+1:], typ.Parent
	if holder.Kind == schema.List {
		holder = holder.Parent
	}
	for _, key := range []string{holder.Name + "." + step, step, typ.Name} {
		if part := builtinParts()[key]; part != nil && Fits(typ, part) {
			return part
		}
	}
	return nil
}

func fields(typ *schema.Type, depth int) map[string]any {
	set := map[string]any{}
	if typ.Node.Get("x-kubernetes-embedded-resource").Value() == true {
		set["apiVersion"], set["kind"] = "v1", "ConfigMap"
	}
	chosen := slices.Concat(typ.Node.At("oneOf", 0, "required").Strings(), typ.Node.At("anyOf", 0, "required").Strings())
	for _, field := range typ.Fields() {
		needed := field.Required() || slices.Contains(chosen, field.JSONName) || typ.Node == nil && field.Presence == schema.Validated
		if needed && !hasDefault(field) && set[field.JSONName] == nil {
			set[field.JSONName] = valueAt(field.Type(), depth+1)
		}
	}
	for _, field := range typ.Fields() {
		if int64(len(set)) < typ.MinSize && set[field.JSONName] == nil {
			set[field.JSONName] = valueAt(field.Type(), depth+1)
		}
	}
	return set
}

// hasDefault does not count the zero value, which the schema of a built-in type gives to every field that is never omitted.
func hasDefault(field *schema.Field) bool {
	return field.Default != nil && (field.Node() != nil || !field.Required())
}

// number is the whole number nearest to 1 that is within the bounds, or else the middle of them.
func number(typ *schema.Type) any {
	least, most := typ.Range()
	step := 1.0
	if multiple, ok := typ.Node.Get("multipleOf").Value().(int64); ok {
		step = float64(max(multiple, 1))
	}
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

// byFormat has two texts for each format.
var byFormat = map[string][]string{
	"quantity": {"1", "2"}, "byte": {"ZXhhbXBsZQ==", "b3RoZXI="}, "date": {"2030-01-01", "2030-01-02"},
	"date-time": {"2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"}, "duration": {"1m", "2m"},
	"uri": {"https://example.com", "https://example.org"}, "email": {"user@example.com", "other@example.com"},
	"hostname": {"example.com", "example.org"}, "cidr": {"192.0.2.0/24", "198.51.100.0/24"},
	"ipv4": {"192.0.2.1", "192.0.2.2"}, "ipv6": {"2001:db8::1", "2001:db8::2"},
	"uuid": {"00000000-0000-4000-8000-000000000000", "00000000-0000-4000-8000-000000000001"},
}

func text(typ *schema.Type) string {
	candidates := slices.Concat(byFormat[typ.Format], []string{Name}, Matches(patternOf(typ)))
	if typ.Format == "byte" && typ.MinSize > 0 {
		candidates[0] = base64.StdEncoding.EncodeToString([]byte(strings.Repeat(Name, int(min(typ.MinSize, MaxLength))/len(Name)+1)))
	}
	for _, candidate := range candidates {
		length := max(int64(len(candidate)), min(typ.MinSize, MaxLength))
		if typ.MaxSize >= 0 {
			length = min(length, typ.MaxSize)
		}
		for _, resized := range Resized(candidate, int(length)) {
			if Fits(typ, resized) {
				return resized
			}
		}
	}
	return candidates[0]
}
