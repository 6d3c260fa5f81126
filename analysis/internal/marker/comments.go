package marker

import (
	"go/ast"
	"go/token"
	"slices"
	"sort"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// commentsAbove picks what controller-gen gives to a declaration: its doc comment, and the one block before that.
func (r *reader) commentsAbove(previous token.Pos, decl ast.Node, doc *ast.CommentGroup) []*ast.CommentGroup {
	before := func(pos token.Pos) int {
		return sort.Search(len(r.comments), func(i int) bool { return r.comments[i].Pos() >= pos })
	}
	groups := r.comments[before(previous):before(decl.Pos())]
	if len(groups) > 0 && r.span(groups[0]).Start < r.Source.LineAround(r.positions.Offset(previous)).End {
		groups = groups[1:] // It stands beside what came before.
	}
	most := 1
	if doc != nil {
		most++
	}
	return groups[max(len(groups)-most, 0):]
}

// lines gives the span of each // comment. go/ast drops the carriage returns that the file has.
func (r *reader) lines(groups ...*ast.CommentGroup) (spans []source.Span) {
	for _, group := range groups {
		for _, comment := range group.List {
			if start := r.span(comment).Start; strings.HasPrefix(comment.Text, "//") {
				spans = append(spans, source.Span{Start: start, End: r.Source.LineAround(start).End})
			}
		}
	}
	return spans
}

// content is a comment without its slashes and outer blanks.
func (r *reader) content(comment source.Span) (string, source.Span) {
	rest := strings.TrimLeft(r.text[comment.Start+len("//"):comment.End], " \t\u00a0")
	text, start := strings.TrimSpace(rest), comment.End-len(rest)
	return text, source.Span{Start: start, End: start + len(text)}
}

// Gateway API, and the projects that took its generator, make several CRDs of one type by such tags. OpenShift has markers for it.
var (
	gatedField = pattern.Lazy(`^<\w+:experimental>|^\+openshift:enable:Feature`)
	variant    = pattern.Lazy(`^<\w+:(\w+:validation:[^X]|validate)|^\+openshift:validation:\w+Aware[^X]`)
)

// annotate reads the comments of a declaration into it, and into its map in the document.
func (r *reader) annotate(decl *Decl, holder *source.Node, on target, above []*ast.CommentGroup, beside *ast.CommentGroup) {
	for _, group := range above {
		r.taken[group] = true
	}
	list := r.doc.NewNode(source.Sequence, source.Span{Start: holder.Span.Start, End: decl.start})
	var prose []string
	for _, comment := range r.lines(above...) {
		text, _ := r.content(comment)
		if strings.HasPrefix(text, "<") || strings.HasPrefix(text, "+openshift:") {
			decl.Gated, decl.Varies = decl.Gated || gatedField().MatchString(text), decl.Varies || variant().MatchString(text)
		}
		m := r.marker(comment, on)
		switch {
		case m == nil && !strings.HasPrefix(text, "+") && !isIgnore(text):
			prose = append(prose, text)
		case m == nil:
		case m.on == onPackage:
			r.Markers = append(r.Markers, m)
		default:
			m.Decl, decl.Markers, r.attached = decl, append(decl.Markers, m), append(r.attached, m)
			if m.Keyword == Immutable {
				m.deriveImmutable(r.doc)
			}
			if m.IsRule() {
				r.Rules = append(r.Rules, m)
			}
			if m.Value != nil {
				list.Add("", m.Span, m.Value)
			}
		}
	}
	decl.Doc = strings.TrimSpace(strings.Join(prose, "\n"))
	holder.Add("markers", source.Span{Start: list.Span.Start, End: list.Span.Start}, list)
	r.readIgnores(decl, source.Span{Start: holder.Span.Start, End: r.Source.LineAround(decl.start).End}, above, beside)
}

// isIgnore also takes the spellings of a marker and of a directive, which stay out of the CRD's descriptions.
func isIgnore(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(text, "+"), source.IgnoreMark)
}

// readIgnores gives a comment the lines down to the next rule. With none below it, it has the whole declaration.
func (r *reader) readIgnores(decl *Decl, whole source.Span, above []*ast.CommentGroup, beside *ast.CommentGroup) {
	if beside != nil {
		above = append(slices.Clip(above), beside)
	}
	for _, comment := range r.lines(above...) {
		if text, _ := r.content(comment); !isIgnore(text) {
			continue
		}
		scope := whole
		if next := slices.IndexFunc(decl.Markers, func(m *Marker) bool { return m.IsRule() && m.Span.Start > comment.End }); next >= 0 {
			scope = source.Span{Start: comment.Start, End: decl.Markers[next].Span.End}
		}
		r.ignores = append(r.ignores, source.ReadIgnores(r.Source, comment.Start, scope)...)
	}
}

// readLooseComments finds the markers of the package, and the rules that belong to no declaration.
func (r *reader) readLooseComments() {
	r.doc = source.NewDocument(r.Source, "", source.Span{}, source.Span{})
	for _, group := range r.comments {
		if r.taken[group] {
			continue
		}
		text, stray := r.text[r.span(group).Start:r.span(group).End], &Decl{}
		isCommentedOut := strings.Contains(text, `json:"`) || strings.Contains(text, " struct {")
		for _, comment := range r.lines(group) {
			switch m := r.marker(comment, onPackage); {
			case m == nil:
			case !m.IsRule():
				r.Markers = append(r.Markers, m)
			case !isCommentedOut:
				m.ignore("controller-gen ignores this rule, since it is on no type or field: " +
					"move it into the comment right above one")
				r.Rules, stray.Markers = append(r.Rules, m), append(stray.Markers, m)
			}
		}
		if stray.Markers != nil {
			r.readIgnores(stray, r.span(group), []*ast.CommentGroup{group}, nil)
		}
	}
}
