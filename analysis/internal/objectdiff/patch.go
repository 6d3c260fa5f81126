package objectdiff

import (
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/util/json"
)

// Patch runs a function of two JSON texts, such as jsonpatch.MergePatch, on an object and a second value.
func Patch(object map[string]any, patch any, apply func(object, patch []byte) ([]byte, error)) (patched map[string]any, err error) {
	// The library dereferences nil on some patches that involve nulls.
	defer func() {
		if recover() != nil {
			patched, err = nil, errors.New("it reaches into a null")
		}
	}()
	objectJSON, objectErr := json.Marshal(object)
	patchJSON, patchErr := json.Marshal(patch)
	if err := errors.Join(objectErr, patchErr); err != nil {
		return nil, err
	}
	patchedJSON, err := apply(objectJSON, patchJSON)
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(patchedJSON, &patched) != nil || patched == nil {
		return nil, errors.New("what it leaves is not an object")
	}
	return patched, nil
}

// JSONPatch applies a list of operations to an object.
func JSONPatch(object map[string]any, operations any) (map[string]any, error) {
	return Patch(object, operations, func(object, patch []byte) ([]byte, error) {
		decoded, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		return decoded.Apply(object)
	})
}
