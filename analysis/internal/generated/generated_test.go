package generated

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
	"github.com/preadmit/preadmit/internal/testenv"
)

// eachCRD visits what each version of controller-gen made of testdata/markers. Its copy is from a workspace with no other CRD.
func eachCRD(t *testing.T, visit func(t *testing.T, crd *source.Document, copyOf func(text string) *Copy)) {
	root := testenv.Root("testdata", "markers")
	for _, path := range testenv.Glob(t, filepath.Join(root, "crds", "*", "*.yaml")) {
		t.Run(strings.TrimPrefix(path, root), func(t *testing.T) {
			visit(t, source.NewFile(path, testenv.Read(t, path)).Documents()[0], func(text string) *Copy {
				roots := []string{filepath.Join(root, "api"), filepath.Join(root, "go.mod"), path}
				view := workspace.New(workspace.Options{Roots: roots}).WithOverlay(path, text).View(path)
				file, _ := view.Read(path)
				return CopyOf(view, file.Documents()[0])
			})
		})
	}
}

func TestAFreshCRDIsItsOwnOverlay(t *testing.T) {
	eachCRD(t, func(t *testing.T, crd *source.Document, copyOf func(string) *Copy) {
		c := copyOf(crd.File.Text)
		for _, difference := range c.Differences {
			t.Errorf("%s: the CRD %s", difference.At, difference.What)
		}
		if diff := cmp.Diff(crd.Value(), c.Overlay().Value()); diff != "" {
			t.Errorf("-generated +overlay:\n%s", diff)
		}
		c.Overlay().Root.Walk(func(n *source.Node) bool {
			if n.Name == "rule" && !marker.Of(n.Doc.File).MarkerAt(n.Span.Start).IsRule() {
				t.Errorf("%s is not traced to a marker", n.Path())
			}
			return true
		})
	})
}

// Whichever one field, keyword or rule a CRD lacks, the overlay is what controller-gen would write.
func TestTheOverlayRestoresWhatACRDLacks(t *testing.T) {
	// These come from k8s.io/apimachinery, or are the same for every kind.
	foreign := []string{"apiVersion", "kind", "metadata", "selector", "power", "firedAt", "spec", "status"}
	alike := []cmp.Option{
		cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "description" }),
		cmpopts.SortSlices(func(a, b any) bool { return fmt.Sprint(a) < fmt.Sprint(b) }),
	}
	eachCRD(t, func(t *testing.T, crd *source.Document, copyOf func(string) *Copy) {
		tried := 0
		crd.Root.At("spec", "versions", 0, "schema").Walk(func(n *source.Node) bool {
			isField := n.Parent.Name == "properties"
			if isField && slices.Contains(foreign, n.Name) {
				return n.Name == "spec"
			}
			isKeyword := marker.IsKeyword(n.Name) && n.Name != "type" && n.Name != "format" && n.Name != "minItems"
			if !isField && !isKeyword && n.Parent.Name != marker.Validations || n.Name == "bats" {
				return true // `bats` has a least size that no marker spells.
			}
			tried++
			text, _ := json.Marshal(without(crd.Root, n))
			c := copyOf(string(text))
			if diff := cmp.Diff(crd.Value(), c.Overlay().Value(), alike...); diff != "" || len(c.Differences) == 0 {
				t.Errorf("without %s, %d differences; -generated +overlay:\n%s", n.Path(), len(c.Differences), diff)
			}
			return true
		})
		if tried == 0 {
			t.Error("nothing was taken away")
		}
	})
}

func without(n, omitted *source.Node) any {
	fields, items := map[string]any{}, []any{}
	for _, child := range n.Children {
		if child != omitted {
			items = append(items, without(child, omitted))
			fields[child.Name] = items[len(items)-1]
		}
	}
	return map[source.Kind]any{source.Mapping: fields, source.Sequence: items, source.Scalar: n.Value()}[n.Kind]
}
