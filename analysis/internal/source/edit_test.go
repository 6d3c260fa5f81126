package source

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSetField(t *testing.T) {
	long := strings.Repeat("word ", 15) + "end"
	for _, c := range []struct {
		text  string
		value any
		want  string
	}{
		{"- k: old # why\n  z: 1\n", "no", "- k: \"no\" # why\n  z: 1\n"},
		{"- a: 1 # why\r\n- b\r\n", int64(2), "- a: 1 # why\r\n  k: 2\r\n- b\r\n"},
		{"- a: |\n    text\n- b\n", true, "- a: |\n    text\n  k: true\n- b\n"},
		{"- {a: 1}\n", []string{"x: y", "z"}, "- {a: 1, k: [\"x: y\", z]}\n"},
		{"- {}\n", nil, "- {k: null}\n"},
		{"- k:\n    a: 1\n  z: 1\n", Ordered{{"b", 1}, {"a", "x"}}, "- k: {b: 1, a: x}\n  z: 1\n"},
		{"- k: old # why\n", Ordered{{"a", []any{long}}}, "- k: # why\n    a:\n      - " + long + "\n"},
		{`[{"k": 1}]`, Ordered{{"a", "b"}}, `[{"k": {"a":"b"}}]`},
	} {
		n := NewFile("p.yaml", c.text).Documents()[0].Root.At(0)
		if got := Apply(c.text, n.SetField("k", c.value)); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestFormatReadsBack(t *testing.T) {
	texts := []any{"", " a", "a\nb", "a: b", "# c", "null", "1", "*a", "!a", `"q" 'r' \s`, "\x1b[0m", "<<", "😀", strings.Repeat("x", 80)}
	value := map[string]any{"texts": texts, "on": map[string]any{"list": []any{texts, map[string]any{"a": texts, "b": int64(1)}}}}
	doc := NewFile("p.yaml", Format(value)).Documents()[0]
	if diff := cmp.Diff(value, doc.Value()); diff != "" {
		t.Errorf("%v in\n%s\n%s", doc.Err, doc.File.Text, diff)
	}
	sameAsKubectl(t, doc)
}

func TestRelocate(t *testing.T) {
	const before = "kind: T\ncases:\n- name: one\n  expect: allow\n- name: two\n  expect: deny\n"
	start := strings.Index(before, "deny")
	from := Location{NewFile("p.yaml", before), Span{start, start + len("deny")}}
	for after, want := range map[string]string{
		"# new\n" + before: "7:11 deny",
		"kind: T\ncases:\n- name: two\n  expect: allow\n": "4:11 allow",
		"kind: T\ncases:\n- name: one\n  expect: allow\n": "",
		"kind: T\ncases: [\n":                             "",
	} {
		got := ""
		if at, ok := NewFile("p.yaml", after).Relocate(from); ok {
			got = strings.TrimPrefix(at.String(), "p.yaml:") + " " + at.Text()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", after, got, want)
		}
	}
}

func TestIgnoreScopes(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n# preadmit:ignore x why\n# more\nb:\n  c: 2\nd: 3\n": "x=b:\n  c: 2",
		"b: >- # preadmit:ignore x, y why\n  text\nd: 3\n": "x=b: >- # preadmit:ignore x, y why\n  text|y=b: >- # " +
			"preadmit:ignore x, y why\n  text",
		"l:\n  # preadmit:ignore x\n  - a: 1\n    b: 2\n  - c\n":          "x=  - a: 1\n    b: 2",
		"a: one\n  two # preadmit:ignore x\nb: 1\n":                       "x=a: one\n  two # preadmit:ignore x",
		"a: |\n  # preadmit:ignore x\n  text\nb: '# preadmit:ignore x'\n": "",
	} {
		var got []string
		for _, ignore := range NewFile("p.yaml", text).Ignores() {
			got = append(got, ignore.Code+"="+text[ignore.Scope.Start:ignore.Scope.End])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
