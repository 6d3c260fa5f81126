package suite

import (
	"context"
	"encoding/json"
	"errors"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// actualParts is the value with which `contains` holds, or nil.
func (j *judge) actualParts(ctx context.Context) any {
	object := objectdiff.WithoutNulls(j.Result.Object).(map[string]any)
	j.dropDefaults(ctx, object, objectdiff.Subset(j.Contains, object))
	if parts := objectdiff.Project(object, j.Contains).(map[string]any); len(parts) > 0 {
		return parts
	}
	return nil
}

// actualObject changes an inline object in place. Any other gets a patch, since its file may serve other cases.
func (j *judge) actualObject(ctx context.Context) (any, error) {
	object := restate(runtime.DeepCopyJSON(j.object.Value), j.wantObject, j.gotObject).(map[string]any)
	j.dropDefaults(ctx, object, objectdiff.Diff(j.object.Value, object))
	node := j.node.Get("object")
	if node.Get("apiVersion") != nil {
		return object, nil
	}
	before, beforeErr := json.Marshal(j.object.Value)
	after, afterErr := json.Marshal(object)
	patchJSON, patchErr := jsonpatch.CreateMergePatch(before, after)
	var patch map[string]any
	if err := errors.Join(beforeErr, afterErr, patchErr, kubejson.Unmarshal(patchJSON, &patch)); err != nil {
		return nil, err
	}
	written, _ := node.Value().(map[string]any)
	var err error
	switch old := node.Get("patch"); {
	case node.Kind == source.Scalar, old != nil && old.Kind == source.Sequence:
		written = map[string]any{"from": node.Value(), "patch": patch}
	case old == nil:
		written["patch"] = patch
	default:
		written["patch"], err = objectdiff.Patch(old.Value().(map[string]any), patch, jsonpatch.MergeMergePatches)
	}
	return written, err
}

// restate gives a copy of got, spelt as written wherever that is right. want is written as it was compared.
// What the comparison leaves out stays too.
func restate(written, want, got any) any {
	switch got := got.(type) {
	case map[string]any:
		writtenFields, _ := written.(map[string]any)
		wantFields, _ := want.(map[string]any)
		fields := map[string]any{}
		for key, value := range writtenFields {
			if _, compared := wantFields[key]; !compared {
				fields[key] = value
			}
		}
		for key, value := range got {
			fields[key] = restate(writtenFields[key], wantFields[key], value)
		}
		return fields
	case []any:
		writtenItems, _ := written.([]any)
		wantItems, _ := want.([]any)
		items := make([]any, len(got))
		for i, k := range objectdiff.Align(wantItems, got) {
			if k >= 0 && i >= 0 && len(writtenItems) == len(wantItems) {
				items[k] = restate(writtenItems[i], wantItems[i], got[k])
			} else if k >= 0 {
				items[k] = restate(nil, nil, got[k])
			}
		}
		return items
	}
	if written != nil && objectdiff.Equal(want, got) {
		return written
	}
	return got
}
