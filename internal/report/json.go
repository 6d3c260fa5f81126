package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/preadmit/preadmit/analysis"
)

// Actual gives what happened to a request, with its paths spelt as reports do.
func Actual(actual any) any { return analysis.RespellPaths(actual, Path) }

const jsonIndent = "  "

// JSON writes a report for programs.
func JSON(out io.Writer, report any) error {
	encoded, err := JSONAt(0, report)
	if err == nil {
		_, err = out.Write(append(encoded, '\n'))
	}
	return err
}

// JSONAt encodes a value that stands at some depth in a report. What Safe would spell out is escaped, which changes no value.
func JSONAt(depth int, value any) ([]byte, error) {
	var plain strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(jsonIndent, depth), jsonIndent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	escaped := make([]byte, 0, plain.Len())
	// None of these can stand outside a string, and no string starts a line, as `::` commands must.
	for _, r := range logCommand().ReplaceAllString(strings.TrimSuffix(plain.String(), "\n"), `#\u0023$1`) {
		if isActive(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped, nil
}
