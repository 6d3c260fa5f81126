package kube

import (
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// UnknownFields lists the fields of a built-in object that its kind does not have. One that does not decode has none.
func UnknownFields(value map[string]any) (paths []fieldpath.Path) {
	_, problems := Decode(value)
	for _, problem := range problems {
		if problem.Unknown && len(problem.Path) > 0 {
			paths = append(paths, problem.Path)
		}
	}
	return paths
}

// WithoutUnknownFields gives a built-in object less those, and shares the rest with it.
func WithoutUnknownFields(value map[string]any) map[string]any {
	var unknown []fieldpath.Pointer
	for _, path := range UnknownFields(value) {
		unknown = append(unknown, path.Pointer())
	}
	return objectdiff.Without(value, unknown...)
}
