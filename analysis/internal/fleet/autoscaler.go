package fleet

import (
	"cmp"
	"slices"
	"strings"
)

// autoscalersAmong returns the HorizontalPodAutoscalers among a bundle's own live objects, in the order in which Fleet tries them.
func autoscalersAmong(live []manifest) []manifest {
	found := slices.DeleteFunc(slices.Clone(live), func(m manifest) bool { return !isAutoscaler(m) })
	slices.SortStableFunc(found, func(a, b manifest) int { return cmp.Compare(b.kind.Version, a.kind.Version) })
	return found
}

// isAutoscaled reports whether the first autoscaler of a workload allows its live number of replicas.
func (d differ) isAutoscaled(workload manifest, live map[string]any) (bool, error) {
	replicas, ok := fieldAt(live, "spec", "replicas").(int64)
	if !ok {
		return false, malformed(workload, ".spec.replicas")
	}
	for _, hpa := range d.autoscalers {
		if hpa.namespace != workload.namespace {
			continue
		}
		if err := checkAutoscaler(hpa); err != nil {
			return false, err
		}
		target := fieldAt(hpa.value, "spec", "scaleTargetRef")
		apiVersion, _ := fieldAt(target, "apiVersion").(string)
		if fieldAt(target, "kind") != workload.kind.Kind || fieldAt(target, "name") != workload.name ||
			apiVersion != "" && apiVersion != workload.kind.GroupVersion().String() {
			continue
		}
		least, given := fieldAt(hpa.value, "spec", "minReplicas").(int64)
		if !given {
			least = 1
		}
		most, ok := fieldAt(hpa.value, "spec", "maxReplicas").(int64)
		if !ok {
			return false, malformed(hpa, ".spec.maxReplicas")
		}
		return least <= replicas && replicas <= most, nil
	}
	return false, nil
}

func isAutoscaler(m manifest) bool {
	return m.kind.Group == "autoscaling" && m.kind.Kind == "HorizontalPodAutoscaler" && (m.kind.Version == "v1" || m.kind.Version == "v2")
}

func checkAutoscaler(hpa manifest) error {
	for _, path := range []string{".spec.maxReplicas", ".spec.scaleTargetRef", ".spec.scaleTargetRef.kind", ".spec.scaleTargetRef.name"} {
		if fieldAt(hpa.value, strings.Split(path, ".")[1:]...) == nil {
			return malformed(hpa, path)
		}
	}
	return nil
}

func malformed(m manifest, path string) error {
	return m.errorf("malformed HPA %s/%s: field %q not found", m.namespace, m.name, path)
}
