package marker

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata/rules.txt")

func onAType(comment string) *File {
	return Of(NewFile("types.go", "package v1\n\n"+comment+"\ntype T struct{}\n"))
}

func describe(file *File) string {
	if len(file.Rules) == 0 {
		return "no rule"
	}
	m := file.Rules[0]
	if m.Fault == nil {
		entry, _ := json.Marshal(m.Value.Value())
		return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(entry))
	}
	text := fmt.Sprintf("at «%s»: %s", file.Source.Text[m.Fault.Span.Start:m.Fault.Span.End], m.Fault.Message)
	if m.Fault.Repair != (source.Edit{}) {
		text += "\nrepaired: " + describe(Of(source.WithText(file.Source, source.Apply(file.Source.Text, []source.Edit{m.Fault.Repair}))))
	}
	return text
}

// Each comment of the file is read on a type. What controller-gen 0.23 does with each kubebuilder marker agrees with the answer.
func TestRules(t *testing.T) {
	const path = "testdata/rules.txt"
	want := testenv.Read(t, path)
	var answers []string
	for line := range strings.Lines(want) {
		if strings.HasPrefix(line, "//") {
			comment := strings.TrimRight(line, "\r\n")
			answer := describe(onAType(comment))
			if onWindows := describe(onAType(comment + "\r")); onWindows != answer {
				t.Errorf("%s\nwith CRLF: %s", comment, onWindows)
			}
			answers = append(answers, comment+"\n"+answer+"\n")
		}
	}
	if got := strings.Join(answers, "\n"); *update {
		testenv.Write(t, path, got)
	} else if diff := cmp.Diff(want, got); diff != "" || len(answers) == 0 {
		t.Errorf("if this is right, run with -update (-want +got):\n%s", diff)
	}
}

func randomText(random *rand.Rand) string {
	pieces := []string{"self", ".a", " ", `"`, `\`, "'", "`", ",", "rule=", "é", "🚀", "\t", "\n", "}", ";", "//"}
	var text strings.Builder
	for range 1 + random.IntN(8) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return strings.ReplaceAll(text.String(), "''", "'x'") // which would be respelt, for gofmt's sake
}

func TestAnEditOfARuleIsAnEditOfItsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testenv.Rounds(2000, 50_000) {
		text, insertion := randomText(random), randomText(random)
		written := []string{strconv.Quote(text), strconv.QuoteToASCII(text), "`" + text + "`"}[random.IntN(3)]
		if written[0] == '`' && strings.ContainsAny(text, "`\n") {
			continue
		}
		file := onAType("// +kubebuilder:validation:XValidation:message=\"é\",rule=" + written)
		rule := file.Rules[0].Value.Get("rule")
		if file.Rules[0].Fault != nil || rule.Text != text {
			t.Fatalf("%s is read as %s", written, describe(file))
		}
		runes := []rune(text)
		from := random.IntN(len(runes) + 1)
		span := source.Span{Start: len(string(runes[:from])), End: len(string(runes[:from+random.IntN(len(runes)-from+1)]))}
		want := source.Apply(text, []source.Edit{{Span: span, Text: insertion}})
		if strings.Contains(want, "''") {
			continue
		}
		edited := Of(source.WithText(file.Source, source.Apply(file.Source.Text, rule.Replace(span.Start, span.End, insertion))))
		if m := edited.Rules[0]; m.Fault != nil || m.Value.Get("rule").Text != want {
			t.Fatalf("%q for %v of %s gives %s", insertion, span, written, m.Text())
		}
	}
}

// checkPlaces fails if something that a file declares lies outside its text.
func checkPlaces(t *testing.T, text string) {
	file, whole := Of(NewFile("types.go", text)), source.Span{End: len(text)}
	Sniff("types.go", text)
	for _, m := range file.Rules {
		if !m.Span.Covers(m.Head) || !whole.Covers(m.Span) || m.Fault != nil && !m.Span.Covers(m.Fault.Span) {
			t.Fatalf("%v of %q is astray", m.Span, text)
		}
		if m.Fault == nil && m.Value == nil && file.Err == nil {
			t.Fatalf("%q gives neither a rule nor a reason", m.Text())
		}
	}
	for _, doc := range file.Documents() {
		doc.Root.Walk(func(n *source.Node) bool {
			if !doc.Span.Covers(n.Span) || n.Kind == source.Scalar && !n.Span.Covers(n.SpanOf(0, len(n.Text))) {
				t.Fatalf("%s of %q is astray", n.Path(), text)
			}
			return true
		})
	}
}

func samples(t testing.TB) (texts []string) {
	for _, path := range testenv.Files(t, testenv.Root("testdata", "markers"), ".go") {
		texts = append(texts, testenv.Read(t, path))
	}
	return texts
}

func TestDamagedFilesAreRead(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(3, 4)), samples(t)
	for range testenv.Rounds(3000, 100_000) {
		text := texts[random.IntN(len(texts))]
		start := random.IntN(len(text))
		checkPlaces(t, text[:start]+randomText(random)+text[min(start+random.IntN(40), len(text)):])
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(checkPlaces)
}
