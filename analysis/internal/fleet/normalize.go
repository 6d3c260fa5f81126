package fleet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/v1/endpoints"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// goType returns an empty object of a kind that Fleet treats as built in, or nil. CRDs and APIServices are not among them.
func goType(id identity) runtime.Object {
	typed, _ := clientscheme.Scheme.New(id.kind)
	return typed
}

// canonical returns a copy of an object as its Go type would write it, with no key that it did not have.
// An object with an unknown field stays as it is.
func canonical(id identity, object map[string]any) map[string]any {
	if typed := goType(id); typed != nil {
		if written, err := throughType(object, typed, true); err == nil {
			return pruned(written, object).(map[string]any)
		}
	}
	return runtime.DeepCopyJSON(object)
}

func throughType(object map[string]any, typed any, strict bool) (map[string]any, error) {
	return objectdiff.Patch(object, nil, func(data, _ []byte) ([]byte, error) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		if strict {
			decoder.DisallowUnknownFields()
		}
		if err := decoder.Decode(typed); err != nil {
			return nil, err
		}
		return json.Marshal(typed)
	})
}

// pruned returns value without the keys that shape lacks. Lists go by index, and keep their further items.
func pruned(value, shape any) any {
	switch value := value.(type) {
	case map[string]any:
		if shape, ok := shape.(map[string]any); ok {
			kept := map[string]any{}
			for key, field := range value {
				if inner, has := shape[key]; has {
					kept[key] = pruned(field, inner)
				}
			}
			return kept
		}
	case []any:
		if shape, ok := shape.([]any); ok {
			kept := slices.Clone(value)
			for i := range min(len(kept), len(shape)) {
				kept[i] = pruned(kept[i], shape[i])
			}
			return kept
		}
	}
	return value
}

// normalize runs Fleet's normalisers, in its order, on an object that it may change.
func (r rules) normalize(id identity, object map[string]any) map[string]any {
	return patched(r.normalizeBeforeOperations(id, object), r.operations(id)...)
}

func (r rules) normalizeBeforeOperations(id identity, object map[string]any) map[string]any {
	unstructured.RemoveNestedField(object, "metadata", "creationTimestamp")
	switch id.kind.GroupKind().String() {
	case "Secret":
		foldStringData(object)
	case "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io":
		if list, isList := object["rules"].([]any); isList && len(list) == 0 || object["aggregationRule"] != nil {
			object["rules"] = nil
		}
	case "Endpoints":
		sortSubsets(object)
	}
	delete(object, "status")
	for _, pointer := range r.pointers(id) {
		object = patched(object, Operation{Op: "remove", Path: pointer})
	}
	if id.kind.Group == "argoproj.io" && id.kind.Kind == "Rollout" {
		canonicalPodSpec(object)
	}
	return object
}

func foldStringData(secret map[string]any) {
	data, _ := secret["data"].(map[string]any)
	plain, _ := secret["stringData"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range plain {
		text, _ := value.(string)
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	for key, value := range data {
		if value == nil {
			data[key] = ""
		}
	}
	delete(secret, "stringData")
	if len(data) > 0 {
		secret["data"] = data
	}
}

func sortSubsets(object map[string]any) {
	var typed corev1.Endpoints //nolint:staticcheck // deprecated, and bundles still hold them
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed) != nil || len(typed.Subsets) == 0 {
		return
	}
	for _, subset := range typed.Subsets {
		for i, port := range subset.Ports {
			if port.Protocol == "" {
				subset.Ports[i].Protocol = corev1.ProtocolTCP
			}
		}
	}
	endpoints.SortSubsets(typed.Subsets)
	if sorted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed); err == nil {
		object["subsets"] = sorted["subsets"]
	}
}

func canonicalPodSpec(rollout map[string]any) {
	template, _ := fieldAt(rollout, "spec", "template").(map[string]any)
	if spec, ok := template["spec"].(map[string]any); ok {
		if written, err := throughType(spec, &corev1.PodSpec{}, false); err == nil {
			template["spec"] = written
		}
	}
}

// fieldAt returns the value at a path, or nil.
func fieldAt(value any, path ...string) any {
	found, _ := fieldpath.Pointer(path).Lookup(value)
	return found
}
