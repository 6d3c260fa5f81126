package fieldpath

import (
	"strconv"
	"strings"
)

// Parse turns a field path as the server prints it, such as "spec.ports[0].name" or
// "data[a.b]", into keys and indexes. Keys may hold dots and brackets, so the value decides.
func Parse(value any, path string) Path {
	if path == "<nil>" {
		return nil
	}
	var steps Path
	for path = strings.TrimPrefix(path, "."); path != ""; path = strings.TrimPrefix(path, ".") {
		var step any
		step, value, path = firstStep(value, path)
		steps = append(steps, step)
	}
	return steps
}

func firstStep(value any, path string) (step, child any, rest string) {
	if fields, ok := value.(map[string]any); ok {
		if key, rest, ok := longestKey(fields, path); ok {
			return key, fields[key], rest
		}
	}
	inner, bracketed := strings.CutPrefix(path, "[")
	if !bracketed {
		end := strings.IndexAny(path[1:]+".", ".[") + 1
		return path[:end], nil, path[end:]
	}
	inner, rest, _ = strings.Cut(inner, "]")
	index, err := strconv.Atoi(inner)
	if err != nil {
		return inner, nil, rest
	}
	if items, ok := value.([]any); ok && index >= 0 && index < len(items) {
		child = items[index]
	}
	return index, child, rest
}

func longestKey(fields map[string]any, path string) (key, rest string, found bool) {
	for candidate := range fields {
		after, ok := strings.CutPrefix(path, candidate)
		if !ok {
			after, ok = strings.CutPrefix(path, "["+candidate+"]")
		}
		if ok && len(candidate) > len(key) && (after == "" || after[0] == '.' || after[0] == '[') {
			key, rest, found = candidate, after, true
		}
	}
	return key, rest, found
}
