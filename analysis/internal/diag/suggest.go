package diag

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest gives the candidate that name most likely misspells, or "".
func Suggest(name string, candidates []string) string {
	best, _ := closest(name, candidates)
	return best
}

// NearMiss is Suggest for a match so close, and so far ahead of the next, that name is very likely a mistake.
func NearMiss(name string, candidates []string) string {
	if best, near := closest(name, candidates); near {
		return best
	}
	return ""
}

// Nearest is Suggest, and also tells whether name can mean nothing else, so that a fix needs no choice.
func Nearest(name string, candidates []string) (best string, certain bool) {
	best, near := closest(name, candidates)
	return best, near && isTypo(name, best)
}

func closest(name string, candidates []string) (best string, near bool) {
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

// distance counts two swapped neighbours as one typo.
func distance(a, b string) int {
	if _, swapped := swapAt(a, b); swapped {
		return 1
	}
	return levenshtein.ComputeDistance(a, b)
}

// swapAt finds the two neighbours whose swap makes b of a, and gives the place of the first.
func swapAt(a, b string) (int, bool) {
	i := commonPrefix(a, b)
	return i, len(a) == len(b) && i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

func commonPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// isTypo reports whether written differs from meant only in a way that hardly ever makes another word. Names of one
// family differ by a changed letter, a prefix or an ending, as minX and maxX or hostIP and hostIPC do, so those never count.
func isTypo(written, meant string) bool {
	a, b := strings.ToLower(written), strings.ToLower(meant)
	if i, swapped := swapAt(a, b); swapped {
		word := wordAt(meant, i)
		return i+1 < word.end && word.length() >= 5
	}
	if len(a) == len(b) {
		return a == b
	}
	long, short := meant, a
	if len(a) > len(b) {
		long, short = written, b
	}
	lower := strings.ToLower(long)
	i := commonPrefix(lower, short)
	if lower[:i]+lower[min(i+1, len(lower)):] != short {
		return false
	}
	switch word := wordAt(long, i); {
	case i > word.start && lower[i] == lower[i-1]: // a doubled letter
		return word.length() >= 6
	case i == word.start || i >= word.end-1:
		return false
	case strings.IndexByte("aeiou", lower[i]) >= 0:
		return word.length() >= 7
	default:
		return word.length() >= 9
	}
}

type wordSpan struct{ start, end int }

func (w wordSpan) length() int { return w.end - w.start }

// wordAt finds the word of a camelCase name around an offset. A capital or a digit is a word of its own, unless small letters follow.
func wordAt(name string, offset int) wordSpan {
	isSmall := func(i int) bool { return i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	word := wordSpan{offset, offset + 1}
	for word.start > 0 && isSmall(word.start) {
		word.start--
	}
	for isSmall(word.end) {
		word.end++
	}
	return word
}

// DidYouMean is the usual end of a message about a misspelt name, or "".
func DidYouMean(name string, candidates []string) string {
	if best := Suggest(name, candidates); best != "" {
		return "; did you mean `" + best + "`?"
	}
	return ""
}
