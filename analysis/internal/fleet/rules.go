package fleet

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

const ignoreOp = "ignore"

// ComparePatch is an entry of diff.comparePatches. Its three mechanisms each pick objects in their own way.
type ComparePatch struct {
	APIVersion   string      `json:"apiVersion,omitempty"`
	Kind         string      `json:"kind,omitempty"`
	Namespace    string      `json:"namespace,omitempty"`
	Name         string      `json:"name,omitempty"`
	JSONPointers []string    `json:"jsonPointers,omitempty"`
	Operations   []Operation `json:"operations,omitempty"`
}

// Operation is a step of a JSON patch as far as Fleet can spell one, or "ignore".
type Operation struct {
	Op    string `json:"op,omitempty"`
	Path  string `json:"path,omitempty"`
	Value string `json:"value,omitempty"`
}

// rules are the entries in force for a bundle.
type rules []ComparePatch

func (p ComparePatch) kind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(p.APIVersion, p.Kind)
}

func (p ComparePatch) isTwinOf(other ComparePatch) bool {
	return p.APIVersion == other.APIVersion && p.Kind == other.Kind && p.Namespace == other.Namespace && p.Name == other.Name
}

// entries are those of a bundle and of the target that holds.
type entries struct{ bundle, target rules }

// inForce merges the two. A target's entry takes the place of the bundle's last twin, and its own later twins are lost.
func (e entries) inForce(v version) rules {
	if v.appendsEntries {
		return slices.Concat(e.bundle, e.target)
	}
	all := slices.Clone(e.bundle)
	for i, p := range e.target {
		if slices.ContainsFunc(e.target[:i], p.isTwinOf) {
			continue
		}
		place := len(all)
		for j, twin := range e.bundle {
			if p.isTwinOf(twin) {
				place = j
			}
		}
		all = slices.Replace(all, place, min(place+1, len(all)), p)
	}
	return all
}

// pointers returns the paths to remove from an object.
func (r rules) pointers(id identity) (pointers []string) {
	for _, p := range r {
		if glob(p.kind().Group, id.kind.Group) && glob(p.Kind, id.kind.Kind) &&
			(p.Name == "" || p.Name == id.name) && (p.Namespace == "" || p.Namespace == id.namespace) {
			pointers = append(pointers, p.JSONPointers...)
		}
	}
	return pointers
}

func glob(pattern, text string) bool {
	matched, _ := doublestar.Match(pattern, text) // a bad pattern matches nothing
	return matched
}

// operations returns the patch to apply to an object.
func (r rules) operations(id identity) (operations []Operation) {
	for _, p := range r {
		if (identity{p.kind(), p.Namespace, p.Name}) == id {
			operations = append(operations, p.Operations...)
		}
	}
	return slices.DeleteFunc(operations, isIgnore)
}

// hidesAbsence reports whether an object may be missing, or not owned.
func (r rules) hidesAbsence(id identity, v version) bool {
	return slices.ContainsFunc(r, func(p ComparePatch) bool {
		if !slices.ContainsFunc(p.Operations, isIgnore) || p.kind() != id.kind || p.Namespace != id.namespace {
			return false
		}
		if v.ignoresExactNames {
			return p.Name == id.name
		}
		matched, err := regexp.MatchString(p.Name, id.name)
		return matched || err == nil && p.Name == id.name // a bad expression drops the entry
	})
}

func isIgnore(operation Operation) bool { return operation.Op == ignoreOp }

// failedOperations says on which side an object's operations are cancelled, and by which.
func (r rules) failedOperations(desired manifest, live map[string]any) (notes []string) {
	id := desired.identity
	for i, object := range []map[string]any{desired.value, live} {
		object = r.normalizeBeforeOperations(id, canonical(id, object))
		for _, operation := range r.operations(id) {
			var err error
			if object, err = objectdiff.JSONPatch(object, []Operation{operation}); err != nil {
				notes = append(notes, fmt.Sprintf("`%s %s` fails on the %s object, which cancels all its operations there",
					operation.Op, operation.Path, []string{"desired", "live"}[i]))
				break
			}
		}
	}
	return notes
}

// patched returns the object after all the operations, or as it was if one fails.
func patched(object map[string]any, operations ...Operation) map[string]any {
	if len(operations) == 0 {
		return object
	}
	if result, err := objectdiff.JSONPatch(object, operations); err == nil {
		return result
	}
	return object
}
