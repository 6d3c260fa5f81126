package kube

import "slices"

// Forbids reports whether validation refuses a field outright, and so all that is in it. Only a Pod that exists already can
// have ephemeral containers, and a CronJob leaves the selector of its Jobs to the server.
func Forbids(kind string, steps []any, exists bool) bool {
	if slices.Contains(steps, any("ephemeralContainers")) {
		return kind != "Pod" || !exists
	}
	return kind == "CronJob" && len(steps) > 3 && steps[1] == "jobTemplate" && steps[3] == "selector"
}
