package check

import (
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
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

// Whatever is half typed, nothing panics, each diagnostic and fix lies within the file, and the verdict is the server's.
func TestDamagedDocuments(t *testing.T) {
	testenv.Sweep(t)
	archives := testenv.Glob(t, "testdata/*.txtar")
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range archive.Files {
			f := readFixture(t, entry)
			checkDamaged(t, f, f.file)
			damages := 1
			if filepath.Base(path) == "valid.txtar" {
				damages = 40
			}
			for range damages {
				checkDamaged(t, f, source.NewFile(entry.Name, damage(random, f.file.Text)))
			}
		}
	}
}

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
	for _, doc := range file.Documents() {
		if doc.Err == nil && !doc.Partial && strings.HasSuffix(doc.APIVersion, ".k8s.io/v1") && doc.GroupKind().Outline() != nil {
			compareWithServer(t, doc)
		}
	}
}

// compareWithServer runs the server's whole validation, which compiles every expression.
func compareWithServer(t *testing.T, doc *source.Document) {
	if doc.Root.Get("status") != nil || doc.Root.At("metadata", "managedFields") != nil {
		return // We pass over what the server fills in.
	}
	object, problems := kube.Decode(doc.Value())
	var refusals field.ErrorList
	if object != nil {
		refusals = kube.Validate(t.Context(), doc.Value())
	}
	var errors, certain []string
	result := Document(t.Context(), doc, lookup.Alone(doc.File), Options{})
	for _, d := range result.Diagnostics {
		if d.Severity == diag.Error {
			errors = append(errors, describe(d))
			if d.Code == diag.InvalidDocument || d.Code == diag.CostLimit {
				certain = append(certain, describe(d))
			}
		}
	}
	if refused := len(problems)+len(refusals) > 0; refused && len(errors) == 0 || !refused && len(certain) > 0 {
		t.Errorf("the server says %v %v, and we say %v, of:\n%s", problems, refusals, errors, doc.File.Text[doc.Span.Start:doc.Span.End])
	}
}
