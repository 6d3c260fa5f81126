package query

import (
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// mask hides from YAML a byte of CEL that it would take for its own.
const mask = "$"

var (
	// entryStart matches a line's indentation with its dashes, and then its key.
	entryStart = pattern.Lazy(`^( *(?:-(?: +|$))*)((?:[\w./-]+|"[^"]*"|'[^']*'):(?:[ \t]+|$))?`)
	// noValue matches the rest of a line on which no value starts.
	noValue = pattern.Lazy(`^(?:---|[&!]!?\w+|\{\{.*\}\})?\s*(?:#.*)?$`)
	// loneKey matches a word with dashes, such as the start of x-kubernetes-validations.
	loneKey     = pattern.Lazy(`^[A-Za-z]\w*-[\w-]*$`)
	blockHeader = pattern.Lazy(`^(?:&\w+ +)?[|>][-+\d]*\s*(?:#.*)?$`)
)

// A yamlEntry is a value as indentation alone delimits it.
type yamlEntry struct {
	span source.Span
	// lacksColon marks a word that stands where a key must.
	lacksColon bool
}

// repairYAML makes broken documents parse, in most cases. The value around
// expression, which may be -1, is made a plain scalar even if YAML can read it otherwise.
func repairYAML(file *source.File, expression int) patched {
	var edits []source.Edit
	for _, doc := range file.Documents() {
		isBroken := doc.Err != nil || slices.ContainsFunc(file.Alternatives(), func(other *source.Document) bool {
			return other.Err != nil && doc.Span.Contains(other.Err.Location.Span.Start)
		})
		if !isBroken && !doc.Span.Contains(expression) {
			continue
		}
		for _, entry := range yamlEntries(file, doc.Span) {
			value := file.Text[entry.span.Start:entry.span.End]
			switch {
			case entry.span.Contains(expression):
				edits = append(edits, asPlain(value, entry.span.Start)...)
			case !isBroken:
			case entry.lacksColon:
				edits = append(edits, source.Insertion(entry.span.End, ":"))
			case !isYAML(file.Path, value):
				edits = append(edits, repairValue(file.Path, value, entry.span.Start)...)
			}
		}
	}
	return patch(file.Text, edits...)
}

// yamlEntries lists the values in a span, but for block scalars, which cannot break.
func yamlEntries(file *source.File, span source.Span) []yamlEntry {
	var entries []yamlEntry
	lineText := func(number int) string {
		return strings.TrimRight(source.Location{File: file, Span: file.Line(number)}.Text(), " \t")
	}
	last := file.Position(span.End - 1).Line
	for number := file.Position(span.Start).Line; number <= last; number++ {
		line, start := lineText(number), file.Line(number).Start
		match := entryStart().FindStringSubmatch(line)
		lead, key, value := match[1], match[2], line[len(match[0]):]
		if noValue().MatchString(value) {
			continue
		}
		entry := yamlEntry{span: source.Span{Start: start + len(match[0]), End: start + len(line)}}
		dash := strings.LastIndex(lead, "-")
		if key == "" && (isName(value) || loneKey().MatchString(value)) {
			below := number + 1
			for below < last && isFiller(lineText(below)) {
				below++
			}
			next := entryStart().FindStringSubmatch(lineText(below))
			entry.lacksColon = dash < 0 || next[2] != "" && next[1] == strings.Repeat(" ", len(lead))
			entries = append(entries, entry)
			continue
		}
		least := len(lead) // the indentation of a line that continues the value
		if key != "" {
			least++
		} else if dash >= 0 {
			least = dash + 1
		}
		for next := number + 1; next <= last; next++ {
			line := lineText(next)
			if isFiller(line) {
				continue
			}
			content := strings.TrimLeft(line, " ")
			if len(line)-len(content) < least && content[0] != ']' && content[0] != '}' {
				break
			}
			number, entry.span.End = next, file.Line(next).Start+len(line)
		}
		if !blockHeader().MatchString(value) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// isFiller reports whether a line is blank, a comment or a template's action.
func isFiller(line string) bool {
	content := strings.TrimLeft(line, " ")
	return content == "" || content[0] == '#' || strings.HasPrefix(content, "{{")
}

// isYAML reports whether a value can be read on its own, with nothing lost to a tag.
func isYAML(path, value string) bool {
	if !strings.ContainsAny(value, ":"+indicators) {
		return true
	}
	docs := source.NewFile(path, "k: "+strings.ReplaceAll(value, "\n", "\n ")).Documents()
	return len(docs) == 1 && docs[0].Err == nil && (value[0] != '!' || strings.HasPrefix(value, "!!"))
}

// indicators are what cannot start a plain scalar.
const indicators = "'\"[]{}!&*|>%@`,?"

// repairValue closes a quote or brackets if that is all that a value lacks, and else takes it for CEL.
func repairValue(path, value string, start int) []source.Edit {
	quoteAt, brackets := len(value), ""
	if value[0] == '[' || value[0] == '{' {
		quoteAt, brackets = len(strings.TrimRight(value, "]} \r\n")), missingBrackets(value)
	}
	for _, quote := range []string{"", `"`, "'"} {
		if isYAML(path, value[:quoteAt]+quote+value[quoteAt:]+brackets) {
			return []source.Edit{source.Insertion(start+quoteAt, quote), source.Insertion(start+len(value), brackets)}
		}
	}
	return asPlain(value, start)
}

func missingBrackets(value string) string {
	var closers []byte
	for _, char := range []byte(value) {
		if i := strings.IndexByte("[{", char); i >= 0 {
			closers = append(closers, "]}"[i])
		} else if len(closers) > 0 && char == closers[len(closers)-1] {
			closers = closers[:len(closers)-1]
		}
	}
	slices.Reverse(closers)
	return string(closers)
}

// asPlain masks all that keeps CEL from being a plain scalar.
func asPlain(value string, start int) []source.Edit {
	var edits []source.Edit
	tokens := sync.OnceValue(func() []policy.Token { return policy.Tokens(value) })
	for i, char := range []byte(value) {
		startsOtherwise := i == 0 && strings.IndexByte(indicators, char) >= 0 && !strings.HasPrefix(value, "{{")
		endsKey := char == ':' && (i+1 == len(value) || value[i+1] <= ' ')
		cutsString := char == '#' && slices.ContainsFunc(tokens(), func(token policy.Token) bool {
			return token.Kind == policy.String && token.Span.Start < i && i < token.Span.End
		})
		if startsOtherwise || endsKey || cutsString {
			edits = append(edits, overwrite(start+i, mask))
		}
	}
	return edits
}
