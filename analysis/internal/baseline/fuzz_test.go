package baseline

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

func parse(text string) *Baseline { return Parse(source.NewFile("baseline.yaml", text)) }

func readsBack(t *testing.T, entries []Entry) {
	text := Format(entries)
	b := parse(text)
	if len(b.Problems) > 0 {
		t.Fatalf("%s\n%s", b.Problems[0].Message, text)
	}
	if diff := cmp.Diff(slices.SortedFunc(slices.Values(entries), compare), b.Entries); diff != "" {
		t.Fatalf("(-written +read):\n%s\n%s", diff, text)
	}
	if slices.Contains(b.Match(entries), -1) {
		t.Fatalf("an entry does not match itself:\n%s", text)
	}
}

// The text is used twice: as a file, and as the fields of an entry.
func FuzzParse(f *testing.F) {
	f.Add(Format(nil))
	f.Add(Format([]Entry{{Key{"a.yaml", "Policy a/b", "spec.rule", "unknown-field", `self.é == "\n"`}, "0123abcd"}}))
	f.Add("version: 1\nfindings:\n- &a {file: a, code: b, text: '{{ .x }}'}\n- <<: *a\n  field: |\n    c\n---\nversion: 1\nfindings: []\n")
	f.Add("version: 2\nfindings: [{file: 1}]\nfindings:\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		b := parse(text)
		if len(b.Places) != len(b.Entries) || len(b.Problems) > 0 && len(b.Entries) > 0 {
			t.Fatalf("%d entries, %d places and %d problems", len(b.Entries), len(b.Places), len(b.Problems))
		}
		places := slices.Clone(b.Places)
		for _, problem := range b.Problems {
			places = append(places, problem.Location)
		}
		for _, at := range places {
			if at.File == nil || at.Span.Start > at.Span.End || !(source.Span{End: len(text)}).Covers(at.Span) {
				t.Fatalf("%v is outside the text", at.Span)
			}
		}
		readsBack(t, b.Entries)
		readsBack(t, []Entry{{Key{text, text, text, "code", text}, text}})
	})
}
