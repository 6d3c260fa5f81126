package source

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// builder turns the parser's tree into Nodes. The parser gives only where a
// value starts, so the builder finds where it ends.
type builder struct {
	doc           *Document
	cursor        cursor
	anchors       map[*yaml.Node]*Node
	rereadStrings bool
	err           *Error
	nodes         int
	// isIndirect is set by an anchor, an alias, a tag or a merge key.
	isIndirect bool
}

func (b *builder) fail(span Span, message string) {
	if b.err == nil {
		b.err = &Error{Location: Location{b.doc.File, span}, Message: message}
	}
}

func (b *builder) exceed(span Span, message string) {
	if b.err == nil {
		b.err = &Error{Location: Location{b.doc.File, span}, Message: message, OverLimit: true}
	}
}

func (b *builder) build(from *yaml.Node, parent *Node, depth int) *Node {
	start := b.cursor.seek(from.Line, from.Column)
	n := &Node{Kind: Scalar, Span: Span{start, start}, Parent: parent, Doc: b.doc}
	b.nodes++
	if depth > maxDepth {
		b.exceed(Span{start, min(start+1, len(b.cursor.text))}, tooDeep)
	}
	if b.err != nil {
		return n
	}
	if from.Kind == yaml.AliasNode {
		return b.alias(from, n, depth)
	}
	b.properties(from, n)
	b.isIndirect = b.isIndirect || n.marks != nil || from.Anchor != ""
	switch from.Kind {
	case yaml.MappingNode:
		b.mapping(from, n, depth)
	case yaml.SequenceNode:
		b.sequence(from, n, depth)
	default:
		b.scalar(from, n)
	}
	if from.Anchor != "" {
		if b.anchors == nil {
			b.anchors = map[*yaml.Node]*Node{}
		}
		b.anchors[from] = n
	}
	return n
}

// properties moves the node's start past its tag and anchor.
func (b *builder) properties(from *yaml.Node, n *Node) {
	text := b.cursor.text
	isEmpty := from.Kind == yaml.ScalarNode && from.Value == "" && from.Style&^yaml.TaggedStyle == 0
	// A block map starts where its first key does, and what stands there is the key's.
	if from.Kind == yaml.MappingNode && len(from.Content) > 0 && from.Content[0].Line == from.Line &&
		from.Content[0].Column == from.Column {
		return
	}
	var found marks
	for at := n.Span.Start; at < len(text); {
		var span Span
		if text[at] == '&' && from.Anchor != "" && found.anchor.End == 0 {
			span = Span{at, at + 1 + len(from.Anchor)}
			found.anchor = span
		} else if text[at] == '!' && found.tag.End == 0 {
			for span = (Span{at, at}); span.End < len(text) && skipSpace(text, span.End) == span.End; {
				span.End++
			}
			found.tag = span
		} else {
			break
		}
		n.marks = &marks{tag: found.tag, anchor: found.anchor}
		at = skipTrivia(text, span.End)
		n.Span = Span{at, at}
		if isEmpty {
			n.Span = Span{span.End, span.End}
			if at > lineEnd(text, span.End) {
				break
			}
		}
	}
}

func (b *builder) alias(from *yaml.Node, place *Node, depth int) *Node {
	written := Span{place.Span.Start, place.Span.Start + 1 + len(from.Value)}
	target := b.anchors[from.Alias]
	if target == nil {
		b.fail(written, fmt.Sprintf("the alias *%s is inside the value that it names", from.Value))
		return place
	}
	size, height := measure(target)
	if b.doc.reading.aliasNodes += size; b.doc.reading.aliasNodes > maxAliasNodes {
		b.exceed(written, fmt.Sprintf("the aliases in this file stand for more than %d values, which is the limit", maxAliasNodes))
	} else if depth+height > maxDepth {
		b.exceed(written, tooDeep)
	}
	if b.err != nil {
		return place
	}
	n := target.cloneInto(b.doc, place.Parent)
	tag, _ := target.Tag()
	n.Key, n.Name, n.marks = nil, "", &marks{tag: tag, alias: written}
	return n
}

func measure(n *Node) (size, height int) {
	for _, child := range n.Children {
		childSize, childHeight := measure(child)
		size, height = size+childSize, max(height, childHeight+1)
	}
	return size + 1, height
}

func (b *builder) scalar(from *yaml.Node, n *Node) {
	text := b.cursor.text
	n.Text = from.Value
	switch {
	case from.Style&yaml.SingleQuotedStyle != 0:
		n.Style = SingleQuoted
	case from.Style&yaml.DoubleQuotedStyle != 0:
		n.Style = DoubleQuoted
	case from.Style&yaml.LiteralStyle != 0:
		n.Style = Literal
	case from.Style&yaml.FoldedStyle != 0:
		n.Style = Folded
	}
	n.Span.End = scalarEnd(text, n)
	if b.rereadStrings && n.Style == DoubleQuoted {
		if err := json.Unmarshal([]byte(text[n.Span.Start:n.Span.End]), &n.Text); err != nil {
			b.fail(n.Span, err.Error())
		}
	}
}

func (b *builder) sequence(from *yaml.Node, n *Node, depth int) {
	n.Kind, n.Children = Sequence, make([]*Node, len(from.Content))
	for i, item := range from.Content {
		n.Children[i] = b.build(item, n, depth+1)
		n.Children[i].Index = i
		n.Span.End = max(n.Span.End, n.Children[i].written().End)
	}
	b.closeFlow(from, n, '[', ']')
}

func (b *builder) mapping(from *yaml.Node, n *Node, depth int) {
	n.Kind = Mapping
	fields := fieldSet{list: make([]*Node, 0, len(from.Content)/2)}
	var merged map[*Node]bool
	for pair := range slices.Chunk(from.Content, 2) {
		key := b.build(pair[0], n, depth+1)
		value := b.build(pair[1], n, depth+1)
		n.Span.End = max(n.Span.End, key.written().End, value.written().End)
		switch {
		case key.Kind != Scalar:
			b.fail(key.written(), "a key must be text, and this is a list or a map: quote it if it is meant as text")
		case key.Text == "<<" && key.Style == Plain:
			if b.isIndirect = true; merged == nil {
				merged = map[*Node]bool{}
			}
			for _, field := range b.mergedFields(value) {
				field = field.cloneInto(b.doc, n)
				merged[field] = true
				fields.set(field)
			}
		default:
			value.Key, value.Name = key, keyName(key)
			if earlier := fields.set(value); earlier != nil && !merged[earlier] {
				b.doc.Duplicates = append(b.doc.Duplicates, Duplicate{earlier.Key, key, earlier})
			}
		}
	}
	n.Children = fields.list
	b.closeFlow(from, n, '{', '}')
}

// mergedFields lists what a merge key brings, weakest first. As in kubectl, it
// also overrides the fields that stand before it.
func (b *builder) mergedFields(value *Node) []*Node {
	maps := []*Node{value}
	if value.Kind == Sequence {
		maps = value.Children
	}
	var fields []*Node
	for _, from := range slices.Backward(maps) {
		if from.Kind != Mapping {
			b.fail(from.written(), "the merge key << takes a map or a list of maps")
		}
		fields = append(fields, from.Fields()...)
	}
	return fields
}

// closeFlow extends a flow collection to its closing bracket.
func (b *builder) closeFlow(from *yaml.Node, n *Node, opening, closing byte) {
	if from.Style&yaml.FlowStyle == 0 {
		return
	}
	n.Style = Flow
	text := b.cursor.text
	if !strings.HasPrefix(text[n.Span.Start:], string(opening)) {
		return // a single pair in a list, as in [a: b]
	}
	at := skipTrivia(text, max(n.Span.End, n.Span.Start+1))
	for at < len(text) && (text[at] == ',' || text[at] == ':') {
		at = skipTrivia(text, at+1)
	}
	if at < len(text) && text[at] == closing {
		n.Span.End = at + 1
	}
}

// fieldSet keeps the last field of each name, in the place of the first.
type fieldSet struct {
	list []*Node
	// places is made only for a map too large to search.
	places map[string]int
}

func (s *fieldSet) set(field *Node) (earlier *Node) {
	const searchable = 16
	if s.places == nil && len(s.list) > searchable {
		s.places = make(map[string]int, cap(s.list))
		for i, known := range s.list {
			s.places[known.Name] = i
		}
	}
	place, found := s.places[field.Name]
	if s.places == nil {
		place = slices.IndexFunc(s.list, func(known *Node) bool { return known.Name == field.Name })
		found = place >= 0
	}
	if found {
		earlier, s.list[place] = s.list[place], field
	} else {
		place, s.list = len(s.list), append(s.list, field)
	}
	field.Index = place
	if s.places != nil {
		s.places[field.Name] = place
	}
	return earlier
}
