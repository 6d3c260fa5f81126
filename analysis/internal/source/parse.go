package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// reading is the text that the parser sees. It is as long as the file's own,
// byte for byte, and differs only where Helm actions are masked.
type reading struct {
	text    string
	actions []action
	// aliasNodes counts what aliases have added to the file so far.
	aliasNodes int
}

func (f *File) read() [][]*Document {
	var plain []*Document
	if !isChartTemplate(f) {
		plain = f.parse(&reading{text: f.Text})
		if !strings.Contains(f.Text, "{{") || !anyBroken(plain) {
			return [][]*Document{plain}
		}
	}
	var all [][]*Document
	for _, masked := range maskTemplate(f.Text) {
		all = append(all, f.parse(masked))
	}
	if plain != nil && anyBroken(all[0]) {
		return [][]*Document{plain}
	}
	return all
}

func anyBroken(docs []*Document) bool {
	return slices.ContainsFunc(docs, func(doc *Document) bool { return doc.Err != nil })
}

func (f *File) parse(r *reading) []*Document {
	var docs []*Document
	for _, span := range split(r.text) {
		text := r.text[span.Start:span.End]
		if isBlank(text) {
			continue
		}
		doc := &Document{File: f, Span: span, reading: r}
		if doc.Root, doc.Err = parseDocument(doc); doc.Err != nil {
			doc.identifyBroken(text)
			docs = append(docs, doc)
		} else if !doc.Root.IsNull() {
			doc.identify()
			docs = append(docs, doc.flatten()...)
		}
	}
	return docs
}

var surrogateEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\u[dD][89a-fA-F]`) })

func parseDocument(doc *Document) (*Node, *Error) {
	b := &builder{doc: doc, cursor: newCursor(doc.reading.text[:doc.Span.End], doc.Span.Start)}
	data := []byte(doc.reading.text[doc.Span.Start:doc.Span.End])
	if data[0] == '{' && surrogateEscape().Match(data) && json.Valid(data) {
		// JSON writes an emoji as two escapes that YAML forbids.
		data, b.rereadStrings = surrogateEscape().ReplaceAll(data, []byte(`\u20`)), true
	}
	var tree yaml.Node
	if err := yaml.Unmarshal(data, &tree); err != nil {
		return nil, b.syntaxError(err)
	}
	if len(tree.Content) == 0 {
		return nil, nil
	}
	root := b.build(tree.Content[0], nil, 0)
	if b.err != nil {
		return nil, b.err
	}
	return root, nil
}

// syntaxError points at the rest of the line where the parser gave up, or where
// the quote or bracket opens that it never saw closed.
func (b *builder) syntaxError(err error) *Error {
	offset, message := b.doc.Span.Start, err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		mark := load.Mark
		unclosed := strings.Contains(load.ContextMsg, "quoted scalar") && !strings.Contains(load.Message, "escape") ||
			strings.Contains(load.ContextMsg, "flow") || strings.Contains(load.ContextMsg, "simple key")
		if unclosed && load.ContextMark.Line > 0 && load.ContextMark.Line < mark.Line {
			mark = load.ContextMark
		}
		offset, message = b.cursor.seek(mark.Line, mark.Column), load.Message
		if load.Stage == "reader" {
			offset += max(strings.IndexFunc(b.cursor.text[offset:], isForbidden), 0)
		}
		if load.ContextMsg != "" {
			message += " " + load.ContextMsg
		}
		if strings.Contains(load.Message, "max depth") {
			message = tooDeep
		}
	}
	text := b.doc.File.Text
	span := Span{offset, lineEnd(text, offset)}
	if span.Start == span.End {
		end := max(len(strings.TrimRight(text[:offset], " \t\r\n")), b.doc.Span.Start)
		span = Span{lineStart(text, end), end}
	}
	return plainCause(Error{Location{b.doc.File, span}, message}, b.doc.Span)
}

// plainCause names the slips of copy and paste, for which the parser's own words are no help.
func plainCause(err Error, doc Span) *Error {
	file := err.Location.File
	line := file.LineAround(err.Location.Span.Start)
	text := file.Text[line.Start:line.End]
	// The parser reads a key and a no-break space as text, and stumbles only on the next line.
	if at := strings.LastIndex(file.Text[min(doc.Start, line.End):line.End], ":\u00a0"); at >= 0 {
		at += doc.Start + len(":")
		return &Error{Location{file, Span{at, at + len("\u00a0")}}, "this is a no-break space, and YAML needs an ordinary one after a colon"}
	}
	switch indent := text[:len(text)-len(strings.TrimLeft(text, " \t\u00a0"))]; {
	case strings.Contains(indent, "\t"):
		err.Message = "this line is indented with a tab, and YAML allows only spaces"
	case strings.Contains(indent, "\u00a0"):
		err.Message = "this line is indented with no-break spaces, and YAML allows only ordinary ones"
	case strings.Contains(err.Message, "unknown escape"):
		err.Message = "between double quotes YAML reads a backslash as an escape, and knows none like this: write it twice, or put the value in a `>-` block"
	case strings.HasPrefix(text, "```"):
		err.Message = "this is the fence of a Markdown code block, and no YAML: remove the line"
	}
	return &err
}

var tooDeep = fmt.Sprintf("lists and maps are nested more than %d deep", maxDepth) + LimitSuffix

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || 0x7f <= r && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
}
