package objectdiff

import (
	"strconv"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// Normalize returns a Kubernetes object without what differs between two stored copies of it: the metadata that
// the server keeps for itself, and null fields, which clients read as absent.
func Normalize(object map[string]any) map[string]any {
	var bookkeeping []fieldpath.Pointer
	for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
		bookkeeping = append(bookkeeping, fieldpath.Pointer{"metadata", field})
	}
	return Without(WithoutNulls(object).(map[string]any), bookkeeping...)
}

// WithoutNulls returns a copy of a value without its null fields.
func WithoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, field := range value {
			if field != nil {
				kept[key] = WithoutNulls(field)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = WithoutNulls(item)
		}
		return kept
	}
	return value
}

// Without returns object without the parts that the pointers name. A field on the way to one goes too if it is left
// empty, so that leaving out /metadata/labels/team makes an object with that one label equal to an object with none.
// The result shares what is untouched with object.
func Without(object map[string]any, pointers ...fieldpath.Pointer) map[string]any {
	rest, _ := without(object, pointers)
	kept, _ := rest.(map[string]any)
	return kept
}

func without(value any, pointers []fieldpath.Pointer) (rest any, remains bool) {
	if len(pointers) == 0 {
		return value, true
	}
	below := map[string][]fieldpath.Pointer{}
	for _, pointer := range pointers {
		if len(pointer) == 0 {
			return nil, false
		}
		below[pointer[0]] = append(below[pointer[0]], pointer[1:])
	}
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, field := range value {
			if rest, remains := without(field, below[key]); remains {
				kept[key] = rest
			}
		}
		return kept, len(kept) > 0
	case []any:
		var kept []any
		for i, item := range value {
			// An emptied item stays, or those after it would shift.
			if rest, remains := without(item, below[strconv.Itoa(i)]); remains || rest != nil {
				kept = append(kept, rest)
			}
		}
		return kept, len(kept) > 0
	}
	return value, true
}
