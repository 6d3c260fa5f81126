package diag

import "github.com/preadmit/preadmit/analysis/internal/pattern"

// vowelSound matches the names that are read with a vowel first: words, and initials such as HTTP and S3.
// The first group has the words that only look so, such as User, Unit and Europe.
var vowelSound = pattern.Lazy(`^(?:((?i:eu|one)|[Uu](?:i|ni|[^aeinouA-Z][aeiou]))|` +
	`[AEFHILMNORSX](?:[A-Z0-9]|$)|[AEIOaeio]|[Uu][a-z]|[Hh]our)`)

// Indefinite puts "a" or "an" before a noun, such as the name of a kind.
func Indefinite(noun string) string {
	if match := vowelSound().FindStringSubmatch(noun); match != nil && match[1] == "" {
		return "an " + noun
	}
	return "a " + noun
}
