package lsp

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

const (
	utf8Encoding  = protocol.PositionEncodingKindUTF8
	utf16Encoding = protocol.PositionEncodingKindUTF16
)

func TestOffsetOfPosition(t *testing.T) {
	const text = "a🚀é\r\nb\rc\n"
	for _, c := range []struct {
		name            string
		encoding        protocol.PositionEncodingKind
		line, character uint32
		want            int
	}{
		{"after an emoji", utf16Encoding, 0, 3, 5},
		{"after an emoji, in bytes", utf8Encoding, 0, 5, 5},
		{"inside a surrogate pair", utf16Encoding, 0, 2, 1},
		{"inside a character's bytes", utf8Encoding, 0, 3, 1},
		{"past a line that ends in CRLF", utf16Encoding, 0, 99, 7},
		{"after a lone CR", utf16Encoding, 2, 0, 11},
		{"the empty last line", utf16Encoding, 3, 5, 13},
		{"past the text", utf16Encoding, 99, 0, 13},
	} {
		if got := newMapper(text, c.encoding).offset(protocol.Position{Line: c.line, Character: c.character}); got != c.want {
			t.Errorf("%s: offset %d, want %d", c.name, got, c.want)
		}
	}
}

func TestPathOfAURI(t *testing.T) {
	paths := map[uri.URI]string{
		"file:///a%20b/caf%C3%A9.yaml": "/a b/café.yaml",
		"file:///a b/../c.yaml":        "/c.yaml",
	}
	if runtime.GOOS == "windows" {
		// VS Code and Neovim spell a drive differently, and must name one file.
		paths = map[uri.URI]string{
			"file:///c%3A/a%20b/p.yaml": `c:\a b\p.yaml`,
			"file:///C:/a%20b/p.yaml":   `c:\a b\p.yaml`,
			"file://host/share/p.yaml":  `\\host\share\p.yaml`,
		}
	}
	paths["git:/p.yaml?ref=HEAD"] = ""
	for document, want := range paths {
		if got := pathOf(document); got != want {
			t.Errorf("%s is %q, want %q", document, got, want)
		}
	}
}

func TestEveryOffsetSurvivesARoundTrip(t *testing.T) {
	pieces := []string{"a", "é", "€", "🚀", "\n", "\r\n", "\r", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		for range random.IntN(20) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, encoding := range []protocol.PositionEncodingKind{utf8Encoding, utf16Encoding} {
			m := newMapper(text.String(), encoding)
			for offset := range m.text + "." {
				want := offset
				if strings.HasSuffix(m.text[:offset], "\r") && strings.HasPrefix(m.text[offset:], "\n") {
					want--
				}
				if got := m.offset(m.position(offset)); got != want {
					t.Fatalf("%q in %s: offset %d came back as %d", m.text, encoding, offset, got)
				}
			}
		}
	}
}
