package ocm

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestWildcardsAgreeWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		text := make([]byte, random.IntN(6))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	for range 5000 {
		pattern, text := word("ab.?**"), word("aab.")
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
		if got := matchesWildcard(pattern, text); got != want {
			t.Errorf("%q on %q: got %t", pattern, text, got)
		}
	}
}

func TestTheLikeliestPluralComesFirst(t *testing.T) {
	for noun, want := range map[string]string{
		"widget": "widgets", "policy": "policies", "gateway": "gateways", "prometheus": "prometheuses", "sandbox": "sandboxes", "": "s",
	} {
		if got := plurals(noun)[0]; got != want {
			t.Errorf("%q: got %q", noun, got)
		}
	}
}
