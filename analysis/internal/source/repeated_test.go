package source

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

func TestARepeatedDocumentReadsAsItDoesAlone(t *testing.T) {
	first, _, _ := strings.Cut(strings.TrimPrefix(revisable, "# a comment\n"), "---")
	body := first + "long: " + strings.Repeat("a", leastToShare) + "\n"
	original, copies := NewFile("a.yaml", "# first\n"+body), 0
	long := original.Documents()[0].Root.Get("long").Text
	leads := []string{"---\n# Source: x\n\n", "a: 1\n---\n", "--- # c\r\n  \r\n", "--- &a\n", "--- |\n"}
	for _, lead := range append(leads, keystrokes...) {
		for _, text := range []string{lead + body, "#" + lead + "\n" + body, body + lead} {
			file := NewFile("b.yaml", text)
			got, docs := dump(file), file.Documents()
			if unsafe.StringData(docs[len(docs)-1].Root.Get("long").Str()) == unsafe.StringData(long) {
				copies++
			}
			sharedTrees.Purge()
			if want := dump(NewFile("b.yaml", text)); got != want {
				t.Errorf("with %q it reads\n%s\nand alone\n%s", lead, got, want)
			}
			sharedTrees.Purge()
			original = NewFile("a.yaml", original.Text)
			long = original.Documents()[0].Root.Get("long").Text
		}
	}
	if runtime.KeepAlive(original); copies < 20 {
		t.Errorf("only %d documents were copied", copies)
	}
}
