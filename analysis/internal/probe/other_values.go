package probe

import (
	"iter"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/search"
)

// withOtherValues gives updates of objects that have another value where a mutation has filled in a text or a number.
// Some fields, such as a claim's class, may be set once and never changed.
func (c *cluster) withOtherValues(update *search.Example) iter.Seq[*search.Example] {
	return func(yield func(*search.Example) bool) {
		for _, mutation := range update.Trace.Result.Mutations {
			for _, change := range objectdiff.Diff(mutation.Before, mutation.After) {
				var other any
				switch value := change.New.(type) {
				case string:
					other = "other"
				case int64:
					other = value / 2
				}
				if other == nil || change.Kind != objectdiff.Added || change.Path[0] != "spec" || len(change.Path) != 2 {
					continue
				}
				request := update.Request
				request.Object = runtime.DeepCopyJSON(request.Object)
				request.OldObject = request.Object
				if unstructured.SetNestedField(request.Object, other, change.Path.Pointer()...) != nil {
					continue
				}
				older := c.send(request, update.Cluster, "")
				if older != nil && len(older.Trace.Result.Invalidating) > 0 && isAboutChange(older) && !yield(older) {
					return
				}
			}
		}
	}
}
