package diag

import "strings"

// Enumerate joins some words as a sentence does: "a, b and c".
func Enumerate(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
