package check

import (
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// damage makes one slip of the kind that typing does.
func damage(random *rand.Rand, text string) string {
	lines := strings.SplitAfter(text, "\n")
	i := random.IntN(len(lines))
	key, _, _ := strings.Cut(lines[i], ": ")
	switch random.IntN(5) {
	case 0:
		lines = slices.Delete(lines, i, i+1)
	case 1:
		lines[i] = lines[i][:random.IntN(len(lines[i])+1)] + "\n"
	case 2:
		values := []string{"", "[]", "{}", "[~]", "no", "1.5", "[[a]]", "{a: b}", "!", "''", "{{ .x }}", "|"}
		lines[i] = key + ": " + values[random.IntN(len(values))] + "\n"
	case 3:
		lines[i] = "  " + lines[i]
	case 4:
		lines[i] = strings.TrimPrefix(lines[i], "  ")
	}
	return strings.Join(lines, "")
}

// Whatever is half typed, each diagnostic and each fix lies within the file, and nothing panics.
func TestDamagedDocuments(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range archive.Files {
			f := readFixture(t, entry)
			for range damagesPerFile {
				checkDamaged(t, f, source.NewFile(entry.Name, damage(random, f.file.Text)))
			}
		}
	}
}

const damagesPerFile = 12

func checkDamaged(t *testing.T, f *fixture, file *source.File) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("%v\n%s\n%s", cause, file.Text, debug.Stack())
		}
	}()
	for _, d := range f.check(t, file, nil) {
		if span := d.Location.Span; d.Location.File != file || span.Start > span.End || span.End > len(file.Text) || d.Message == "" {
			t.Fatalf("%s at %v in:\n%s", d.Code, span, file.Text)
		}
		for _, fix := range d.Fixes {
			source.Apply(file.Text, fix.Edits)
		}
	}
}
