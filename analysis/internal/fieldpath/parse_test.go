package fieldpath

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	object := map[string]any{
		"data": map[string]any{"a": map[string]any{"b": 1}, "a.b": map[string]any{"c": 1}, "x[0]": 1},
		"list": []any{map[string]any{"name": 1}},
	}
	for path, want := range map[string]Path{
		"":                  nil,
		"<nil>":             nil,
		"list[0].name":      {"list", 0, "name"},
		"data.a.b.c":        {"data", "a.b", "c"},
		"data[a.b].c":       {"data", "a.b", "c"},
		"data[x[0]]":        {"data", "x[0]"},
		".absent[3][k.l].m": {"absent", 3, "k.l", "m"},
		"list[":             {"list", ""},
	} {
		if diff := cmp.Diff(want, Parse(object, path)); diff != "" {
			t.Errorf("%q:\n%s", path, diff)
		}
	}
}
