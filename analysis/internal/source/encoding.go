package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	errNotUTF8 = errors.New("the text is not UTF-8: save the file as UTF-8, or as UTF-16 with a byte order mark")
	errNUL     = errors.New("this is not text, since it has a NUL character: save the file as UTF-8")
)

func newDecoder() transform.Transformer { return unicode.BOMOverride(encoding.UTF8Validator) }

// decoding is Decode for a stream, but for the check for NUL.
func decoding(data io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(data, chunkSize), newDecoder())
}

// Decode turns a file's bytes into text: UTF-8, or what a byte order mark names.
func Decode(data []byte) (string, error) {
	text, _, err := transform.Bytes(newDecoder(), data)
	if err != nil {
		return string(text), errNotUTF8
	}
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return string(before), errNUL
	}
	return string(text), nil
}

// Encode undoes Decode, so that a rewritten file keeps the encoding of the original.
func Encode(text string, original []byte) ([]byte, error) {
	as := encoding.Nop
	for mark, named := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(original, []byte(mark)) {
			as = named
		}
	}
	return as.NewEncoder().Bytes([]byte(text))
}
