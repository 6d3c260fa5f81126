package sample

// PodSpec finds that of a Pod or a workload, or gives nil.
func PodSpec(object map[string]any) map[string]any {
	if object == nil || object["containers"] != nil {
		return object
	}
	for _, key := range []string{"spec", "template", "jobTemplate"} {
		if inner, ok := object[key].(map[string]any); ok {
			return PodSpec(inner)
		}
	}
	return nil
}
