package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"
)

// seen is all that a reader of a file's documents learns of one.
type seen struct {
	Value  any
	Places []Position
	Twins  int
}

// seenIn gives false if a document is broken.
func seenIn(file *File) (all []seen, ok bool) {
	for _, doc := range file.Documents() {
		if doc.Err != nil || doc.Templated() || doc.CutOff() != nil {
			return nil, false
		}
		one := seen{Value: doc.Value(), Twins: len(doc.Duplicates)}
		doc.Root.Walk(func(n *Node) bool {
			one.Places = append(one.Places, file.Position(n.Span.Start))
			return true
		})
		all = append(all, one)
	}
	return all, true
}

func seenInParts(t *testing.T, data []byte, wrap func(io.Reader) io.Reader) (all []seen, items int, ok bool) {
	parts, err := Outline("a.yaml", wrap(bytes.NewReader(data)), 0)
	if err != nil {
		return nil, 0, false
	}
	for piece, err := range ReadParts("a.yaml", wrap(bytes.NewReader(data)), parts) {
		if err != nil {
			t.Fatal(err)
		}
		found, ok := seenIn(piece)
		if !ok {
			return nil, 0, false
		}
		if all = append(all, found...); piece.list != nil {
			items++
		}
	}
	return all, items, true
}

// An exporter writes objects in the ways that tools and people do.
type exporter struct{ *rand.Rand }

func (e exporter) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e exporter) object(typed bool) map[string]any {
	text := func() string {
		return e.pick("plain", "é ✓", "a\n- b\nitems:\n- c\n", "x\n---\ny\n\n\n", `"}],{`, `it's \`, "# no comment", "kind: List", "",
			strings.Repeat("long words ", 20))
	}
	object := map[string]any{"metadata": map[string]any{"name": text()}, "data": map[string]any{"items": []any{text(), []any{1.5}}}}
	if e.IntN(40) == 0 {
		object["long"] = strings.Repeat("é", chunkSize/2-e.IntN(200))
	}
	if !typed {
		object["apiVersion"], object["kind"] = "v1", "ConfigMap"
	}
	return object
}

// document also gives the number of items that should be parts.
func (e exporter) document() (string, int) {
	kind := e.pick("List", "List", "PodList", "Basket")
	items := make([]any, 1+e.IntN(4))
	for i := range items {
		items[i] = e.object(kind == "PodList")
	}
	split := len(items)
	if kind == "Basket" {
		split = 0
	}
	list := map[string]any{"apiVersion": "v1", "items": items, "kind": kind, "metadata": map[string]any{"resourceVersion": ""}}
	must := func(data []byte, err error) string {
		if err != nil {
			panic(err)
		}
		return string(data)
	}
	switch e.IntN(6) {
	case 0:
		return must(yaml.Marshal(e.object(false))), 0
	case 1:
		return must(yaml.Marshal(list)), split
	case 2:
		return must(json.Marshal(list)) + "\n", split
	case 3:
		return must(json.MarshalIndent(list, "", "    ")) + "\n", split
	case 4:
		text := "# by hand\n{ kind: " + kind + ", note: 'it''s ]', # a \" and a [\n  apiVersion: \"v1\", items: ["
		for _, item := range items {
			text += must(json.Marshal(item)) + e.pick(", ", ", # }\n  ")
		}
		return text + "],\n}\n", split
	}
	indent := e.pick("", "  ", "    ")
	text := "kind: " + kind + "\n" + e.pick("items:", `"items": # all`) + "\n"
	for _, item := range items {
		lines := strings.ReplaceAll(strings.TrimSuffix(must(yaml.Marshal(item)), "...\n"), "\n", "\n  "+indent)
		text += e.pick("", "# next\n") + indent + e.pick("- ", "-\n  "+indent) + strings.TrimRight(lines, " ")
	}
	return text + "apiVersion: v1\n", split
}

func (e exporter) file() (text string, items int) {
	for i := range 1 + e.IntN(3) {
		document, count := e.document()
		if i > 0 {
			text += e.pick("---\n", "--- # next\n", "---\n\n---\n")
		}
		text, items = text+document, items+count
	}
	return strings.ReplaceAll(text, "\n", e.pick("\n", "\n", "\r\n", "\r")), items
}

func (e exporter) saved(t *testing.T, text string) []byte {
	data, err := Encode(text, []byte(e.pick("", "", "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff")))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPartsHoldWhatTheWholeFileDoes(t *testing.T) {
	for seed := range uint64(300) {
		e := exporter{rand.New(rand.NewPCG(seed, 0))}
		text, wantItems := e.file()
		want, isSound := seenIn(NewFile("a.yaml", text))
		wrap := iotest.HalfReader
		if len(text) < 4000 {
			wrap = iotest.OneByteReader
		}
		got, items, ok := seenInParts(t, e.saved(t, text), wrap)
		if diff := cmp.Diff(want, got); !isSound || !ok || items != wantItems || diff != "" {
			t.Fatalf("seed %d: sound %v, read %v, %d items of %d (-whole +parts):\n%s\n%.3000s",
				seed, isSound, ok, items, wantItems, diff, text)
		}
	}
}

// A part that is broken sends the reader back to the whole file. What must never happen is that parts read well, and differently.
func readsInParts(t *testing.T, text string) bool {
	got, _, ok := seenInParts(t, []byte(text), iotest.HalfReader)
	if !ok {
		return false
	}
	want, isSound := seenIn(NewFile("a.yaml", strings.TrimPrefix(text, "\ufeff")))
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); !isSound || diff != "" {
		t.Fatalf("sound %v (-whole +parts):\n%s\n%.3000q", isSound, diff, text)
	}
	return true
}

func FuzzOutline(f *testing.F) {
	f.Add("apiVersion: v1\nitems:\n- a: |\n    b\n# c\n- &d {e: 'f'}\nkind: List\n---\ng: h\n")
	f.Add("kind: PodList\r\napiVersion: v1\r\n\"items\":\r\n  -\r\n    a: é\r\n  - b: [c]\r\n")
	f.Add(`{"apiVersion": "v1", "items": [{"a": "]\""}, {"b": [1]}], "kind": "List"}` + "\n{\"c\": 1}\n")
	f.Add("{ kind: List, # a\n  items: [{b: 'c''d'}, # }\n {e: f},],\n}\n")
	f.Add("{{}\n{}")
	f.Add("{{- if .Values.a }}\n---\nb: c\n---\n{{- end }}\n")
	f.Fuzz(func(t *testing.T, text string) { readsInParts(t, strings.ToValidUTF8(text, "")) })
}

func TestDamagedFilesAreNotMisread(t *testing.T) {
	read, refused := 0, 0
	for seed := range uint64(2000) {
		e := exporter{rand.New(rand.NewPCG(seed, 1))}
		text, _ := e.file()
		runes := []rune(text)
		at := e.IntN(len(runes))
		rest := string(runes[min(len(runes), at+e.IntN(3)):])
		slip := e.pick("", `"`, "'", "\n", "\n- ", "\nitems:\n", "{", "}", "[", "]", ",", " #", "\n...\n", "\t", "&a ", ": ")
		text = string(runes[:at]) + slip + e.pick(rest, rest, rest, "")
		if readsInParts(t, text) {
			read++
		} else {
			refused++
		}
	}
	if read < 300 || refused < 300 {
		t.Errorf("%d files were read and %d refused, so one of the two is hardly tested", read, refused)
	}
}

func TestOutlineSaysWhatIsWrongWithALargeFile(t *testing.T) {
	value := strings.Repeat("x", MaxFileSize/32)
	block, flow := strings.Repeat("- a: "+value+"\n", 33), strings.Repeat(`{"a": "`+value+`"},`+"\n", 33)
	const blockHead, flowHead, flowTail = "apiVersion: v1\nitems:\n", `{"apiVersion": "v1", "items": [` + "\n", `{}], "kind": "List"}`
	for _, c := range []struct {
		pieces []string
		want   string
	}{
		{[]string{blockHead, block, "kind: List\n"}, "<nil>"},
		{[]string{flowHead, flow, flowTail}, "<nil>"},
		{[]string{blockHead, block}, "35:1: " + cutOffBeforeKind},
		{[]string{flowHead, flow, `{"a": "b`}, "35:1: " + cutOffInBrackets},
		{[]string{blockHead, block, "kind: Basket\n"}, "1:1: this is larger than 32 MiB"},
		{[]string{blockHead, "- {}\n- a:\n", strings.ReplaceAll(block, "- ", "  - "), "kind: List\n"}, "4:1: this is larger than 32 MiB"},
		{[]string{blockHead, "- {}\nerror: connection lost\n", block, "kind: List\n"}, "5:1: "},
		{[]string{blockHead, block, "kind: List\n", blockHead, "- {}\nkind: List\n"}, "38:1: the key `items` is given twice"},
		{[]string{flowHead, `{"a": "b, "c": 1},`, flow, flowTail}, "2:12: a comma, a colon or a quote is missing"},
		{[]string{flowHead, `{"a": {"b": 1},` + "\n", flow, flowTail}, "3:1: a key or a `}` is missing"},
		{[]string{flowHead, `{"a": [1},`, flow, flowTail}, "2:9: this bracket does not close"},
		{[]string{flowHead, `{} {},`, flow, flowTail}, "2:4: the items of a List are objects"},
		{[]string{blockHead, "- a: é\xff\n"}, "3:7: the text is not UTF-8"},
		{[]string{blockHead, "- a: \x00\n"}, "3:6: this is not text"},
	} {
		var readers []io.Reader
		for _, piece := range c.pieces {
			readers = append(readers, strings.NewReader(piece))
		}
		if _, err := Outline("a.yaml", io.MultiReader(readers...), 0); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
