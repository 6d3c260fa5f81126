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
	blocks  *branch
	docs    []*Document
	// aliasNodes counts what aliases have added to the file so far.
	aliasNodes int
	// index is its place among the file's readings.
	index int
	roots map[Span]tree
}

func (f *File) readAndKeep() []*reading {
	readings := f.read()
	kept := make([]trees, len(readings))
	for i, r := range readings {
		kept[i] = trees{r.text, r.roots}
	}
	f.trees.Store(&kept)
	return readings
}

func (f *File) read() []*reading {
	plain := &reading{text: f.Text}
	if !isChartTemplate(f) {
		if !anyBroken(f.parse(plain)) {
			return []*reading{plain}
		}
		if masked := readingWithoutVariables(f.Text); len(masked.actions) > 0 && !anyBroken(f.parse(masked)) {
			return []*reading{masked}
		}
		if !strings.Contains(f.Text, "{{") {
			return []*reading{plain}
		}
	}
	all := maskTemplate(f.Text)
	if anyBroken(f.parse(all[0])) && plain.docs != nil {
		return []*reading{plain}
	}
	if f.isPart && len(all[0].actions) > 0 && !slices.ContainsFunc(all[0].docs, (*Document).Templated) {
		// The actions may bear on other parts, so this one must not pass for empty.
		plain = &reading{text: f.Text}
		f.parse(plain)
		return []*reading{plain}
	}
	for _, masked := range all[1:] {
		f.parse(masked)
	}
	return all
}

func anyBroken(docs []*Document) bool {
	return slices.ContainsFunc(docs, func(doc *Document) bool { return doc.Err != nil })
}

// parse fills in the documents of a reading, and gives them.
func (f *File) parse(r *reading) []*Document {
	var revised revision
	if earlier := f.trees.Load(); earlier != nil && r.index < len(*earlier) {
		revised = revise((*earlier)[r.index], r.text)
	}
	r.roots = map[Span]tree{}
	for _, span := range split(r.text) {
		if !isBlank(r.text[span.Start:span.End]) {
			r.add(&Document{File: f, Span: span, reading: r}, revised)
		}
	}
	return r.docs
}

func (r *reading) add(doc *Document, revised revision) {
	if len(r.docs) > 0 {
		doc.Previous = r.docs[len(r.docs)-1]
	}
	parsed, more := revised.treeOf(doc), false
	if parsed.root == nil {
		parsed, more, doc.Err = parseOrCopy(doc)
	}
	if doc.Root = parsed.root; parsed.nodes > 0 && !more {
		r.roots[doc.Span] = parsed
	}
	if doc.Err != nil {
		doc.identifyBroken()
		r.docs = append(r.docs, doc)
		return
	}
	if list := doc.File.list; list != nil {
		r.docs = append(r.docs, list.documentsOfPart(doc.Root)...)
	} else if !doc.Root.IsNull() {
		doc.identify()
		r.docs = append(r.docs, doc.flatten()...)
	}
	if more && doc.Root != nil {
		r.addRest(doc)
	}
}

const endedEarly = "the document ends before this, so the rest is never read: indent it as the first line is, or put `---` before it"

// addRest makes a broken document of the text between the end of one and the next `---`. kubectl drops it without a word.
func (r *reading) addRest(doc *Document) {
	start := skipTrivia(r.text, doc.Root.written().End)
	message := endedEarly
	if strings.HasPrefix(r.text[start:], "...") {
		start = skipTrivia(r.text, start+len("..."))
		message = "the `...` above ends the document, so the rest is never read: remove it, or write `---` in its place"
	}
	if start >= doc.Span.End || isBlank(r.text[start:doc.Span.End]) {
		return
	}
	rest := &Document{File: doc.File, Span: Span{start, doc.Span.End}, Previous: doc, reading: r}
	rest.Err = &Error{Location: Location{doc.File, Span{start, lineEnd(r.text, start)}}, Message: message}
	if rest.identifyBroken(); rest.Kind == "" {
		rest.APIVersion, rest.Kind = doc.APIVersion, doc.Kind
	}
	doc.Span.End = start
	r.docs = append(r.docs, rest)
}

var surrogateEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\u[dD][89a-fA-F]`) })

// parseDocument also reports whether the text goes on after the document. It counts no nodes in a tree that cannot be taken over.
func parseDocument(doc *Document) (parsed tree, more bool, _ *Error) {
	b := &builder{doc: doc, cursor: newCursor(doc.reading.text[:doc.Span.End], doc.Span.Start)}
	data := []byte(doc.reading.text[doc.Span.Start:doc.Span.End])
	if data[0] == '{' && surrogateEscape().Match(data) && json.Valid(data) {
		// JSON writes an emoji as two escapes that YAML forbids.
		data, b.rereadStrings = surrogateEscape().ReplaceAll(data, []byte(`\u20`)), true
	}
	var top *yaml.Node
	var err error
	if len(data) >= leastToHalve {
		top = decodeHalves(data)
	}
	if top == nil {
		top, more, err = decodeYAML(data)
	}
	if err != nil {
		return tree{}, false, b.syntaxError(err)
	} else if top == nil {
		return tree{}, false, nil
	}
	if parsed.root = b.build(top, nil, 0); b.err != nil {
		return tree{}, false, b.err
	}
	if !b.isIndirect && len(doc.Duplicates) == 0 {
		parsed.nodes = b.nodes
	}
	return parsed, more, nil
}

// syntaxError points at the rest of the line where the parser gave up, or where
// the quote or bracket opens that it never saw closed.
func (b *builder) syntaxError(err error) *Error {
	offset, message, overLimit := b.doc.Span.Start, err.Error(), false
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
			message, overLimit = tooDeep, true
		}
	}
	text := b.doc.File.Text
	span := Span{offset, lineEnd(text, offset)}
	if span.Start == span.End {
		end := max(len(strings.TrimRight(text[:offset], " \t\r\n")), b.doc.Span.Start)
		span = Span{lineStart(text, end), end}
	}
	return plainCause(Error{Location{b.doc.File, span}, message, overLimit}, b.doc.Span)
}

// plainCause names the slips of copy and paste, for which the parser's own words are no help.
func plainCause(err Error, doc Span) *Error {
	file := err.Location.File
	line := file.LineAround(err.Location.Span.Start)
	text := file.Text[line.Start:line.End]
	// The parser reads a key and a no-break space as text, and stumbles only on the next line.
	if at := strings.LastIndex(file.Text[min(doc.Start, line.End):line.End], ":\u00a0"); at >= 0 {
		at += doc.Start + len(":")
		space := Location{file, Span{at, at + len("\u00a0")}}
		return &Error{Location: space, Message: "this is a no-break space, and YAML needs an ordinary one after a colon"}
	}
	switch indent := text[:len(text)-len(strings.TrimLeft(text, " \t\u00a0"))]; {
	case strings.Contains(err.Message, "unknown anchor"): // the parser quotes the name, which may be a password
		err.Message = "YAML reads a value that starts with `*` as an alias, and no anchor has this name: correct it, or quote it"
		if file.list != nil {
			err.Message += "; in a file this large, the anchor must be in the same item"
		}
	case strings.Contains(indent, "\t"):
		err.Message = "this line is indented with a tab, and YAML allows only spaces"
	case strings.Contains(indent, "\u00a0"):
		err.Message = "this line is indented with no-break spaces, and YAML allows only ordinary ones"
	case strings.Contains(err.Message, "unknown escape"):
		err.Message = "between double quotes YAML reads a backslash as an escape, and knows none like this: write it twice, " +
			"or put the value in a `>-` block"
	case strings.Contains(err.Message, "expected <document start>"):
		err.Message = endedEarly
	case strings.HasPrefix(text, "```"):
		err.Message = "this is the fence of a Markdown code block, and no YAML: remove the line"
	}
	return &err
}

var tooDeep = fmt.Sprintf("lists and maps are nested more than %d deep, which is the limit", maxDepth)

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || 0x7f <= r && r < 0xa0 && r != 0x85 || r == 0xfffe || r == 0xffff
}
