package source

import "strings"

// IgnoreMark starts a comment that silences findings.
const IgnoreMark = "preadmit:ignore"

// Ignore is one code in a `# preadmit:ignore CODE reason` comment.
type Ignore struct {
	Code    string
	Written Span
	// Scope is the key and value, or list item, that the comment stands above or beside.
	Scope Span
	// Comment is what to delete to be rid of the comment. It is empty if the comment has other codes too.
	Comment Span
}

// Ignores lists the file's ignore comments.
func (f *File) Ignores() []Ignore {
	if IsForeign(f) {
		return f.foreign().Ignores()
	}
	var found []Ignore
	for at := 0; ; {
		next := strings.Index(f.Text[at:], IgnoreMark)
		if next < 0 {
			return found
		}
		mark := at + next
		at = mark + len(IgnoreMark)
		line := f.LineAround(mark)
		before, isComment := strings.CutSuffix(strings.TrimRight(f.Text[line.Start:mark], " \t"), "#")
		if !isComment {
			continue
		}
		if scope, ok := f.commentScope(line, line.Start+len(before)); ok {
			found = append(found, ReadIgnores(f, line.Start+len(before), scope)...)
		}
	}
}

// ReadIgnores reads the ignore comment that starts at an offset and ends with its line. Several codes may be joined by commas.
func ReadIgnores(f *File, comment int, scope Span) (found []Ignore) {
	line := f.LineAround(comment)
	start := min(skipSpace(f.Text, comment+strings.Index(f.Text[comment:], IgnoreMark)+len(IgnoreMark)), line.End)
	for more := true; more; start = min(skipSpace(f.Text, start+1), line.End) {
		length := strings.IndexAny(f.Text[start:line.End]+" ", " \t,:")
		found = append(found, Ignore{Code: f.Text[start : start+length], Written: Span{start, start + length}, Scope: scope})
		start += length
		more = strings.HasPrefix(f.Text[start:line.End], ",")
	}
	if len(found) == 1 {
		found[0].Comment = Span{line.Start + len(strings.TrimRight(f.Text[line.Start:comment], " \t")), line.End}
		if found[0].Comment.Start == line.Start {
			found[0].Comment.End += breakSize(f.Text, line.End)
		}
	}
	return found
}

// commentScope gives what the comment at hash applies to. It reports false if the # is text in a scalar.
func (f *File) commentScope(line Span, hash int) (Span, bool) {
	if _, n := Enclosing(Location{f, Span{hash, hash + 1}}); n != nil && n.Kind == Scalar && n.content().Start <= hash {
		return Span{}, false
	}
	if skipSpace(f.Text, line.Start) == hash {
		next := skipTrivia(f.Text, hash)
		for isSeparator(f.Text[next:]) {
			next = skipTrivia(f.Text, next+len("---"))
		}
		line = f.LineAround(next)
	}
	scope := line
	if doc, _ := Enclosing(Location{f, Span{line.End, line.End}}); doc != nil && doc.Root != nil {
		doc.Root.widen(&scope, line)
	}
	return scope, true
}

// widen makes scope cover the entries that start on a line, and the scalars that end on it.
func (n *Node) widen(scope *Span, line Span) {
	extent := n.Extent()
	// A block map or list starts where its first entry does, and the comment is that entry's.
	isEntry := n.Key != nil || n.Parent != nil && n.Parent.Kind == Sequence
	startsHere := isEntry && line.Contains(extent.Start)
	if startsHere || n.Kind == Scalar && line.Contains(extent.End) {
		*scope = Span{min(scope.Start, extent.Start), max(scope.End, extent.End)}
	}
	if !startsHere && extent.Start <= line.End && extent.End >= line.Start {
		for _, child := range n.childrenNear(line) {
			child.widen(scope, line)
		}
	}
}
