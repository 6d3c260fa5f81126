package report

import (
	"bytes"
	"cmp"
	"io"
	"strconv"
	"strings"
)

// JSONStream writes what JSON would, a value at a time. A key is "" for the root and for the items of a list.
// After a failure it writes no more, and Err tells.
type JSONStream struct {
	out     io.Writer
	closers []byte
	isEmpty bool // the innermost object or list has nothing yet
	err     error
}

// NewJSONStream writes nothing yet.
func NewJSONStream(out io.Writer) *JSONStream { return &JSONStream{out: out} }

// Open starts an object with '{', or a list with '['.
func (s *JSONStream) Open(key string, bracket byte) {
	s.Encoded(key, []byte{bracket})
	s.closers, s.isEmpty = append(s.closers, map[byte]byte{'{': '}', '[': ']'}[bracket]), true
}

// OpenWith starts an object that has the fields of a struct, of which there must be one.
func (s *JSONStream) OpenWith(key string, fields any) {
	s.Encoded(key, bytes.TrimRight(bytes.TrimSuffix(s.encode(fields), []byte("}")), " \n"))
	s.closers = append(s.closers, '}')
}

// Close ends what was opened last.
func (s *JSONStream) Close() {
	depth := len(s.closers) - 1
	text := string(s.closers[depth])
	if !s.isEmpty {
		text = "\n" + strings.Repeat(jsonIndent, depth) + text
	}
	if depth == 0 {
		text += "\n"
	}
	s.closers, s.isEmpty = s.closers[:depth], false
	s.write([]byte(text))
}

// Value adds a field or an item.
func (s *JSONStream) Value(key string, value any) { s.Encoded(key, s.encode(value)) }

func (s *JSONStream) encode(value any) []byte {
	encoded, err := JSONAt(len(s.closers), value)
	s.err = cmp.Or(s.err, err)
	return encoded
}

// Encoded adds a field or an item that JSONAt has encoded.
func (s *JSONStream) Encoded(key string, value []byte) {
	var lead string
	if len(s.closers) > 0 {
		if lead = "\n" + strings.Repeat(jsonIndent, len(s.closers)); !s.isEmpty {
			lead = "," + lead
		}
	}
	if key != "" {
		lead += strconv.Quote(key) + ": "
	}
	s.isEmpty = false
	s.write([]byte(lead))
	s.write(value)
}

func (s *JSONStream) write(data []byte) {
	if s.err == nil {
		_, s.err = s.out.Write(data)
	}
}

// Err is the first error in encoding or writing.
func (s *JSONStream) Err() error { return s.err }
