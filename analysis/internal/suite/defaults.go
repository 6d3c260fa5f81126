package suite

import (
	"context"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// withoutDefaults shortens the new values of some changes to an object, in which defaults would crowd out what a mutation wrote.
func (j *judge) withoutDefaults(ctx context.Context, object map[string]any, changes []objectdiff.Change) []objectdiff.Change {
	if j.unread || len(changes) == 0 {
		return changes
	}
	object = objectdiff.WithoutNulls(object).(map[string]any)
	j.dropDefaults(ctx, object, changes)
	for i, change := range changes {
		if value, found := change.Path.Pointer().Lookup(object); found && change.Kind == objectdiff.Added {
			changes[i].New = value
		}
	}
	return changes
}

// dropDefaults deletes from the new parts of an object each field that the server would fill in as it is.
// One default may depend on another field, so only the server can tell.
func (j *judge) dropDefaults(ctx context.Context, object map[string]any, changes []objectdiff.Change) {
	stored := func() (map[string]any, error) {
		normalized, err := j.Cluster.Normalize(ctx, j.Request, object)
		return objectdiff.Normalize(normalized), err
	}
	whole, err := stored()
	if err != nil {
		return
	}
	var within func(value any)
	drop := func(fields map[string]any, key string) {
		value := fields[key]
		delete(fields, key)
		if rest, err := stored(); err != nil || !objectdiff.Equal(rest, whole) {
			fields[key] = value
			within(value)
		}
	}
	within = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				drop(value, key)
			}
		case []any:
			for _, item := range value {
				within(item)
			}
		}
	}
	for _, change := range changes {
		last := len(change.Path) - 1
		parent, _ := change.Path[:last].Pointer().Lookup(object)
		if key, isField := change.Path[last].(string); isField && change.Kind == objectdiff.Added {
			drop(parent.(map[string]any), key)
		} else if value, found := change.Path.Pointer().Lookup(object); found && change.Kind != objectdiff.Removed {
			within(value)
		}
	}
}
