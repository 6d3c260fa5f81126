package fleet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// differ compares objects as the agent does for one bundle.
type differ struct {
	entries     entries
	autoscalers []manifest // the bundle's live ones
	version     version
}

func (d differ) rules() rules { return d.entries.inForce(d.version) }

// drift is how a live object differs from the desired one.
type drift struct {
	patch   map[string]any      // empty for a clean object
	changes []objectdiff.Change // the places in patch, from live to what Fleet wants
}

func (d drift) modified() bool { return len(d.patch) > 0 }

// A sighting is what Fleet makes of a live object at one time.
type sighting struct {
	drift
	state  State
	hidden State // what the state would be but for an `ignore` operation
}

// look is given nil for an object that does not exist.
func (d differ) look(desired manifest, live map[string]any) (sighting, error) {
	if hashOf(live) != hashOf(desired.value) {
		state := NotOwned
		if live == nil {
			state = Missing
		}
		if d.rules().hidesAbsence(desired.identity, d.version) {
			return sighting{state: Clean, hidden: state}, nil
		}
		return sighting{state: state}, nil
	}
	found, err := d.diff(desired, live)
	if found.modified() {
		return sighting{drift: found, state: Modified}, nil
	}
	return sighting{state: Clean}, err
}

func (d differ) diff(desired manifest, live map[string]any) (drift, error) {
	id, rules := desired.identity, d.rules()
	if clean, err := passesGate(id, desired.value, live); clean || err != nil {
		return drift{}, desired.wrap(err)
	}
	actual := canonical(id, live)
	clearInjectedCAs(id, desired.value, actual)
	wanted, actual := rules.normalize(id, canonical(id, desired.value)), rules.normalize(id, actual)

	predicted, err := predict(id, wanted, wanted, actual)
	if original := lastApplied(actual); original != nil {
		if better, threeWayErr := predict(id, rules.normalize(id, original), wanted, actual); threeWayErr == nil {
			predicted, err = better, nil
		}
	}
	if err != nil {
		return drift{}, desired.wrap(err)
	}
	actual, predicted = defaulted(id, actual), defaulted(id, predicted)
	patch, err := mergePatch(actual, predicted)
	if err != nil {
		return drift{}, desired.wrap(err)
	}
	if patch, err = d.forgive(desired, live, patch); err != nil {
		return drift{}, err
	}
	changes := slices.DeleteFunc(objectdiff.Diff(actual, predicted), func(change objectdiff.Change) bool {
		return !mentions(patch, change.Path)
	})
	return drift{patch, changes}, nil
}

// forgive takes out of a patch what other controllers are expected to set: a webhook's CA, and an autoscaled workload's replicas.
func (d differ) forgive(desired manifest, live, patch map[string]any) (map[string]any, error) {
	if !d.version.comparesCABundles {
		patch = withoutUnsetCAs(desired, live, patch)
	}
	isWorkload := desired.kind.Group == "apps" && (desired.kind.Kind == "Deployment" || desired.kind.Kind == "StatefulSet")
	if _, hasSpec := patch["spec"]; !hasSpec || !isWorkload || d.version.lacksAutoscalerRule {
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
