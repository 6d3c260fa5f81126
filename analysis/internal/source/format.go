package source

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Ordered is a map that is written in the order of its fields.
type Ordered []Field

// Field is an entry of an Ordered map.
type Field struct {
	Key   string
	Value any
}

// An Alias is written as a reference to the Anchored value of that name.
type Alias string

// Anchored is a value that is written with an anchor.
type Anchored struct {
	Name  string
	Value any
}

// Format writes a value, as SetField takes it, as a YAML document.
func Format(value any) string { return formatBlock(value)[1:] + "\n" }

// formatValue gives what follows a key's colon: one line where that is short, else a block.
func formatValue(value any) string {
	const width = 72
	if anchored, ok := value.(Anchored); ok {
		return " &" + anchored.Name + formatValue(anchored.Value)
	}
	if line := formatFlow(value, false); len(line) <= width {
		return " " + line
	}
	return strings.ReplaceAll(formatBlock(value), "\n", "\n  ")
}

func formatBlock(value any) string {
	var block strings.Builder
	switch value := normalise(value).(type) {
	case Ordered:
		for _, field := range value {
			block.WriteString("\n" + formatString(field.Key, false) + ":" + formatValue(field.Value))
		}
	case []any:
		for _, item := range value {
			block.WriteString("\n- " + strings.TrimLeft(formatValue(item), "\n "))
		}
	}
	if block.Len() == 0 {
		return " " + formatFlow(value, false)
	}
	return block.String()
}

func formatFlow(value any, inFlow bool) string {
	var parts []string
	switch value := normalise(value).(type) {
	case Ordered:
		for _, field := range value {
			parts = append(parts, formatString(field.Key, true)+": "+formatFlow(field.Value, true))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, formatFlow(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Alias:
		return "*" + string(value)
	case Anchored:
		return "&" + value.Name + " " + formatFlow(value.Value, inFlow)
	case string:
		return formatString(value, inFlow)
	}
	return formatJSON(value)
}

func formatString(text string, inFlow bool) string {
	printable := !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	switch {
	case !printable:
		return strconv.Quote(text)
	// kubectl's older parser is stricter about these between brackets.
	case text != "<<" && (!inFlow || !strings.ContainsAny(text, ":?")) && readsAs(text, text, inFlow):
		return text
	}
	return Quote(text)
}

func formatJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // callers pass only JSON's own types
	}
	return string(data)
}

// MarshalJSON keeps the order of the fields.
func (o Ordered) MarshalJSON() ([]byte, error) {
	parts := make([]string, len(o))
	for i, field := range o {
		parts[i] = formatJSON(field.Key) + ":" + formatJSON(field.Value)
	}
	return []byte("{" + strings.Join(parts, ",") + "}"), nil
}

// normalise turns every map into an Ordered, and every list into []any.
func normalise(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return sortedFields(value)
	case map[string]string:
		return sortedFields(value)
	case []string:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = item
		}
		return items
	}
	return value
}

func sortedFields[V any](fields map[string]V) Ordered {
	ordered := make(Ordered, 0, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		ordered = append(ordered, Field{key, fields[key]})
	}
	return ordered
}

// InOrder prepares a value for writing. Its maps keep the order of like, which may be nil. Of the other keys, those
// that say what something is come first.
func InOrder(value any, like *Node) any {
	switch value := value.(type) {
	case map[string]any:
		leading := []string{"outcome", "from", "apiVersion", "kind", "metadata", "name", "policy"}
		rank := func(key string) int {
			if old := like.Get(key); old != nil {
				return old.Index
			}
			if place := slices.Index(leading, key); place >= 0 {
				return place - len(leading)
			}
			return len(like.Fields())
		}
		var ordered Ordered
		for _, key := range slices.SortedFunc(maps.Keys(value),
			func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }) {
			ordered = append(ordered, Field{Key: key, Value: InOrder(value[key], like.Get(key))})
		}
		return ordered
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = InOrder(item, like.At(i))
		}
		return items
	}
	return value
}
