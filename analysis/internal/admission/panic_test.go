package admission

import (
	"errors"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOnlyUpstreamsPanicsAreBlamedOnTheObject(t *testing.T) {
	for name, c := range map[string]struct {
		fail   func()
		object bool
	}{
		"ours":                          {func() { _ = (*visit)(nil).by() }, false},
		"ours, in the standard library": {func() { _ = slices.Max([]int{}) }, false},
		"upstream's":                    {func() { (*unstructured.Unstructured)(nil).SetName("a") }, true},
	} {
		err := func() (err error) {
			defer catchPanic(&err)
			c.fail()
			return nil
		}()
		if _, blamed := errors.AsType[*InvalidError](err); err == nil || blamed != c.object {
			t.Errorf("%s: %v", name, err)
		}
	}
}
