package analysis

import (
	"slices"
	"sort"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// scopes holds, for each code, the spans that a file's ignore comments cover: in order, and apart.
type scopes map[Code][]Span

func scopesOf(ignores []source.Ignore) scopes {
	all := scopes{}
	byStart := func(a, b source.Ignore) int { return a.Scope.Start - b.Scope.Start }
	for _, ignore := range slices.SortedFunc(slices.Values(ignores), byStart) {
		spans := all[Code(ignore.Code)]
		if last := len(spans) - 1; last >= 0 && spans[last].End >= ignore.Scope.Start {
			spans[last].End = max(spans[last].End, ignore.Scope.End)
		} else {
			all[Code(ignore.Code)] = append(spans, ignore.Scope)
		}
	}
	return all
}

func (s scopes) contain(code Code, offset int) bool {
	spans := s[code]
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End >= offset })
	return i < len(spans) && spans[i].Contains(offset)
}

// unknownIgnores reports the ignore comments that name no code.
func unknownIgnores(file *File, ignores []source.Ignore) []Diagnostic {
	var found []Diagnostic
	for _, ignore := range ignores {
		if Code(ignore.Code).Default() == "" {
			found = append(found, diag.New(diag.InvalidSettings, Location{File: file, Span: ignore.Written},
				"`%s` is not a diagnostic code, so this comment silences nothing%s",
				ignore.Code, diag.DidYouMean(ignore.Code, diag.CodeNames())).As(Warning))
		}
	}
	return found
}

// meansUnchecked reports whether a diagnostic says that other findings may be missing.
func meansUnchecked(d Diagnostic) bool {
	switch d.Code {
	case diag.NotChecked, diag.OverLimit, diag.NoSchema, diag.InvalidTest:
		return true
	case diag.ManifestRefused:
		return false
	}
	doc, _ := source.Enclosing(d.Location)
	return d.Code != diag.UnusedIgnore && d.Code != diag.InvalidSettings && !isChecked(doc)
}

// isChecked is false for a document that does not parse, or that a slip in its header keeps from every check.
func isChecked(doc *source.Document) bool {
	return doc != nil && doc.Err == nil &&
		(hosts.All.Reads(doc) || source.IsForeign(doc.File) || isTestDocument(doc) || isSettings(doc.File.Path))
}

// unusedIgnores reports the comments that silence none of the findings, which are all that there are of the searched
// codes. It is quiet wherever a finding could be missing for another cause than that it was fixed.
func (s *Snapshot) unusedIgnores(file *File, ignores []source.Ignore, found []Diagnostic, searched func(Code) bool) []Diagnostic {
	if len(ignores) == 0 {
		return nil
	}
	starts, unchecked := map[Code][]int{}, map[*source.Document]bool{}
	var errorStarts []int // an error can hide what else is wrong with its expression
	for _, d := range slices.SortedFunc(slices.Values(found), byPlace) {
		if d.Location.File.Path != file.Path {
			continue
		}
		starts[d.Code] = append(starts[d.Code], d.Location.Span.Start)
		if meansUnchecked(d) {
			doc, _ := source.Enclosing(d.Location)
			unchecked[doc] = true
		} else if d.Severity == Error && !diag.NeedsTests(d.Code) {
			errorStarts = append(errorStarts, d.Location.Span.Start)
		}
	}
	var unused []Diagnostic
	excused := scopesOf(ignores)
	for _, ignore := range ignores {
		code := Code(ignore.Code)
		doc, _ := source.Enclosing(Location{File: file, Span: Span{Start: ignore.Scope.End, End: ignore.Scope.End}})
		switch {
		case code.Default() == "" || code == diag.UnusedIgnore || !searched(code) || s.level(code, file.Path) == workspace.Off:
		case anyWithin(starts[code], ignore.Scope) || anyWithin(errorStarts, ignore.Scope):
		case unchecked[nil] || doc != nil && (unchecked[doc] || doc.Err != nil || doc.Partial): // a template's output may need it
		case !excused.contain(diag.UnusedIgnore, ignore.Scope.Start):
			unused = append(unused, unusedIgnore(file, ignore))
		}
	}
	return unused
}

func anyWithin(sorted []int, span Span) bool {
	i := sort.SearchInts(sorted, span.Start)
	return i < len(sorted) && sorted[i] <= span.End
}

func unusedIgnore(file *File, ignore source.Ignore) Diagnostic {
	d := diag.New(diag.UnusedIgnore, Location{File: file, Span: ignore.Written},
		"there is no `%s` here to silence: remove the comment, or it will hide the next one", ignore.Code)
	if ignore.Comment == (Span{}) {
		d.Message = "there is no `" + ignore.Code + "` here to silence: take it out of the comment, or it will hide the next one"
		return d
	}
	return d.WithFix(Fix{Title: "Remove the comment", Edits: []Edit{{Span: ignore.Comment}}})
}
