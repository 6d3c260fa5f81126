package sample

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// Others lists values to try in place of the current one, which may be nil. The plainest come first. The type may be nil.
// Each Fits it.
func Others(typ *schema.Type, current any) []any {
	var candidates []any
	if typ == nil || typ.Kind == schema.Any {
		typ = nil
	} else {
		candidates = append([]any{Value(typ)}, typ.Enum...)
	}
	if current == nil && typ == nil {
		return []any{Name, true, false, int64(1), "1", []any{Name}, map[string]any{}}
	}
	like := current
	if like == nil {
		like = candidates[0]
	}
	switch like := like.(type) {
	case bool:
		candidates = append(candidates, true, false)
	case int64:
		candidates = append(candidates, like+1, like-1, int64(0), int64(100))
		least, most := typ.Range()
		for _, limit := range []float64{least, most} {
			if math.Abs(limit) < 1<<53 {
				candidates = append(candidates, int64(limit))
			}
		}
		candidates = append(candidates, Name, "50%") // for an int-or-string
	case float64:
		candidates = append(candidates, like+1, like-1, like/2)
	case string:
		for _, text := range otherTexts(typ, like) {
			candidates = append(candidates, text)
		}
	case []any:
		candidates = append(candidates, []any{})
	case map[string]any:
		candidates = append(candidates, otherMaps(typ, like)...)
	}
	var others []any
	for _, candidate := range candidates {
		same := func(other any) bool { return objectdiff.Equal(candidate, other) }
		if Fits(typ, candidate) && !same(current) && !slices.ContainsFunc(others, same) {
			others = append(others, candidate)
		}
	}
	return others
}

func otherTexts(typ *schema.Type, current string) []string {
	texts := []string{Name, "other"}
	if typ != nil {
		texts = slices.Concat(byFormat[typ.Format], texts, Matches(patternOf(typ)))
	}
	return append(texts, Variations(current)...)
}

// Variations lists slight changes of a text: first some that likely keep its form, then some that likely break it.
func Variations(text string) []string {
	stem := text[:len(text)-min(len(text), 1)]
	return []string{
		text + "2", text + "b", stem + "2", stem + "b", "b" + text, text + ".com", text + "/b",
		text + "!", "!" + text, "-" + text, text + "-", strings.ToUpper(text), text + " b", "",
	}
}

// Misses lists the Variations of a text, and then the text with characters that patterns often refuse.
func Misses(text string) []string {
	misses := Variations(text)
	for _, char := range "_.#%:@/*?A\t\u00e9" {
		misses = append(misses, text+string(char), text[:len(text)/2]+string(char)+text[min(len(text)/2+1, len(text)):])
	}
	return misses
}

// OtherKey gives a key for a map that is not the given one.
func OtherKey(typ *schema.Type, key any) string {
	keys := []string{Name, "other"}
	if elem := typ.Elem(); elem != nil && elem.Format == "quantity" {
		keys = []string{"cpu", "memory"}
	}
	if key == keys[0] {
		return keys[1]
	}
	return keys[0]
}

// otherMaps gives a map or an object one more entry, or another value in one.
func otherMaps(typ *schema.Type, current map[string]any) (others []any) {
	const most = 4
	with := func(key string, typ *schema.Type) {
		if values := Others(typ, current[key]); len(values) > 0 && len(others) < most {
			other := maps.Clone(current)
			other[key] = values[0]
			others = append(others, other)
		}
	}
	if typ == nil || typ.Kind == schema.Map || len(typ.Fields()) == 0 {
		with(OtherKey(typ, nil), typ.Elem())
	}
	for _, plain := range []bool{true, false} {
		for _, field := range typ.Fields() {
			if inner := field.Type(); plain == (inner.Kind != schema.Object && inner.Kind != schema.List && len(inner.Enum) == 0) {
				with(field.JSONName, inner)
			}
		}
	}
	return others
}

// Distinct changes an item, if need be, so that it can join a list in which names, keys or values must be unique.
func Distinct(item any, list *schema.Type, items []any) any {
	fields, isObject := item.(map[string]any)
	if !isObject {
		return unused(item, list.Elem(), items)
	}
	keys := []string{"name", "mountPath"}
	if list != nil && len(list.ListKeys) > 0 {
		keys = append(slices.Clone(list.ListKeys), "name")
	}
	fields = maps.Clone(fields)
	for _, key := range keys {
		if fields[key] == nil {
			continue
		}
		var taken []any
		for _, other := range items {
			if other, ok := other.(map[string]any); ok {
				taken = append(taken, other[key])
			}
		}
		before := fields[key]
		// One key sets the item apart, but a name must be unique even where it is no key.
		if fields[key] = unused(before, list.At(0, key), taken); list != nil && list.Node != nil && !objectdiff.Equal(before, fields[key]) {
			break
		}
	}
	return fields
}

// unused gives a value like the given one that is not taken, or the value itself if there is none.
func unused(value any, typ *schema.Type, taken []any) any {
	isFree := func(candidate any) bool {
		return Fits(typ, candidate) && !slices.ContainsFunc(taken, func(other any) bool { return objectdiff.Equal(candidate, other) })
	}
	if isFree(value) {
		return value
	}
	for _, keepsLength := range []bool{false, true} {
		for n := 2; n <= len(taken)+2; n++ {
			numbered, suffix := value, strconv.Itoa(n)
			switch value := value.(type) {
			case int64:
				numbered = value + int64(n) - 1
			case string:
				if numbered = strings.TrimRight(value, "0123456789") + suffix; keepsLength {
					numbered = value[:max(len(value)-len(suffix), 0)] + suffix
				}
			}
			if isFree(numbered) {
				return numbered
			}
		}
	}
	others := Others(typ, value)
	if i := slices.IndexFunc(others, isFree); i >= 0 {
		return others[i]
	}
	return value
}

// MaxLength is that of the longest text worth writing into a test.
const MaxLength = 1100

// Resized lists texts of some length that are like the given one.
func Resized(text string, length int) []string {
	if length > MaxLength && length != len(text) {
		return nil
	}
	return Stretched(text, length)
}

// Stretched is Resized for any length.
func Stretched(text string, length int) []string {
	missing := length - len(text)
	switch {
	case length < 0:
		return nil
	case missing == 0:
		return []string{text}
	case missing < 0:
		return []string{text[:length], text[-missing:]}
	case text == "":
		text = "a"
		return Stretched(text, length)
	}
	var texts []string
	// A long name may have to be made of short labels.
	labels := strings.Repeat(strings.Repeat("a", 49)+".", missing/50) + strings.Repeat("a", missing%50)
	for _, at := range []int{len(text) - 1, 0, len(text) / 2} {
		texts = append(texts, text[:at]+strings.Repeat(text[at:at+1], missing)+text[at:], text[:at]+labels+text[at:])
	}
	return slices.Compact(texts)
}
