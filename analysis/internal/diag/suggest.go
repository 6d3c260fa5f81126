package diag

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest gives the candidate that name most likely misspells, or "".
func Suggest(name string, candidates []string) string {
	best, _ := Nearest(name, candidates)
	return best
}

// Nearest is Suggest, and also tells whether the match is so close, and so far
// ahead of the next, that a fix needs no choice.
func Nearest(name string, candidates []string) (best string, certain bool) {
	allowed := min(max(len(name)/3, 1), 3)
	least, ties := allowed+1, 0
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		if candidate == name || max(len(candidate)-len(name), len(name)-len(candidate)) > allowed {
			continue
		}
		switch d := distance(strings.ToLower(name), strings.ToLower(candidate)); {
		case d < least:
			best, least, ties = candidate, d, 0
		case d == least:
			ties++
		}
	}
	return best, best != "" && ties == 0 && least <= min(len(name)/4, 2)
}

// distance counts two swapped neighbours as one slip.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && len(a) == len(b) {
		for i := range len(a) - 1 {
			if a[i] == b[i+1] && a[i+1] == b[i] && a[:i] == b[:i] && a[i+2:] == b[i+2:] {
				return 1
			}
		}
	}
	return d
}

// DidYouMean is the usual end of a message about a misspelt name, or "".
func DidYouMean(name string, candidates []string) string {
	if best := Suggest(name, candidates); best != "" {
		return "; did you mean `" + best + "`?"
	}
	return ""
}
