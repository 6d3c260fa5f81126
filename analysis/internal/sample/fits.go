package sample

import (
	"math"
	"slices"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// Fits reports whether a value has a schema's type and meets its constraints. It does not look into fields or items.
// It saves asking the server's validation about values that are plainly wrong.
func Fits(typ *schema.Type, value any) bool {
	if typ == nil || typ.Kind == schema.Any {
		return true
	}
	if len(typ.Enum) > 0 && !slices.ContainsFunc(typ.Enum, func(choice any) bool { return objectdiff.Equal(choice, value) }) {
		return false
	}
	switch value := value.(type) {
	case string:
		return (typ.Kind == schema.String || typ.Kind == schema.IntOrString) && hasSize(typ, utf8.RuneCountInString(value)) &&
			IsMatch(patternOf(typ), value) && (!strfmt.Default.ContainsName(typ.Format) || strfmt.Default.Validates(typ.Format, value))
	case int64:
		return (typ.Kind == schema.Int || typ.Kind == schema.Double || typ.Kind == schema.IntOrString) && inRange(typ, float64(value))
	case float64:
		return typ.Kind == schema.Double && inRange(typ, value)
	case bool:
		return typ.Kind == schema.Bool
	case []any:
		return typ.Kind == schema.List && hasSize(typ, len(value))
	case map[string]any:
		return typ.Kind == schema.Object || typ.Kind == schema.Map
	}
	return typ.Nullable
}

func patternOf(typ *schema.Type) string { return typ.Node.Get("pattern").Str() }

func hasSize(typ *schema.Type, size int) bool {
	return int64(size) >= typ.MinSize && (typ.MaxSize < 0 || int64(size) <= typ.MaxSize)
}

func inRange(typ *schema.Type, number float64) bool {
	least, most := typ.Range()
	return least <= number && number <= most && (typ.Format != "int32" || math.Abs(number) <= math.MaxInt32)
}
