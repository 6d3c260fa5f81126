package sample

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/analysis/internal/cache"
)

// A compiledPattern has neither part if the pattern is not valid.
type compiledPattern struct {
	*regexp.Regexp
	matches []string
}

var patterns = cache.New[string, compiledPattern](1024)

// Regexp compiles a pattern once. It gives nil if that is not valid.
func Regexp(pattern string) *regexp.Regexp { return compile(pattern).Regexp }

// IsMatch reports whether a pattern finds a match in a text. One that is not valid finds none.
func IsMatch(pattern, text string) bool {
	if pattern == "" {
		return true
	}
	compiled := compile(pattern)
	return compiled.Regexp != nil && compiled.MatchString(text)
}

// Matches lists a few short texts that a pattern matches, always the same ones. The result is shared.
func Matches(pattern string) []string {
	if pattern == "" {
		return nil
	}
	return compile(pattern).matches
}

func compile(pattern string) compiledPattern {
	const walks, most = 24, 10
	return patterns.GetOrCompute(pattern, func() (compiled compiledPattern) {
		tree, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return compiled
		}
		compiled.Regexp = regexp.MustCompile(pattern)
		for i := 0; i < walks && len(compiled.matches) < most; i++ {
			w := patternWalk{random: rand.New(rand.NewPCG(uint64(i), 0)), plain: i == 0}
			w.walk(tree)
			if text := w.String(); compiled.MatchString(text) && !slices.Contains(compiled.matches, text) {
				compiled.matches = append(compiled.matches, text)
			}
		}
		// The empty text says the least.
		if len(compiled.matches) > 1 && compiled.matches[0] == "" {
			compiled.matches = append(compiled.matches[1:], "")
		}
		return compiled
	})
}

// A patternWalk writes one text. If it is plain it takes the first choice everywhere.
type patternWalk struct {
	strings.Builder
	random *rand.Rand
	plain  bool
}

func (w *patternWalk) choose(n int) int {
	if w.plain {
		return 0
	}
	return w.random.IntN(n)
}

func (w *patternWalk) walk(tree *syntax.Regexp) {
	switch tree.Op {
	case syntax.OpLiteral:
		text := string(tree.Rune)
		if tree.Flags&syntax.FoldCase != 0 {
			text = strings.ToLower(text)
		}
		w.WriteString(text)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		w.WriteByte("..x"[w.choose(3)]) // By itself it is mostly meant as a dot.
	case syntax.OpCharClass:
		w.WriteString(w.member(tree.Rune))
	case syntax.OpAlternate:
		w.walk(tree.Sub[w.choose(len(tree.Sub))])
	case syntax.OpCapture, syntax.OpConcat:
		for _, part := range tree.Sub {
			w.walk(part)
		}
	case syntax.OpStar, syntax.OpQuest:
		w.repeat(tree.Sub[0], w.choose(2))
	case syntax.OpPlus:
		w.repeat(tree.Sub[0], 1+w.choose(2))
	case syntax.OpRepeat:
		if tree.Max == tree.Min {
			w.repeat(tree.Sub[0], tree.Min)
		} else {
			w.repeat(tree.Sub[0], tree.Min+w.choose(2))
		}
	}
}

func (w *patternWalk) repeat(part *syntax.Regexp, times int) {
	for i := 0; i < times && w.Len() <= MaxLength; i++ {
		if part.Op == syntax.OpAnyChar || part.Op == syntax.OpAnyCharNotNL {
			w.WriteByte('a')
		} else {
			w.walk(part)
		}
	}
}

// member picks a readable character of a class, which is given as pairs of bounds.
func (w *patternWalk) member(class []rune) string {
	var readable []rune
	for _, char := range "ab12AB-./_:" {
		for bounds := range slices.Chunk(class, 2) {
			if bounds[0] <= char && char <= bounds[1] {
				readable = append(readable, char)
			}
		}
	}
	if readable == nil {
		return string(class[:min(len(class), 1)])
	}
	readable = readable[:min(len(readable), 3)]
	if last := class[len(class)-1]; unicode.IsLetter(last) && last <= unicode.MaxASCII { // The parser makes a class of (a|b|c).
		readable = append(readable, last)
	}
	return string(readable[w.choose(len(readable))])
}
