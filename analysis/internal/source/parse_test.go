package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/internal/testenv"
)

func sameAsKubectl(t *testing.T, doc *Document) {
	t.Helper()
	text := doc.File.Text[doc.Span.Start:doc.Span.End]
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil || doc.Err != nil {
		t.Fatalf("%q: kubectl says %v, and we say %v", text, err, doc.Err)
	}
	var want any
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, doc.Root.Value()); diff != "" {
		t.Errorf("%s: (-kubectl +ours)\n%s", Location{doc.File, doc.Span}, diff)
	}
}

func TestValuesAreKubectls(t *testing.T) {
	for _, scalar := range strings.Fields(`yes No ON off y n ~ null Null nULL 0 -0 +1 010 0o10 0x1F 0b11 1_000 1.0 1.50 .5
		1e3 1E+3 1e 08 1.2.3 -
		9223372036854775807 9223372036854775808 2024-01-02 2024-01-02T03:04:05Z 12:30 500m 1Gi abc 1f --a ... "1" 'no'`) {
		if scalar != "-" {
			sameAsKubectl(t, NewFile("p.yaml", "k: "+scalar).Documents()[0])
		}
	}
	for _, text := range []string{
		"on: 1\n2: b\n1.5: c\n'no': d",
		"a: !!str 5\nb: !!int '5'\nc: !!binary aGk=\nd: ! text\ne: !custom 1",
		"base: &b {x: 1, z: 2}\nlate: {<<: *b, x: 3}\nearly: {x: 3, <<: *b}\nmany: {<<: [{x: 9}, *b]}",
		"a: 1\na: 2",
		"a:\nb: []\nc: {}\nd: [e: f]",
	} {
		sameAsKubectl(t, NewFile("p.yaml", text).Documents()[0])
	}
}

func TestRealFilesReadAsInKubectl(t *testing.T) {
	compare := func(t *testing.T, dir string) {
		for _, path := range testenv.Files(t, dir, ".yaml") {
			if strings.Contains(path, "openshift") {
				continue
			}
			for _, doc := range NewFile(path, testenv.Read(t, path)).Documents() {
				if doc.Err == nil && !doc.Partial && doc.Span != doc.Root.Span {
					sameAsKubectl(t, doc)
				}
			}
		}
	}
	t.Run("recorded", func(t *testing.T) { compare(t, testenv.Root("testdata")) })
	t.Run("public", func(t *testing.T) { compare(t, testenv.Corpus(t)) })
}

func TestDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"---\n# nothing\n---\nkind: A\n...\n--- # two\nkind: B\n---\n":                      "A B",
		"%YAML 1.1\n---\nkind: A\n":                                                         "A",
		"kind: A\n---\nkind: B\nx: [1\n---\nkind: C\n":                                      "A B(4:4) C",
		"kind: A\r\n---\r\nkind: B\r\nx: 'a\r\nb: c\r\n":                                    "A B(4:4)",
		"kind: List\nitems:\n- kind: A\n- {kind: List, items: [{kind: B}]}\n":               "A B",
		"apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n":                    "Pod",
		"{\n\t\"kind\": \"A\"\n}\n{\n\t\"kind\": \"B\",\n\t\"x\": \"\\ud83d\\ude00\\/\"\n}": "A B",
		"kind: A\r---\r# two\rkind: B\r":                                                    "A B",
		"kind:\u00a0A\nx: 1\n":                                                              "A(1:6)",
		"kind: A\nx: &a [*a]\n":                                                             "A(2:8)",
		"kind: A\nx: *nowhere\n":                                                            "A(2:4)",
		"kind: A\nx:\n\ty: 1\n":                                                             "A(3:1)",
		"kind: A\nx: a\x00b\n":                                                              "A(2:5)",
	} {
		var got []string
		for _, doc := range NewFile("p.yaml", text).Documents() {
			got = append(got, doc.Kind)
			if doc.Err != nil {
				got[len(got)-1] += "(" + strings.TrimPrefix(doc.Err.Location.String(), "p.yaml:") + ")"
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	nested := func(depth int) string { return "a: " + strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for want, texts := range map[string][]string{
		"aliases in this file": {bomb}, "nested more than": {nested(maxDepth + 2), nested(50_000)},
	} {
		for _, text := range texts {
			docs := NewFile("p.yaml", text+"\n---\nkind: Next\n").Documents()
			if docs[0].Err == nil || !strings.Contains(docs[0].Err.Message, want) || docs[1].Err != nil {
				t.Errorf("want a refusal with %q of the first document alone, got %v and %v", want, docs[0].Err, docs[1].Err)
			}
		}
	}
	if err := NewFile("p.yaml", nested(maxDepth-1)).Documents()[0].Err; err != nil {
		t.Errorf("below the limit: %v", err)
	}
}

func TestEncodingsRoundTrip(t *testing.T) {
	for _, data := range []string{"a: é", "\xef\xbb\xbfa: é", "\xff\xfea\x00:\x00 \x00\xe9\x00", "\xfe\xff\x00a\x00:\x00 \x00\xe9"} {
		text, err := Decode([]byte(data))
		back, _ := Encode(text, []byte(data))
		if err != nil || text != "a: é" || string(back) != data {
			t.Errorf("%q: read as %q (%v), written as %q", data, text, err, back)
		}
	}
	if _, err := Decode([]byte("a: \xe9t\xe9")); err == nil {
		t.Error("Latin-1 was taken for UTF-8")
	}
}
