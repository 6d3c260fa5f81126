package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
)

// chunkSize bounds how much of a line is held at once, since compact JSON is all one line.
const chunkSize = 64 << 10

// Outline finds the parts of a file without holding it: its documents, and the items of each List of more than whole bytes.
//
// It only guesses where an item ends, and the parser has the last word: a cut inside a string or between brackets leaves
// a part that is broken. So if every part can be read, they hold what Documents gives for the whole text.
func Outline(path string, data io.Reader, whole int64) ([]Part, error) {
	chunks := bufio.NewScanner(decoding(data))
	chunks.Buffer(make([]byte, 4*chunkSize), 4*chunkSize)
	chunks.Split(splitChunks)
	var parts []Part
	var isJSON bool
	var last byte // that is not blank
	at := place{Position: Position{1, 1}}
	lastLine := at // that is not blank
	doc := &outliner{path: path, start: at}
	for chunks.Scan() {
		chunk := chunks.Bytes()
		if i := bytes.IndexByte(chunk, 0); i >= 0 {
			return nil, errorAt(path, at.after(chunk[:i]), errNUL.Error())
		}
		if at.offset == 0 {
			isJSON = chunk[0] == '{'
		} else if at.Column == 1 && startsDocument(string(chunk[:min(len(chunk), len("--- "))]), isJSON && last == '}') {
			found, err := doc.finish(at, lastLine, whole)
			if err != nil {
				return nil, err
			}
			parts, doc = append(parts, found...), &outliner{path: path, start: at, envelope: doc.envelope[:0]}
		}
		doc.scan(chunk, at)
		if trimmed := bytes.TrimSpace(chunk); len(trimmed) > 0 {
			last, lastLine = trimmed[len(trimmed)-1], place{Position: Position{at.Line, 1}}
		}
		if c := chunk[len(chunk)-1]; c == '\n' || c == '\r' {
			at = place{at.offset + int64(len(chunk)), Position{at.Line + 1, 1}}
		} else {
			at = at.after(chunk)
		}
	}
	if err := chunks.Err(); errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, errorAt(path, at, errNotUTF8.Error())
	} else if err != nil {
		return nil, errorAt(path, at, fmt.Sprintf("this cannot be read: %v", err))
	}
	found, err := doc.finish(at, lastLine, whole)
	return append(parts, found...), err
}

// splitChunks gives a line with its line break, or the next chunkSize bytes of it.
func splitChunks(data []byte, atEOF bool) (int, []byte, error) {
	size := min(len(data), chunkSize)
	if i := bytes.IndexByte(data[:size], '\n'); i >= 0 {
		size = i + 1
	}
	if i := bytes.IndexByte(data[:size], '\r'); i >= 0 {
		if size = i + 1; size < len(data) && data[size] == '\n' {
			size++
		}
	}
	if size == 0 || size == len(data) && data[size-1] != '\n' && !atEOF {
		return 0, nil, nil
	}
	return size, data[:size], nil
}
