package check

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// sample makes a value with only what its schema requires. Choices 0 and 1 differ in every scalar that can.
func sample(typ *schema.Type, choice int) any {
	if typ == nil {
		return map[string]any{}
	}
	if len(typ.Enum) > 0 {
		return typ.Enum[min(choice, len(typ.Enum)-1)]
	}
	switch typ.Kind {
	case schema.List:
		items := []any{}
		for range typ.MinSize {
			items = append(items, sample(typ.Elem(), choice))
		}
		return items
	case schema.String:
		return sampleText(typ, choice)
	case schema.Int, schema.IntOrString, schema.Double:
		least, _ := typ.Node.Get("minimum").Value().(int64)
		return max(least, 1) + int64(choice)
	case schema.Bool:
		return choice == 1
	}
	object := map[string]any{}
	for _, name := range typ.Node.Get("required").Strings() {
		object[name] = sample(typ.Field(name).Type(), choice)
	}
	return object
}

func sampleText(typ *schema.Type, choice int) string {
	digit := string(rune('1' + choice))
	switch typ.Format {
	case "date-time":
		return "2026-01-0" + digit + "T00:00:00Z"
	case "quantity":
		return digit
	case "uuid":
		return "00000000-0000-4000-8000-00000000000" + digit
	}
	text := "a" + digit + strings.Repeat("a", max(int(typ.MinSize)-2, 0))
	pattern, err := regexp.Compile(typ.Node.Get("pattern").Str())
	for _, candidate := range []string{text, "A" + digit, "https://example.com/" + digit} {
		if err != nil || pattern.MatchString(candidate) {
			return candidate
		}
	}
	return text
}

// establish makes the facts about some variables true of an object, adding what leads to them.
func establish(object map[string]any, typ *schema.Type, facts []flow.Fact, variables ...string) {
	facts = slices.DeleteFunc(slices.Clone(facts), func(f flow.Fact) bool {
		return len(f.Steps) < 2 || !slices.Contains(variables, f.Steps[0].(string)) || f.Differs && f.Value != nil
	})
	for _, removing := range []bool{false, true} {
		for _, fact := range facts {
			if (fact.Absent || fact.Empty) == removing {
				edit(object, typ, fact.Steps[1:], !removing, func(old any, typ *schema.Type) any { return valueFor(fact, old, typ) })
			}
		}
	}
}

func valueFor(fact flow.Fact, old any, typ *schema.Type) any {
	items, _ := old.([]any)
	switch {
	case fact.Absent:
		return nil
	case fact.Value != nil:
		return fact.Value
	case fact.Empty && typ.Kind == schema.List:
		return []any{}
	case fact.Filled && typ.Kind == schema.List && len(items) == 0:
		return []any{sample(typ.Elem(), 0)}
	case old == nil:
		return sample(typ, 0)
	}
	return old
}

// edit replaces the value at some steps, and gives the changed parent. nil removes the value.
func edit(value any, typ *schema.Type, steps []any, create bool, change func(old any, typ *schema.Type) any) any {
	if len(steps) == 0 {
		return change(value, typ)
	}
	if value == nil && !create {
		return nil
	} else if value == nil {
		value = sample(typ, 0)
	}
	switch holder := value.(type) {
	case []any:
		if len(holder) == 0 && create {
			holder = append(holder, nil)
		}
		if len(holder) > 0 {
			holder[0] = edit(holder[0], typ.Elem(), steps[1:], create, change)
		}
		return holder
	case map[string]any:
		name, _ := steps[0].(string)
		inner := typ.Elem()
		if field := typ.Field(name); field != nil {
			inner = field.Type()
		}
		if holder[name] = edit(holder[name], inner, steps[1:], create, change); holder[name] == nil {
			delete(holder, name)
		}
	}
	return value
}

// stepsToSchema leads from the root of a custom resource to a rule's self.
func stepsToSchema(e *flow.Expression) []any {
	steps, path := []any{"self"}, e.Owner.Steps()
	for i := slices.Index(path, any("openAPIV3Schema")) + 1; i < len(path); i++ {
		if path[i] == "properties" {
			i++
			steps = append(steps, path[i])
		} else {
			steps = append(steps, 0)
		}
	}
	return steps
}

// changesAt lists pairs of objects that differ at a place: in its value, or in one of its fields or items.
func changesAt(seed map[string]any, typ *schema.Type, place []any) [][2]map[string]any {
	with := func(steps []any, change func(old any, typ *schema.Type) any) map[string]any {
		object := runtime.DeepCopyJSON(seed)
		edit(object, typ, steps[1:], true, change)
		return object
	}
	choose := func(choice int) func(any, *schema.Type) any {
		return func(_ any, typ *schema.Type) any { return sample(typ, choice) }
	}
	var self *schema.Type
	least := with(place, func(_ any, typ *schema.Type) any { self = typ; return sample(typ, 0) })
	changes := [][2]map[string]any{{with(place, choose(1)), least}, {seed, least}}
	for _, field := range self.Fields() {
		inner := append(slices.Clip(place), field.JSONName)
		changes = append(changes, [2]map[string]any{with(inner, choose(1)), with(inner, choose(0))},
			[2]map[string]any{with(inner, choose(1)), least}, [2]map[string]any{with(inner, choose(1)), seed})
	}
	return changes
}
