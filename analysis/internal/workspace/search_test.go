package workspace

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func TestSearchFindsTheNearestAndIndexesOnce(t *testing.T) {
	random, files := rand.New(rand.NewPCG(1, 2)), map[string]string{}
	for i := range 200 {
		dir := ""
		for range random.IntN(5) {
			dir += []string{"a/", "ab/", "b/"}[random.IntN(3)]
		}
		files[fmt.Sprint(dir, i, ".yaml")] = configMap(fmt.Sprint("c", random.IntN(20)))
	}
	w, at := open(t, files)
	var indexed atomic.Int64
	byName := &Index{Keys: func(doc *source.Document, _ Searcher) []string {
		indexed.Add(1)
		return []string{doc.Name}
	}}
	for name := range files {
		view, from, key := w.View(at(name)), mustRead(t, w, at(name)), fmt.Sprint("c", random.IntN(20))
		all := view.Search(from, Query{Kind: configMapKind})
		want := all[slices.IndexFunc(all, func(doc *source.Document) bool { return doc.Name == key })]
		if got := view.Search(from, Query{Kind: configMapKind, By: byName, Key: key, Keep: Nearest}); len(got) != 1 || got[0] != want {
			t.Errorf("from %s, %s is not the one in %s", name, key, want.File.Path)
		}
	}
	if count := int(indexed.Load()); count > 2*len(files) {
		t.Errorf("%d documents were indexed %d times", len(files), count)
	}
}

func TestTooManyNamesAreKnown(t *testing.T) {
	files, below := map[string]string{"p.yaml": configMap("p"), "q.yaml": configMap("q")}, "../p.yaml"
	for layer := range 13 {
		for _, side := range []string{"a", "b"} {
			files[fmt.Sprint(side, layer, "/kustomization.yaml")] = fmt.Sprintf("namePrefix: %s\nresources: [%s]", side, below)
		}
		below = fmt.Sprintf("../a%d, ../b%d", layer, layer)
	}
	w, at := open(t, files)
	if !w.View(at("p.yaml")).HasTooManyNames() || w.View(at("q.yaml")).HasTooManyNames() {
		t.Error("only the file under the overlays has too many names")
	}
}

var configMapKind = kinds.Of("v1", "ConfigMap")
