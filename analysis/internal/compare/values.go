package compare

import (
	"cmp"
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

// The largest sizes that a request is written for.
const mostItems, mostCharacters = 1100, 70_000

// valuesFor lists values of the own side's type that the other side may treat otherwise, given a keyword as each side has it.
// One of those may be nil, and so is the own type where any value is kept.
func valuesFor(ours, theirs *source.Node, own, other *schema.Type) []any {
	const most = 6
	keyword, typ := cmp.Or(ours, theirs).Name, cmp.Or(own, other)
	switch keyword {
	case "default":
		return []any{search.Absent}
	case "nullable":
		return []any{nil}
	}
	least := sample.Value(typ)
	values := slices.Concat(aroundLimit(theirs.Value(), typ, least), spelledIn(typ, least, ours, theirs), edgesOf(typ, other, least),
		sample.Others(typ, nil), sample.Others(typ, least), []any{sample.Name, int64(1), 1.5, int64(math.MaxInt32 + 1)})
	var refused, rest []any
	for _, value := range values {
		isSame := func(other any) bool { return objectdiff.Equal(value, other) }
		switch {
		case len(refused) == most || !sample.Fits(own, value) || slices.ContainsFunc(refused, isSame) || slices.ContainsFunc(rest, isSame):
		case !sample.Fits(other, value):
			refused = append(refused, value)
		case len(rest) < most && (other == nil || other.Node == nil || !slices.Contains(plainKeywords, keyword)):
			rest = append(rest, value)
		}
	}
	return append(refused, rest...)
}

// aroundLimit gives values that are just on either side of a number, or whose sizes are.
func aroundLimit(limit any, typ *schema.Type, like any) (values []any) {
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
			if n <= mostCharacters {
				values = append(values, asValues(sample.Stretched(like, int(n)))...)
			}
		case []any:
			if n <= mostItems {
				values = append(values, listOf(int(n), like[0], typ))
			}
		case map[string]any:
			for i := 0; int64(len(like)) < n && n <= mostItems && (typ.Kind == schema.Map || i < len(typ.Fields())); i++ {
				key := fmt.Sprint("key", i)
				if typ.Kind != schema.Map {
					key = typ.Fields()[i].JSONName
				}
				like = with(like, key, sample.Value(typ.At(key)))
			}
			values = append(values, like)
		default:
			values = append(values, n, float64(n)+0.5)
		}
	}
	return values
}

func listOf(length int, item any, list *schema.Type) []any {
	items := []any{}
	for range length {
		if list.ListType == "set" || list.ListType == "map" {
			item = sample.Distinct(item, list, items)
		}
		items = append(items, item)
	}
	return items
}

// spelledIn gives the values that oneOf and its kin list, and objects with all and with each of the fields that they require.
func spelledIn(typ *schema.Type, least any, keywords ...*source.Node) (values []any) {
	fields, isObject := least.(map[string]any)
	all := fields
	for _, keyword := range keywords {
		keyword.Walk(func(n *source.Node) bool {
			switch {
			case n.Parent == nil || n.Kind != source.Scalar:
			case n.Parent.Name == "enum" && n.Parent != keyword:
				values = append(values, n.Value())
			case n.Parent.Name == "required" && isObject:
				value := sample.Value(typ.At(n.Str()))
				values, all = append(values, with(fields, n.Str(), value)), with(all, n.Str(), value)
			}
			return true
		})
	}
	if len(all) > len(fields) {
		values = slices.Insert(values, 0, any(all))
	}
	return values
}

// edgesOf gives values like the least one that stand on the other type's bounds, repeat an item or a key, or have an unusual part.
func edgesOf(own, other *schema.Type, least any) (values []any) {
	switch least := least.(type) {
	case string:
		values = asValues(sample.Misses(least))
		for char := ' '; char <= '~' && least != ""; char++ {
			values = append(values, string(char)+least[1:], least[:len(least)-1]+string(char), least+string(char)+least)
		}
	case int64:
		lowest, highest := other.Range()
		for _, bound := range []float64{lowest, highest} {
			if !math.IsInf(bound, 0) {
				values = append(values, int64(bound))
			}
		}
	case []any:
		values = append(values, []any{least[0], least[0]})
		for _, key := range own.ListKeys {
			item, _ := least[0].(map[string]any)
			if others := sample.Others(own.At(0, key), item[key]); len(others) > 0 {
				values = append(values, []any{item, with(item, key, others[0])})
			}
		}
	case map[string]any:
		values = append(values, with(least, "unlisted", sample.Name))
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
	more := map[string]any{}
	maps.Copy(more, fields)
	more[key] = value
	return more
}

func asValues(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}
