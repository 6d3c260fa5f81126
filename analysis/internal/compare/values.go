package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/sample"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/search"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// plainKeywords are those that sample.Fits knows all about.
var plainKeywords = []string{"enum", "pattern", "format", "type", "minLength", "maxLength", "minItems", "maxItems"}

// valuesFor lists values of the own side's type that the other side's keyword may treat otherwise. The keyword's node may be nil.
func valuesFor(keyword string, node *source.Node, own, other *schema.Type) []any {
	const most = 6
	switch {
	case keyword == "default":
		return []any{search.Absent}
	case keyword == "nullable":
		return []any{nil}
	case own == nil:
		return nil
	}
	least := sample.Value(own)
	values := slices.Concat(aroundLimit(node.Value(), own, least), sample.Others(own, nil), sample.Others(own, least))
	switch least := least.(type) {
	case string:
		values = append(values, asValues(sample.Misses(least))...)
	case []any:
		values = slices.Insert(values, 0, any([]any{least[0], least[0]}))
	case int64: // A bound may have become exclusive.
		lowest, highest := other.Range()
		for _, bound := range []float64{lowest, highest} {
			if !math.IsInf(bound, 0) {
				values = slices.Insert(values, 0, any(int64(bound)))
			}
		}
	case map[string]any:
		values = append(values, with(least, "unlisted", sample.Name))
	}
	var refused, rest []any
	for _, value := range values {
		isSame := func(other any) bool { return objectdiff.Equal(value, other) }
		switch {
		case !sample.Fits(own, value) || slices.ContainsFunc(refused, isSame) || slices.ContainsFunc(rest, isSame):
		case !sample.Fits(other, value):
			refused = append(refused, value)
		case own.Node == nil || !slices.Contains(plainKeywords, keyword):
			rest = append(rest, value)
		}
	}
	return slices.Concat(refused[:min(len(refused), most)], rest[:min(len(rest), most)])
}

// aroundLimit gives values that are just on either side of a number, or whose sizes are.
func aroundLimit(limit any, typ *schema.Type, like any) (values []any) {
	const mostItems = 130
	if fraction, isFraction := limit.(float64); isFraction {
		return []any{fraction + 0.5, fraction - 0.5, fraction}
	}
	number, isNumber := limit.(int64)
	if !isNumber {
		return nil
	}
	for _, n := range []int64{number + 1, number - 1, number} {
		switch like := like.(type) {
		case string:
			values = append(values, asValues(sample.Resized(like, int(n)))...)
		case []any:
			items := []any{}
			for i := int64(0); i < n && n <= mostItems; i++ {
				items = append(items, sample.Distinct(like[0], typ, items))
			}
			values = append(values, items)
		case map[string]any:
			for i := 0; int64(len(like)) < n && n <= mostItems && typ.Kind == schema.Map; i++ {
				like = with(like, fmt.Sprint("key", i), sample.Value(typ.Elem()))
			}
			values = append(values, like)
		default:
			values = append(values, n, float64(n)+0.5)
		}
	}
	return values
}

// leastOf gives a value with no more than a schema requires. Any object will do for the root.
func leastOf(node *source.Node, typ *schema.Type) any {
	if len(schema.StepsTo(node)) == 0 {
		return map[string]any{}
	}
	return sample.Value(typ)
}

func with(fields map[string]any, key string, value any) map[string]any {
	fields = maps.Clone(fields)
	fields[key] = value
	return fields
}

func asValues(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
