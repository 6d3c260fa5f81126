package query

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// An unreadUse is text that may name a variable, and that no parser has read as CEL. Only its spelling is known.
type unreadUse struct {
	at source.Location
	// where completes "line 3 may use `x`".
	where string
}

// unreadUses searches the text that can become part of a variable's scope for a name: its own, or one that it may get.
func (d *draft) unreadUses(v *variable, name string) []unreadUse {
	var uses []unreadUse
	for _, span := range v.spellings(d.file.Text, name) {
		if where := d.whyUnread(v, span); where != "" {
			uses = append(uses, unreadUse{source.Location{File: d.File, Span: d.back(span)}, where})
		}
	}
	if source.IsForeign(d.file) {
		return uses
	}
	for _, part := range d.chartText(v) {
		uses = append(uses, v.usesIn(part, name, "and the chart's templates can include it")...)
	}
	for _, part := range d.patchText(v) {
		uses = append(uses, v.usesIn(part, name, "and a patch joins it to this document")...)
	}
	return uses
}

// spellings finds where text reads or declares a name, or reads a variable whose name a template decides. It skips comments.
func (v *variable) spellings(text, name string) (spans []source.Span) {
	word := `(` + regexp.QuoteMeta(name) + `)\b`
	selected, indexed, computed := `\.\??\s*`+word, `\[\??\s*\\?['"]+`+word, `(\.)(?:%|\{\{|"\s)`
	declared := `\bname: *["']?` + word + `["']? *(?:[,}#\r\n]|$)`
	pattern := `\bvariables\)?\s*(?:` + selected + `|` + indexed + `|` + computed + `)|` + declared
	if v.isLoop() {
		pattern = `(?:^|[^\w.$/-])` + word + `(?:[^:/-]|$)`
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatchIndex(text, -1) {
		group := 2 + slices.IndexFunc(match[2:], func(offset int) bool { return offset >= 0 })
		isValue := match[0] > 0 && text[match[0]-1] == '.' && !v.isLoop() // as .Values.variables.x is
		if span := (source.Span{Start: match[group], End: match[group+1]}); !isValue && !isComment(text, span.Start) {
			spans = append(spans, span)
		}
	}
	return spans
}

// isComment reports whether an offset is in a comment of YAML or of a template. A quote makes a `#` doubtful, and so no comment.
func isComment(text string, offset int) bool {
	if action, ok := actionBefore(text, offset); ok {
		return strings.HasPrefix(strings.TrimLeft(action, "{- \r\n"), "/*")
	}
	before, _, hasMark := strings.Cut(" "+text[strings.LastIndexAny(text[:offset], "\r\n")+1:offset], " #")
	return hasMark && strings.Count(before, `'`)%2 == 0 && strings.Count(before, `"`)%2 == 0
}

// actionBefore gives the start of the template's action that an offset is in.
func actionBefore(text string, offset int) (string, bool) {
	start := strings.LastIndex(text[:offset], "{{")
	if start < 0 || strings.Contains(text[start:offset], "}}") {
		return "", false
	}
	return text[start:offset], true
}

// whyUnread gives "" for a spelling in the draft that is accounted for: it was parsed, is prose, or is another document's.
func (d *draft) whyUnread(v *variable, span source.Span) string {
	isInScope := slices.ContainsFunc(v.scope, func(e *expression) bool {
		if v.isLoop() {
			return reachOf(e.Node).Covers(span)
		}
		return e.Node.Doc.Span.Covers(span)
	})
	gaps := d.file.Gaps()
	gap := slices.IndexFunc(gaps, func(gap source.Gap) bool { return gap.Span.Covers(span) })
	switch {
	case gap >= 0 && gaps[gap].Defined && (!v.isLoop() || v.hasTemplatedCode()):
		return "in a `define`, which is not analysed"
	case !isInScope && (v.isLoop() || d.file.DocumentAt(span.Start) != nil):
		return ""
	case gap >= 0:
		return "in a branch of the template past those that are analysed"
	}
	if _, ok := actionBefore(d.file.Text, span.Start); ok && !d.isRead(span) {
		return "inside a template's action"
	} else if !source.IsForeign(d.file) && !d.isRead(span) {
		return "in text that is not read as an expression"
	}
	return ""
}

// reachOf is a scalar's span, with the lines after it that only another branch of a template would add to it.
func reachOf(scalar *source.Node) source.Span {
	span, file := scalar.Span, scalar.Doc.File
	if !scalar.Doc.Templated() {
		return span
	}
	column := file.Position(scalar.Extent().Start).Column
	span.End = file.LineAround(span.End).End
	for number := file.Position(span.End).Line + 1; number <= file.LineCount(); number++ {
		line := source.Location{File: file, Span: file.Line(number)}
		content := strings.TrimLeft(line.Text(), " ")
		if content != "" && !strings.HasPrefix(content, "{{") && len(line.Text())-len(content) < column {
			break
		}
		span.End = line.Span.End
	}
	return span
}

// isRead reports whether some reading has a span in an expression, or in a scalar that is not meant as one, such as a message.
func (d *draft) isRead(span source.Span) (isRead bool) {
	for _, doc := range slices.Concat(d.file.Documents(), d.file.Alternatives()) {
		if !doc.Span.Covers(span) {
			continue
		}
		doc.Root.Walk(func(node *source.Node) bool {
			at, ok := node.OffsetOf(span.Start)
			if ok && strings.HasPrefix(node.Text[at:], d.file.Text[span.Start:span.End]) {
				// A slip in a key, or a missing quote, can keep an expression from being one.
				isRead = isRead || !strings.Contains(strings.ToLower(node.Path()), "expr") || d.isSite(node)
			}
			return !isRead
		})
	}
	return isRead
}

// isSite reports whether a scalar's text is an expression, there or where an alias repeats it.
func (d *draft) isSite(scalar *source.Node) bool {
	return slices.ContainsFunc(d.documents(d.whole()), func(doc *source.Document) bool {
		return slices.ContainsFunc(hosts.All.Sites(doc), func(site *policy.Site) bool { return site.Node.Span == scalar.Span })
	})
}

// hasTemplatedCode reports whether an action writes CEL, and not just part of a string, inside a loop.
func (v *variable) hasTemplatedCode() bool {
	for _, loop := range v.loops {
		for n := range loop.node.Parent.All() {
			if n.Kind == policy.Ident && source.IsPlaceholder(n.Name) {
				return true
			}
		}
	}
	return false
}

// chartText lists what the actions in a variable's scope can bring in: values, named templates and plain files.
func (d *draft) chartText(v *variable) (parts []source.Location) {
	isTemplated := slices.ContainsFunc(v.scope, func(e *expression) bool { return e.Node.Doc.Templated() })
	if !isTemplated || v.isLoop() && !v.hasTemplatedCode() {
		return nil
	}
	for _, file := range d.Workspace.ChartFiles() {
		path := filepath.ToSlash(file.Path)
		isInstalled := strings.Contains(path, "/templates/") || strings.Contains(path, "/crds/")
		if !isInstalled || strings.HasPrefix(filepath.Base(path), "_") {
			parts = append(parts, source.Location{File: file, Span: source.Span{End: len(file.Text)}})
			continue
		}
		for _, gap := range file.Gaps() {
			if gap.Defined {
				parts = append(parts, source.Location{File: file, Span: gap.Span})
			}
		}
	}
	return parts
}

// patchText lists the patches that may apply to the documents of a policy's variable, and the documents that those patch.
func (d *draft) patchText(v *variable) (parts []source.Location) {
	if v.isLoop() {
		return nil
	}
	own := v.declared[0].Doc
	isPatch := func(doc *source.Document) bool { return doc.IsFragment() || d.Workspace.IsPatch(doc.File.Path) }
	for _, file := range d.Workspace.FilesWith(own.Kind) {
		for _, doc := range file.Documents() {
			if doc.GroupKind() == own.GroupKind() && doc.Name == own.Name && (isPatch(doc) || isPatch(own)) {
				parts = append(parts, source.Location{File: file, Span: doc.Span})
			}
		}
	}
	for _, file := range d.Workspace.FilesWith(workspace.Patches) {
		for _, doc := range file.Documents() {
			if doc.Root.At(0, "op") != nil {
				parts = append(parts, source.Location{File: file, Span: doc.Span})
			}
			for _, entry := range policy.Descend(doc.Root, "patches.*") {
				if target := entry.At("target", "kind").Str(); entry.Get("patch") != nil && (target == "" || target == own.Kind) {
					parts = append(parts, entry.Get("patch").Location())
				}
			}
		}
	}
	return parts
}

// usesIn searches a part of another file. A `name:` there is a variable's only beside an expression.
func (v *variable) usesIn(part source.Location, name, where string) (uses []unreadUse) {
	file := part.File
	for _, span := range v.spellings(part.Text(), name) {
		span = source.Span{Start: part.Span.Start + span.Start, End: part.Span.Start + span.End}
		line := file.Position(span.Start).Line
		if !strings.HasSuffix(strings.TrimRight(file.Text[:span.Start], ` "'`), "name:") ||
			strings.Contains(file.Text[file.Line(line-1).Start:file.Line(line+1).End], "expression") {
			uses = append(uses, unreadUse{source.Location{File: file, Span: span}, where})
		}
	}
	return uses
}
