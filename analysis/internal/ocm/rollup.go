package ocm

import (
	"fmt"
	"slices"
)

// ownAvailable is what the agent says of an object that exists, unless a rule replaces it.
var ownAvailable = condition{Type: Available, Status: statusTrue, Reason: present, Message: "Resource is available"}

// rollUp gives the conditions of a work with so many manifests, from theirs.
func rollUp(all []condition, manifests int) []condition {
	var work []condition
	for _, part := range all {
		i := slices.IndexFunc(work, func(c condition) bool { return c.Type == part.Type })
		if i < 0 {
			i, work = len(work), append(work, condition{Type: part.Type})
		}
		work[i].parts = append(work[i].parts, part)
	}
	for i := range work {
		c := &work[i]
		c.Status, c.Reason, c.Message = rolledUpStatus(c.parts), aggregated, c.parts[0].Message
		if c.Type == Available {
			c.Reason, c.Message = availability(*c, manifests)
		} else if len(c.parts) > 1 {
			c.Message = fmt.Sprintf("Aggregated from %d manifest conditions", len(c.parts))
		}
	}
	return work
}

func rolledUpStatus(parts []condition) status {
	precedence := []status{statusFalse, statusUnknown, statusTrue}
	if parts[0].Type == Progressing {
		slices.Reverse(precedence)
	}
	return slices.MinFunc(parts, func(a, b condition) int {
		return slices.Index(precedence, a.Status) - slices.Index(precedence, b.Status)
	}).Status
}

func availability(work condition, manifests int) (reason, string) {
	alike := len(slices.DeleteFunc(slices.Clone(work.parts), func(part condition) bool { return part.Status != work.Status }))
	switch work.Status {
	case statusFalse:
		return notAvailable, fmt.Sprintf("%d of %d resources are not available", alike, manifests)
	case statusUnknown:
		return maybeAvailable, fmt.Sprintf("%d of %d resources have unknown status", alike, manifests)
	}
	return allAvailable, "All resources are available"
}
