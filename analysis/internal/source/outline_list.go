package source

import (
	"bytes"
	"fmt"
	"slices"
)

// maxEnvelope is far more than a List has beside its items.
const maxEnvelope = 1 << 20

// An outliner follows one document. It notes where each of the `items` is, and keeps the text around them, the envelope,
// which tells in the end whether the document is a List: kubectl writes `kind` last.
type outliner struct {
	path   string
	start  place
	syntax syntax // nil until the first content shows the style

	chunk []byte
	at    place // of the chunk
	taken int   // how much of the chunk has gone to the envelope or to items

	stage    stage
	envelope []byte
	key, gap int   // where the envelope has the key `items`, and where it lacks their text
	resumes  place // the text after the gap
	items    []Part
	// trouble is why the items cannot be told apart. The parser may still read the document whole.
	trouble *Error
}

type stage int

const (
	beforeItems stage = iota
	inItems
	afterItems
)

// A syntax finds the items in one of YAML's two styles.
type syntax interface {
	// scan reads the outliner's chunk from an index on.
	scan(o *outliner, from int)
}

func (o *outliner) scan(chunk []byte, at place) {
	if o.trouble != nil {
		return
	}
	o.chunk, o.at, o.taken = chunk, at, 0
	from := 0
	if o.syntax == nil && at.Column == 1 && !isBlank(string(chunk)) {
		from = len(chunk) - len(bytes.TrimLeft(bytes.TrimPrefix(chunk, []byte("---")), " \t"))
		if o.syntax = (&blockSyntax{root: from}); bytes.HasPrefix(chunk[from:], []byte("{")) {
			o.syntax = &flowSyntax{}
		}
	}
	if o.syntax != nil {
		o.syntax.scan(o, from)
	}
	o.take(len(chunk))
}

func (o *outliner) placeOf(index int) place { return o.at.after(o.chunk[:index]) }

// take moves on to an index of the chunk.
func (o *outliner) take(index int) {
	if o.stage != inItems && len(o.envelope) <= maxEnvelope {
		o.envelope = append(o.envelope, o.chunk[o.taken:index]...)
	}
	o.taken = index
}

func (o *outliner) enterItems(index int) {
	o.take(index)
	o.stage, o.gap = inItems, len(o.envelope)
}

func (o *outliner) leaveItems(index int) {
	o.take(index)
	o.stage, o.resumes = afterItems, o.placeOf(index)
}

func (o *outliner) beginItem(index int) { o.items = append(o.items, Part{place: o.placeOf(index)}) }

func (o *outliner) endItem(offset int64) {
	item := &o.items[len(o.items)-1]
	item.size = offset - item.offset
}

func (o *outliner) giveUp(index int, why string) { o.trouble = errorAt(o.path, o.placeOf(index), why) }

// finish gives the parts of a document that ends at a place, and whose last line is at another.
func (o *outliner) finish(end, lastLine place, whole int64) ([]Part, error) {
	document := Part{place: o.start, size: end.offset - o.start.offset}
	parts := []Part{document}
	if document.size > whole && len(o.items) > 0 && o.trouble == nil {
		list := o.readEnvelope()
		flow, isFlow := o.syntax.(*flowSyntax)
		switch {
		case isFlow && len(flow.open) > 0 && bytes.Contains(o.envelope, []byte("apiVersion")):
			return nil, errorAt(o.path, lastLine, cutOffInBrackets)
		case list == nil:
		case o.stage == inItems && list.kind == "" && list.apiVersion != "":
			return nil, errorAt(o.path, lastLine, cutOffBeforeKind)
		case list.isList():
			if o.stage == inItems {
				o.endItem(end.offset)
			}
			for i := range o.items {
				o.items[i].list = list
			}
			parts = o.items
		}
	}
	i := slices.IndexFunc(parts, func(part Part) bool { return part.size > MaxFileSize })
	switch {
	case i < 0:
		return parts, nil
	case o.trouble != nil:
		return nil, o.trouble
	}
	err := errorAt(o.path, parts[i].place, fmt.Sprintf("this is larger than %d MiB, which is the limit for one object", MaxFileSize>>20))
	err.OverLimit = true
	return nil, err
}

// readEnvelope gives nil unless the parser agrees that the gap is the value of `items`, and all of it.
func (o *outliner) readEnvelope() *listHeader {
	text := string(o.envelope)
	doc := &Document{File: NewFile(o.path, text), Span: Span{0, len(text)}, reading: &reading{text: text}}
	parsed, more, err := parseDocument(doc)
	root := parsed.root
	items := root.Get("items")
	_, isFlow := o.syntax.(*flowSyntax)
	switch twins, isRepeated := doc.repeatedItems(root); {
	case err != nil:
		o.troubleInEnvelope(err.Location.Span.Start, err.Message)
	case isRepeated:
		o.troubleInEnvelope(twins.Second.Span.Start, "the key `items` is given twice, so a List would be lost: put `---` between the two")
	case more:
		o.troubleInEnvelope(skipTrivia(text, root.Span.End), endedEarly)
	case items == nil || items.Key.Span.Start != o.key || len(text) > maxEnvelope:
	case !isFlow && items.Span.End > o.gap:
		o.troubleInEnvelope(items.Span.Start, "this is neither an item of the List nor one of its fields: look at its indentation")
	default:
		return &listHeader{root.Get("apiVersion").Str(), root.Get("kind").Str()}
	}
	return nil
}

func (o *outliner) troubleInEnvelope(offset int, message string) {
	piece := newPiece(o.path, string(o.envelope[:o.gap]), o.start.Position)
	if offset >= o.gap && o.stage == afterItems {
		piece, offset = newPiece(o.path, string(o.envelope[o.gap:]), o.resumes.Position), offset-o.gap
	}
	o.trouble = errorAt(o.path, place{Position: piece.Position(offset)}, message)
}
