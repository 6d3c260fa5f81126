package source

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// templates gives what the field e reads as, in each reading, with § for an unknown value.
var templates = map[string]string{
	"e: a <= {{ .Values.max }}\n":                                                           "a <= §",
	"e: {{ .Values.rule | quote }}\n":                                                       "§",
	"e: \"a == '{{ include \"x}}\" . }}'\"\n":                                               "a == '§'",
	"{{- /* a\n }} b */ -}}\n{{ $x := 1 }}\n{{- if .a }}\ne: b\n{{- end }}\n":               "b",
	"m:\n  {{- toYaml .l | nindent 2 }}\n  k: v\ne: b\n":                                    "b",
	"m: {{- include \"l\" . | nindent 2 }}\n  k: v\ne: b\n":                                 "b",
	"{{ if .a }}e: b{{ end }}\nf: c\n":                                                      "b",
	"e: >-\n  {{- if .a }}\n  a &&\n  {{- end }}\n  b\n":                                    "a && b",
	"e: |\n{{ .Values.rule | indent 4 }}\n    && b\n":                                       "§ && b",
	"e: >\n  {{- include \"rule\" . | nindent 2 }}\n{{- toYaml .more | nindent 0 }}\n":      "§",
	"e: a in [{{ range $i, $v := .l }}{{ if $i }}, {{ end }}'{{ $v }}'{{ end }}]\n":         "a in [ '§' ]",
	"e: {{ if .a }}a{{ else if .b }}b{{ else }}{{ if .c }}c{{ else }}d{{ end }}{{ end }}\n": "a|b|c|d",
	"{{ if .a }}\r\ne: a\r\n{{ else }}\r\ne: b\r\n{{ end }}\r\n":                            "a|b",
	"{{ define \"x\" }}\n: [\n{{ end }}\ne: b\n":                                            "b",
	"e: a in {{{ .Values.key }}:1}\n":                                                       "a in {§:1}",
	"e: a == {{ .Values.half\nf: c\n":                                                       "a == §",
	"e: >-\n  a == {{ printf \"%s😀\"\n       .Values.x }}\n  && b\n":                        "a == § && b",
}

func TestMasking(t *testing.T) {
	unknown := regexp.MustCompile(placeholderMark + `\w*`)
	for text, want := range templates {
		file := NewFile("chart/templates/p.yaml", text)
		var got []string
		for _, doc := range slices.Concat(file.Documents(), file.Alternatives()) {
			if doc.Err != nil || !doc.Partial {
				t.Errorf("%q: error %v, partial %v", text, doc.Err, doc.Partial)
			}
			got = append(got, strings.Join(strings.Fields(unknown.ReplaceAllString(doc.Root.Get("e").Str(), "§")), " "))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
		checkMap(t, file)
	}
}

func TestTemplatedNodes(t *testing.T) {
	const text = "fixed: a\nlabels:\n  k: v\n  {{- toYaml .l | nindent 2 }}\nempty:\n  {{ .x }}\nname: a-{{ .n }}\n{{ if .b }}\n" +
		"last: >\n  c\n{{ end }}\n"
	var got []string
	NewFile("templates/p.yaml", text).Documents()[0].Root.Walk(func(n *Node) bool {
		if n.Templated() {
			got = append(got, n.Path())
		}
		return true
	})
	if want := []string{"", "labels", "empty", "name"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBracesOutsideAChartStayText(t *testing.T) {
	doc := NewFile("fixtures/alert.yaml", "data:\n  rule: |\n    {{ if .Firing }}down{{ end }}\n").Documents()[0]
	if got := doc.Root.At("data", "rule").Str(); doc.Partial || got != "{{ if .Firing }}down{{ end }}\n" {
		t.Errorf("got %q, partial %v", got, doc.Partial)
	}
}

func FuzzMasking(f *testing.F) {
	for text := range templates {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		for _, masked := range maskTemplate(text) {
			if len(masked.text) != len(text) || !utf8.ValidString(masked.text) {
				t.Fatalf("%q is masked as %q", text, masked.text)
			}
		}
		checkMap(t, NewFile("templates/p.yaml", text))
	})
}
