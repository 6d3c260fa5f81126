// Package report holds what the commands' text output shares: colour, source
// excerpts, and keeping users' text from acting on a terminal or a CI log.
package report

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"github.com/preadmit/preadmit/analysis"
)

// Colour is the parameter of a terminal's graphic rendition.
type Colour string

// The colours that reports use.
const (
	Bold   Colour = "1"
	Dim    Colour = "2"
	Red    Colour = "1;31"
	Green  Colour = "1;32"
	Yellow Colour = "1;33"
	Blue   Colour = "1;34"
	Cyan   Colour = "1;36"
)

// Styled is text that Printf writes as it is.
type Styled string

// Printer writes text for people. After a failed write it writes no more, and Err tells.
type Printer struct {
	out    io.Writer
	colour bool
	err    error
	// texts holds what excerpts are cut from.
	texts map[*analysis.File]string
}

// NewPrinter uses colour only on a terminal, and not if NO_COLOR is set.
func NewPrinter(out io.Writer) *Printer {
	colour := IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &Printer{out: out, colour: colour, texts: map[*analysis.File]string{}}
}

// To gives a printer for text that will later be copied to this one's output.
func (p *Printer) To(out io.Writer) *Printer {
	return &Printer{out: out, colour: p.colour, texts: map[*analysis.File]string{}}
}

// IsTerminal reports whether a person is likely to be watching out.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Paint makes text safe, and colours it.
func (p *Printer) Paint(colour Colour, text string) Styled {
	if !p.colour {
		return Styled(Safe(text))
	}
	return Styled("\x1b[" + string(colour) + "m" + Safe(text) + "\x1b[0m")
}

// Printf is fmt's, with every string and error argument made Safe.
func (p *Printer) Printf(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case string, error, fmt.Stringer:
			args[i] = Safe(fmt.Sprint(arg))
		}
	}
	if p.err == nil {
		_, p.err = fmt.Fprintf(p.out, format, args...)
	}
}

// Err is the first error in writing.
func (p *Printer) Err() error { return p.err }

// logCommand finds what GitHub Actions, Azure Pipelines and TeamCity obey anywhere in a line.
var logCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`##((?:vso|teamcity)?\[)`) })

// isActive reports whether a character makes a terminal do more than show it.
func isActive(r rune) bool {
	if ' ' <= r && r <= '~' {
		return false
	}
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Safe spells out the control characters in users' text, and defuses what a CI
// runner would take for a command. Line breaks and tabs stay.
func Safe(text string) string {
	var safe strings.Builder
	for line := range strings.Lines(logCommand().ReplaceAllString(text, `#\x23$1`)) {
		if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
			line = line[:len(line)-len(rest)] + `\x3a` + rest[1:]
		}
		for _, r := range line {
			if isActive(r) {
				safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			} else {
				safe.WriteRune(r)
			}
		}
	}
	return safe.String()
}

// Indent puts prefix before each line of text but the first.
func Indent(text, prefix string) string { return strings.ReplaceAll(text, "\n", "\n"+prefix) }

// Path spells a path as reports do: relative to the working directory, with slashes.
func Path(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

// Place spells a location as path:line:column.
func Place(at analysis.Location) string {
	start := at.File.Position(at.Span.Start)
	return fmt.Sprintf("%s:%d:%d", Path(at.File.Path), start.Line, start.Column)
}

// Count gives "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Line gives the line on which a location starts.
func Line(at analysis.Location) int { return at.File.Position(at.Span.Start).Line }
