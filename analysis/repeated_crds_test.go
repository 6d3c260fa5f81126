package analysis

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestARepeatedCRDIsCheckedAsTheFirstWas(t *testing.T) {
	t.Parallel()
	fixes, folder := 0, t.TempDir()
	for _, fault := range testenv.Files(t, testenv.Root("testdata", "faults"), ".yaml") {
		text := testenv.Read(t, fault)
		if !strings.Contains(text, "kind: CustomResourceDefinition") {
			continue
		}
		for name, lead := range map[string]string{"a.yaml": "", "b/c.yaml": "é: 1\n---\n", "d.yaml": "# CRLF\r\n", "01-assert.yaml": ""} {
			path := filepath.Join(folder, name)
			s := Open(Options{Roots: []string{folder}}).WithOverlay(path, lead+text)
			view := s.workspace.View(path)
			file, _ := view.Read(path)
			for _, doc := range file.Documents() {
				got := checkOnce(t.Context(), view, doc, s.checkOptions(view))
				want := checkDocument(t.Context(), view, doc, s.checkOptions(view))
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s as %s:\ngot  %v\nwant %v", fault, name, got, want)
				}
				for _, d := range got.diagnostics {
					fixes += len(d.Fixes)
				}
			}
		}
	}
	if fixes == 0 {
		t.Error("no CRD had a fix")
	}
}
