package source

import (
	"hash/maphash"
	"strings"
	"weak"

	"github.com/preadmit/preadmit/analysis/internal/cache"
)

// leastToShare is the size from which a document is looked for among those of other files.
const leastToShare = 4 << 10

type sharedTree struct {
	root  weak.Pointer[Node]
	nodes int
	body  Span
}

// sharedTrees has large documents by the hash of their bodies, for as long as their files live. Projects ship one CRD in many.
var (
	sharedTrees = cache.New[uint64, sharedTree](1024)
	bodySeed    = maphash.MakeSeed()
)

// parseOrCopy is parseDocument, and copies the tree of a document with the same body if there is one.
func parseOrCopy(doc *Document) (parsed tree, more bool, err *Error) {
	body, ok := doc.body()
	if !ok || body.End-body.Start < leastToShare {
		return parseDocument(doc)
	}
	text := doc.reading.text[body.Start:body.End]
	hash := maphash.String(bodySeed, text)
	if known, ok := sharedTrees.Get(hash); ok {
		if root := known.root.Value(); root != nil && root.Doc.reading.text[known.body.Start:known.body.End] == text {
			return tree{root, known.nodes}.copyInto(doc, splice{growth: body.Start - known.body.Start}), false, nil
		}
	}
	if parsed, more, err = parseDocument(doc); parsed.nodes > 0 && !more {
		sharedTrees.Add(hash, sharedTree{weak.Make(parsed.root), parsed.nodes, body})
	}
	return parsed, more, err
}

// body is the document without its `---` and the comments before it. It must start a line, and they must be plain ASCII.
func (d *Document) body() (_ Span, ok bool) {
	text, start := d.reading.text[:d.Span.End], d.Span.Start
	if isSeparator(text[start:lineEnd(text, start)]) {
		start += len("---")
	}
	start = skipTrivia(text, start)
	isUnusual := func(r rune) bool { return (r < ' ' || r > '~') && r != '\n' && r != '\r' }
	startsWithKey := start < len(text) && lineStart(text, start) == start && 'a' <= text[start] && text[start] <= 'z'
	return Span{start, len(text)}, startsWithKey && !strings.ContainsFunc(text[d.Span.Start:start], isUnusual)
}
