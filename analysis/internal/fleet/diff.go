package fleet

import (
	"bytes"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// differ compares objects as the agent does for one bundle.
type differ struct {
	rules       rules
	autoscalers []manifest // the bundle's live ones
}

// drift is how a live object differs from the desired one.
//
// Fleet's releases disagree: up to v0.15.2 nulls are stripped from the patch, and later ones add Kubernetes'
// defaults to both sides instead. An object is modified if it is so for both.
type drift struct {
	patch   map[string]any      // empty for a clean object
	changes []objectdiff.Change // the places in patch, from live to what Fleet wants
	// One of these is set for a clean object that only some releases find modified.
	earlierPatch, laterPatch map[string]any
}

func (d drift) modified() bool { return len(d.patch) > 0 }

func (d differ) diff(desired manifest, live map[string]any) (drift, error) {
	id := desired.identity
	wanted := withHash(desired.value, hashOf(live))
	if clean, err := passesGate(id, wanted, live); clean || err != nil {
		return drift{}, desired.wrap(err)
	}
	actual := canonical(id, live)
	clearInjectedCAs(id, wanted, actual)
	wanted, actual = d.rules.normalize(id, canonical(id, wanted)), d.rules.normalize(id, actual)

	predicted, err := predict(id, wanted, wanted, actual)
	if original := lastApplied(actual); original != nil {
		if better, threeWayErr := predict(id, d.rules.normalize(id, original), wanted, actual); threeWayErr == nil {
			predicted, err = better, nil
		}
	}
	if err != nil {
		return drift{}, desired.wrap(err)
	}
	earlier, err := d.patch(desired, live, actual, predicted)
	if err != nil {
		return drift{}, err
	}
	later, err := d.patch(desired, live, defaulted(id, actual), defaulted(id, predicted))
	if err != nil {
		return drift{}, err
	}
	if text, _ := json.Marshal(earlier); bytes.Contains(text, []byte("null")) {
		earlier = withoutNulls(earlier)
	}
	if len(earlier) == 0 || len(later) == 0 {
		return drift{earlierPatch: earlier, laterPatch: later}, nil
	}
	if agreed := common(earlier, later); len(agreed) > 0 {
		earlier = agreed
	}
	changes := slices.DeleteFunc(objectdiff.Diff(actual, predicted), func(change objectdiff.Change) bool {
		return !mentions(earlier, change.Path)
	})
	return drift{patch: earlier, changes: changes}, nil
}

// patch returns the patch from actual to predicted, less the replicas that an autoscaler accounts for.
func (d differ) patch(desired manifest, live, actual, predicted map[string]any) (map[string]any, error) {
	patch, err := mergePatch(actual, predicted)
	if err != nil {
		return nil, desired.wrap(err)
	}
	kind := desired.kind
	if _, hasSpec := patch["spec"]; !hasSpec || kind.Group != "apps" || kind.Kind != "Deployment" && kind.Kind != "StatefulSet" {
		return patch, nil
	}
	scaled, err := d.isAutoscaled(desired, live)
	if scaled {
		patch = objectdiff.Without(patch, fieldpath.Pointer{"spec", "replicas"})
	}
	return patch, err
}

func lastApplied(live map[string]any) (original map[string]any) {
	text, _ := fieldAt(live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation).(string)
	if utiljson.Unmarshal([]byte(text), &original) != nil {
		return nil
	}
	return original
}

// withoutNulls drops null entries, and then maps that are empty. Lists are left as they are.
func withoutNulls(patch map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range patch {
		if inner, isMap := value.(map[string]any); isMap {
			if inner = withoutNulls(inner); len(inner) > 0 {
				kept[key] = inner
			}
		} else if value != nil {
			kept[key] = value
		}
	}
	return kept
}

// common returns the parts of patch that other touches too.
func common(patch, other map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range patch {
		otherValue, touched := other[key]
		inner, _ := value.(map[string]any)
		otherInner, _ := otherValue.(map[string]any)
		if len(inner) > 0 && len(otherInner) > 0 {
			inner = common(inner, otherInner)
			value, touched = inner, len(inner) > 0
		}
		if touched {
			kept[key] = value
		}
	}
	return kept
}

// mentions reports whether a merge patch has something at, above or below a path.
func mentions(patch map[string]any, path fieldpath.Path) bool {
	for _, step := range path.Pointer() {
		value, has := patch[step]
		inner, isMap := value.(map[string]any)
		if !isMap {
			return has
		}
		patch = inner
	}
	return true
}
