package source

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// leastToHalve is the size from which a document is worth parsing on two cores.
const leastToHalve = 64 << 10

// decodeYAML gives the parser's tree for a document, and reports whether the text goes on after it.
func decodeYAML(data []byte) (top *yaml.Node, more bool, err error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if len(document.Content) == 0 {
		return nil, false, nil
	}
	return document.Content[0], !errors.Is(decoder.Decode(&yaml.Node{}), io.EOF), nil
}

// topList matches a field of the root that holds a block list, up to the first dash.
var topList = pattern.Lazy(`^\w+:\r?(\n *- )`)

// decodeHalves is decodeYAML for a document that is mostly one list, as a test file is. It cuts that between two items, and
// parses the halves at once. It gives nil unless each is whole by itself, so a cut inside quotes or brackets does no harm.
func decodeHalves(data []byte) *yaml.Node {
	middle := len(data) / 2
	field := middle
	for field > 0 && (data[field-1] != '\n' || bytes.IndexByte([]byte(" -#\r\n"), data[field]) >= 0) {
		field--
	}
	match := topList().FindSubmatch(data[field:])
	hasLoneReturn := bytes.Count(data, []byte("\r")) != bytes.Count(data, []byte("\r\n"))
	if match == nil || hasLoneReturn || hasRareBreak(string(data)) {
		return nil
	}
	cut := middle + bytes.Index(data[middle:], match[1]) + 1
	if cut <= middle {
		return nil
	}
	// The blank lines keep each node on its line.
	rest := append(append([]byte("k:"), bytes.Repeat([]byte("\n"), bytes.Count(data[:cut], []byte("\n")))...), data[cut:]...)
	var halves [2]*yaml.Node
	var parsers sync.WaitGroup
	for i, half := range [][]byte{data[:cut], rest} {
		parsers.Go(func() {
			if top, more, _ := decodeYAML(half); !more && top != nil && top.Kind == yaml.MappingNode && top.Style == 0 {
				halves[i] = top
			}
		})
	}
	if parsers.Wait(); halves[0] == nil || halves[1] == nil {
		return nil
	}
	first, second := halves[0].Content[len(halves[0].Content)-1], halves[1].Content[1]
	if first.Kind != yaml.SequenceNode || first.Style != 0 || first.Column != second.Column || halves[0].Column != 1 {
		return nil
	}
	first.Content, halves[0].Content = append(first.Content, second.Content...), append(halves[0].Content, halves[1].Content[2:]...)
	return halves[0]
}
