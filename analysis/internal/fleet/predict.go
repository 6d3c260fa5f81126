package fleet

import (
	"encoding/json"
	"maps"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// threeWay returns the patch from live to desired that also deletes what desired has dropped since original.
func threeWay(id identity, original, desired, live map[string]any) (map[string]any, error) {
	return objectdiff.Patch(live, desired, func(live, to []byte) ([]byte, error) {
		from, err := json.Marshal(original)
		if err != nil {
			return nil, err
		}
		typed := goType(id)
		if typed == nil {
			return jsonmergepatch.CreateThreeWayJSONMergePatch(from, to, live)
		}
		meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return nil, err
		}
		return strategicpatch.CreateThreeWayMergePatch(from, to, live, meta, true)
	})
}

// passesGate reports whether live has all that desired sets, in which case Fleet looks no closer.
func passesGate(id identity, desired, live map[string]any) (bool, error) {
	patch, err := threeWay(id, map[string]any{}, desired, live)
	ignored := []fieldpath.Pointer{{"kind"}, {"apiVersion"}, {"status"}, {"metadata", "creationTimestamp"}}
	annotations, _ := fieldAt(patch, "metadata", "annotations").(map[string]any)
	for key := range annotations {
		if strings.HasPrefix(key, "objectset.rio.cattle.io/") {
			ignored = append(ignored, fieldpath.Pointer{"metadata", "annotations", key})
		}
	}
	return len(objectdiff.Without(patch, ignored...)) == 0, err
}

// predict returns what live would be after desired is applied.
func predict(id identity, original, desired, live map[string]any) (map[string]any, error) {
	original, desired = withoutNamespace(original), withoutNamespace(desired)
	current := live
	if goType(id) == nil {
		current = pruned(live, original).(map[string]any)
	} else if claims, ok := fieldAt(live, "spec", "volumeClaimTemplates").([]any); ok && id.kind.Kind == "StatefulSet" {
		current = maps.Clone(live)
		spec := maps.Clone(live["spec"].(map[string]any))
		spec["volumeClaimTemplates"] = pruned(claims, fieldAt(original, "spec", "volumeClaimTemplates"))
		current["spec"] = spec
	}
	patch, err := threeWay(id, original, desired, current)
	if err != nil {
		return nil, err
	}
	return merged(id, live, patch)
}

// merged applies a merge patch, which is strategic for a built-in kind.
func merged(id identity, object map[string]any, patch any) (map[string]any, error) {
	return objectdiff.Patch(object, patch, func(object, text []byte) ([]byte, error) {
		if typed := goType(id); typed != nil {
			return strategicpatch.StrategicMergePatch(object, text, typed)
		}
		return jsonpatch.MergePatch(object, text)
	})
}

// withoutNamespace also drops empty annotations, which would otherwise ask for live's to be deleted.
func withoutNamespace(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	unstructured.RemoveNestedField(object, "metadata", "namespace")
	if annotations, _ := fieldAt(object, "metadata", "annotations").(map[string]any); len(annotations) == 0 {
		unstructured.RemoveNestedField(object, "metadata", "annotations")
	}
	return object
}

// defaulted returns an object with Kubernetes' defaults added, and its unknown fields kept.
func defaulted(id identity, object map[string]any) map[string]any {
	plain := goType(id)
	scheme := kube.Scheme(id.kind.Group)
	if plain == nil || scheme == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object, plain) != nil {
		return object
	}
	filled := plain.DeepCopyObject()
	scheme.Default(filled)
	result, err := objectdiff.Patch(object, plain, func(data, before []byte) ([]byte, error) {
		after, err := json.Marshal(filled)
		if err != nil {
			return nil, err
		}
		defaults, err := strategicpatch.CreateTwoWayMergePatch(before, after, plain)
		if err != nil {
			return nil, err
		}
		return strategicpatch.StrategicMergePatch(data, defaults, plain)
	})
	if err != nil {
		return object // an ignore rule has removed a list item's key
	}
	return result
}

// mergePatch returns the JSON merge patch from one object to another, in which lists appear whole.
func mergePatch(from, to map[string]any) (map[string]any, error) {
	return objectdiff.Patch(from, to, jsonpatch.CreateMergePatch)
}
