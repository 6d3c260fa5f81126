package query

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// paragraphs joins the pieces of Markdown that are not empty.
func paragraphs(pieces ...string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), "\n\n")
}

var (
	// An underscore inside a word marks nothing up, and is common in names.
	inlineMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*\\[<&~|]|__+|\\b_|_\\b") })
	blockMarkup  = pattern.Lazy(`^(?:[-+#>=]|\d+[.)])`)
)

// prose makes text Markdown that shows as it is written.
func prose(text string) string { return escapeLines(text, escapeInline) }

// builtinProse is prose for Kubernetes' own documentation, which marks code with backticks.
func builtinProse(text string) string {
	return escapeLines(text, func(line string) string {
		pieces := strings.Split(line, "`")
		if len(pieces)%2 == 0 || strings.Contains(line, "``") {
			return escapeInline(line)
		}
		for i := 0; i < len(pieces); i += 2 {
			pieces[i] = escapeInline(pieces[i])
		}
		return strings.Join(pieces, "`")
	})
}

func escapeInline(text string) string {
	return inlineMarkup().ReplaceAllStringFunc(text, func(marks string) string { return strings.Repeat(`\`+marks[:1], len(marks)) })
}

func escapeLines(text string, escape func(line string) string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(printable(text))) {
		line = escape(strings.TrimSpace(line))
		if mark := blockMarkup().FindString(line); mark != "" {
			line = line[:len(mark)-1] + `\` + line[len(mark)-1:]
			if last := len(lines) - 1; last >= 0 && lines[last] != "" {
				lines[last] += "  " // An item of a list keeps its own line.
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// code shows text within a line.
func code(text string) string {
	text = oneLine(text)
	if text == "" || strings.Contains(text, "`") {
		text = " " + text + " "
	}
	fence := fenceFor(text, "`")
	return fence + text + fence
}

// codeBlock shows lines of CEL.
func codeBlock(lines ...string) string {
	text := printable(strings.Join(lines, "\n"))
	fence := fenceFor(text, "```")
	return fence + "cel\n" + text + "\n" + fence
}

// fenceFor lengthens a run of backticks until the text cannot end it.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence
}

// printable drops control characters, but for line feeds and tabs.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) && char != '\n' && char != '\t' {
			return -1
		}
		return char
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

// shorten keeps text to a number of characters.
func shorten(text string, most int) string {
	if chars := []rune(text); len(chars) > most {
		return string(chars[:most-1]) + "…"
	}
	return text
}

// some joins the first few of the distinct names.
func some(names []string, separator string, most int) string {
	if names = distinct(names); len(names) > most {
		names = append(names[:most], "…")
	}
	return strings.Join(names, separator)
}

func distinct[T comparable](all []T) []T {
	var kept []T
	seen := map[T]bool{}
	for _, one := range all {
		if !seen[one] {
			seen[one], kept = true, append(kept, one)
		}
	}
	return kept
}
