package workspace

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// ignoreRule is one line of a .gitignore. The Go libraries for these each depart from git, so that files go unchecked.
type ignoreRule struct {
	// dir is where the pattern starts, if it is anchored. Any other is matched against a file's name alone.
	dir                           string
	anchored, negated, folderOnly bool
	// literal is text that every match has. It spares most patterns their compilation.
	literal string
	pattern func() *regexp.Regexp
}

type ignoreRules []ignoreRule

func parseIgnoreRules(text, dir string) ignoreRules {
	var rules ignoreRules
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = trimUnescapedSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.folderOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		glob := strings.TrimPrefix(line, "/")
		rule.literal = strings.TrimLeft(glob, "*/")
		if end := strings.IndexAny(rule.literal, `*?[\`); end >= 0 {
			rule.literal = rule.literal[:end]
		}
		rule.pattern = sync.OnceValue(func() *regexp.Regexp { return compileGlob(glob) })
		rules = append(rules, rule)
	}
	return rules
}

func trimUnescapedSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// match gives the word of the last rule that matches the path itself. The folders above it are the caller's to judge.
func (rules ignoreRules) match(path string, isDir bool) bool {
	name := filepath.Base(path)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = strings.TrimPrefix(filepath.ToSlash(path[len(rule.dir):]), "/")
		}
		if rule.folderOnly && !isDir || !strings.Contains(subject, rule.literal) {
			continue
		}
		if pattern := rule.pattern(); pattern != nil && pattern.MatchString(bytewise(subject)) {
			return !rule.negated
		}
	}
	return false
}

// bytewise makes a character of each byte, since git's `?` matches one byte.
func bytewise(text string) string {
	runes := make([]rune, len(text))
	for i := range len(text) {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// compileGlob gives nil for a malformed glob, which matches nothing.
func compileGlob(glob string) *regexp.Regexp {
	var out strings.Builder
	for i := 0; i < len(glob); i++ {
		switch glob[i] {
		case '?':
			out.WriteString(`[^/]`)
		case '*':
			rest := strings.TrimLeft(glob[i:], "*")
			crosses := len(glob)-i-len(rest) > 1 && (i == 0 || glob[i-1] == '/')
			switch i = len(glob) - len(rest) - 1; {
			case crosses && rest == "":
				out.WriteString(`.*`)
			case crosses && rest[0] == '/':
				out.WriteString(`(?:.*/)?`)
				i++
			default:
				out.WriteString(`[^/]*`)
			}
		case '[':
			class, length := compileClass(glob[i:])
			if length == 0 {
				return nil
			}
			out.WriteString(class)
			i += length - 1
		case '\\':
			if i++; i == len(glob) {
				return nil
			}
			fallthrough
		default:
			fmt.Fprintf(&out, `\x%02x`, glob[i])
		}
	}
	pattern, _ := regexp.Compile(`(?s)^` + out.String() + `$`)
	return pattern
}

var (
	classPattern = pattern.Lazy(`^\[([!^]?)(\]?(?:\[:\w+:\]|\\.|[^\]\\])*)\]`)
	classMember  = pattern.Lazy(`\[:\w+:\]|\\?(.)(?:-\\?(.))?`)
)

// compileClass translates the `[...]` that starts a glob, and gives its length, or 0 if it is not closed.
func compileClass(glob string) (class string, length int) {
	match := classPattern().FindStringSubmatch(bytewise(glob))
	if match == nil || match[2] == "" {
		return "", 0
	}
	if class = "["; match[1] != "" {
		class = "[^/"
	}
	for _, member := range classMember().FindAllStringSubmatch(match[2], -1) {
		ends := []rune(member[1] + member[2])
		if len(ends) == 0 {
			class += member[0]
		} else {
			class += fmt.Sprintf(`\x%02x-\x%02x`, ends[0], slices.Max(ends))
		}
	}
	return class + "]", len([]rune(match[0]))
}
