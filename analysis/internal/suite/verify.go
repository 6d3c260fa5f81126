package suite

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ChangesOnlyExpect reads a file again as some edits leave it, and reports whether every value but the `expect` of
// the given cases is as it was. YAML has too many layouts to trust the edits alone.
func ChangesOnlyExpect(file *source.File, edits []source.Edit, cases ...*source.Node) bool {
	before, after := file.Documents(), source.NewFile(file.Path, source.Apply(file.Text, edits)).Documents()
	return slices.EqualFunc(before, after, func(old, now *source.Document) bool {
		if old.Err != nil || now.Err != nil {
			return old.Err != nil && now.Err != nil
		}
		values := []any{old.Root.Value(), now.Root.Value()}
		for _, c := range cases {
			for _, value := range values {
				testCase, _ := c.Steps().Pointer().Lookup(value)
				if fields, ok := testCase.(map[string]any); ok && c.Doc == old {
					delete(fields, "expect")
				}
			}
		}
		return len(now.Duplicates) == len(old.Duplicates) && objectdiff.Equal(values[0], values[1])
	})
}
