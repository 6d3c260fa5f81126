package main

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// commentSize leaves room within the 65,536 characters of a comment on GitHub.
const commentSize = 60_000

// writeMarkdown gives a comment for a pull request. Users' text stands only in code blocks, where it can neither link nor mention.
func (t *diffText) writeMarkdown(out io.Writer) error {
	var comment strings.Builder
	isCut := false
	section := func(before, after string, print func(*report.Printer)) {
		var text strings.Builder
		if print(report.NewPrinter(&text)); text.Len() == 0 {
			return
		}
		body, room := text.String(), commentSize-comment.Len()
		if len(body) > room {
			body, isCut = body[:strings.LastIndexByte(body[:max(room, 0)], '\n')+1], true
		}
		if body != "" {
			comment.WriteString(before + codeBlock(body) + after + "\n")
		}
	}
	fmt.Fprintf(&comment, "### preadmit diff\n\n%s.\n\n", t.total())
	section("**The API server would refuse this update**\n\n", "", t.printRefusedUpdates)
	section("**Objects that exist**\n\n", "", func(p *report.Printer) { printSummary(p, t.Summary, t.all) })
	section("", "", func(p *report.Printer) {
		for _, kind := range t.Kinds {
			if kind.Effect != analysis.EffectSame {
				p.Printf("%-9s %s\n", inWords(kind.Effect), kindName(kind))
			}
		}
	})
	for _, kind := range t.Kinds {
		summary := fmt.Sprintf("<details><summary>%s: %s</summary>\n\n", lettersOf(kind.Kind), inWords(kind.Effect))
		section(summary, "\n</details>\n", func(p *report.Printer) { t.printKind(p, kind) })
	}
	if section("", "", t.printNotes); isCut {
		comment.WriteString("The rest is too long for a comment: run `preadmit diff` to see it.\n")
	}
	_, err := io.WriteString(out, strings.TrimRight(comment.String(), "\n")+"\n")
	return err
}

// codeBlock has a fence that is longer than any in the text.
func codeBlock(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}

// lettersOf keeps what a kind's name may have.
func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return r
	}, name)
}
