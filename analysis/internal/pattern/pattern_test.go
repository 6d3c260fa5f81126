package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

// However a pattern nests and escapes its bars, it matches a text exactly if one of its alternatives does.
func TestAlternativesAgreeWithTheRegexpPackage(t *testing.T) {
	parts := []string{"a", "b", "|", "|", "(", ")", "[", "]", "[^", `\|`, `\(`, `\]`, `\\`, `\Q`, `\E`, "[:alpha:]", "^", "$", "*"}
	texts := []string{"", "a", "b", "ab", "ba", "|", "a|b", "(", "]", `\`}
	random, split := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		written := ""
		for range 1 + random.IntN(8) {
			written += parts[random.IntN(len(parts))]
		}
		whole, err := regexp.Compile(written)
		if err != nil {
			continue
		}
		choices := alternatives(written)
		split += min(len(choices)-1, 1)
		for _, text := range texts {
			matches := func(choice string) bool { return regexp.MustCompile(choice).MatchString(text) }
			if whole.MatchString(text) != slices.ContainsFunc(choices, matches) {
				t.Fatalf("%s and its alternatives %q differ on %q", written, choices, text)
			}
		}
	}
	if split < 500 {
		t.Errorf("only %d patterns had alternatives", split)
	}
}
