package source

import (
	"bufio"
	"fmt"
	"io"
	"iter"
)

// A Part is a stretch of a file's text that can be parsed alone: a document, or one item of a List.
type Part struct {
	place
	size int64
	list *listHeader // nil for a document
}

// place is a point in a text that is too long to hold.
type place struct {
	offset int64
	Position
}

// after gives the place that follows some text with no line break in it. The text may begin or end inside a character.
func (p place) after(text []byte) place {
	p.offset += int64(len(text))
	for _, c := range text {
		if c&0xc0 != 0x80 {
			p.Column++
		}
	}
	return p
}

// errorAt is an error at a place whose text is gone.
func errorAt(path string, at place, message string) *Error {
	return &Error{Location: Location{File: newPiece(path, "", at.Position)}, Message: message}
}

// newPiece makes a File of some of a file's text. Its spans count from its own start, and its positions from the file's.
func newPiece(path, text string, start Position) *File {
	f := NewFile(path, text)
	f.before, f.isPart = Position{start.Line - 1, start.Column - 1}, true
	return f
}

// ReadParts reads the parts that Outline found in the same bytes. Each is a File whose Text is that of the part alone,
// and whose positions are those in the whole.
func ReadParts(path string, data io.Reader, parts []Part) iter.Seq2[*File, error] {
	return func(yield func(*File, error) bool) {
		text, offset := bufio.NewReaderSize(decoding(data), chunkSize), int64(0)
		for _, part := range parts {
			buffer := make([]byte, part.size)
			_, err := io.CopyN(io.Discard, text, part.offset-offset)
			if err == nil {
				_, err = io.ReadFull(text, buffer)
			}
			if err != nil {
				yield(nil, errorAt(path, part.place, fmt.Sprintf("the file can no longer be read from here on: %v", err)))
				return
			}
			piece := newPiece(path, string(buffer), part.Position)
			if piece.list, offset = part.list, part.offset+part.size; !yield(piece, nil) {
				return
			}
		}
	}
}
