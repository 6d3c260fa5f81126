// Package pattern reads regular expressions for what their authors meant.
package pattern

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Split is a pattern whose ^ and $ were meant for all its alternatives, and bind to one each, as in ^a|b$.
type Split struct {
	// First is an alternative that matches with anything after it.
	First string
	// Start and End are the offsets between which parentheses belong. Both are 0 if that would not do.
	Start, End int
}

// Advice says what is wrong, and how to fix it.
func (s *Split) Advice() string {
	return "`|` splits the anchors, so `" + s.First +
		"` matches with anything after it; put the alternatives in parentheses, as in `^(a|b)$`"
}

var flags = Lazy(`^\(\?[imsU]+\)`)

var separators = []string{"-", "_", "/", ":", "@", `\.`, `\/`, `\s`}

// SplitAnchors gives nil for a pattern that is anchored as it seems, or is not valid.
func SplitAnchors(text string) *Split {
	start := len(flags().FindString(text))
	if !strings.Contains(text, "|") || !strings.HasPrefix(text[start:], "^") || !endsWith(text, "$") {
		return nil
	}
	choices := alternatives(text[start:])
	// ^-|-$ and ^/|\.yaml$ ask whether the text starts with one thing, or ends with another.
	if len(choices) == 2 && (strings.TrimPrefix(choices[0], "^") == strings.TrimSuffix(choices[1], "$") ||
		endsWith(choices[0], separators...) || startsWith(choices[1], separators...)) {
		return nil
	}
	for i, choice := range choices[:len(choices)-1] {
		if endsWith(choice, "$", "$)", ".*", ".+") || startsWith(choices[i+1], "^", "(^", ".*", ".+") {
			continue
		}
		if _, err := regexp.Compile(text); err != nil {
			return nil
		}
		split := &Split{First: choice}
		if !slices.ContainsFunc(choices[1:], func(c string) bool { return startsWith(c, "^") }) {
			split.Start, split.End = start+1, len(text)-1
		}
		return split
	}
	return nil
}

func startsWith(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// endsWith does not count a suffix that a backslash escapes.
func endsWith(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		rest, found := strings.CutSuffix(text, suffix)
		return found && (len(rest)-len(strings.TrimRight(rest, `\`)))%2 == 0
	})
}

// token matches quoted text, an escape, a class or one character. regexp/syntax is of no use here, since it merges alternatives.
var token = Lazy(`(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|.`)

// alternatives splits a pattern at each | that is outside all parentheses.
func alternatives(text string) []string {
	choices, depth := []string{""}, 0
	for _, next := range token().FindAllString(text, -1) {
		switch {
		case next == "|" && depth == 0:
			choices = append(choices, "")
			continue
		case next == "(":
			depth++
		case next == ")":
			depth--
		}
		choices[len(choices)-1] += next
	}
	return choices
}

// Lazy compiles a pattern when it is first used, so that it costs nothing at start.
func Lazy(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
