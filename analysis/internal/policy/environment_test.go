package policy

import (
	"slices"
	"testing"
)

func TestAnExpressionGetsOnlyTheVariablesThatItMayName(t *testing.T) {
	earlier := declarations{}
	for _, name := range []string{"a", "a_1", "b-c", "__namespace__", "a"} {
		earlier.add(declaration{name: name})
	}
	for text, want := range map[string][]string{
		"variables.a_1":               {"a_1"},
		"variables.?a == variables.a": {"a", "a"},
		"[variables].all(v, v.`b-c`)": {"b-c"},
		"variables.namespace":         {"__namespace__"},
		"object.a":                    nil,
	} {
		var got []string
		for _, variable := range earlier.namedIn(text) {
			got = append(got, variable.name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
