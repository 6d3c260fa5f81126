package source

import (
	"fmt"
	"strings"
	"testing"
)

func TestEnclosingFindsEachValueOfALargeMap(t *testing.T) {
	var base, own strings.Builder
	for i := range 100 {
		fmt.Fprintf(&base, "  b%d: x\n", i)
		fmt.Fprintf(&own, "  o%d: x\n", i)
	}
	for _, text := range []string{
		"a: 1\n---\nown:\n" + own.String(),
		"base: &b\n" + base.String() + "own:\n  <<: *b\n" + own.String(),
		"base: &b\n" + base.String() + "own:\n" + own.String() + "  <<: *b\n",
	} {
		file := NewFile("p.yaml", text)
		doc := file.DocumentAt(len(text))
		for i := range 100 {
			want := doc.Root.At("own", fmt.Sprint("o", i))
			if gotDoc, got := Enclosing(want.Location()); gotDoc != doc || got != want {
				t.Fatalf("at %s: got %s", want.Path(), got.Path())
			}
		}
	}
}
