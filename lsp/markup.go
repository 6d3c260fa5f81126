package lsp

import (
	"regexp"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
)

// markup gives Markdown, or plain text for a client that cannot draw it.
func markup(markdown string, format protocol.MarkupKind) *protocol.MarkupContent {
	if format == protocol.MarkupKindMarkdown {
		return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: markdown}
	}
	return &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: plainText(markdown)}
}

// documentation is markup for a field that may also be a bare string, and is left out when it is empty.
func documentation(markdown string, format protocol.MarkupKind) protocol.InlayHintTooltip {
	switch {
	case markdown == "":
		return nil
	case format == "":
		return protocol.String(plainText(markdown))
	}
	return markup(markdown, format)
}

// inlineMark matches an escaped character, a code span, or the mark of bold text. It captures what stays.
var inlineMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\\\\([[:punct:]])|(``.*?``|`[^`]*`)|\\*\\*") })

// plainText takes the fences and escapes out of the Markdown that analysis writes. Code stays as it is.
func plainText(markdown string) string {
	var lines []string
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = line[:len(line)-len(strings.TrimLeft(line, "`"))]
		case fence == "":
			lines = append(lines, inlineMark().ReplaceAllString(strings.TrimRight(line, " "), "$1$2"))
		case line == fence:
			fence = ""
		default:
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
