package generated

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// scripts are those of a workspace that change CRDs after controller-gen has run. They are searched, never interpreted.
type scripts struct {
	text, words func() string
	// places has, for each keyword, the ends of the paths at which it is named.
	places map[string][]string
}

func scriptsOf(read func() string) *scripts {
	text := sync.OnceValue(read)
	return &scripts{text, sync.OnceValue(func() string { return wordsOf(text()) }), map[string][]string{}}
}

// wordsOf drops all that quoting may change.
func wordsOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsDigit(char) }), "")
}

func (s *scripts) mention(word string) bool { return strings.Contains(s.text(), word) }

func (s *scripts) quote(rule string) bool { return strings.Contains(s.words(), wordsOf(rule)) }

// maySet reports false if a keyword is named only at the end of paths to other values than the one at a path.
func (s *scripts) maySet(keyword string, path []string) bool {
	if _, known := s.places[keyword]; !known {
		before := strings.Split(s.text(), keyword)
		places := make([]string, len(before)-1)
		for i := range places {
			places[i] = placeAtEnd(before[i])
		}
		s.places[keyword] = places
	}
	return slices.ContainsFunc(s.places[keyword], func(end string) bool { return strings.HasSuffix(strings.Join(path, ""), end) })
}

// placeAtEnd gives ".pots[]" for text that ends in `.properties.pots.items.`, or in the same as a JSON pointer, and "" for any other.
func placeAtEnd(text string) string {
	start := strings.LastIndexFunc(text, func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("./_-", char)
	})
	steps, depth := strings.FieldsFunc(text[start+1:], func(char rune) bool { return char == '.' || char == '/' }), ""
	for last := len(steps) - 1; last > 0; last-- {
		if steps[last-1] == "properties" {
			return "." + steps[last] + depth
		} else if steps[last] != "items" && steps[last] != "additionalProperties" {
			break
		}
		depth += "[]"
	}
	return ""
}
