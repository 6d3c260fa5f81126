package admission

import (
	"runtime"
	"testing"
)

func TestWhatIsHeldIsNotBuiltAgainPastTheSizeOfTheCache(t *testing.T) {
	const distinct = 20
	cache, builds := newContentCache[definition](2), 0
	var held []*definition
	for i := range 3 * distinct {
		built, err := cache.get(map[string]any{"n": i % distinct}, func() (*definition, error) {
			builds++
			return &definition{}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		held = append(held, built)
		runtime.GC()
	}
	if builds != distinct || held[0] != held[distinct] {
		t.Errorf("%d builds of %d objects", builds, distinct)
	}
}
